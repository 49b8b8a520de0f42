package execgraph_test

import (
	"fmt"
	"log"

	"github.com/kiln-render/kiln/execgraph"
)

// Two views are expanded by a populate pass. They cull in parallel, and a
// global pass makes both resolve before either draws.
func Example() {
	visible := execgraph.NewPort[int]("visible")

	var passes execgraph.Registry
	passes.PopulateNode("view", func() execgraph.PopulatePass {
		return func(b *execgraph.Builder, view *execgraph.Node) error {
			items, _ := execgraph.Payload[int](view)
			report := func(c *execgraph.Context) error {
				fmt.Println(c.Instance().Path(), visible.Get(c))
				return nil
			}
			b.Expand(view, "view tasks", func(b *execgraph.Builder) {
				b.Declare(visible)
				cull := b.Add(execgraph.Spec{Name: "cull", Hints: execgraph.Threadsafe, Run: func(c *execgraph.Context) error {
					visible.Set(c, items/2)
					return nil
				}})
				resolve := b.Add(execgraph.Spec{Name: "resolve", Run: report}, cull)
				b.Add(execgraph.Spec{Name: "draw", Run: report}, resolve)
			})
			return nil
		}
	})
	passes.Global("resolve first", func() execgraph.GlobalPass {
		return func(b *execgraph.PlanBuilder) error {
			for _, from := range b.Root().Children() {
				for _, to := range b.Root().Children() {
					b.Connect(from.Find("resolve"), to.Find("draw"))
				}
			}
			return nil
		}
	})

	frame := execgraph.NewDef("frame")
	err := frame.Edit(func(b *execgraph.Builder) {
		b.Add(execgraph.Spec{Name: "mirror", Kind: "view", Payload: 10})
		b.Add(execgraph.Spec{Name: "main", Kind: "view", Payload: 80})
	})
	if err != nil {
		log.Fatal(err)
	}

	graph := execgraph.New(frame, execgraph.Options{Pipeline: execgraph.Pipeline{Registry: &passes}})
	defer graph.Close()
	if err := graph.Execute(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// /mirror/resolve 5
	// /main/resolve 40
	// /mirror/draw 5
	// /main/draw 40
}
