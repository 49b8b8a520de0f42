// Scene builds its mesh, materials, light and camera in code, and writes picture.png.
package main

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/scene"
)

func main() {
	settings := kiln.Settings{
		Shadows:     true,
		Exposure:    0.35,
		CameraWorld: scene.Orbit{Theta: 20, Phi: 65, Radius: 9}.World(),
		Background:  mgl32.Vec4{0.02, 0.02, 0.03, 1},
	}
	example.Picture(kiln.Options{Settings: settings}, func(r *kiln.Renderer) {
		s, root, mesh := r.Scene(), scene.Node{}, cube()

		// The materials differ only in numbers, so they share their shaders.
		addBox := func(at scene.Transform, color mgl32.Vec4) {
			material := pbs.Default()
			material.BaseColor, material.Metallic, material.Roughness = color, 0, 0.5
			node := example.Must(s.AddNode(root, at))
			example.Must(s.AddItem(node, mesh, material.Datablock(), scene.ItemOptions{}))
		}
		addBox(scene.Transform{Translation: mgl32.Vec3{0, -0.6, 0}, Scale: mgl32.Vec3{8, 0.2, 5}}, mgl32.Vec4{0.3, 0.3, 0.3, 1})
		addBox(scene.At(-2, 0, 0), mgl32.Vec4{0.8, 0.03, 0.03, 1})
		addBox(scene.At(0, 0, 0), mgl32.Vec4{0.03, 0.6, 0.03, 1})
		addBox(scene.At(2, 0, 0), mgl32.Vec4{0.03, 0.05, 0.8, 1})

		// A light shines along its node's -Z.
		slant := mgl32.QuatBetweenVectors(mgl32.Vec3{0, 0, -1}, mgl32.Vec3{1, -1.5, 1})
		sun := example.Must(s.AddNode(root, scene.Transform{Rotation: slant, Scale: mgl32.Vec3{1, 1, 1}}))
		example.Check(s.SetLight(sun, &scene.Light{Kind: scene.Directional, Color: mgl32.Vec3{1, 0.95, 0.9}, Intensity: 10}))
	})
}

// cube returns a cube with sides of 1. Front faces wind anticlockwise.
func cube() *scene.Mesh {
	mesh := &scene.Mesh{Name: "cube"}
	for _, normal := range []mgl32.Vec3{{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}} {
		right := mgl32.Vec3{normal.Z(), normal.X(), normal.Y()}
		up := normal.Cross(right)
		first := uint32(len(mesh.Vertices))
		for _, corner := range []mgl32.Vec2{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}} {
			position := normal.Add(right.Mul(corner.X())).Add(up.Mul(corner.Y())).Mul(0.5)
			mesh.Vertices = append(mesh.Vertices, gpu.Vertex{Position: position, Normal: normal, Tangent: right.Vec4(1)})
		}
		mesh.Indices = append(mesh.Indices, first, first+1, first+2, first, first+2, first+3)
	}
	return mesh
}
