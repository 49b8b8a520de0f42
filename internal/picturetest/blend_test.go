package picturetest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

func veil(c vec, alpha float32) *hlms.Datablock {
	return unlit.Material{Color: single(c).Vec4(alpha), Alpha: hlms.Blend}.Datablock()
}

func smoke(c vec, alpha float32) *hlms.Datablock {
	m := material(vec{}, 0, 1)
	m.Emissive, m.Alpha, m.BaseColor[3] = single(c), hlms.Blend, alpha
	return m.Datablock()
}

// pane passes its colour's share of the light, and reflects none.
func pane(c vec) *hlms.Datablock {
	m := material(c, 0, 0)
	m.IOR, m.Transmission = 1, &pbs.Transmission{Factor: 1}
	return m.Datablock()
}

// column is the place of one of the picture's four columns.
func column(i int, z float32) scene.Transform {
	return scaled(scene.At(float32(i)/2-0.75, 0, z), 0.25, 1, 1)
}

func columnX(i int) float64 { return float64(i)/2 - 0.75 }

func TestUnlitBlendsAsItsAlphaSays(t *testing.T) {
	r, blue := newRig(t), vec{0.1, 0.2, 0.9}
	r.Settings.Exposure, r.Settings.Background = 2, single(blue).Vec4(1)
	r.add(square(), bothSides(vec{}), column(0, -1))
	r.add(square(), bothSides(grey(1)), column(1, -1))
	r.add(square(), glowing(grey(1000)), column(2, -1))
	// The veils are off centre, so that a flipped or shifted layer would show.
	r.add(square(), veil(grey(1), 0.2), scaled(scene.At(0, 0.75, 0), 1, 0.25, 1))
	r.add(square(), veil(vec{}, 0.8), scaled(scene.At(0, 0.25, 0), 1, 0.25, 1))
	r.add(square(), veil(orange, 0.5), scaled(scene.At(0, 0.375, 0.5), 1, 0.125, 1))
	r.add(square(), veil(grey(1), 1), scaled(scene.At(-0.75, -0.25, -2), 0.2, 0.2, 1))
	for _, r.Settings.Samples = range []int{1, 4} {
		for _, r.Settings.ToneMap = range []kiln.ToneMap{kiln.ACES, kiln.Neutral, kiln.Linear} {
			for _, r.Settings.ForceFallback = range []bool{false, true} {
				p, what := r.draw(), fmt.Sprint(r.Settings.Samples, " samples, curve ", r.Settings.ToneMap, ", fallback ", r.Settings.ForceFallback)
				for i, behind := range []vec{{}, grey(1), grey(1), blue} {
					p.expect(what+": white", columnX(i), 0.75, mix(behind, grey(1), 0.2), 1.5)
					p.expect(what+": black", columnX(i), 0.125, behind.Mul(0.2), 1.5)
					p.expect(what+": two", columnX(i), 0.375, mix(behind.Mul(0.2), orange, 0.5), 1.5)
					p.expect(what+": none, or a hidden one", columnX(i), -0.25, behind, 1.5)
				}
			}
		}
	}
	r.Settings.Background, r.Settings.ToneMap = mgl32.Vec4{}, kiln.ACES
	p := r.draw()
	p.expect("over nothing", 0.75, 0.75, grey(1), 1)
	p.expectAlpha("over nothing", 0.75, 0.75, 51)
}

func TestVeilsKeepTheirPlaceAmongBlendedLight(t *testing.T) {
	r := newRig(t)
	r.Settings.ToneMap, r.Settings.Background = kiln.ACES, mgl32.Vec4{3: 1}
	glow := unlit.Material{Color: mgl32.Vec4{4, 4, 4, 0.1}, Alpha: hlms.Blend, SceneLinear: true}
	r.add(square(), bothSides(vec{}), scene.At(0, 0, -2))
	r.add(square(), veil(orange, 0.5), scene.Transform{})
	r.add(square(), smoke(grey(1), 0.5), column(0, -1))
	r.add(square(), smoke(vec{0, 0.3, 0}, 1), column(1, 1))
	r.add(square(), glow.Datablock(), column(2, -1))
	p := r.draw()
	p.expect("smoke behind", columnX(0), 0, mix(aces(grey(0.5)), orange, 0.5), 1.5)
	p.expect("smoke in front", columnX(1), 0, aces(vec{0, 0.3, 0}), 1.5)
	p.expect("a glow behind", columnX(2), 0, mix(aces(grey(0.4)), orange, 0.5), 1.5)
}

func TestGlassShowsWhatIsBehindIt(t *testing.T) {
	r, tint := newRig(t), vec{0.9, 0.7, 0.8}
	r.add(square(), glowing(grey(1)), scene.At(0, 0, -3))
	r.add(square(), pane(tint), scene.At(0, 0, 2))
	for i := range 4 {
		r.add(square(), pane(tint), column(0, float32(-i)/2))
	}
	r.add(square(), smoke(orange, 0.5), column(1, 0))
	r.add(square(), veil(orange, 0.5), column(2, 0))
	r.add(square(), smoke(orange, 0.5), column(3, 3))
	p, mixed := r.draw(), mix(grey(1), orange, 0.5)
	p.expect("five panes", columnX(0), 0, mul(mul(mul(tint, tint), mul(tint, tint)), tint), 1.5)
	p.expect("smoke behind", columnX(1), 0, mul(mixed, tint), 1.5)
	p.expect("a veil behind", columnX(2), 0, mul(mixed, tint), 1.5)
	p.expect("smoke in front", columnX(3), 0, mix(tint, orange, 0.5), 1.5)

	// The centre of the wine is nearer than that of the glass that holds it.
	r.clear()
	r.add(square(), glowing(grey(1)), scene.At(0, 0, -3))
	r.add(sphere(), pane(tint), scene.Transform{})
	r.add(sphere(), smoke(orange, 0.5), scaled(scene.At(0, 0, 0.3), 0.5, 0.5, 0.5))
	r.draw().expect("inside", 0, 0, mul(mix(grey(1), orange, 0.5), tint), 1.5)
}

func TestGlassOverTheBackground(t *testing.T) {
	r, sky := newRig(t), vec{0.2, 0.4, 0.8}
	r.Settings.ToneMap = kiln.ACES
	r.add(square(), pane(grey(1)), scene.Transform{})
	r.add(square(), pane(orange), scene.At(1, 0, -1))
	p := r.draw()
	p.expectAlpha("clear glass over nothing", -0.5, 0, 0)
	if got := p.at(0.5, 0); got.A < 50 || got.A > 200 || got.R <= got.B {
		t.Errorf("orange glass over nothing is %v", got)
	}

	r.Settings.Background = single(sky).Vec4(1)
	p = r.draw()
	p.expect("clear glass", -0.5, 0, sky, 1.5)
	p.expect("tinted glass behind it", 0.5, 0, mul(sky, orange), 1.5)

	r.add(square(), veil(grey(1), 0.2), scene.At(0, 1.5, -2))
	r.draw().expect("a veil behind it", -0.5, 0.75, mix(sky, grey(1), 0.2), 1.5)

	r.surround(func(vec) vec { return sky })
	r.Settings.Background, r.Settings.Skybox = mgl32.Vec4{}, true
	r.draw().expect("the sky", -0.5, 0, aces(sky), 2)
}

func TestADoubleSidedMeshBlendsItsNearSideLast(t *testing.T) {
	r, ball := newRig(t), sphere()
	for _, v := range ball.Vertices {
		ball.Extras = append(ball.Extras, gpu.VertexExtra{Color: mgl32.Vec4{max(-v.Position[2], 0), max(v.Position[2], 0), 0, 1}})
	}
	d := unlit.Material{Color: mgl32.Vec4{1, 1, 1, 0.5}, Alpha: hlms.Blend, DoubleSided: true}.Datablock()
	r.Settings.Background = mgl32.Vec4{3: 1}
	for _, mirror := range []float32{1, -1} {
		r.clear()
		r.add(ball, d, scaled(scene.At(0, 0, 1), mirror, 1, 1))
		r.add(ball, d, scaled(scene.At(0, 0, -1), mirror, 1, 1))
		want := vec{0.25 + 0.0625, 0.5 + 0.125, 0}
		for _, degrees := range []float64{0, 180} {
			r.lookFrom(degrees)
			r.draw().expect(fmt.Sprint("from ", degrees, " with a scale of ", mirror), 0, 0, want, 2)
			slices.Reverse(want[:2])
		}
	}
}
