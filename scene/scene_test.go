package scene_test

import (
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

var (
	nan      = float32(math.NaN())
	infinity = float32(math.Inf(1))
)

func TestZeroValuesOfTransform(t *testing.T) {
	for _, c := range []struct {
		name string
		t    scene.Transform
		want mgl32.Mat4
	}{
		{"all", scene.Transform{}, mgl32.Ident4()},
		{"rotation and scale", scene.Transform{Translation: vec3{1, 2, 3}}, mgl32.Translate3D(1, 2, 3)},
		{"rotation", scene.Transform{Scale: vec3{2, 3, 4}}, mgl32.Scale3D(2, 3, 4)},
		{"scale", scene.Transform{Rotation: mgl32.QuatIdent()}, mgl32.Ident4()},
		{"nearly, rotation", scene.Transform{Rotation: mgl32.Quat{V: vec3{1e-30}}, Scale: vec3{1, 1, 1}}, mgl32.Scale3D(1, -1, -1)},
	} {
		s, m := scene.New(), oneNode(diamond())
		if got := must(s.WorldMatrix(must(s.AddNode(root, c.t)))); got != c.want {
			t.Errorf("zero %s: got\n%v", c.name, got)
		}
		m.Nodes[0].Transform = c.t
		must(s.Add(m))
		if hidden := len(everything(s, scene.Filter{})) == 0; hidden != (c.name == "scale") {
			t.Errorf("zero %s: hidden is %v", c.name, hidden)
		}
	}
}

func TestBadArguments(t *testing.T) {
	s, other := scene.New(), scene.New()
	node := must(s.AddNode(root, scene.Transform{}))
	item := must(s.AddItem(node, diamond(), paint, scene.ItemOptions{}))
	must(other.AddItem(must(other.AddNode(root, scene.Transform{})), diamond(), paint, scene.ItemOptions{}))
	_, addNode := s.AddNode(root, scene.At(nan, 0, 0))
	_, noMesh := s.AddItem(node, nil, paint, scene.ItemOptions{})
	_, noDatablock := s.AddItem(node, diamond(), nil, scene.ItemOptions{})
	_, noModel := s.Add(nil)
	for i, err := range []error{
		addNode, noMesh, noDatablock, noModel, s.RemoveNode(root), s.SetDatablock(item, nil),
		s.SetTransform(node, scene.At(0, infinity, 0)), s.SetTranslation(node, vec3{nan}), s.SetScale(node, vec3{infinity}),
		s.SetRotation(node, mgl32.Quat{W: nan}), s.SetRotation(node, mgl32.Quat{W: infinity}),
		s.SetLight(node, &scene.Light{Kind: 9}), s.SetCamera(node, &scene.Camera{FOV: -1}),
	} {
		if !errors.Is(err, scene.ErrInvalid) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
	if got := must(s.Transform(node)); got != scene.At(0, 0, 0) {
		t.Errorf("the node changed to %v", got)
	}
	for i, err := range []error{other.RemoveNode(node), other.RemoveItem(item), other.SetLight(node, nil), s.RemoveItem(scene.Item{})} {
		if !errors.Is(err, scene.ErrStaleHandle) {
			t.Errorf("foreign handle %d: got %v", i, err)
		}
	}
}

func TestOverflowHidesOnlyThatItem(t *testing.T) {
	s, huge := scene.New(), scene.Transform{Scale: vec3{1e30, 1e30, 1e30}}
	must(s.AddItem(must(s.AddNode(must(s.AddNode(root, huge)), huge)), diamond(), paint, scene.ItemOptions{}))
	must(s.AddItem(root, diamond(), paint, scene.ItemOptions{}))
	wantBounds(t, s, vec3{-1, -1, -1}, vec3{1, 1, 1})
}

func TestDeepHierarchy(t *testing.T) {
	const depth = 100_000
	m := &scene.Model{Nodes: make([]scene.ModelNode, depth)}
	// Children come before their parents, and every level moves.
	animation := scene.Animation{}
	times, values := []float32{0}, []float32{0, 1, 0}
	for i := range m.Nodes {
		m.Nodes[i].Transform = scene.At(1, 0, 0)
		if i > 0 {
			m.Nodes[i].Children = []int{i - 1}
		}
		animation.Channels = append(animation.Channels, scene.Channel{Node: i, Times: times, Values: values})
	}
	m.Nodes[0].Primitives, m.Animations = oneNode(points(vec3{})).Nodes[0].Primitives, []scene.Animation{animation}

	s := scene.New()
	for range 2 { // the second time, freed slots put children before their parents too
		instance := must(s.Add(m))
		wantBounds(t, s, vec3{depth, 0, 0}, vec3{depth, 0, 0})
		instance.PlayAll()
		wantBounds(t, s, vec3{0, depth, 0}, vec3{0, depth, 0})
		check(instance.Remove())
		if !s.Bounds().Empty() {
			t.Error("something is left")
		}
	}
}

func TestVersionAndBusy(t *testing.T) {
	s := scene.New()
	node := must(s.AddNode(root, scene.Transform{}))
	item := must(s.AddItem(node, diamond(), paint, scene.ItemOptions{}))
	for i, change := range []func() error{
		func() error { return s.SetTranslation(node, vec3{1, 0, 0}) },
		func() error { return s.SetVisible(item, false) },
		func() error { return s.SetDatablock(item, &hlms.Datablock{}) },
		func() error { return s.SetLight(node, &scene.Light{}) },
		func() error { return s.RemoveItem(item) },
		func() error { return s.RemoveNode(node) },
	} {
		s.Update(nil)
		version := s.Version()
		if s.Update(nil); s.Busy() || s.Version() != version {
			t.Fatalf("before change %d: not at rest", i)
		}
		check(change())
		if s.Bounds(); !s.Busy() {
			t.Errorf("change %d: not busy, though it was never drawn", i)
		}
		if s.Update(nil); s.Version() <= version {
			t.Errorf("change %d: the version did not rise", i)
		}
	}
}

func TestSurfacesAreSharedAndReplaced(t *testing.T) {
	s, mesh := scene.New(), diamond()
	a := must(s.AddItem(root, mesh, paint, scene.ItemOptions{}))
	version := s.SurfacesVersion()
	b := must(s.AddItem(root, mesh, paint, scene.ItemOptions{Queue: scene.DefaultQueue, Mask: math.MaxUint32}))
	first := must(s.SurfaceOf(a))
	if check(s.RemoveItem(a)); first != must(s.SurfaceOf(b)) || s.SurfacesVersion() != version {
		t.Error("equal items do not share a surface")
	}
	if check(s.RemoveItem(b)); s.Surfaces()[first.ID] != nil || s.SurfacesVersion() == version {
		t.Error("the surface outlived its items")
	}
	if second := must(s.SurfaceOf(must(s.AddItem(root, mesh, paint, scene.ItemOptions{})))); second == first || second.ID != first.ID {
		t.Error("want the same ID on a new surface")
	}
}

func TestFilter(t *testing.T) {
	s := scene.New()
	for _, o := range []scene.ItemOptions{{}, {Queue: 5, Mask: 1}, {Queue: 255, Mask: 2}, {NoShadows: true}} {
		must(s.AddItem(root, diamond(), paint, o))
	}
	for f, want := range map[scene.Filter][]uint32{
		{}:                              {0, 1, 2, 3},
		{Mask: 2}:                       {0, 2, 3},
		{FirstQueue: 10, LastQueue: 10}: {0, 3},
		{FirstQueue: 11}:                {2},
		{LastQueue: 9}:                  {1},
		{Casters: true}:                 {0, 1, 2},
	} {
		var got []uint32
		for _, v := range everything(s, f) {
			got = append(got, v.Item)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", f, got, want)
		}
	}
}

func TestQueue(t *testing.T) {
	s := scene.New()
	var adders sync.WaitGroup
	for range 8 {
		adders.Go(func() {
			s.Queue(func(s *scene.Scene) error {
				_, err := s.AddItem(root, diamond(), paint, scene.ItemOptions{})
				return err
			})
		})
	}
	s.ApplyQueued()
	adders.Wait()
	var nested <-chan error
	failed := s.Queue(func(*scene.Scene) error { return io.EOF })
	panicked := s.Queue(func(*scene.Scene) error { panic("oops") })
	s.Queue(func(s *scene.Scene) error {
		nested = s.Queue(func(*scene.Scene) error { return nil })
		return nil
	})
	s.ApplyQueued()
	if err := <-failed; !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
	if err := <-panicked; err == nil || !strings.Contains(err.Error(), "oops") {
		t.Errorf("got %v", err)
	}
	if got := len(everything(s, scene.Filter{})); got != 8 || len(nested) != 0 || !s.Busy() {
		t.Errorf("%d items; the nested change should wait", got)
	}
	if s.ApplyQueued(); <-nested != nil || s.Busy() {
		t.Error("the nested change was not applied")
	}
}

func TestLightsAndCamerasFollowTheirNodes(t *testing.T) {
	s := scene.New()
	parent := must(s.AddNode(root, scene.Transform{Scale: vec3{2, 2, 2}}))
	first, second := must(s.AddNode(parent, scene.At(1, 0, 0))), must(s.AddNode(root, scene.Transform{}))
	for _, n := range []scene.Node{first, second} {
		check(s.SetLight(n, &scene.Light{Kind: scene.Spot}))
		check(s.SetCamera(n, &scene.Camera{}))
	}
	s.Update(nil)
	check(s.SetRotation(parent, mgl32.QuatRotate(math.Pi/2, vec3{0, 1, 0})))
	if l := s.Lights(); len(l) != 2 || !near(l[0].Position, vec3{0, 0, -2}) || !near(l[0].Direction, vec3{-1, 0, 0}) {
		t.Errorf("lights are %v", l)
	}
	if c := s.Cameras(); len(c) != 2 || c[0].Node != first || c[0].World != must(s.WorldMatrix(first)) {
		t.Errorf("cameras are %v", c)
	}
	if check(s.SetScale(parent, vec3{})); len(s.Lights()) != 1 {
		t.Error("a zero scale did not hide the light")
	}
	check(s.RemoveNode(parent))
	check(s.SetLight(second, nil))
	if len(s.Lights()) != 0 || len(s.Cameras()) != 1 {
		t.Errorf("left: %v, %v", s.Lights(), s.Cameras())
	}
}
