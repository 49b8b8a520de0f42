package scene_test

import (
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

// concurrently is a Parallel on so many goroutines.
func concurrently(threads int) scene.Parallel {
	return func(n int, body func(int)) {
		var next atomic.Int64
		work := func() {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				body(int(i))
			}
		}
		var helpers sync.WaitGroup
		for range threads - 1 {
			helpers.Go(work)
		}
		work()
		helpers.Wait()
	}
}

// grid is a square of items with 16 materials, and a frame's worth of work on it.
type grid struct {
	*scene.Scene
	nodes     []scene.Node
	whole     scene.View // sees every item
	half      scene.View // cuts every row
	culler    scene.Culler
	order     []uint32 // by material, as a render queue sorts them
	instances []gpu.Instance
	frame     int
}

const gridMaterials = 16

func newGrid(items int) *grid {
	g := &grid{Scene: scene.New(), nodes: make([]scene.Node, items)}
	mesh, side := diamond(), int(math.Ceil(math.Sqrt(float64(items))))
	datablocks := make([]hlms.Datablock, gridMaterials)
	for i := range g.nodes {
		g.nodes[i] = must(g.AddNode(scene.Node{}, scene.At(float32(i%side*2-side), float32(i/side*2-side), 0)))
		must(g.AddItem(g.nodes[i], mesh, &datablocks[i%gridMaterials], scene.ItemOptions{}))
	}
	eye := mgl32.Translate3D(0, 0, 3*float32(side))
	g.whole, g.half = scene.Camera{}.View(eye, 1, g.Bounds()), scene.Camera{}.View(eye, 0.4, g.Bounds())
	return g
}

// turn turns one node in every so many.
func (g *grid) turn(every int) {
	g.frame++
	pose := mgl32.QuatRotate(float32(g.frame)/50, mgl32.Vec3{0.6, 0.8, 0})
	for i := 0; i < len(g.nodes); i += every {
		check(g.SetRotation(g.nodes[i], pose))
	}
}

// writer returns a job for each of so many parts of the instances.
func (g *grid) writer(parts int) func(int) {
	g.order, g.instances = nil, make([]gpu.Instance, len(g.nodes))
	for material := range gridMaterials {
		for i := material; i < len(g.nodes); i += gridMaterials {
			g.order = append(g.order, uint32(i))
		}
	}
	return func(part int) {
		start, end := part*len(g.order)/parts, (part+1)*len(g.order)/parts
		g.WriteInstances(g.instances[start:end], g.order[start:end])
	}
}

func BenchmarkMovingFrame(b *testing.B) {
	for _, items := range []int{10_000, 100_000, 1_000_000} {
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("items=%d/threads=%d", items, threads), func(b *testing.B) {
				g, parallel := newGrid(items), concurrently(threads)
				write := g.writer(16)
				for b.Loop() {
					g.turn(1)
					g.Update(parallel)
					g.culler.Cull(g.Scene, &g.whole, scene.Filter{}, parallel)
					parallel(16, write)
				}
			})
		}
	}
}

// BenchmarkStage times the parts of a frame of 100,000 items, on one thread.
func BenchmarkStage(b *testing.B) {
	g := newGrid(100_000)
	write := g.writer(1)
	for _, stage := range []struct {
		name string
		run  func()
	}{
		{"SetRotation", func() { g.turn(1) }},
		{"SetRotation+Update", func() { g.turn(1); g.Update(nil) }},
		{"CullWhole", func() { g.culler.Cull(g.Scene, &g.whole, scene.Filter{}, nil) }},
		{"CullHalf", func() { g.culler.Cull(g.Scene, &g.half, scene.Filter{}, nil) }},
		{"WriteInstances", func() { write(0) }},
	} {
		b.Run(stage.name, func(b *testing.B) {
			for b.Loop() {
				stage.run()
			}
		})
	}
}

func BenchmarkUpdateAmongAMillion(b *testing.B) {
	g := newGrid(1_000_000)
	b.Run("static", func(b *testing.B) {
		for b.Loop() {
			g.Update(nil)
		}
	})
	b.Run("tenMoving", func(b *testing.B) {
		for b.Loop() {
			g.turn(100_000)
			g.Update(nil)
		}
	})
}

// bytesPerItem counts all that building a grid allocates, garbage included.
func bytesPerItem(items int) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	newGrid(items)
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / float64(items)
}

func BenchmarkBuild(b *testing.B) {
	for _, items := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprintf("items=%d", items), func(b *testing.B) {
			var bytes float64
			for b.Loop() {
				bytes = bytesPerItem(items)
			}
			b.ReportMetric(bytes, "B/item")
		})
	}
}

func TestMemoryPerItem(t *testing.T) {
	if bytes := bytesPerItem(50_000); bytes > 200 {
		t.Errorf("%.0f bytes for a node and its item", bytes)
	}
}

func TestSteadyFramesAllocateNothing(t *testing.T) {
	g := newGrid(10_000)
	model := arm()
	model.Nodes[0].Primitives[0].Mesh.Targets = []scene.MorphTarget{{Positions: make([]mgl32.Vec3, 6)}}
	model.Nodes[2].Light = &scene.Light{}
	model.Animations = []scene.Animation{{Channels: []scene.Channel{
		{Node: 0, Path: scene.Weights, Times: []float32{0, 1}, Values: []float32{0, 1}},
		{Node: 2, Path: scene.Rotation, Times: []float32{0, 1}, Values: []float32{0, 0, 0, 1, 0, 0, 1, 0}},
	}}}
	must(g.Add(model)).PlayAll()
	write := g.writer(1)
	inTurn := func(n int, body func(int)) {
		for i := range n {
			body(i)
		}
	}
	allocations := testing.AllocsPerRun(5, func() {
		g.ApplyQueued()
		g.Animate(0.1)
		g.turn(1)
		check(g.SetLight(scene.Node{}, &scene.Light{Intensity: float32(g.frame)}))
		g.Update(inTurn)
		view := scene.Camera{}.View(scene.Orbit{Phi: 80, Radius: 90}.World(), 1, g.Bounds())
		g.culler.Cull(g.Scene, &view, scene.Filter{}, inTurn)
		g.Lights()
		write(0)
	})
	if allocations != 0 {
		t.Errorf("%v allocations a frame", allocations)
	}
}
