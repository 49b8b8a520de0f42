package execgraph_test

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	. "github.com/kiln-render/kiln/execgraph"
)

func benchmarkFrames(b *testing.B, top *Def, opts Options, nodes int) {
	runtime.LockOSThread() // as a render thread is
	defer runtime.UnlockOSThread()
	g := newGraph(b, top, opts)
	for range 20 { // until the nodes have been timed
		must(b, g.Execute())
	}
	b.ReportAllocs()
	for b.Loop() {
		if err := g.Execute(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*nodes), "ns/node")
}

// BenchmarkOverhead runs frames of empty nodes, shaped like a renderer's.
func BenchmarkOverhead(b *testing.B) {
	tasks := []Hint{0, Threadsafe, 0, Threadsafe, 0, 0}
	view := define(b, "view", func(builder *Builder) {
		var after []*Node
		for i, hints := range tasks {
			after = []*Node{builder.Add(Spec{Name: fmt.Sprint(i), Hints: hints, Run: nothing}, after...)}
		}
	})
	for _, views := range []int{4, 10, 200} {
		top := define(b, "top", func(builder *Builder) {
			for i := range views {
				builder.Add(Spec{Name: fmt.Sprint(i), Def: view})
			}
		})
		for _, eager := range []bool{false, true} {
			nodes := views * len(tasks)
			b.Run(fmt.Sprintf("nodes=%d/eager=%v", nodes, eager), func(b *testing.B) {
				benchmarkFrames(b, top, Options{Workers: 2, Eager: eager}, nodes)
			})
		}
	}
}

var sink atomic.Uint64

func churn(start, end int) {
	x := uint64(start)
	for range end - start {
		x = x*6364136223846793005 + 1
	}
	sink.Add(x)
}

// BenchmarkScaling does the same heavy work with one worker and with two.
func BenchmarkScaling(b *testing.B) {
	const nodes, work = 16, 1 << 23
	body := func(_, start, end int) { churn(start, end) }
	for _, top := range []*Def{
		define(b, "nodes", func(builder *Builder) {
			for i := range nodes {
				builder.Add(Spec{Name: fmt.Sprint(i), Hints: Threadsafe, Run: func(*Context) error { churn(0, work/nodes); return nil }})
			}
		}),
		define(b, "loop", func(builder *Builder) {
			builder.Add(Spec{Name: "loop", Run: func(c *Context) error { c.ParallelFor(work, 1<<16, body); return nil }})
		}),
	} {
		for _, workers := range []int{1, 2} {
			b.Run(fmt.Sprintf("%s/workers=%d", top.Topology().Name(), workers), func(b *testing.B) {
				benchmarkFrames(b, top, Options{Workers: workers}, len(top.Topology().Nodes()))
			})
		}
	}
}
