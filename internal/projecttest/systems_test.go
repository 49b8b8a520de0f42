package projecttest

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"testing"
)

// The GL back end needs each system's C compiler to build, but its Go can be checked without one.
func TestOpenGLTypeChecksOnOtherSystems(t *testing.T) {
	const dir = "gpu/opengl"
	_, compiled := publicPackages(t)
	for _, system := range []string{"windows", "darwin"} {
		context := build.Default
		context.GOOS, context.CgoEnabled = system, true
		p, err := context.ImportDir(filepath.Join(root, dir), 0)
		if err != nil {
			t.Fatal(err)
		}
		set, files := token.NewFileSet(), []*ast.File{}
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			file, err := parser.ParseFile(set, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		config := types.Config{Importer: compiled, FakeImportC: true}
		if _, err := config.Check(dir, set, files, nil); err != nil {
			t.Errorf("on %s: %v", system, err)
		}
	}
}
