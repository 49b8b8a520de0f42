package compose_test

import (
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/scene"
)

func veil() *hlms.Datablock {
	return unlit.Material{Color: mgl32.Vec4{1, 1, 1, 0.2}, Alpha: hlms.Blend}.Datablock()
}

func small(x, z float32) scene.Transform {
	at := scene.At(x, 0, z)
	at.Scale = mgl32.Vec3{0.1, 0.1, 0.1}
	return at
}

func TestOnlyOverlapsCostCapturesAndLayers(t *testing.T) {
	r := newRig(t, kiln.Options{}, "")
	expect := func(what string, captures, layers int) {
		t.Helper()
		count := func(name string) int {
			return len(slices.DeleteFunc(r.steady(), func(p recorded) bool { return p.Name != name }))
		}
		const levels = 5
		equal(t, what, []int{captures * levels, layers}, []int{count("refraction"), count("veils")})
	}
	glow := unlit.Material{Alpha: hlms.Blend, SceneLinear: true}.Datablock()
	r.add(glow, small(0.8, 0), scene.ItemOptions{})
	expect("a glow", 0, 0)
	for i := float32(0); i < 3; i++ {
		r.add(glass(), small(-i/3, i), scene.ItemOptions{})
		r.add(veil(), small(0.4, i), scene.ItemOptions{})
	}
	expect("glass side by side, and veils in a stack", 1, 1)
	for i := float32(0); i < 10; i++ {
		r.add(glass(), small(0, -1-i), scene.ItemOptions{})
	}
	expect("glass in a stack", 5, 1)
}

func TestBallsSideBySideShareACapture(t *testing.T) {
	r, ball, d := newRig(t, kiln.Options{}, ""), demo.Ball(8), glass()
	r.Settings.Camera, r.Settings.CameraWorld = scene.Camera{}, scene.Orbit{Theta: 20, Phi: 75, Radius: 30}.World()
	for i := range 25 {
		_, err := r.Scene().AddItem(r.place(scene.At(1.3*float32(i%5), 1.3*float32(i/5), 0)), ball, d, scene.ItemOptions{})
		r.check(err)
	}
	r.expect("stretches", slices.DeleteFunc(r.steady(), func(p recorded) bool { return p.Depth == nil }), "clear 0", "keep 25")
}

func TestAwaitingAVeilBuildsItsQuads(t *testing.T) {
	r := newRig(t, kiln.Options{}, "")
	r.frame()
	built := r.PSOStats().Built
	item := r.add(veil(), scene.At(9, 0, 0), scene.ItemOptions{})
	r.steady()
	equal(t, "PSOs built for a veil out of view", built, r.PSOStats().Built)
	done := make(chan error, 1)
	go func() { done <- r.Await(t.Context(), item) }()
	for len(done) == 0 {
		r.frame()
	}
	r.check(<-done)
	release := r.hold()
	defer release()
	r.Settings.Policy, r.Settings.CameraWorld = kiln.Skip, mgl32.Translate3D(9, 0, 5)
	equal(t, "a layer at once", true, slices.ContainsFunc(r.frame(), func(p recorded) bool { return p.Name == "veils" }))
}

func TestVeilsFollowThePolicy(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Policy: kiln.Fallback}}, "")
	r.frame()
	release := r.hold()
	defer release()
	r.add(veil(), scene.Transform{}, scene.ItemOptions{})
	layered := func(p recorded) bool { return p.Name == "veils" }
	equal(t, "a layer while its quads are pending", false, slices.ContainsFunc(r.steady(), layered))
	equal(t, "instances drawn meanwhile", 1, r.passes[0].instances)
	release()
	r.check(r.WarmUp(t.Context(), kiln.WarmUpOptions{}))
	equal(t, "a layer once they are built", true, slices.ContainsFunc(r.steady(), layered))
}

func TestVeilsAndGlassInAViewport(t *testing.T) {
	source := node(texture("a", ""), target("a", clearPass("colour_value 0 0 0 1"), scenePass("viewport 0.5 0.25 0.5 0.5")),
		target("out", quadPass("Kiln/ToneMap", "a", "")))
	onBothAPIs(t, kiln.Options{}, source, func(r *rig) {
		r.Settings.ToneMap = kiln.ACES
		r.add(veil(), scene.At(-1, 0, 0), scene.ItemOptions{})
		img := r.picture()
		r.expectColor("a veil", img, 9, mgl32.Vec3{0.2, 0.2, 0.2})
		r.expectColor("beside it", img, 14, mgl32.Vec3{})
		r.expectColor("outside", img, 6, mgl32.Vec3{})
		r.add(glass(), scene.At(0, 0, 1), scene.ItemOptions{})
		r.expectColor("through glass", r.picture(), 9, mgl32.Vec3{0.19, 0.19, 0.19})
	})
}
