package main

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// bar is a progress bar on the overlay, whose units are pixels.
type bar struct {
	overlay *scene.Scene
	node    scene.Node
}

func newBar(overlay *scene.Scene) bar {
	square := &scene.Mesh{
		Vertices: []gpu.Vertex{{}, {Position: mgl32.Vec3{1, 0, 0}}, {Position: mgl32.Vec3{1, 1, 0}}, {Position: mgl32.Vec3{0, 1, 0}}},
		Indices:  []uint32{0, 1, 2, 0, 2, 3},
	}
	amber := unlit.Material{Color: mgl32.Vec4{1, 0.5, 0, 1}, DoubleSided: true}
	node := example.Must(overlay.AddNode(scene.Node{}, scene.Transform{}))
	example.Must(overlay.AddItem(node, square, amber.Datablock(), scene.ItemOptions{}))
	return bar{overlay, node}
}

func (b bar) show(fraction float64, width, height int) {
	w, h := float32(width), float32(height)
	example.Check(b.overlay.SetTransform(b.node, scene.Transform{
		Translation: mgl32.Vec3{0.1 * w, 0.9 * h, 0},
		Scale:       mgl32.Vec3{0.8 * w * float32(fraction), 8, 1},
	}))
}

func (b bar) remove() { example.Check(b.overlay.RemoveNode(b.node)) }
