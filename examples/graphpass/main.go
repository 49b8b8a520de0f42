// Graphpass teaches the execution graph a new kind of node. The program only says
// "turntable"; a populate pass expands that into work whenever the graph is built.
// It prints the result, turns a glTF model half way round, and writes picture.png.
package main

import (
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/scene"
)

// turntable is the payload of a node of the kind "turntable".
type turntable struct {
	scene           *scene.Scene
	node            scene.Node
	radiansPerFrame float32
}

func populateTurntable(b *execgraph.Builder, n *execgraph.Node) error {
	table, ok := execgraph.Payload[turntable](n)
	if !ok {
		return fmt.Errorf("node %q has no turntable", n.Name())
	}
	angle := execgraph.NewPort[float32]("angle")
	b.Expand(n, "turntable", func(b *execgraph.Builder) {
		advance := b.Add(execgraph.Spec{Name: "advance", Hints: execgraph.Threadsafe, Run: func(c *execgraph.Context) error {
			angle.Set(c, angle.Get(c)+table.radiansPerFrame)
			return nil
		}})
		b.Add(execgraph.Spec{Name: "turn", Hints: execgraph.SceneWrite, Run: func(c *execgraph.Context) error {
			return table.scene.SetRotation(table.node, mgl32.QuatRotate(angle.Get(c), mgl32.Vec3{0, 1, 0}))
		}}, advance)
	})
	return nil
}

func main() {
	model := example.Model()
	example.Picture(kiln.Options{}, func(r *kiln.Renderer) {
		r.Passes().PopulateNode("turntable", func() execgraph.PopulatePass { return populateTurntable })

		table := turntable{scene: r.Scene(), node: example.Must(r.Scene().Add(model)).Root(), radiansPerFrame: math.Pi}
		example.Check(r.Graph().Edit(func(b *execgraph.Builder) {
			b.Add(execgraph.Spec{Name: "display", Kind: "turntable", Payload: table})
		}))

		for _, node := range example.Must(r.Plan()).Root().Find("display").Children() {
			fmt.Println(node.Path(), node.Hints())
		}
	})
}
