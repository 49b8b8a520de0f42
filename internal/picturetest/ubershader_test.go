package picturetest

import (
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/scene"
)

// psnr compares two pictures where either shows something.
func psnr(a, b picture) float64 {
	var sum, count float64
	for i := 0; i < len(a.Pix); i += 4 {
		if a.Pix[i+3] == 0 && b.Pix[i+3] == 0 {
			continue
		}
		for c := range 3 {
			d := (float64(a.Pix[i+c])*float64(a.Pix[i+3]) - float64(b.Pix[i+c])*float64(b.Pix[i+3])) / (255 * 255)
			sum, count = sum+d*d, count+1
		}
	}
	return -10 * math.Log10(sum/count)
}

// undoFlips mends and counts the pixels that only one picture draws, as where an alpha
// lies within rounding of its cutoff.
func undoFlips(want, got picture) (flips int) {
	for i := 0; i < len(want.Pix); i += 4 {
		if a, b := want.Pix[i+3], got.Pix[i+3]; min(a, b) == 0 && max(a, b) == 255 {
			flips++
			copy(got.Pix[i:i+4], want.Pix[i:])
		}
	}
	return flips
}

// blotches is a map of random 3x3 squares, which shows any slip of a texel or a level.
func blotches(width, height int, srgb bool, sampler hlms.Samplerblock) hlms.Map {
	m := paint(width, height, srgb, func(x, y int) color.NRGBA {
		v := rand.New(rand.NewPCG(uint64(x/3), uint64(y/3))).Uint32()
		return color.NRGBA{uint8(v), uint8(v >> 8), uint8(v>>16) | 128, uint8(v >> 24)}
	})
	m.Samplerblock = sampler
	m.Transform = &hlms.UVTransform{Scale: mgl32.Vec2{3, 2}, Offset: mgl32.Vec2{-1, -0.4}, Rotation: 0.2}
	return m
}

func TestUbershaderMatchesOwnPSO(t *testing.T) {
	r := newRig(t)
	r.Settings.Width, r.Settings.Height, r.Settings.ToneMap, r.Settings.NoEnvironment = 160, 160, kiln.ACES, false
	r.Settings.Camera = scene.Camera{FOV: 0.5}

	full := material(orange, 0.8, 0.9)
	full.Emissive, full.NormalScale, full.Alpha, full.AlphaCutoff = mgl32.Vec3{0.1, 0.2, 0.1}, 0.5, hlms.Mask, 0.2
	full.BaseColorMap = blotches(32, 32, true, hlms.Samplerblock{WrapU: gpu.Mirror, WrapV: gpu.Clamp})
	full.MetallicRoughnessMap = blotches(16, 64, false, hlms.Samplerblock{Mip: gpu.NoMipmaps})
	full.OcclusionMap, full.NormalMap = full.MetallicRoughnessMap, blotches(24, 12, false, hlms.Samplerblock{})
	full.EmissiveMap = blotches(1, 1, false, hlms.Samplerblock{})
	textured := func(alpha hlms.AlphaMode, m hlms.Map) *hlms.Datablock {
		lit := material(grey(1), 0, 0.5)
		lit.BaseColorMap, lit.Alpha = m, alpha
		return lit.Datablock()
	}
	for name, d := range map[string]*hlms.Datablock{
		"no maps":   material(orange, 1, 0.2).Datablock(),
		"all maps":  full.Datablock(),
		"nearest":   textured(hlms.Opaque, blotches(64, 64, true, hlms.Samplerblock{Min: gpu.Nearest, Mag: gpu.Nearest})),
		"one level": textured(hlms.Opaque, blotches(128, 128, true, hlms.Samplerblock{Mip: gpu.Nearest})),
		"odd size":  textured(hlms.Blend, blotches(101, 75, true, hlms.Samplerblock{WrapV: gpu.Clamp})),
		"unlit":     unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: blotches(100, 60, true, hlms.Samplerblock{})}.Datablock(),
	} {
		r.clear()
		r.add(sphere(), d, scene.Transform{})
		r.light(scene.Light{Kind: scene.Point, Intensity: 10}, vec{2, 1, 2})
		r.Settings.ForceFallback = false
		own := r.draw()
		r.Settings.ForceFallback = true
		general := r.draw()
		if flips := undoFlips(own, general); flips > 4 {
			t.Errorf("%s: %d pixels are drawn by one shader only", name, flips)
		}
		db := psnr(own, general)
		t.Logf("%s: %.1f dB", name, db)
		if !(db >= 45) {
			t.Errorf("%s: the ubershader scores %.1f dB", name, db)
		}
		r.Settings.TintFallbacks = true
		if psnr(own, r.draw()) > 25 {
			t.Errorf("%s: no tint, so no fallback drew", name)
		}
		r.Settings.TintFallbacks = false
	}
}

func TestLastRungKeepsShapeAndColor(t *testing.T) {
	bare := hlms.Type{Name: "Bare", Templates: pbs.Type().Templates} // it has no ubershader
	r, m := newRigWith(t, kiln.Options{Types: []hlms.Type{bare}}), matte(1)
	m.BaseColor, m.BaseColorMap = mgl32.Vec4{1, 0.5, 0, 1}, solid(true, 255, 200, 255, 255)
	d := m.Datablock()
	d.Type = bare.Name
	r.add(square(), d, scene.At(0.5, 0, 0))
	r.draw()
	r.Settings.ForceFallback = true
	p := r.draw()
	p.expectAlpha("outside", -0.55, 0, 0)
	p.expect("inside", -0.45, 0, vec{1, 0.5 * fromSRGB(200), 0}.Mul(0.8), 2)

	m.Emissive, m.EmissiveMap = mgl32.Vec3{0, 0, 1}, solid(true, 255, 255, 128, 255)
	d = m.Datablock()
	d.Type = bare.Name
	r.show(d)
	r.Settings.ForceFallback = false
	r.draw()
	r.Settings.ForceFallback = true
	r.draw().expect("glowing", 0, 0, vec{0.8, 0.4 * fromSRGB(200), fromSRGB(128)}, 2)
}

func TestLastRungLeavesUnlitItsColor(t *testing.T) {
	r := newRig(t)
	r.Settings.ToneMap = kiln.ACES
	r.show(shading.Plain(unlit.Material{Color: mgl32.Vec4{0.9, 0.4, 0.1, 1}}.Datablock(), nil))
	r.draw().expect("unlit", 0, 0, vec{0.9, 0.4, 0.1}, 1.5)
}
