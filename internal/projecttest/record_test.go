package projecttest

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// record describes packages as Go declarations, in a file named by each import
// path. Unlike the compiler's export data, source can be read by every later Go.
func record(t *testing.T, packages []*types.Package) *txtar.Archive {
	t.Helper()
	archive := new(txtar.Archive)
	for _, pkg := range packages {
		text, err := format.Source([]byte(declare(pkg)))
		if err != nil {
			t.Fatalf("%s: %v", pkg.Path(), err)
		}
		archive.Files = append(archive.Files, txtar.File{Name: pkg.Path(), Data: text})
	}
	return archive
}

var identifier = regexp.MustCompile(`\w+`)

// declare writes what a package exports, and the unexported types that show through.
func declare(pkg *types.Package) string {
	d := declarer{pkg, map[string]bool{}}
	var body strings.Builder
	names := slices.DeleteFunc(pkg.Scope().Names(), func(name string) bool { return !token.IsExported(name) })
	for i := 0; i < len(names); i++ {
		text := d.object(pkg.Scope().Lookup(names[i]))
		body.WriteString(text + "\n")
		for _, word := range identifier.FindAllString(text, -1) {
			if _, isType := pkg.Scope().Lookup(word).(*types.TypeName); isType && !slices.Contains(names, word) {
				names = append(names, word)
			}
		}
	}
	return fmt.Sprintf("package %s\nimport (%s)\n%s", pkg.Name(), strings.Join(slices.Sorted(maps.Keys(d.imports)), "\n"), &body)
}

type declarer struct {
	pkg     *types.Package
	imports map[string]bool
}

func (d declarer) qualify(other *types.Package) string {
	if other == d.pkg {
		return ""
	}
	d.imports[`"`+other.Path()+`"`] = true
	return other.Name()
}

func (d declarer) text(t types.Type) string { return types.TypeString(t, d.qualify) }

func (d declarer) object(object types.Object) string {
	switch object := object.(type) {
	case *types.Const:
		kind, value := object.Type().Underlying().(*types.Basic).Info(), object.Val().ExactString()
		if kind&types.IsFloat != 0 {
			value = "1.0 * " + value // which may be a fraction of two integers
		}
		if kind&types.IsUntyped != 0 {
			return fmt.Sprintf("const %s = %s", object.Name(), value)
		}
		return fmt.Sprintf("const %s %s = %s", object.Name(), d.text(object.Type()), value)
	case *types.Func:
		return types.ObjectString(object, d.qualify) + " {}"
	case *types.TypeName:
		if named, ok := object.Type().(*types.Named); ok {
			return d.named(named)
		}
	}
	return types.ObjectString(object, d.qualify)
}

func (d declarer) named(named *types.Named) string {
	text := fmt.Sprintf("type %s %s", d.text(named), d.underlying(named))
	for method := range named.Methods() {
		if s := method.Signature(); method.Exported() {
			text += fmt.Sprintf("\nfunc (%s) %s%s {}", d.text(s.Recv().Type()), method.Name(), strings.TrimPrefix(d.text(s), "func"))
		}
	}
	return text
}

// underlying keeps of a struct's unexported fields only whether they can be compared.
func (d declarer) underlying(named *types.Named) string {
	s, ok := named.Underlying().(*types.Struct)
	if !ok {
		return d.text(named.Underlying())
	}
	var fields []string
	for field := range s.Fields() {
		if field.Embedded() && showsAName(field) {
			fields = append(fields, d.text(field.Type()))
		} else if field.Exported() {
			fields = append(fields, field.Name()+" "+d.text(field.Type()))
		}
	}
	if !types.Comparable(s) {
		fields = append(fields, "_ func()")
	}
	return "struct {\n" + strings.Join(fields, "\n") + "}"
}

// showsAName reports that a field is exported, or promotes something that is.
func showsAName(field *types.Var) bool {
	if field.Exported() || !field.Embedded() {
		return field.Exported()
	}
	t := field.Type()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	for _, methods := range []*types.MethodSet{types.NewMethodSet(t), types.NewMethodSet(types.NewPointer(t))} {
		for method := range methods.Methods() {
			if method.Obj().Exported() {
				return true
			}
		}
	}
	s, ok := t.Underlying().(*types.Struct)
	return ok && slices.ContainsFunc(slices.Collect(s.Fields()), showsAName)
}

// recorded type-checks the packages of a record. Those of other modules come from others.
type recorded struct {
	archive *txtar.Archive
	others  types.Importer
	checked map[string]*types.Package
}

func (r recorded) Import(path string) (*types.Package, error) {
	if pkg := r.checked[path]; pkg != nil {
		return pkg, nil
	}
	i := slices.IndexFunc(r.archive.Files, func(f txtar.File) bool { return f.Name == path })
	if i < 0 && within(path, module) {
		return nil, fmt.Errorf("the exported API shows a type of %s, which is not public", path)
	} else if i < 0 {
		return r.others.Import(path)
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, r.archive.Files[i].Data, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	r.checked[path], err = (&types.Config{Importer: r, IgnoreFuncBodies: true}).Check(path, files, []*ast.File{file}, nil)
	return r.checked[path], err
}

func readRecord(t *testing.T, archive *txtar.Archive, others types.Importer) (packages []*types.Package) {
	t.Helper()
	r := recorded{archive, others, map[string]*types.Package{}}
	for _, file := range archive.Files {
		pkg, err := r.Import(file.Name)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages
}
