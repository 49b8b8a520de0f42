package picturetest

import (
	"testing"
	"testing/fstest"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/scene"
)

func TestItemData(t *testing.T) {
	colors := map[int]vec{}
	r := newRigWith(t, kiln.Options{Types: []hlms.Type{{
		Name: "Painted", ItemData: 2,
		FillItem: func(item hlms.Item, data []mgl32.Vec4) { data[1] = single(colors[item.Index]).Vec4(1) },
		Templates: template.Folder{FS: fstest.MapFS{
			"VertexShader_vs.glsl": {Data: []byte("@insertpiece( kiln_mesh_vertex_shader )\n")},
			"PixelShader_ps.glsl":  {Data: []byte("@insertpiece( kiln_mesh_pixel_decl )\nvoid main() { outColor = vPaint; }\n")},
		}},
	}}})
	d, mesh := &hlms.Datablock{Type: "Painted"}, square()
	d.SetPiece("custom_VStoPS", "layout(location = 8) VARYING vec4 vPaint;")
	d.SetPiece("custom_vs_posExecution", "vPaint = itemData(0) + itemData(1);")
	// There are enough to fill more than one row of the table.
	const side = 16
	place := func(i int) (x, y float64) { return (float64(i%side)+0.5)/side*2 - 1, (float64(i/side)+0.5)/side*2 - 1 }
	var items []scene.Item
	for i := range side * side {
		x, y := place(i)
		item, err := r.Scene().AddItem(r.node(scaled(scene.At(float32(x), float32(y), 0), 1.0/side, 1.0/side, 1)), mesh, d, scene.ItemOptions{})
		r.check(err)
		items = append(items, item)
	}
	for _, blue := range []float64{0, 1} { // nothing else changes
		for i, item := range items {
			colors[item.Index()] = vec{float64(i%side) / side, float64(i/side) / side, blue}
		}
		p := r.draw()
		for i, item := range items {
			x, y := place(i)
			p.expect("an item's own colour", x, y, colors[item.Index()], 1)
		}
	}
	stats, err := r.Frame(t.Context(), 0)
	if r.check(err); stats.Draws != 1 {
		t.Errorf("there are %d draws", stats.Draws)
	}
}
