package compose_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/scene"
)

func TestDevicePasses(t *testing.T) {
	blend := material("Add", "blend add", "return texture(input0, uv);")
	for _, c := range []struct {
		name, source string
		want         []string
	}{
		{"the default", "", []string{"clear 1", "replace 1"}},
		{"a clear joins the next load", node(target("out", clearPass(""), scenePass(""))), []string{"clear 1"}},
		{"passes on one target", node(texture("a", ""), target("out", clearPass(""), scenePass(""), quadPass("Add", "a", ""), scenePass(""))) + blend, []string{"clear 3"}},
		{"a later clear splits them", node(target("out", clearPass(""), scenePass(""), clearPass("buffers depth"), scenePass(""))), []string{"clear 1", "keep 1"}},
		{"an unread target", node(texture("a", "depth_pool 2"), target("a", clearPass(""), scenePass("")), target("out", clearPass(""))), []string{"clear 0"}},
		{"an unread chain", node(texture("a", ""), texture("b", ""), target("a", clearPass("")), copyTo("b", "a"), target("out", clearPass(""))), []string{"clear 0"}},
		{"an overwritten result", node(texture("a", ""), target("out", clearPass(""), scenePass("")), copyTo("out", "a")), []string{"replace 1"}},
		{"feedback, written after it is read", node(texture("a", ""), copyTo("out", "a"), target("a", clearPass(""))), []string{"replace 1", "clear 0"}},
		{"depth that another target tests against", node(texture("a", ""), target("a", clearPass(""), scenePass("")), target("out", clearPass("buffers colour"), scenePass(""))), []string{"clear 1", "clear 1"}},
		{"nothing drawn to the output", node(texture("a", ""), target("a", clearPass(""), scenePass(""))), nil},
		{"an empty node", node(), nil},
		{"samples are resolved for a user's shader", node(texture("a", "msaa 4"), target("out", quadPass("Add", "a", ""))) + blend, []string{"replace 1", "keep 1"}},
		{"a copy resolves them itself", node(texture("a", "msaa 4"), copyTo("out", "a")), []string{"replace 1"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, kiln.Options{}, c.source)
			r.add(flat(1, 1, 1), scene.Transform{}, scene.ItemOptions{})
			r.expect("passes", r.steady(), c.want...)
			_, err := r.Image()
			r.check(err)
		})
	}
}

func TestOnlyUnreadResultsAreDiscarded(t *testing.T) {
	r := newRig(t, kiln.Options{}, node(target("out",
		clearPass(""), scenePass("store { all dont_care }"), clearPass("buffers colour"), scenePass("store { all store }"))))
	var got [][2]bool
	for _, p := range r.steady() {
		got = append(got, [2]bool{p.DiscardColor, p.DiscardDepth})
	}
	equal(t, "colour and depth discarded", [][2]bool{{true, false}, {false, true}}, got)
}

func TestTransientTargetsShareMemory(t *testing.T) {
	r := newRig(t, kiln.Options{}, node(texture("a", ""), texture("b", ""), texture("c", ""), texture("d", ""), texture("unused", ""),
		target("a", clearPass("")), copyTo("b", "a"), copyTo("c", "b"), copyTo("d", "c"), copyTo("out", "d")))
	for range 2 {
		p := r.steady()
		if p[0].Color != p[2].Color || p[1].Color != p[3].Color || p[0].Color == p[1].Color {
			t.Error("four targets in a chain do not alternate between two textures")
		}
		equal(t, "textures", 3, r.Resident().Textures)
		r.Passes().Global("nothing", nil) // any change to the registry rebuilds the graph
	}
}

func TestQueuesAndMasks(t *testing.T) {
	for statements, want := range map[string]int{
		"": 7, "rq_last 10": 1, "rq_first 10|rq_last 11": 2, "rq_first 11": 4, "rq_first 255": 4, "rq_last 1": 0,
		"visibility_mask 0x2": 2, "visibility_mask 5": 5, "visibility_mask 0": 0, "visibility_mask 1|rq_first 2": 0,
	} {
		t.Run(statements, func(t *testing.T) {
			r := newRig(t, kiln.Options{}, node(target("out", clearPass(""), scenePass(statements))))
			for _, options := range []scene.ItemOptions{{Queue: 1, Mask: 1}, {Mask: 2}, {Queue: 255, Mask: 4}} {
				for range options.Mask {
					r.add(flat(1, 1, 1), scene.Transform{}, options)
				}
			}
			equal(t, "instances", want, r.steady()[0].instances)
		})
	}
}

func TestNamedCamera(t *testing.T) {
	r := newRig(t, kiln.Options{}, node(target("out", clearPass(""), scenePass("camera side"))))
	r.add(flat(1, 1, 1), scene.At(100, 0, 0), scene.ItemOptions{})
	r.expect("through the default camera", r.steady(), "clear 0")
	camera := r.place(scene.At(100, 0, 5))
	r.check(r.Scene().SetCamera(camera, &scene.Camera{Name: "side"}))
	r.expect("through the named one", r.frame(), "clear 1")
	r.check(r.Scene().SetTranslation(camera, scene.At(200, 0, 5).Translation))
	r.expect("once it has moved", r.frame(), "clear 0")
}

func TestFrameWithAMovingCameraAllocatesNothing(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Shadows: true}},
		node(texture("a", "msaa 4"), target("a", clearPass(""), scenePass("camera side|shadows S")), copyTo("out", "a")))
	r.add(matte(), scene.Transform{}, scene.ItemOptions{})
	r.add(glass(), scene.At(0, 0, 1), scene.ItemOptions{})
	r.sun()
	camera := r.place(scene.At(0, 0, 5))
	r.check(r.Scene().SetCamera(camera, &scene.Camera{Name: "side"}))
	r.steady()
	r.steady()
	ctx, x := t.Context(), float32(0)
	equal(t, "allocations", 0, testing.AllocsPerRun(20, func() {
		r.passes = r.passes[:0]
		x += 0.01
		r.check(r.Scene().SetTranslation(camera, mgl32.Vec3{x, 0, 5}))
		_, err := r.Frame(ctx, 0)
		r.check(err)
	}))
}

func TestOneShotPassesRunAgainOnlyForALostTarget(t *testing.T) {
	r := newRig(t, kiln.Options{}, node(texture("a", ""), "texture fixed 8 8 PFG_RGBA16_FLOAT",
		target("fixed", quadPass("Add", "a", "num_initial 1")), target("a", clearPass("num_initial 2")),
		copyTo("out", "fixed"))+material("Add", "blend add", "return vec4(1.0);"))
	r.frame()
	r.expect("second frame", r.frame(), "clear 0", "replace 1")
	r.expect("third frame", r.frame(), "replace 1")
	r.Settings.Width = 20
	r.expect("resized: two targets blanked, and one drawn again", r.frame(), "clear 0", "clear 0", "clear 0", "replace 1")
}

func TestResize(t *testing.T) {
	r := newRig(t, kiln.Options{}, node("texture half target_width_scaled 0.5 target_height_scaled 0.5 target_format",
		target("half", clearPass(""), scenePass("")), copyTo("out", "half")))
	r.steady()
	textures := r.Resident().Textures
	r.Settings.Width, r.Settings.Height = 33, 7

	r.check(r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
	img, err := r.Image()
	r.check(err)
	equal(t, "the width of the picture that was last drawn", side, img.Rect.Dx())

	p := r.steady()
	for texture, want := range map[gpu.Texture][2]int{p[0].Color: {17, 4}, p[0].Depth: {17, 4}, p[1].Color: {33, 7}} {
		equal(t, "size", want, [2]int{r.descs[texture].Width, r.descs[texture].Height})
	}
	equal(t, "textures", textures, r.Resident().Textures)

	r.Settings.Width = 1 << 20
	if _, err := r.Frame(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "1048576x7") {
		t.Errorf("a picture too large for the device: %v", err)
	}
	r.Settings.Width = 33
	r.expect("afterwards", r.frame(), "clear 0", "replace 1")
}

func TestCustomPass(t *testing.T) {
	source := node(texture("a", ""), target("out", clearPass(""), scenePass(""), "pass custom mine { }", scenePass("")), target("a", "pass custom mine { }"))
	var r *rig
	var before []int
	var depths []bool
	var failure error
	r = newRig(t, kiln.Options{CustomPasses: map[string]compositor.CustomPass{
		"mine": func(_ gpu.Device, color, depth gpu.Texture, width, height int) error {
			equal(t, "size", [3]int{side, side, side}, [3]int{width, height, r.descs[color].Width})
			before, depths = append(before, len(r.passes)), append(depths, depth != nil)
			return failure
		},
	}}, source)
	r.steady()
	equal(t, "passes before each call, even on a target that nobody reads", []int{1, 2}, before[2:])
	equal(t, "depth given", []bool{true, false}, depths[2:])

	failure = errors.New("no luck")
	if _, err := r.Frame(t.Context(), 0); !errors.Is(err, failure) || !strings.Contains(err.Error(), "custom 2 mine") {
		t.Errorf("a failing pass: %v", err)
	}
	_, err := kiln.New(null.Open(null.Options{}), kiln.Options{Workspace: r.parse(source)})
	if err == nil || !strings.Contains(err.Error(), `test.compositor:7:`) || !strings.Contains(err.Error(), `"mine" is not registered`) {
		t.Errorf("an unknown pass: %v", err)
	}
}

func TestOverlay(t *testing.T) {
	for statements, want := range map[string][]string{"": {"clear 0", "keep 1"}, "overlays off": {"clear 0"}} {
		r := newRig(t, kiln.Options{}, node(target("out", clearPass(""), scenePass(statements))))
		r.expect("with nothing in it", r.steady(), "clear 0")
		_, err := r.Overlay().AddItem(scene.Node{}, square, flat(1, 1, 1), scene.ItemOptions{})
		r.check(err)
		r.expect(statements, r.frame(), want...)
	}
}

func TestRefractionPausesEachPass(t *testing.T) {
	r := newRig(t, kiln.Options{}, node(target("out", clearPass(""), scenePass(""), scenePass(""))))
	r.add(matte(), scene.Transform{}, scene.ItemOptions{})
	r.add(glass(), scene.At(0, 0, 1), scene.ItemOptions{})
	stretches := slices.DeleteFunc(r.steady(), func(p recorded) bool { return p.Depth == nil })
	r.expect("stretches", stretches, "clear 1", "keep 2", "keep 1")
	equal(t, "depth discarded", []bool{false, false, true}, []bool{stretches[0].DiscardDepth, stretches[1].DiscardDepth, stretches[2].DiscardDepth})
}
