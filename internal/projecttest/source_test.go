package projecttest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module = "github.com/kiln-render/kiln"
	root   = "../.."
)

// source is a Go file that is not a test. Build constraints are ignored, so the
// rules hold for every system.
type source struct {
	name string // from the module's root
	*ast.File
}

func (s source) dir() string { return path.Dir(s.name) }

// imports returns the import paths, with this module's as folders.
func (s source) imports() (paths []string) {
	for _, spec := range s.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if imported == module {
			imported = "."
		}
		paths = append(paths, strings.TrimPrefix(imported, module+"/"))
	}
	return paths
}

func parse(t *testing.T, name, text string) source {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return source{name, file}
}

func sources(t *testing.T) (all []source) {
	t.Helper()
	project := os.DirFS(root)
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(project, name)
		if err == nil {
			all = append(all, parse(t, name, string(text)))
		}
		return err
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("found %d Go files: %v", len(all), err)
	}
	return all
}

// within reports whether name is one of the places, or below one.
func within(name string, places ...string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return name == place || strings.HasPrefix(name, place+"/") })
}
