// Graphnode adds a node to the frame's execution graph. On the workers, the node lays
// out copies of a glTF model in a wave; on the render thread, it moves them.
// It writes picture.png.
package main

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/scene"
)

const side = 5

func main() {
	model := example.Model()
	example.Picture(kiln.Options{}, func(r *kiln.Renderer) {
		s := r.Scene()
		var copies [side * side]scene.Node
		for i := range copies {
			copies[i] = example.Must(s.Add(model)).Root()
		}
		s.Update(nil) // for the bounds
		spacing := 2 * s.Bounds().Radius()

		// Both functions are made once, so that a frame allocates nothing.
		var places [side * side]mgl32.Vec3
		var phase float64
		layOut := func(_, start, end int) {
			for i := start; i < end; i++ {
				x, z := i%side, i/side
				height := 0.5 * math.Sin(float64(x+z)+phase)
				places[i] = mgl32.Vec3{float32(x), float32(height), float32(z)}.Mul(spacing)
			}
		}
		move := func() error {
			for i, node := range copies {
				if err := s.SetTranslation(node, places[i]); err != nil {
					return err
				}
			}
			return nil
		}

		// A node that writes to the scene runs before the workspace draws it.
		example.Check(r.Graph().Edit(func(b *execgraph.Builder) {
			b.Add(execgraph.Spec{Name: "wave", Hints: execgraph.Threadsafe | execgraph.SceneWrite,
				Run: func(c *execgraph.Context) error {
					phase += 0.1
					c.ParallelFor(len(places), side, layOut)
					c.Defer(move)
					return nil
				}})
		}))
	})
}
