package kiln_test

import (
	"image"
	"maps"
	"math"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/internal/spy"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

func (r *rig) addSquare(m pbs.Material, at scene.Transform) scene.Item {
	r.t.Helper()
	node, err := r.Scene().AddNode(scene.Node{}, at)
	check(r.t, err)
	item, err := r.Scene().AddItem(node, square, m.Datablock(), scene.ItemOptions{})
	check(r.t, err)
	return item
}

// glowing gives off light of one luminance, and reflects none.
func glowing(luminance float32) pbs.Material {
	m := pbs.Default()
	m.BaseColor, m.Emissive = mgl32.Vec4{0, 0, 0, 1}, mgl32.Vec3{luminance, luminance, luminance}
	return m
}

func scaled(at scene.Transform, by float32) scene.Transform {
	at.Scale = mgl32.Vec3{by, by, by}
	return at
}

// level is the linear light in a pixel's green.
func level(picture *image.NRGBA, x, y int) float64 {
	v := float64(picture.NRGBAAt(x, y).G) / 255
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

func (r *rig) within(what string, got, low, high float64) {
	r.t.Helper()
	if !(got >= low && got <= high) {
		r.t.Errorf("%s is %.3f, want %v to %v", what, got, low, high)
	}
}

func TestEffects(t *testing.T) {
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			r := rigWithoutSpy(t, b.device(t).Device, kiln.Options{Settings: kiln.Settings{
				Width: 96, Height: 72, NoEnvironment: true, ToneMap: kiln.Linear, Background: mgl32.Vec4{0, 0, 0, 1},
			}})
			item := r.addSquare(glowing(1), scene.At(0, 0, 0))
			glow := func(luminance float32) { check(t, r.Scene().SetDatablock(item, glowing(luminance).Datablock())) }
			r.testBloom(glow)
			r.testAutoExposure(glow)
			glow(0.5)
			r.testSSAO()
			if b.name == "vulkan" && r.PSOStats().Compute != 1 {
				t.Errorf("%d compute PSOs were built, want the meter's", r.PSOStats().Compute)
			}
		})
	}
}

func (r *rig) testBloom(glow func(float32)) {
	r.Settings.Bloom = true
	defer func() { r.Settings.Bloom = false }()
	glow(0.9)
	r.within("the light beside a dim square", level(r.picture(), 60, 36), 0, 0)
	glow(16)
	picture := r.picture()
	near := level(picture, 60, 36)
	r.within("the light beside a bright square", near, 0.05, 0.99)
	r.within("the light on its other side, as a share", level(picture, 35, 36)/near, 0.85, 1.15)
	r.within("the light further off, as a share", level(picture, 85, 36)/near, 0, 0.25)
}

func (r *rig) testAutoExposure(glow func(float32)) {
	r.Settings.AutoExposure = true
	defer func() { r.Settings.AutoExposure, r.Settings.Exposure = false, 0 }()
	for _, luminance := range []float32{0.01, 5000, 1} {
		glow(luminance)
		r.within("a square's exposed light", level(r.picture(), 48, 36), 0.17, 0.19)
	}

	glow(4)
	var levels []float64
	for len(levels) < 100 && (levels == nil || !r.Idle()) {
		_, err := r.Frame(r.t.Context(), time.Second/4)
		check(r.t, err)
		picture, err := r.Image()
		check(r.t, err)
		levels = append(levels, level(picture, 48, 36))
	}
	r.within("the light just after it has risen", levels[0], 0.3, 0.4)
	r.within("the light once the renderer is idle", levels[len(levels)-1], 0.17, 0.19)
	r.within("the seconds until then", float64(len(levels))/4, 1, 5)

	r.Settings.Exposure = 2
	r.within("the light with an exposure of 2", level(r.picture(), 48, 36), 0.34, 0.38)
}

// testSSAO puts a wall just behind the square, at any distance from which the two fill the same pixels.
func (r *rig) testSSAO() {
	r.addSquare(glowing(0.5), scaled(scene.At(0, 0, -0.3), 3))
	r.Settings.SSAO = true
	for _, camera := range []scene.Camera{{}, {Near: 1e-6, Far: 1e4}, {OrthoHeight: 4.14}} {
		r.Settings.Camera = camera
		picture := r.picture()
		r.within("the light on the wall beside the square", level(picture, 57, 36), 0.1, 0.47)
		r.within("the light on the open wall", level(picture, 66, 36), 0.49, 0.51)
		r.within("the light on the square", level(picture, 54, 36), 0.49, 0.51)
	}
}

func TestAutoExposureOfLightBeyondHalfFloats(t *testing.T) {
	r := rigOn(t, backends[0].device(t), kiln.Options{Settings: kiln.Settings{AutoExposure: true, NoEnvironment: true, Samples: 1}})
	m := pbs.Default()
	m.BaseColor, m.Metallic = mgl32.Vec4{0.1, 0.6, 0.1, 1}, 0
	r.addSquare(m, scene.At(0, 0, 0))
	node, err := r.Scene().AddNode(scene.Node{}, scene.At(0, 0, 0))
	check(t, err)
	check(t, r.Scene().SetLight(node, &scene.Light{Kind: scene.Directional, Intensity: 1e7}))
	if c := r.picture().NRGBAAt(32, 24); c.G < 100 || c.G > 200 || int(c.G) < int(c.R)+40 {
		t.Errorf("a green square in the sun is %v", c)
	}
}

func TestSwitchingEffectsOnNeverWaits(t *testing.T) {
	r := newRig(t, kiln.Options{Settings: kiln.Settings{Policy: kiln.Fallback}})
	r.add(marked("wall"), 0, 0, 0)
	r.settle()
	for _, effect := range []*bool{&r.Settings.SSAO, &r.Settings.Bloom, &r.Settings.AutoExposure} {
		*effect = true
		before := r.PSOStats()
		r.until("the effect is on", func(stats kiln.FrameStats) bool {
			if stats.Wait > 0 || stats.Skipped+stats.Fallback > 0 {
				t.Fatalf("a frame has %+v", stats)
			}
			return r.Idle()
		})
		if r.PSOStats().Built == before.Built {
			t.Error("the effect built no PSO")
		}
	}
}

func TestEveryDeviceRequiresTheSamePSOsForEffects(t *testing.T) {
	list := func(device gpu.Device) (required map[pso.Key]bool, all int) {
		r := rigWithoutSpy(t, device, kiln.Options{Settings: kiln.Settings{Bloom: true, SSAO: true, AutoExposure: true}})
		psos, err := r.PSOs(false)
		check(t, err)
		required = map[pso.Key]bool{}
		for _, p := range psos {
			if !p.Optional {
				required[p.Key] = true
			}
		}
		return required, len(psos)
	}
	with, allWith := list(null.Open(null.Options{}))
	without, allWithout := list(spy.Wrap(null.Open(null.Options{})))
	if !maps.Equal(with, without) || allWith != allWithout+1 {
		t.Errorf("with compute %d of %d PSOs are required, and without it %d of %d", len(with), allWith, len(without), allWithout)
	}
}
