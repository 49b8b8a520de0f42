package scene_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

func found[T any](value T, ok bool) T {
	if !ok {
		panic("not found")
	}
	return value
}

func TestWalkAModel(t *testing.T) {
	m := oneNode(diamond())
	m.Nodes[0].Children = []int{2, 3}
	m.Nodes = append(m.Nodes, scene.ModelNode{Name: "hand"}, scene.ModelNode{Name: "hand"}, scene.ModelNode{Name: "foot"})
	m.Scenes = []scene.ModelScene{{Roots: []int{0}}}
	s := scene.New()
	in := must(s.Add(m))
	body, hand, foot := found(in.Node(0)), found(in.FindNode("hand")), found(in.FindNode("foot"))
	if got := slices.Collect(s.Children(body)); !slices.Equal(got, []scene.Node{hand, foot}) {
		t.Errorf("the children are %v", got)
	}
	if found(in.NodeIndex(hand)) != 2 || found(s.Parent(body)) != in.Root() || must(s.NodeOf(in.Items()[0])) != body {
		t.Error("a handle leads to the wrong node")
	}
	if got := slices.Collect(s.ItemsOf(body)); !slices.Equal(got, in.Items()) {
		t.Errorf("the items are %v", got)
	}
	for child := range s.Children(body) {
		check(s.RemoveNode(child))
	}
	for _, index := range []int{-1, 1, 2, 3, 4} {
		if _, ok := in.Node(index); ok {
			t.Errorf("node %d was found", index)
		}
	}
	if _, ok := in.NodeIndex(root); ok {
		t.Error("the scene's root is in the model")
	}
}

func TestHidingAnInstanceHidesWhatIsAttached(t *testing.T) {
	s := scene.New()
	hero, torch := must(s.Add(oneNode(diamond()))), must(s.Add(oneNode(diamond())))
	hand := found(hero.Node(0))
	want := func(when string, items, lights int) {
		t.Helper()
		if got := len(everything(s, scene.Filter{})); got != items || len(s.Lights()) != lights {
			t.Errorf("%s: %d items and %d lights, want %d and %d", when, got, len(s.Lights()), items, lights)
		}
	}
	check(s.SetParent(torch.Root(), hand))
	hero.SetVisible(false)
	flame := must(s.AddNode(hand, scene.Transform{}))
	must(s.AddItem(flame, diamond(), paint, scene.ItemOptions{}))
	check(s.SetLight(flame, &scene.Light{}))
	must(s.AddScene(oneNode(diamond()), 0, hand))
	want("hidden", 0, 0)
	check(s.SetVisible(hero.Items()[0], true))
	want("with one part shown", 1, 0)
	check(s.SetParent(flame, root))
	want("with the flame dropped", 2, 1)
	torch.SetVisible(false)
	hero.SetVisible(true)
	want("shown, with the torch hidden", 3, 1)
}

func TestNodesMovedOutOutliveTheirSkin(t *testing.T) {
	s := scene.New()
	in := must(s.Add(arm()))
	body, elbow := found(in.Node(0)), found(in.Node(2))
	check(errors.Join(s.SetParent(body, root), s.SetParent(elbow, root), in.Remove()))
	s.Update(nil)
	check(s.SetTranslation(elbow, vec3{1, 0, 0}))
	if got := everything(s, scene.Filter{}); len(got)+len(s.Joints()) != 0 {
		t.Errorf("%d items and %d joints are left", len(got), len(s.Joints()))
	}
}

func TestZeroScaleSurvivesARoundTrip(t *testing.T) {
	s := scene.New()
	n := must(s.AddNode(root, scene.Transform{Rotation: mgl32.QuatIdent()}))
	if got := must(s.Transform(n)).Scale; got != (vec3{1, 1, 1}) {
		t.Errorf("a missing scale became %v", got)
	}
	check(s.SetScale(n, vec3{}))
	check(s.SetTransform(n, must(s.Transform(n))))
	if got := must(s.Transform(must(s.AddNode(root, must(s.Transform(n)))))).Scale; got != (vec3{}) {
		t.Errorf("a zero scale became %v", got)
	}
}

func TestItemOptionsWeightsAndBounds(t *testing.T) {
	mesh := points(vec3{1, 1, 1})
	mesh.Targets = []scene.MorphTarget{{Positions: []vec3{{2, 0, 0}}}, {Positions: []vec3{{0, 4, 0}}}}
	s := scene.New()
	in := must(s.Add(oneNode(mesh)))
	item, n := in.Items()[0], found(in.Node(0))
	check(s.SetItemOptions(item, scene.ItemOptions{Mask: 2, NoShadows: true}))
	if o := must(s.ItemOptions(item)); o.Queue != scene.DefaultQueue || len(everything(s, scene.Filter{Mask: 2})) != 1 ||
		len(everything(s, scene.Filter{Mask: 1}))+len(everything(s, scene.Filter{Casters: true})) != 0 {
		t.Errorf("the passes do not follow %+v", o)
	}
	check(errors.Join(s.SetWeights(n, 0, 1), s.SetWeights(n, 0.5)))
	if box := must(s.ItemBounds(item)); box.Min != (vec3{2, 1, 1}) || !slices.Equal(s.Weights(n), []float32{0.5, 0}) {
		t.Errorf("weights %v give %v", s.Weights(n), box)
	}
	for _, err := range []error{s.SetWeights(n, 1, 1, 1), s.SetWeights(n, nan), s.SetWeights(root, 1)} {
		if !errors.Is(err, scene.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	}
}

func TestACloneFollowsItsItemsPose(t *testing.T) {
	s, model := scene.New(), arm()
	mesh := model.Nodes[0].Primitives[0].Mesh
	mesh.Targets = []scene.MorphTarget{{Positions: slices.Repeat([]vec3{{0, 0, 1}}, len(mesh.Vertices))}}
	in := must(s.Add(model))
	clone := must(s.CloneItem(in.Items()[0], paint.Clone(), scene.ItemOptions{}))
	skinned, _ := in.Node(0)
	elbow, _ := in.Node(2)
	check(errors.Join(s.SetWeights(skinned, 2), s.SetTranslation(elbow, vec3{3, 1, 0})))
	both := everything(s, scene.Filter{})
	if len(both) != 2 {
		t.Fatalf("%d items are drawn", len(both))
	}
	for _, v := range both {
		if tip := drawnVertices(s, v)[4]; !near(tip, vec3{3, 2, 2}) {
			t.Errorf("a tip is at %v", tip)
		}
	}
	check(in.Remove())
	if _, err := s.CloneItem(clone, paint, scene.ItemOptions{}); !errors.Is(err, scene.ErrStaleHandle) {
		t.Errorf("the clone has outlived its instance: %v", err)
	}
}

func TestHidingAnInstanceHidesAPartOfAnother(t *testing.T) {
	s := scene.New()
	hero, armoury := must(s.Add(oneNode(diamond()))), must(s.Add(oneNode(diamond())))
	check(s.SetParent(found(armoury.Node(0)), found(hero.Node(0))))
	for _, step := range []struct {
		of      *scene.Instance
		visible bool
		drawn   int
	}{{hero, false, 0}, {hero, true, 2}, {armoury, false, 1}, {hero, false, 0}, {armoury, true, 0}, {hero, true, 2}} {
		step.of.SetVisible(step.visible)
		if got := len(everything(s, scene.Filter{})); got != step.drawn {
			t.Errorf("the hero is %t, and is set to %t: %d items are drawn, want %d", step.of == hero, step.visible, got, step.drawn)
		}
	}
}
