package kiln_test

import (
	"errors"
	"image"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

func (r *rig) keys() (keys []pso.Key) {
	list, err := r.PSOs(false)
	check(r.t, err)
	for _, p := range list {
		keys = append(keys, p.Key)
	}
	return keys
}

func TestWhatIsRetainedIsReadyWhenItComes(t *testing.T) {
	var decodes atomic.Int32
	mapped := unlit.Material{ColorMap: hlms.Map{Texture: &hlms.Texture{Width: 256, Height: 256, Decode: func() (image.Image, error) {
		decodes.Add(1)
		return image.NewGray(image.Rect(0, 0, 256, 256)), nil
	}}}}.Datablock()
	skinned := *square
	skinned.Skin = slices.Repeat([]gpu.VertexSkin{{Weights: mgl32.Vec4{1}}}, 4)
	model := &scene.Model{Variants: []string{"other"}, Nodes: []scene.ModelNode{{
		Skin:       &scene.Skin{Joints: []int{0}},
		Primitives: []scene.Primitive{{Mesh: &skinned, Datablock: marked("plain"), Variants: map[int]*hlms.Datablock{0: marked("other")}}},
	}}}

	r := newRig(t, kiln.Options{Settings: kiln.Settings{Policy: kiln.Skip}})
	bare := r.keys()
	releaseModel, err := r.Scene().Retain(model)
	check(t, err)
	releaseMesh, err := r.Scene().RetainMesh(square, mapped, scene.ItemOptions{})
	check(t, err)
	retained := r.keys()
	check(t, r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
	for range 130 { // longer than anything unused stays
		if stats := r.frame(); stats.Instances > 0 {
			t.Fatalf("it is drawn: %+v", stats)
		}
	}

	instance, err := r.Scene().Add(model)
	check(t, err)
	check(t, instance.SetVariant(0))
	node, _ := r.add(mapped, 0, 0, 0)
	if stats := r.frame(); stats.Instances != 2 || stats.Skipped > 0 || decodes.Load() != 1 || len(r.keys()) != len(retained) {
		t.Errorf("after %d decodes, with %d PSOs for the %d retained: %+v", decodes.Load(), len(r.keys()), len(retained), stats)
	}

	check(t, errors.Join(instance.Remove(), r.Scene().RemoveNode(node)))
	releaseModel()
	releaseModel()
	releaseMesh()
	if left := r.keys(); !slices.Equal(left, bare) {
		t.Errorf("%d PSOs are left, and an empty scene has %d", len(left), len(bare))
	}
}

func TestFailuresLeaveWithTheirItems(t *testing.T) {
	r := newRig(t, kiln.Options{})
	r.device.Fail("broken")
	first, second := marked("broken"), marked("broken")
	first.Name, second.Name = "first", "second"
	want := func(material string) {
		t.Helper()
		r.frame()
		var named string
		for _, err := range r.Failures() {
			failure, _ := errors.AsType[*kiln.Failure](err)
			named += failure.Material
		}
		if named != material {
			t.Fatalf("the failures name %q, want %q", named, material)
		}
	}
	_, item := r.add(first, 0, 0, 0)
	want("first")
	first.SetUniform("baseColor", mgl32.Vec4{1, 0, 0, 1})
	r.add(second, 0, 0, 0)
	want("first")
	check(t, r.Scene().RemoveItem(item))
	want("second")
	second.SetPiece("custom_ps_functions", "// mended\n")
	want("")
	r.add(first, 0, 0, 0)
	want("first")
}

func TestAwaitTakesItemsOfTheOverlay(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Policy: kiln.Skip}})
	item, err := r.Overlay().AddItem(scene.Node{}, square, unlit.Material{DoubleSided: true}.Datablock(), scene.ItemOptions{})
	check(t, errors.Join(err, r.Overlay().SetVisible(item, false)))
	done := make(chan error, 1)
	go func() { done <- r.Await(t.Context(), item) }()
	r.until("Await returns", func(kiln.FrameStats) bool { return len(done) > 0 })
	check(t, errors.Join(<-done, r.Overlay().SetVisible(item, true)))
	if stats := r.frame(); stats.Instances != 1 || stats.Skipped > 0 {
		t.Errorf("got %+v", stats)
	}
}
