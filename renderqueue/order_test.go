package renderqueue_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/scene"
)

var triangle = &scene.Mesh{
	Indices:  []uint32{0, 1, 2},
	Vertices: []gpu.Vertex{{Position: mgl32.Vec3{-1, -1, 0}}, {Position: mgl32.Vec3{1, -1, 0}}, {Position: mgl32.Vec3{0, 1, 0}}},
}

// placed is an item as the test made it. Its number is its x, in thousandths.
type placed struct {
	number, paint, shader int
	queue                 uint8
	blended, mirrored     bool
	distance              float32
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func populate(t *testing.T, s *scene.Scene, random *rand.Rand, count int) []placed {
	const shaders, paints = 3, 12
	var datablocks []*hlms.Datablock
	for paint := range paints {
		m := unlit.Material{}
		if paint >= paints/2 {
			m.Alpha = hlms.Blend
		}
		d := m.Datablock()
		d.SetPiece("custom_ps_functions", fmt.Sprintf("// shader %d\n", paint%shaders))
		datablocks = append(datablocks, d)
	}
	var items []placed
	for number := range count {
		paint := random.IntN(paints)
		item := placed{
			number: number, paint: paint, shader: paint % shaders, blended: paint >= paints/2,
			queue: uint8(10 + random.IntN(2)), mirrored: random.IntN(8) == 0,
			distance: 20 + float32(random.IntN(count))/8, // coarse enough for ties
		}
		at := scene.At(float32(number)/1000, 0, -item.distance)
		if item.mirrored {
			at.Scale[0] = -1
		}
		node, err := s.AddNode(scene.Node{}, at)
		check(t, err)
		_, err = s.AddItem(node, triangle, datablocks[paint], scene.ItemOptions{Queue: item.queue})
		check(t, err)
		items = append(items, item)
	}
	return items
}

// The counts lie on both sides of the switch to a radix sort.
func TestDrawOrder(t *testing.T) {
	for _, count := range []int{40, 3000} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			device := spy.Wrap(null.Open(null.Options{}))
			r, err := kiln.New(device, kiln.Options{Settings: kiln.Settings{CameraWorld: mgl32.Ident4()}})
			check(t, err)
			defer func() { check(t, r.Close()) }()
			items := populate(t, r.Scene(), rand.New(rand.NewPCG(7, uint64(count))), count)
			check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
			_, err = r.Frame(t.Context(), 0)
			check(t, err)

			draws, binds := device.Take()
			changes := len(slices.CompactFunc(slices.Clone(draws), func(a, b spy.Draw) bool { return a.State == b.State }))
			if binds != changes {
				t.Errorf("%d pipeline binds for %d changes of pipeline", binds, changes)
			}
			quad := func(d spy.Draw) bool { return !strings.Contains(d.Source, "// shader ") }
			checkOrder(t, decode(t, slices.DeleteFunc(draws, quad), items), count)
		})
	}
}

// decode returns the items of each draw.
func decode(t *testing.T, draws []spy.Draw, items []placed) (runs [][]placed) {
	for _, draw := range draws {
		var run []placed
		for _, instance := range draw.Instances {
			item := items[int(instance[0][3]*1000+0.5)]
			if draw.Raster.Mirrored != item.mirrored || !strings.Contains(draw.Source, fmt.Sprint("// shader ", item.shader)) {
				t.Fatalf("%+v is drawn with the wrong winding or shader", item)
			}
			run = append(run, item)
		}
		runs = append(runs, run)
	}
	return runs
}

func checkOrder(t *testing.T, runs [][]placed, count int) {
	all := slices.Concat(runs...)
	seen := map[int]bool{}
	for _, item := range all {
		seen[item.number] = true
	}
	if len(all) != count || len(seen) != count {
		t.Fatalf("%d items are drawn, %d of them distinct, out of %d", len(all), len(seen), count)
	}

	stretch := func(p placed) int {
		if p.blended {
			return 2*int(p.queue) + 1
		}
		return 2 * int(p.queue)
	}
	for i := 1; i < len(all); i++ {
		a, b := all[i-1], all[i]
		if stretch(a) > stretch(b) || a.blended && stretch(a) == stretch(b) && cmp.Or(cmp.Compare(b.distance, a.distance), a.number-b.number) > 0 {
			t.Fatalf("%+v is drawn before %+v", a, b)
		}
	}

	drawn, finished := map[placed]bool{}, map[[2]int]bool{}
	for i, run := range runs {
		first := run[0]
		if first.blended {
			continue
		}
		group := placed{paint: first.paint, queue: first.queue, mirrored: first.mirrored}
		if drawn[group] {
			t.Errorf("equal opaque items take more than one draw: %+v", group)
		}
		drawn[group] = true
		if !slices.IsSortedFunc(run, func(a, b placed) int { return cmp.Or(cmp.Compare(a.distance, b.distance), a.number-b.number) }) {
			t.Errorf("the instances of %+v do not go from front to back", group)
		}
		pso := [2]int{int(first.queue), first.shader}
		if i > 0 && stretch(runs[i-1][0]) == stretch(first) && runs[i-1][0].shader == first.shader {
			if runs[i-1][0].distance > first.distance {
				t.Errorf("within a PSO, %+v is drawn before the nearer %+v", runs[i-1][0], first)
			}
		} else if finished[pso] {
			t.Errorf("the draws of shader %d in queue %d are not together", first.shader, first.queue)
		}
		finished[pso] = true
	}
}
