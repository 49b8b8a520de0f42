package scene_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

func TestBadModelsAreErrors(t *testing.T) {
	type model = *scene.Model
	mesh := func(m model) *scene.Mesh { return m.Nodes[0].Primitives[0].Mesh }
	channel := func(c scene.Channel) func(model) {
		return func(m model) { m.Animations = []scene.Animation{{Channels: []scene.Channel{c}}} }
	}
	for want, spoil := range map[string]func(model){
		"there is no scene 3":            func(m model) { m.DefaultScene = 3 },
		"scene 0: there is no node -1":   func(m model) { m.Scenes[0].Roots = []int{-1} },
		"there is no child 7":            func(m model) { m.Nodes[0].Children = []int{7} },
		"already a child":                func(m model) { m.Nodes[0].Children = []int{2} },
		`node 0 "": the node is its own`: func(m model) { m.Nodes[0].Children = []int{0} },
		`node 2 "": the node is its own`: func(m model) { m.Nodes[2].Children = []int{1, 0} },
		"the transform is not finite":    func(m model) { m.Nodes[1].Transform.Scale[0] = nan },
		"instance 0 is not finite":       func(m model) { m.Nodes[0].Instances = []scene.Transform{scene.At(nan, 0, 0)} },
		"morph weight":                   func(m model) { m.Nodes[0].Weights = []float32{infinity} },
		"light: a value":                 func(m model) { m.Nodes[0].Light = &scene.Light{Range: nan} },
		`camera "": a value`:             func(m model) { m.Nodes[0].Camera = &scene.Camera{Far: nan} },
		"joint 1: there is no node 9":    func(m model) { m.Nodes[0].Skin.Joints[1] = 9 },
		"1 inverse bind matrices":        func(m model) { m.Nodes[0].Skin.InverseBind = make([]mgl32.Mat4, 1) },
		"inverse bind matrix 1":          func(m model) { m.Nodes[0].Skin.InverseBind[1][3] = nan },
		"uses joint 2":                   func(m model) { mesh(m).Skin[0].Joints[0] = 2 },
		"joint weight of -1":             func(m model) { mesh(m).Skin[0].Weights[0] = -1 },
		"no mesh":                        func(m model) { m.Nodes[0].Primitives[0].Mesh = nil },
		"no datablock":                   func(m model) { m.Nodes[0].Primitives[0].Datablock = nil },
		"there is no variant 0":          func(m model) { m.Nodes[0].Primitives[0].Variants = map[int]*hlms.Datablock{0: paint} },
		"no vertices":                    func(m model) { mesh(m).Vertices = nil },
		"no indices":                     func(m model) { mesh(m).Indices = nil },
		"unknown topology":               func(m model) { mesh(m).Topology = 3 },
		"not a multiple of 3":            func(m model) { mesh(m).Topology, mesh(m).Indices = gpu.Triangles, []uint32{0} },
		"index 2 is 6":                   func(m model) { mesh(m).Indices[2] = 6 },
		"1 extras":                       func(m model) { mesh(m).Extras = make([]gpu.VertexExtra, 1) },
		"1 sets of joints":               func(m model) { mesh(m).Skin = mesh(m).Skin[:1] },
		"morph target 0":                 func(m model) { mesh(m).Targets = []scene.MorphTarget{{Normals: make([]vec3, 1)}} },
		"position of vertex 1":           func(m model) { mesh(m).Vertices[1].Position[2] = nan },
		"channel 0: there is no node":    channel(scene.Channel{Node: 3}),
		"unknown path":                   channel(scene.Channel{Path: 99}),
		"there is no control 0":          channel(scene.Channel{Path: scene.Controlled}),
		"there is no parameter -1":       channel(scene.Channel{Path: scene.Weight, Parameter: -1}),
		"unknown interpolation":          channel(scene.Channel{Interpolation: 3}),
		"no keys":                        channel(scene.Channel{}),
		"2 values do not suit":           channel(scene.Channel{Times: []float32{0}, Values: make([]float32, 2)}),
		"3 values do not suit":           channel(scene.Channel{Path: scene.Weights, Times: []float32{0, 1}, Values: make([]float32, 3)}),
		"the time of key 1":              channel(scene.Channel{Times: []float32{1, 0}, Values: make([]float32, 6)}),
	} {
		s, m := scene.New(), arm()
		spoil(m)
		_, err := s.Add(m)
		if !errors.Is(err, scene.ErrInvalid) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `"test"`) {
			t.Errorf("got %v, want %q", err, want)
		}
		if s.Busy() || len(s.Surfaces()) > 0 {
			t.Errorf("%q changed the scene", want)
		}
	}
}

func TestOnlyTheChosenSceneIsShown(t *testing.T) {
	m := arm()
	m.Nodes[2].Primitives = oneNode(points(vec3{0, 0, 7})).Nodes[0].Primitives
	m.Nodes[2].Light = &scene.Light{}
	m.Scenes = append(m.Scenes, scene.ModelScene{Roots: []int{1}})

	s := scene.New()
	first := must(s.Add(m))
	if wantBounds(t, s, vec3{}, vec3{1, 2, 0}); len(s.Lights()) != 0 {
		t.Error("a joint outside the scene brought its light")
	}
	check(first.Remove())
	second := must(s.AddScene(m, 1, must(s.AddNode(root, scene.At(3, 0, 0)))))
	if wantPoint(t, s, vec3{3, 1, 7}); len(s.Lights()) != 1 {
		t.Error("no light")
	}
	if second.SetVisible(false); !s.Bounds().Empty() || len(s.Lights()) != 0 || liveSurfaces(s) != 1 {
		t.Error("hiding should leave only the surface")
	}
}

func TestSkinFollowsItsJointsAndNotItsNode(t *testing.T) {
	m := arm()
	m.Nodes[0].Transform = scene.Transform{Translation: vec3{50, 0, 0}, Rotation: mgl32.QuatIdent()}
	m.Nodes[2].Transform.Rotation = mgl32.QuatRotate(math.Pi/2, vec3{0, 0, 1})
	s := scene.New()
	instance := must(s.Add(m))
	check(s.SetTranslation(instance.Root(), vec3{0, 0, 5}))

	v := everything(s, scene.Filter{})[0]
	got := drawnVertices(s, v)
	for i, want := range []vec3{{0, 0, 5}, {1, 0, 5}, {0, 1, 5}, {0.5, 1.5, 5}, {-1, 1, 5}, {-1, 2, 5}} {
		if !near(got[i], want) {
			t.Errorf("vertex %d is at %v, want %v", i, got[i], want)
		}
	}
	wantBounds(t, s, vec3{-1, 0, 5}, vec3{1, 2, 5})

	check(s.SetScale(instance.Root(), vec3{-1, 1, 1}))
	if mirrored := everything(s, scene.Filter{})[0]; v.Group&1 != 0 || mirrored.Group&1 != 1 {
		t.Errorf("groups are %d, then %d mirrored", v.Group, mirrored.Group)
	}
	if check(s.SetScale(instance.Root(), vec3{})); len(everything(s, scene.Filter{})) != 0 {
		t.Error("it is drawn with no size")
	}
}

func TestJointsArePackedAndOnlyChangeWhenMoved(t *testing.T) {
	s := scene.New()
	first, second := must(s.Add(arm())), must(s.Add(arm()))
	check(s.SetTranslation(second.Root(), vec3{4, 0, 0}))
	s.Update(nil)
	version := s.JointsVersion()
	must(s.AddNode(root, scene.Transform{}))
	if s.Update(nil); s.JointsVersion() != version || len(s.Joints()) != 4 {
		t.Errorf("%d joints, of version %d after %d", len(s.Joints()), s.JointsVersion(), version)
	}
	check(first.Remove())
	v := everything(s, scene.Filter{})[0]
	if instanceOf(s, v) != (gpu.Instance{}) || len(s.Joints()) != 2 || s.JointsVersion() == version || drawnVertices(s, v)[5] != (vec3{5, 2, 0}) {
		t.Errorf("instance %v of joints %v", instanceOf(s, v), s.Joints())
	}
}

func TestInstancingAndVariants(t *testing.T) {
	red := &hlms.Datablock{Name: "red"}
	m := oneNode(points(vec3{1, 0, 0}))
	m.Variants = []string{"red", "unmapped"}
	m.Nodes[0].Primitives[0].Variants = map[int]*hlms.Datablock{0: red}
	m.Nodes[0].Transform.Scale = vec3{2, 2, 2}
	m.Nodes[0].Instances = []scene.Transform{scene.At(0, 1, 0), {Scale: vec3{-1, 1, 1}}}
	s := scene.New()
	instance := must(s.Add(m))
	wantBounds(t, s, vec3{-2, 0, 0}, vec3{2, 2, 0})

	version := s.SurfacesVersion()
	for _, c := range []struct {
		variant int
		want    *hlms.Datablock
	}{{0, red}, {1, paint}, {0, red}, {-1, paint}} {
		check(instance.SetVariant(c.variant))
		v := everything(s, scene.Filter{})
		if len(v) != 2 || v[1].Group != v[0].Group+1 || s.Surfaces()[v[0].Group>>1].Datablock != c.want {
			t.Errorf("variant %d draws %v", c.variant, v)
		}
	}
	if liveSurfaces(s) != 2 || s.SurfacesVersion() != version {
		t.Error("every variant's surface should be there throughout")
	}
	if err := instance.SetVariant(2); !errors.Is(err, scene.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	if check(instance.Remove()); liveSurfaces(s) != 0 {
		t.Error("a surface is left")
	}
}
