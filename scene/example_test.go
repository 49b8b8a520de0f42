package scene_test

import (
	"fmt"
	"log"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

// Two triangles, one of them behind the camera.
func Example() {
	triangle := &scene.Mesh{
		Vertices: []gpu.Vertex{{}, {Position: mgl32.Vec3{1, 0, 0}}, {Position: mgl32.Vec3{0, 1, 0}}},
		Indices:  []uint32{0, 1, 2},
	}
	material := &hlms.Datablock{Type: "Unlit"}

	s := scene.New()
	for _, z := range []float32{-5, 5} {
		node, err := s.AddNode(scene.Node{}, scene.At(0, 0, z))
		if err != nil {
			log.Fatal(err)
		}
		if _, err := s.AddItem(node, triangle, material, scene.ItemOptions{}); err != nil {
			log.Fatal(err)
		}
	}
	s.Update(nil)

	view := scene.Camera{}.View(mgl32.Ident4(), 16.0/9, s.Bounds())
	var culler scene.Culler
	for _, v := range culler.Cull(s, &view, scene.Filter{}, nil) {
		fmt.Println("item", v.Item, "at depth", v.Depth)
	}
	// Output: item 0 at depth 5
}
