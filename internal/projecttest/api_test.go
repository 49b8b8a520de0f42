package projecttest

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"
)

var release = flag.String("release", "", "record the exported API as that of the release `vN`")

// TestAPI fails on whatever could break a program written against any release.
func TestAPI(t *testing.T) {
	present, compiled := publicPackages(t)
	records, err := filepath.Glob(root + "/api/v*.txtar")
	if err != nil || len(records) == 0 {
		t.Fatalf("found no release's record: %v", err)
	}
	for _, file := range records {
		released, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if found := breaks(readRecord(t, released, compiled), present); len(found) > 0 {
			t.Fatalf("These changes break programs written against %s:\n%s", filepath.Base(file), strings.Join(found, "\n"))
		}
	}

	next := record(t, present)
	reread := readRecord(t, next, compiled)
	if found := append(breaks(reread, present), breaks(present, reread)...); len(found) > 0 {
		t.Fatalf("The next release's record would differ from its API:\n%s", strings.Join(found, "\n"))
	}
	if *release != "" {
		next.Comment = []byte("The exported API of a release, as Go declarations. Written by \"make api\".\n" +
			"A field \"_ func()\" marks a struct that cannot be compared.\n")
		if err := os.WriteFile(filepath.Join(root, "api", *release+".txtar"), txtar.Format(next), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func breaks(before, after []*types.Package) (found []string) {
	report := apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: before}, &apidiff.Module{Path: module, Packages: after})
	for _, change := range report.Changes {
		if !change.Compatible {
			found = append(found, change.Message)
		}
	}
	return found
}

// publicPackages reads the compiler's export data, which the build cache has already.
// The importer finds what they depend on.
func publicPackages(t *testing.T) (packages []*types.Package, compiled types.Importer) {
	var public []string
	for _, s := range sources(t) {
		if s.Name.Name != "main" && !within(s.name, "examples") && !strings.Contains("/"+s.name, "/internal/") {
			public = append(public, strings.TrimSuffix(module+"/"+s.dir(), "/."))
		}
	}
	slices.Sort(public)
	public = slices.Compact(public)

	var messages bytes.Buffer
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...)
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

	compiled = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for _, path := range public {
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages, compiled
}

func TestAPICatchesBreaks(t *testing.T) {
	const before = `-- p --
		package p
		import "q"
		const Third = 1.0 / 3
		const First Mode = 1
		type Mode uint8
		func (Mode) String() string
		type Key struct { Unit q.Unit; hidden int }
		type List struct { base; items []int }
		type base struct { Name string }
		type Box[T any] struct { Value T }
		func (*Box[T]) Set(values ...T) {}
		type Shape interface { Area() int }
		func New(size int) *List
		var Default Mode` + "\n-- q --\npackage q\ntype Unit int\n-- r --\npackage r\n"
	read := func(text string) []*types.Package { return readRecord(t, txtar.Parse([]byte(text)), nil) }
	released := readRecord(t, record(t, read(before)), nil)

	for _, c := range []struct{ old, new, want string }{
		{"hidden int", "hidden []int", "old is comparable, new is not"},
		{"hidden int", "hidden int; Layers []int", "old is comparable, new is not"},
		{"Area() int", "Area() int; Sides() int", "Shape.Sides: added"},
		{"Area() int", "Area() int; sealed()", "unexported method"},
		{"(Mode) String", "(*Mode) String", "String: removed"},
		{"Name string", "name string", "Name: removed"},
		{"values ...T", "values []T", "Set: changed"},
		{"size int", "size int, more ...int", "New: changed"},
		{"1.0 / 3", "0.333", "Third: value changed"},
		{"Mode = 1", "Mode = 2", "First: value changed"},
		{"Unit int", "Unit string", "Unit: changed"},
		{"var Default Mode", "", "Default: removed"},
		{"-- r --\npackage r\n", "", "package r: removed"},

		{"hidden int", "other [2]string; Added q.Unit", ""},
		{"items []int", "items map[int]int; Added []int", ""},
		{"size int", "count int", ""},
		{"var Default Mode", "var Default, Added Mode; func (Key) Added()", ""},
		{"package r\n", "package r\n-- added --\npackage added\n", ""},
	} {
		found := strings.Join(breaks(released, read(strings.Replace(before, c.old, c.new, 1))), "\n")
		if !strings.Contains(found, c.want) || c.want == "" && found != "" {
			t.Errorf("%q becomes %q: got %q, want %q", c.old, c.new, found, c.want)
		}
	}
}

// The examples' own tests build and run them. As long as their text is the
// release's, that shows that programs written against it still work.
func TestExamplesAreAsReleased(t *testing.T) {
	sums, err := os.ReadFile(filepath.Join(root, "api/examples.sha256"))
	if err != nil || len(sums) == 0 {
		t.Fatalf("read %d bytes: %v", len(sums), err)
	}
	for line := range strings.Lines(string(sums)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		text, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			t.Error(err)
		} else if fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))) != sum {
			t.Errorf("%s has changed. It stands for users' programs until the next release: add an example instead.", name)
		}
	}
}
