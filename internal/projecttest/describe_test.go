package projecttest

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// exportedAPI describes every public package, a sorted line for each thing in it.
// It reads the compiler's export data, which the build cache has already.
func exportedAPI(t *testing.T) (lines []string) {
	var public []string
	for _, s := range sources(t) {
		if s.Name.Name != "main" && !within(s.name, "examples") && !strings.Contains("/"+s.name, "/internal/") {
			public = append(public, strings.TrimSuffix(module+"/"+s.dir(), "/."))
		}
	}
	slices.Sort(public)
	public = slices.Compact(public)

	var messages bytes.Buffer
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...)
	list.Stderr = &messages
	output, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &messages)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}

	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range public {
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, describe(pkg)...)
	}
	slices.Sort(lines)
	return lines
}

// description collects the lines of one package.
type description struct {
	pkg   *types.Package
	lines []string
}

func describe(pkg *types.Package) []string {
	d := description{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			d.add("const %s %s = %s", name, d.text(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add("var %s %s", name, d.text(object.Type()))
		case *types.Func:
			d.add("func %s%s", name, d.signature(object.Signature()))
		case *types.TypeName:
			d.addType(object)
		}
	}
	return d.lines
}

func (d *description) add(format string, args ...any) {
	d.lines = append(d.lines, strings.TrimPrefix(d.pkg.Path(), "github.com/kiln-render/")+": "+fmt.Sprintf(format, args...))
}

func (d *description) addType(object *types.TypeName) {
	name, named := object.Name(), object.Type()
	if object.IsAlias() {
		d.add("type %s = %s", name, d.text(types.Unalias(named)))
		return
	}
	declared := name + d.typeParameters(named.(*types.Named).TypeParams())
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		d.add("type %s struct", declared)
		for field := range underlying.Fields() {
			if field.Exported() && field.Embedded() {
				d.add("field %s embeds %s", name, d.text(field.Type()))
			} else if field.Exported() {
				d.add("field %s.%s %s", name, field.Name(), d.text(field.Type()))
			}
		}
	case *types.Interface:
		// One more method breaks every implementation, so it changes this line.
		var methods []string
		for method := range underlying.Methods() {
			if method.Exported() {
				methods = append(methods, method.Name())
			} else if !slices.Contains(methods, "unexported") {
				methods = append(methods, "unexported")
			}
		}
		d.add("type %s interface { %s }", declared, strings.Join(methods, ", "))
	default:
		d.add("type %s %s", declared, d.text(underlying))
	}

	onValue := types.NewMethodSet(named)
	for method := range onValue.Methods() {
		d.addMethod(name, method)
	}
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if onValue.Lookup(method.Obj().Pkg(), method.Obj().Name()) == nil {
			d.addMethod("*"+name, method)
		}
	}
}

func (d *description) addMethod(receiver string, method *types.Selection) {
	if f := method.Obj().(*types.Func); f.Exported() {
		d.add("method (%s) %s%s", receiver, f.Name(), d.signature(f.Signature()))
	}
}

func (d *description) text(t types.Type) string {
	return types.TypeString(unnamed(t), func(other *types.Package) string {
		if other.Path() == d.pkg.Path() {
			return ""
		}
		return other.Name()
	})
}

func (d *description) signature(s *types.Signature) string {
	return d.typeParameters(s.TypeParams()) + strings.TrimPrefix(d.text(s), "func")
}

func (d *description) typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var parameters []string
	for p := range list.TypeParams() {
		parameters = append(parameters, p.Obj().Name()+" "+d.text(p.Constraint()))
	}
	return "[" + strings.Join(parameters, ", ") + "]"
}

// unnamed drops the names of a function's parameters, which callers cannot depend on.
func unnamed(t types.Type) types.Type {
	s, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for v := range tuple.Variables() {
			variables = append(variables, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(variables...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(s.Params()), strip(s.Results()), s.Variadic())
}

func TestDescribe(t *testing.T) {
	const text = `package p
		const A Mode = iota + 1
		type Mode uint8
		type Same = Mode
		type Box[T any] struct { Mode; Value T; Visit func(n int); hidden int }
		func (Mode) String() (name string) { return "" }
		func (b *Box[T]) Set(values ...T) {}
		type Shape interface { Area(scale int) int }
		func New[T any](value T) *Box[T] { return nil }
		var Default, hidden Mode`
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", text, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"p: const A Mode = 1",
		"p: type Box[T any] struct",
		"p: field Box embeds Mode",
		"p: field Box.Value T",
		"p: field Box.Visit func(int)",
		"p: method (Box) String() string",
		"p: method (*Box) Set(...T)",
		"p: var Default Mode",
		"p: type Mode uint8",
		"p: method (Mode) String() string",
		"p: func New[T any](T) *Box[T]",
		"p: type Same = Mode",
		"p: type Shape interface { Area }",
		"p: method (Shape) Area(int) int",
	}
	if diff := cmp.Diff(want, describe(pkg)); diff != "" {
		t.Error(diff)
	}
}
