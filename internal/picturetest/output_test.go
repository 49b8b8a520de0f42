package picturetest

import (
	"fmt"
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

func glowing(c vec) *hlms.Datablock {
	m := material(vec{}, 0, 1)
	m.Emissive = single(c)
	return m.Datablock()
}

func TestToneCurves(t *testing.T) {
	r := newRig(t)
	r.Settings.Exposure = 2
	for curve, want := range map[kiln.ToneMap]func(vec) vec{kiln.ACES: aces, kiln.Neutral: neutral, kiln.Linear: func(c vec) vec { return c }} {
		r.Settings.ToneMap = curve
		for _, c := range []vec{{}, {0.01, 0.02, 0.1}, grey(0.09), {0.45, 0.2, 0.1}, {3, 1, 0.02}, grey(1e9)} {
			r.show(glowing(c))
			r.draw().expect(fmt.Sprint("curve ", curve, " of ", c), 0, 0, want(c.Mul(2)), 1)
		}
	}
}

func TestExposureComesBeforeTheTarget(t *testing.T) {
	r := newRig(t)
	r.Settings.ToneMap = kiln.ACES
	for _, strength := range []float32{1e7, 1e-7} {
		r.clear()
		r.Settings.Exposure = 1 / strength
		glow := unlit.Material{Color: single(orange).Mul(strength).Vec4(1), SceneLinear: true}
		for i, d := range []*hlms.Datablock{
			glowing(orange.Mul(float64(strength))), glow.Datablock(), unlit.Material{Color: single(aces(orange)).Vec4(1)}.Datablock(),
		} {
			r.add(square(), d, scaled(scene.At(float32(i-1)/2, 0, 0), 0.25, 1, 1))
		}
		for _, r.Settings.Specialize = range []kiln.Specialize{kiln.SpecializeAlways, kiln.SpecializeNever} {
			p := r.draw()
			for i, what := range []string{"emission", "a glow", "unlit"} {
				p.expect(fmt.Sprint(what, " at ", strength), float64(i-1)/2, 0, aces(orange), 1)
			}
		}
	}
}

func TestUnlitSkipsTheCurve(t *testing.T) {
	r := newRig(t)
	r.Settings.Exposure = 3
	for _, curve := range []kiln.ToneMap{kiln.ACES, kiln.Neutral, kiln.Linear} {
		r.Settings.ToneMap = curve
		for _, c := range []vec{{}, grey(0.01), grey(0.5), grey(1), orange, {1, 0, 0}, {1, 1, 0}, {0, 0.2, 1}} {
			r.show(unlit.Material{Color: single(c).Vec4(1)}.Datablock())
			r.light(scene.Light{Intensity: 5}, tilted(0))
			levels := 1.0
			if largest(c) == 1 && min(c[0], c[1], c[2]) == 0 {
				levels = 4 // a dark channel beside a full one shows the target's rounding
			}
			r.draw().expect(fmt.Sprint("curve ", curve, " of ", c), 0, 0, c, levels)
		}
	}
}

func TestAlphaModes(t *testing.T) {
	r := newRig(t)
	for i, c := range []struct {
		mode  hlms.AlphaMode
		alpha float32
	}{{hlms.Opaque, 0.25}, {hlms.Mask, 0.25}, {hlms.Mask, 0.35}, {hlms.Blend, 0.25}} {
		m := material(vec{}, 0, 1)
		m.Emissive, m.Alpha, m.AlphaCutoff, m.BaseColor[3] = single(orange), c.mode, 0.3, c.alpha
		r.add(square(), m.Datablock(), scaled(scene.At(float32(i)/2-0.75, 0, 0), 0.25, 1, 1))
	}
	blue, green := vec{0, 0, 1}, vec{0, 1, 0}
	r.add(square(), glowing(blue), scene.At(0, 1, -1))
	p := r.draw()
	for i, alpha := range []float64{1, 0, 1, 0.25} {
		x := float64(i)/2 - 0.75
		p.expect("over blue", x, 0.5, mix(blue, orange, alpha), 1)
		p.expectAlpha("over nothing", x, -0.5, int(255*alpha))
	}
	p.expect("alpha is straight", 0.75, -0.5, orange, 2)

	r.Settings.Background = single(green).Vec4(1)
	r.draw().expect("over the background", 0.75, -0.5, mix(green, orange, 0.25), 1)
}

func TestMSAA(t *testing.T) {
	r := newRig(t)
	// The edge halves the middle column. However bright its side, it gets half the pixel.
	r.add(square(), glowing(grey(100)), scene.At(1, 0, 0))
	r.add(square(), glowing(vec{}), scene.At(0, 1, -1))
	r.Settings.Samples = 4
	p := r.draw()
	p.expect("over black", 0, 0.5, grey(0.5), 1)
	p.expectAlpha("over nothing", 0, -0.5, 128)
	p.expect("over nothing", 0, -0.5, grey(1), 1)
	p.expect("inside", 0.5, 0.5, grey(1), 0.5)

	// A ball has many edges, and pixels beside them must not change.
	r.clear()
	r.add(sphere(), glowing(orange), scene.Transform{})
	p = r.draw()
	for i := range size * size {
		if x, y := float64(i%size)/size*2-1, float64(i/size)/size*2-1; x*x+y*y < 1 && p.at(x, y).A == 255 && !t.Failed() {
			p.expect("a ball", x, y, orange, 1)
		}
	}
}

func TestMSAASmoothsMaskedEdges(t *testing.T) {
	r, mesh := newRig(t), square()
	for _, v := range mesh.Vertices {
		mesh.Extras = append(mesh.Extras, gpu.VertexExtra{Color: mgl32.Vec4{1, 1, 1, v.UV[0]}})
	}
	// Alpha rises to the right, and passes the cutoff a quarter of the way into the middle pixel.
	m := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, Alpha: hlms.Mask, AlphaCutoff: 0.5 - 0.25/size}
	r.add(mesh, m.Datablock(), scene.Transform{})
	for samples, middle := range map[int]int{1: 255, 4: 191} {
		r.Settings.Samples = samples
		p := r.draw()
		for i, want := range []int{0, middle, 255} {
			p.expectAlpha(fmt.Sprint(samples, " samples"), float64(i-1)*2/size, 0, want)
		}
	}
}

func TestDebugViews(t *testing.T) {
	r, m := newRig(t), material(orange, 0.2, 0.6)
	m.Emissive = mgl32.Vec3{0, 0.5, 0}
	r.show(m.Datablock())
	r.Settings.ToneMap = kiln.ACES
	for view, want := range map[kiln.DebugView]vec{
		kiln.DebugNormals: {fromSRGB(128), fromSRGB(128), 1}, kiln.DebugBaseColor: orange, kiln.DebugEmissive: {0, 0.5, 0},
		kiln.DebugRoughness: grey(fromSRGB(153)), kiln.DebugMetallic: grey(fromSRGB(51)), kiln.DebugOcclusion: grey(1),
	} {
		r.Settings.DebugView = view
		r.draw().expect(fmt.Sprint("view ", view), 0, 0, want, 2)
	}
}

func TestAnItemKeepsItsDebugViewUntilItsPSOIsReady(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	var held atomic.Bool
	r := newRigWith(t, kiln.Options{Threading: hlms.ThreadingOn, OnBuild: func(pso.Event) {
		if held.Load() {
			<-release
		}
	}})
	m := material(orange, 0.2, 0.6)
	r.show(m.Datablock())
	r.Settings.DebugView = kiln.DebugBaseColor
	r.draw()
	held.Store(true)
	r.Settings.DebugView, r.Settings.Policy = kiln.DebugOff, kiln.Skip
	r.draw().expect("the former view", 0, 0, orange, 2)
}

func TestDebugViewsOfTheMeshAndOfAlpha(t *testing.T) {
	r, m := newRig(t), material(orange, 0, 1)
	m.Alpha, m.BaseColor[3] = hlms.Blend, 0.2
	x, y := centre(-0.4), centre(0.6) // in the third column and the second row of the checker
	level := func(v float64) float64 { return fromSRGB(uint8(255*v + 0.5)) }
	for _, d := range []*hlms.Datablock{m.Datablock(), unlit.Material{Color: m.BaseColor, Alpha: hlms.Blend}.Datablock()} {
		r.show(d)
		for view, want := range map[kiln.DebugView]vec{
			kiln.DebugUV: {level((1 + x) / 2), level((1 - y) / 2), level(0.5)}, kiln.DebugTangents: {1, level(0.5), level(0.5)}, kiln.DebugAlpha: grey(level(0.2)),
		} {
			r.Settings.DebugView = view
			p, alpha := r.draw(), 51
			if view == kiln.DebugAlpha {
				alpha = 255
			}
			p.expect(fmt.Sprint(d.Type, ", view ", view), x, y, want, 4)
			p.expectAlpha(fmt.Sprint(d.Type, ", view ", view), x, y, alpha)
		}
	}
}

func TestRenderScaleIsCoarserAndNeedsNoPSO(t *testing.T) {
	r := newRig(t)
	r.Settings.Samples = 1
	r.add(sphere(), glowing(orange), scene.Transform{})
	r.Settings.DebugView = kiln.DebugNormals
	distinctRows := func() int {
		p, rows := r.draw(), map[string]bool{}
		for row := range slices.Chunk(p.Pix, p.Stride) {
			rows[string(row)] = true
		}
		p.expect("the middle of the ball", 0, 0, vec{fromSRGB(128), fromSRGB(128), 1}, 10)
		return len(rows)
	}
	fine, built := distinctRows(), r.PSOStats().Built
	for _, scale := range []float32{0.5, 0.25} {
		r.Settings.RenderScale = scale
		if rows := distinctRows(); mgl32.Abs(float32(rows)-scale*float32(fine)) > 2 || r.PSOStats().Built != built {
			t.Errorf("at %g, %d rows of %d are left; PSOs went from %d to %d", scale, rows, fine, built, r.PSOStats().Built)
		}
	}
}
