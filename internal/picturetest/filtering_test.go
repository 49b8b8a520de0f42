package picturetest

import (
	"image/color"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
)

// contrast returns the range of greys along the middle row.
func (p picture) contrast() int {
	least, most := uint8(255), uint8(0)
	for x := 8; x < size-8; x++ {
		g := p.NRGBAAt(x, size/2).G
		least, most = min(least, g), max(most, g)
	}
	return int(most - least)
}

func TestMipBiasAndAnisotropy(t *testing.T) {
	r := newRig(t)
	stripes := paint(64, 64, true, func(x, _ int) color.NRGBA {
		v := uint8(x / 2 % 2 * 255)
		return color.NRGBA{v, v, v, 255}
	})
	for _, r.Settings.Specialize = range []kiln.Specialize{kiln.SpecializeAlways, kiln.SpecializeNever} {
		for _, c := range []struct {
			name       string
			scale      mgl32.Vec2
			bias       float32
			anisotropy int
			striped    bool
		}{
			{"too fine to show", mgl32.Vec2{4.2, 4.2}, 0, 1, false},
			{"too fine, with a bias", mgl32.Vec2{4.2, 4.2}, -1, 1, true},
			{"foreshortened", mgl32.Vec2{0.5, 6}, 0, 1, false},
			{"foreshortened, with anisotropy", mgl32.Vec2{0.5, 6}, 0, 8, true},
			{"foreshortened across the stripes, with anisotropy", mgl32.Vec2{8.3, 1}, 0, 8, false},
		} {
			stripes.Transform = &hlms.UVTransform{Scale: c.scale}
			r.show(unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: stripes}.Datablock())
			r.Settings.MipBias, r.Settings.Anisotropy = c.bias, c.anisotropy
			if got := r.draw().contrast(); c.striped && got < 100 || !c.striped && got > 30 {
				t.Errorf("%s, %v: the greys span %d levels", c.name, r.Settings.Specialize, got)
			}
		}
	}
}
