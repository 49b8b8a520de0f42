package mipmap

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

// cutOut is green where alpha is not 0, and red under the rest.
func cutOut(side int, alpha func(x, y int) float64) *image.NRGBA {
	img := picture(side, side, 255, 0, 0, 0)
	for i := range side * side {
		if a := byte(255 * min(max(alpha(i%side, i/side), 0), 1)); a != 0 {
			img.SetNRGBA(i%side, i/side, color.NRGBA{0, 188, 0, a})
		}
	}
	return img
}

func solidIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

var cutOuts = map[string]func(x, y int) float64{
	"fence":        func(x, y int) float64 { return solidIf(x%8 == 0 || y%8 == 0) },
	"sieve":        func(x, y int) float64 { return solidIf(x%4 < 2 || y%4 < 2) },
	"uneven wires": func(x, y int) float64 { return solidIf((x+y/3)%11 < 2) },
	"half a fence": func(x, y int) float64 { return solidIf(y < 64 && x%8 < 3) },
	"soft leaves":  func(x, y int) float64 { return 4 * (math.Sin(float64(x)*0.31)*math.Sin(float64(y)*0.23) - 0.4) },
}

// drawnShare samples a repeating level on a fine grid.
func drawnShare(texels []byte, side int, cutoff byte) float64 {
	const steps = 149
	at := func(x, y float64) float64 { return float64(texels[4*(int(y)%side*side+int(x)%side)+3]) }
	count := 0
	for i := range steps * steps {
		x, y := float64(i%steps*side)/steps, float64(i/steps*side)/steps
		fx, fy := x-math.Floor(x), y-math.Floor(y)
		if (at(x, y)*(1-fx)+at(x+1, y)*fx)*(1-fy)+(at(x, y+1)*(1-fx)+at(x+1, y+1)*fx)*fy >= float64(cutoff)-1e-9 {
			count++
		}
	}
	return float64(count) / (steps * steps)
}

func TestACutOutKeepsItsCoverage(t *testing.T) {
	for name, alpha := range cutOuts {
		for _, side := range []int{128, 120} {
			for _, cutoff := range []byte{64, 128, 204} {
				levels := Alpha{true, cutoff}.Build(cutOut(side, alpha), chain(gpu.RGBA8SRGB, side, side))
				want := drawnShare(levels[0], side, cutoff)
				// A level of only 0 and 255 cannot be stretched, and its edges are wider.
				tolerance := 0.25*min(want, 1-want) + 0.07
				for level := 1; side>>level > 1; level++ {
					if got := drawnShare(levels[level], side>>level, cutoff); math.Abs(got-want) > tolerance {
						t.Errorf("%s of %d at %d: level %d draws %.3f, and the image %.3f", name, side, cutoff, level, got, want)
					}
				}
			}
		}
	}
}

func TestHiddenColourTintsNothing(t *testing.T) {
	for name, alpha := range cutOuts {
		for _, side := range []int{128, 101} {
			for _, format := range formats {
				for level, texels := range (Alpha{Coverage: true}).Build(cutOut(side, alpha), chain(format, side, side))[1:] {
					width := side >> (level + 1)
					// A sampler reads the neighbours of what is visible too.
					for i := range width * width {
						for _, near := range []int{i, i/width*width + (i+1)%width, (i + width) % (width * width)} {
							if got := texels[4*near:][:3]; texels[4*i+3] != 0 && (got[0] > 1 || got[1] < 184 || got[1] > 192) {
								t.Fatalf("%s of %d in %v: texel %d of level %d is %v", name, side, format, near, level+1, got)
							}
						}
					}
				}
			}
		}
	}
}

func TestAlphaIsLeftAloneWhereItCoversRightly(t *testing.T) {
	for name, alpha := range map[string]func(x, y int) float64{
		"opaque": func(int, int) float64 { return 1 },
		"faint":  func(int, int) float64 { return 0.3 },
		"ramp":   func(x, _ int) float64 { return float64(x) / 127 },
		"disc":   func(x, y int) float64 { return solidIf(math.Hypot(float64(x-64), float64(y-64)) < 50) },
	} {
		img, desc := cutOut(128, alpha), chain(gpu.RGBA8SRGB, 128, 128)
		plain := asData.Build(img, desc)
		for level, texels := range (Alpha{true, 128}).Build(img, desc)[:4] {
			for at := 3; at < len(texels); at += 4 {
				if texels[at] != plain[level][at] {
					t.Fatalf("%s: an alpha of level %d is %d, want %d", name, level, texels[at], plain[level][at])
				}
			}
		}
	}
}

func TestAFenceMovesNoEdgeElsewhere(t *testing.T) {
	img := cutOut(128, func(x, y int) float64 {
		if y < 64 {
			return cutOuts["fence"](x, y)
		}
		return float64(x) / 127
	})
	for _, cutoff := range []byte{64, 192} {
		const level, side = 2, 32
		row := Alpha{true, cutoff}.Build(img, chain(gpu.RGBA8SRGB, 128, 128))[level][4*side*24:]
		for x := range side {
			if edge := int(cutoff) * side / 256; (x < edge-1 || x > edge) && row[4*x+3] >= cutoff != (x > edge) {
				t.Errorf("at %d, texel %d of the ramp has an alpha of %d", cutoff, x, row[4*x+3])
			}
		}
	}
}

func TestACutOutsLevelsDoNotDependOnEachOther(t *testing.T) {
	img, desc, mask := cutOut(64, cutOuts["fence"]), chain(gpu.RGBA8SRGB, 64, 64), Alpha{true, 128}
	before := bytes.Clone(img.Pix)
	all := mask.Build(img, desc)
	for first := range all {
		if !slices.EqualFunc(mask.Levels(img, desc, first, len(all)-1), all[first:], bytes.Equal) {
			t.Errorf("the levels from %d differ", first)
		}
	}
	if !bytes.Equal(img.Pix, before) {
		t.Error("the image was changed")
	}
}
