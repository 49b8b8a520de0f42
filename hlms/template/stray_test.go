package template_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/kiln-render/kiln/hlms/template"
)

func TestStrayPieces(t *testing.T) {
	templates := template.Folder{FS: fstest.MapFS{
		"VertexShader_vs.glsl": {Data: []byte("@insertpiece( custom_vs_preTransform )\n")},
		"PixelShader_ps.glsl":  {Data: []byte("@insertpiece( custom_ps_posExecution ) @foreach( 2, n )@insertpiece( custom_layer@n ) @end\n")},
	}}
	hooks := func(file, piece string) *template.Hooks {
		var sets []*template.Set
		for _, folder := range []template.Folder{templates, {FS: fstest.MapFS{"ComputeShader_cs.glsl": {}}}} {
			set, err := template.Load(folder, template.Folder{Name: "lib", FS: fstest.MapFS{file: {Data: []byte("\n@piece( " + piece + " )x@end\n")}}})
			if err != nil {
				t.Fatal(err)
			}
			sets = append(sets, set)
		}
		return template.FindHooks(sets, "custom_read")
	}
	for _, c := range []struct{ file, piece, want string }{
		{"a_piece_ps.glsl", "custom_ps_postExecution", `[lib/a_piece_ps.glsl:2:1: nothing inserts the piece "custom_ps_postExecution"; did you mean "custom_ps_posExecution"?]`},
		{"a_piece_all.any", "cutsom_vs_preTransform", `[lib/a_piece_all.any:2:1: nothing inserts the piece "cutsom_vs_preTransform"; did you mean "custom_vs_preTransform"?]`},
		{"a_piece_ps.glsl", "custom_vs_preTransform", `[lib/a_piece_ps.glsl:2:1: only the vertex stage inserts the piece "custom_vs_preTransform", so its file needs piece_vs or piece_all in its name]`},
		{"a.glsl", "custom_ps_posExecution", `[lib/a.glsl: it is not read: a piece file has piece_vs, piece_ps, piece_cs or piece_all in its name]`},
		{"a_piece_all.glsl", "custom_ps_posExecution", "[]"},
		{"a_piece_gs.glsl", "custom_gs_anything", "[]"},
		{"a_piece_ps.glsl", "custom_layer1", "[]"},
		{"a_piece_ps.glsl", "custom_read", "[]"},
		{"a_piece_ps.glsl", "unusedHelper", "[]"},
	} {
		if got := fmt.Sprint(hooks(c.file, c.piece).Strays()); got != c.want {
			t.Errorf("%s in %s: got %s", c.piece, c.file, got)
		}
	}

	got := hooks("a_piece_ps.glsl", "helper").StrayAmong([]template.Piece{
		{Name: "custom_ps_posExecution", Text: "@insertpiece( custom_mine ) "}, {Name: "custom_mine"}, {Name: "custom_vs_pretransform"},
	})
	if len(got) != 1 || got[0].File != `piece "custom_vs_pretransform"` {
		t.Errorf("among pieces from code: %v", got)
	}
}
