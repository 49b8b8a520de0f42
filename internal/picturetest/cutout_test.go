package picturetest

import (
	"image/color"
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
)

func TestADistantFenceKeepsItsCoverageAndColour(t *testing.T) {
	const share = 15.0 / 64
	fence := paint(64, 64, true, func(x, y int) color.NRGBA {
		if x%8 == 0 || y%8 == 0 {
			return color.NRGBA{0, 188, 0, 255}
		}
		return color.NRGBA{255, 0, 0, 0}
	})
	r := newRig(t)
	r.Settings.Background = mgl32.Vec4{0, 0, 1, 1}
	for _, repeats := range []float32{4.3, 7, 11, 19, 30, 47, 190} {
		fence.Transform = &hlms.UVTransform{Scale: mgl32.Vec2{repeats, repeats}}
		r.show((&unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: fence, Alpha: hlms.Mask, AlphaCutoff: 0.5}).Datablock())
		p, drawn := r.draw(), 0.0
		for i := range size * size {
			if c := p.NRGBAAt(i%size, i/size); c.B < 128 {
				if drawn++; c.R > 2 || c.G < 185 {
					t.Fatalf("%v repeats: a wire is %v", repeats, c)
				}
			}
		}
		if drawn /= size * size; math.Abs(drawn-share) > share/2 {
			t.Errorf("%v repeats: the fence covers %.2f, want %.2f", repeats, drawn, share)
		}
	}
}

func TestACutOutStaysTexturedWhileItsCutoffChanges(t *testing.T) {
	halves := paint(256, 256, true, func(x, _ int) color.NRGBA { return color.NRGBA{uint8(x / 128 * 255), 0, 0, 255} })
	d := (&unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: halves, Alpha: hlms.Mask, AlphaCutoff: 0.1}).Datablock()
	r := newRig(t)
	r.show(d)
	r.draw()
	r.Settings.Policy = kiln.Fallback
	for frame := range 8 {
		d.SetUniform("alphaCutoff", mgl32.Vec4{0.2 + 0.1*float32(frame)})
		p := r.draw()
		p.expect("the black half", -0.5, 0, vec{}, 1)
		p.expect("the red half", 0.5, 0, vec{1, 0, 0}, 1)
	}
}
