package compositor_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/compositor/script"
)

func ExampleWorkspace_WarmUp() {
	for _, node := range compositor.DefaultWorkspace().WarmUp().Plan().Nodes {
		for _, pass := range node.Passes {
			fmt.Println(node.Name, pass.Kind, pass.Mode)
		}
	}
	// Output:
	// Scene warm_up collect
	// ToneMap warm_up collect_and_trigger
}

func ExampleParseWorkspace() {
	workspace, err := compositor.ParseWorkspace("direct.compositor", []byte(`
compositor_node Main
{
	in 0 window
	target window
	{
		pass clear { colour_value 0.2 0.4 0.6 1 }
		pass render_scene { }
	}
}
workspace Direct { connect_output Main 0 }`), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(workspace.Plan().Workspace) // give the workspace to kiln.Options
	// Output: Direct
}

// withQuad returns a script whose quad is on line 3, and whose extra text starts on line 5.
func withQuad(material, extra string) string {
	return "compositor_node N { in 0 out\ntarget out {\npass render_quad { material " + material + " } } }\nworkspace W { connect_output N 0 }\n" + extra
}

func TestMistakesNameTheirPlace(t *testing.T) {
	shaders := fstest.MapFS{
		"at.glsl":   {Data: []byte("// fine@here\r\nvec4 shade(vec2 uv) { @end }")},
		"open.glsl": {Data: []byte("vec4 shade(vec2 uv);\r\r  /* never closed")},
		"main.glsl": {Data: []byte("void main() {} // shade")},
		"huge.glsl": {Data: make([]byte, 5<<20)},
	}
	from := func(file string) string { return withQuad("M", "material M { shader "+file+" }") }
	for _, c := range []struct{ source, place, cause string }{
		{"", "s:1:1", "no workspace"},
		{withQuad("Nope", ""), "s:3:", `write material "Nope" { shader FILE }`},
		{withQuad("Kiln/Copy", ""), "s:3:", "takes one input, not 0"},
		{withQuad("M", "material M { shader at.glsl\nparam pass 1 }"), "s:6:", "reserved"},
		{from("none.glsl"), "s:5:", "does not exist"},
		{from("huge.glsl"), "s:5:", "limit of 4 MiB"},
		{from("at.glsl"), "at.glsl:2:23", "'@' is not GLSL"},
		{from("open.glsl"), "open.glsl:3:3", "not closed"},
		{from("main.glsl"), "main.glsl:1:1", "must define vec4 shade"},
		{"compositor_node N { in 0 a\nin 1 b }\nworkspace W { connect_output N 0\nconnect_external 1 N 1 }", "s:4:", "external channel 1"},
	} {
		w, err := compositor.ParseWorkspace("s", []byte(c.source), shaders)
		var placed *script.Error
		if w != nil || !errors.As(err, &placed) || !strings.HasPrefix(err.Error(), c.place) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %s and %s", err, c.place, c.cause)
		}
	}
	if _, err := compositor.NewWorkspace(new(script.Plan), nil); err == nil {
		t.Error("an empty plan was accepted")
	}
}

func TestLoadReadsShadersBesideTheScript(t *testing.T) {
	dir := t.TempDir()
	files := []string{filepath.Join(dir, "a.compositor"), filepath.Join(dir, "dégradé 1.glsl")}
	for i, text := range []string{withQuad("M", `material M { shader "dégradé 1.glsl" }`), "\ufeff/*@*/shade\r\n"} {
		if err := os.WriteFile(files[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w, err := compositor.LoadWorkspace(files[0])
	if err != nil {
		t.Fatal(err)
	}
	if source := w.Plan().Nodes[0].Passes[0].Material.Source; source != "     shade\n" || !slices.Equal(w.Files(), files) {
		t.Errorf("the source is %q, from %q", source, w.Files())
	}
}

func TestImportsAreRelativeToTheirImporterAndListed(t *testing.T) {
	dir := t.TempDir()
	files := []string{filepath.Join(dir, "a.compositor"), filepath.Join(dir, "lib", "b.compositor"), filepath.Join(dir, "lib", "c.glsl")}
	for i, text := range []string{
		"import * from lib/b.compositor\nmaterial M : Base { }\nworkspace Last { }", withQuad("M", "abstract material Base { shader c.glsl }"), "shade",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(files[i]), 0o700), os.WriteFile(files[i], []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	w, err := compositor.Options{Name: "W"}.Load(files[0])
	if err != nil {
		t.Fatal(err)
	}
	if w.Plan().Workspace != "W" || !slices.Equal(w.Files(), files) {
		t.Errorf("workspace %q, from %q", w.Plan().Workspace, w.Files())
	}
}
