// Package effects draws geometry that changes in every frame: billboards, for
// particles and trails, and lines, for debugging.
//
// Each set is one item and one draw, with an ordinary datablock, so it is warmed
// up and stood in for like any other. It casts no shadow, and allocates nothing
// once it has reached its size. It belongs to the scene's thread.
package effects

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

// batch is an item whose mesh is filled again and again.
type batch struct {
	scene *scene.Scene
	item  scene.Item
	mesh  *scene.Mesh
	empty bool
}

func newBatch(s *scene.Scene, n scene.Node, d *hlms.Datablock, o scene.ItemOptions, name string, topology gpu.Topology) (b batch, err error) {
	// A first mesh tells the scene the layout.
	b = batch{scene: s, mesh: &scene.Mesh{
		Name: name, Topology: topology, Vertices: make([]gpu.Vertex, 1), Extras: make([]gpu.VertexExtra, 1), Indices: make([]uint32, 6),
	}}
	o.NoShadows = true
	if b.item, err = s.AddItem(n, b.mesh, d, o); err != nil {
		return b, err
	}
	b.clear()
	return b, b.show()
}

func (b *batch) clear() {
	m := b.mesh
	m.Vertices, m.Extras, m.Indices = m.Vertices[:0], m.Extras[:0], m.Indices[:0]
}

func (b *batch) add(v gpu.Vertex, color mgl32.Vec4) {
	b.mesh.Vertices, b.mesh.Extras = append(b.mesh.Vertices, v), append(b.mesh.Extras, gpu.VertexExtra{Color: color})
}

// show leaves the scene idle while there is nothing to show.
func (b *batch) show() error {
	wasEmpty := b.empty
	if b.empty = len(b.mesh.Indices) == 0; b.empty && wasEmpty {
		return nil
	}
	return b.scene.SetMesh(b.item, b.mesh)
}
