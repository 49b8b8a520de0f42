package scene_test

import (
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"pgregory.net/rapid"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

func TestMain(m *testing.M) {
	check(flag.Set("rapid.seed", "1")) // the command line is parsed later, and wins
	check(flag.Set("rapid.nofailfile", "true"))
	os.Exit(m.Run())
}

func between(r *rand.Rand, low, high float32) float32 { return low + (high-low)*r.Float32() }

func randomPoint(r *rand.Rand, reach float32) vec3 {
	return vec3{between(r, -reach, reach), between(r, -reach, reach), between(r, -reach, reach)}
}

// randomTransform mirrors about one time in four.
func randomTransform(r *rand.Rand) scene.Transform {
	t := scene.Transform{Translation: randomPoint(r, 5), Rotation: mgl32.Quat{W: between(r, 0.1, 2), V: randomPoint(r, 2)}}
	for axis := range t.Scale {
		if t.Scale[axis] = between(r, 0.7, 1.3); r.IntN(10) == 0 {
			t.Scale[axis] *= -1
		}
	}
	return t
}

func matrixOf(t scene.Transform) mgl32.Mat4 {
	return mgl32.Translate3D(t.Translation.Elem()).Mul4(t.Rotation.Normalize().Mat4()).Mul4(mgl32.Scale3D(t.Scale.Elem()))
}

// naiveScene keeps what a scene should, in the plainest way.
type naiveScene struct {
	nodes []*naiveNode
	items []*naiveItem
}

type naiveNode struct {
	handle          scene.Node
	parent          *naiveNode
	local           scene.Transform
	hidden, removed bool
}

type naiveItem struct {
	handle          scene.Item
	node            *naiveNode
	datablock       *hlms.Datablock
	hidden, removed bool
}

func (n *naiveNode) gone() bool   { return n != nil && (n.removed || n.parent.gone()) }
func (n *naiveNode) veiled() bool { return n != nil && (n.hidden || n.parent.veiled()) }
func (n *naiveNode) under(other *naiveNode) bool {
	return n != nil && (n == other || n.parent.under(other))
}
func (i *naiveItem) gone() bool { return i.removed || i.node.gone() }

func (n *naiveNode) world() mgl32.Mat4 {
	if n == nil {
		return mgl32.Ident4()
	}
	return n.parent.world().Mul4(matrixOf(n.local))
}

// compare relies on each item's tag being its index in m.items.
func (m *naiveScene) compare(t *rapid.T, s *scene.Scene) {
	drawn := map[uint64]scene.Visible{}
	for _, v := range everything(s, scene.Filter{}) {
		drawn[s.Surfaces()[v.Group>>1].Tag] = v
	}
	live := 0
	for tag, item := range m.items {
		if !item.gone() {
			live++
		}
		world := item.node.world()
		v, found := drawn[uint64(tag)]
		if want := !item.gone() && !item.hidden && !item.node.veiled() && world.Mat3() != (mgl32.Mat3{}); found != want {
			t.Fatalf("item %d: drawn is %v", tag, found)
		}
		if !found {
			continue
		}
		surface := s.Surfaces()[v.Group>>1]
		if surface != must(s.SurfaceOf(item.handle)) || surface.Datablock != item.datablock || v.Group&1 == 1 != (world.Det() < 0) {
			t.Fatalf("item %d has the wrong group, %d", tag, v.Group)
		}
		for i, got := range drawnVertices(s, v) {
			want := mgl32.TransformCoordinate(surface.Mesh.Vertices[i].Position, world)
			if !near(got, want) || !holds(s.Bounds(), want) {
				t.Fatalf("item %d: vertex at %v, want %v within %v", tag, got, want, s.Bounds())
			}
		}
	}
	if got := liveSurfaces(s); got != live || s.Bounds().Empty() != (len(drawn) == 0) {
		t.Fatalf("%d surfaces for %d items; bounds %v", got, live, s.Bounds())
	}
}

func TestAgainstNaiveScene(t *testing.T) {
	mesh, datablocks := points(vec3{1, 2, 3}, vec3{2, 1, 1}, vec3{3, 3, 2}), []*hlms.Datablock{{}, {}, {}}
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		s, m := scene.New(), naiveScene{nodes: []*naiveNode{{local: scene.At(0, 0, 0)}}}
		// Padding puts what follows across the boundary of a page.
		for range rapid.SampledFrom([]int{0, 0, 0, 1020}).Draw(t, "padding") {
			must(s.AddNode(root, scene.Transform{}))
		}
		expect := func(err error, stale bool) bool {
			if stale && !errors.Is(err, scene.ErrStaleHandle) || !stale && err != nil {
				t.Fatalf("got %v; stale is %v", err, stale)
			}
			return !stale
		}
		for range rapid.IntRange(20, 200).Draw(t, "steps") {
			node, local := m.nodes[r.IntN(len(m.nodes))], randomTransform(r)
			item := &naiveItem{removed: true}
			if len(m.items) > 0 {
				item = m.items[r.IntN(len(m.items))]
			}
			db := datablocks[r.IntN(len(datablocks))]
			switch op := r.IntN(24); {
			case op < 5:
				if handle, err := s.AddNode(node.handle, local); expect(err, node.gone()) {
					m.nodes = append(m.nodes, &naiveNode{handle: handle, parent: node, local: local})
				}
			case op < 9:
				if handle, err := s.AddItem(node.handle, mesh, db, scene.ItemOptions{Tag: uint64(len(m.items))}); expect(err, node.gone()) {
					m.items = append(m.items, &naiveItem{handle: handle, node: node, datablock: db})
				}
			case op == 9 && node.parent != nil:
				expect(s.RemoveNode(node.handle), node.gone())
				node.removed = true
			case op == 10:
				expect(s.RemoveItem(item.handle), item.gone())
				item.removed = true
			case op == 11:
				expect(s.SetTransform(node.handle, local), node.gone())
				node.local = local
			case op == 12:
				expect(s.SetTranslation(node.handle, local.Translation), node.gone())
				node.local.Translation = local.Translation
			case op == 13:
				expect(s.SetRotation(node.handle, local.Rotation), node.gone())
				node.local.Rotation = local.Rotation
			case op == 14:
				node.local.Scale = local.Scale.Mul(float32(min(r.IntN(4), 1)))
				expect(s.SetScale(node.handle, node.local.Scale), node.gone())
			case op == 15:
				item.hidden = r.IntN(2) == 0
				expect(s.SetVisible(item.handle, !item.hidden), item.gone())
			case op == 16:
				expect(s.SetDatablock(item.handle, db), item.gone())
				item.datablock = db
			case op == 17:
				if got, err := s.WorldMatrix(node.handle); expect(err, node.gone()) && !near(got.Col(3).Vec3(), node.world().Col(3).Vec3()) {
					t.Fatalf("world is %v, want %v", got, node.world())
				}
			case op == 18:
				node.hidden = !node.hidden && node != m.nodes[0]
				expect(s.SetNodeVisible(node.handle, !node.hidden), node.gone())
			case op == 19, op == 20:
				parent := m.nodes[r.IntN(len(m.nodes))]
				err, stale := s.SetParent(node.handle, parent.handle), node.gone() || parent.gone()
				if !stale && parent.under(node) {
					if !errors.Is(err, scene.ErrInvalid) {
						t.Fatalf("a cycle gave %v", err)
					}
				} else if expect(err, stale) {
					node.parent = parent
				}
			case op == 21:
				next := points(randomPoint(r, 3), randomPoint(r, 3))
				if surface, err := s.SurfaceOf(item.handle); err == nil && r.IntN(2) == 0 {
					*surface.Mesh, next = *next, surface.Mesh
				}
				expect(s.SetMesh(item.handle, next), item.gone())
			default:
				m.compare(t, s)
			}
		}
		m.compare(t, s)
	})
}

// outside returns a bit for each side of the view that a point is beyond by more than a margin.
func outside(v *scene.View, p vec3, margin float32) (sides int) {
	c := v.Projection.Mul4x1(v.View.Mul4x1(p.Vec4(1)))
	for i, distance := range []float32{c[3] + c[0], c[3] - c[0], c[3] + c[1], c[3] - c[1], c[2], c[3] - c[2]} {
		if distance < -margin {
			sides |= 1 << i
		}
	}
	return sides
}

func TestCullKeepsWhatIsInViewAndDropsWhatIsFarFromIt(t *testing.T) {
	r, s, mesh := rand.New(rand.NewPCG(1, 1)), scene.New(), diamond()
	var worlds []mgl32.Mat4
	// Items come in clusters, so that pages fall inside, outside and across the view.
	for range 4 {
		cluster := randomPoint(r, 30)
		for range 1000 {
			local := randomTransform(r)
			local.Translation = local.Translation.Add(cluster)
			must(s.AddItem(must(s.AddNode(root, local)), mesh, paint, scene.ItemOptions{}))
			worlds = append(worlds, matrixOf(local))
		}
	}
	s.Update(nil)
	var culler scene.Culler
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		camera := scene.Camera{FOV: between(r, 0.1, 2.5), OrthoHeight: float32(r.IntN(2)) * between(r, 1, 40)}
		if r.IntN(2) == 0 {
			camera.Near, camera.Far = between(r, 0.1, 20), between(r, 21, 100)
		}
		orbit := scene.Orbit{Theta: between(r, 0, 360), Phi: between(r, 0, 180), Radius: between(r, 0, 60), Target: randomPoint(r, 20)}
		view := camera.View(orbit.World(), between(r, 0.5, 2), s.Bounds())
		visible := culler.Cull(s, &view, scene.Filter{}, nil)
		if !slices.IsSortedFunc(visible, func(a, b scene.Visible) int { return int(a.Item) - int(b.Item) }) {
			t.Fatal("not in item order")
		}
		for range 150 {
			i := r.IntN(len(worlds))
			at, found := slices.BinarySearchFunc(visible, i, func(v scene.Visible, i int) int { return int(v.Item) - i })
			center := worlds[i].Col(3).Vec3()
			for _, vertex := range mesh.Vertices {
				if !found && outside(&view, mgl32.TransformCoordinate(vertex.Position, worlds[i]), -1e-4) == 0 {
					t.Fatalf("item %d is in view but was dropped", i)
				}
			}
			if !found {
				continue
			}
			if want := -mgl32.TransformCoordinate(center, view.View)[2]; mgl32.Abs(visible[at].Depth-want) > 1e-3 {
				t.Fatalf("item %d has depth %v, want %v", i, visible[at].Depth, want)
			}
			beyond := ^0
			for _, vertex := range mesh.Vertices { // 7 times the diamond holds any item's box
				beyond &= outside(&view, center.Add(vertex.Position.Mul(7)), 1e-3)
			}
			if beyond != 0 {
				t.Fatalf("item %d is far out of view but was kept", i)
			}
		}
	})
}

func TestParallelGivesTheSameFrame(t *testing.T) {
	frame := func(p scene.Parallel) ([]scene.Visible, []gpu.Instance, scene.Box) {
		g := newGrid(70_000)
		g.turn(3)
		g.Update(p)
		write := g.writer(4)
		var readers sync.WaitGroup
		for part := range 4 {
			readers.Go(func() {
				new(scene.Culler).Cull(g.Scene, &g.whole, scene.Filter{}, p)
				write(part)
			})
		}
		defer readers.Wait()
		return g.culler.Cull(g.Scene, &g.half, scene.Filter{}, p), g.instances, g.Bounds()
	}
	visible, instances, bounds := frame(nil)
	gotVisible, gotInstances, gotBounds := frame(concurrently(3))
	if len(visible) == 0 || !slices.Equal(gotVisible, visible) || !slices.Equal(gotInstances, instances) || gotBounds != bounds {
		t.Error("the frames differ")
	}
}

func TestSkinnedBoundsHoldEveryVertex(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		joints, normalized := 1+r.IntN(6), r.IntN(2) == 0
		mesh, target := points(), scene.MorphTarget{}
		for i := range uint32(20) {
			skin := gpu.VertexSkin{}
			var sum float32
			for k := range 1 + r.IntN(4) {
				skin.Joints[k], skin.Weights[k] = uint16(r.IntN(joints)), between(r, 0.01, 1)
				sum += skin.Weights[k]
			}
			if normalized {
				skin.Weights = skin.Weights.Mul(1 / sum)
			}
			mesh.Vertices = append(mesh.Vertices, gpu.Vertex{Position: randomPoint(r, 2)})
			mesh.Skin, mesh.Indices = append(mesh.Skin, skin), append(mesh.Indices, i)
			target.Positions = append(target.Positions, randomPoint(r, 3))
		}
		mesh.Targets = []scene.MorphTarget{target}[:r.IntN(2)]
		m := oneNode(mesh)
		m.Nodes[0].Skin = &scene.Skin{}
		for i := range joints {
			parent := &m.Nodes[r.IntN(len(m.Nodes))]
			parent.Children = append(parent.Children, i+1)
			m.Nodes = append(m.Nodes, scene.ModelNode{Transform: randomTransform(r)})
			skin := m.Nodes[0].Skin
			skin.Joints, skin.InverseBind = append(skin.Joints, i+1), append(skin.InverseBind, matrixOf(randomTransform(r)))
		}
		m.Animations = []scene.Animation{{Channels: []scene.Channel{
			{Path: scene.Weights, Times: []float32{0, 1}, Values: []float32{-2, 2}},
			{Node: 1, Path: scene.Translation, Times: []float32{0, 1}, Values: []float32{0, 0, 0, 9, 9, 9}},
		}}}
		s := scene.New()
		must(s.Add(m)).PlayAll()
		for range 3 {
			s.Animate(r.Float64())
			for _, p := range drawnVertices(s, everything(s, scene.Filter{})[0]) {
				if !holds(s.Bounds(), p) {
					t.Fatalf("%v is outside %v", p, s.Bounds())
				}
			}
		}
	})
}

func TestFittedViewsHoldTheBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		size := float32(math.Pow(10, float64(between(r, -4, 5))))
		box := scene.Box{Min: randomPoint(r, size)}
		box.Max = box.Min.Add(vec3{r.Float32(), r.Float32() * float32(r.IntN(2)), r.Float32()}.Mul(size))
		fov, aspect := between(r, 0.2, 2), between(r, 0.3, 3)
		view := scene.Camera{FOV: fov}.View(scene.FrameAll(box, fov, aspect).World(), aspect, box)
		var widest float32
		for i := range 8 {
			ends := [2]vec3{box.Min, box.Max}
			corner := vec3{ends[i&1][0], ends[i>>1&1][1], ends[i>>2][2]}
			if outside(&view, corner, 0) != 0 {
				t.Fatalf("corner %v is out of view", corner)
			}
			p := mgl32.TransformCoordinate(corner, view.Projection.Mul4(view.View))
			widest = max(widest, mgl32.Abs(p[0]), mgl32.Abs(p[1]))
		}
		if widest < 0.9 {
			t.Fatalf("the box fills only %v of the view", widest)
		}
	})
}
