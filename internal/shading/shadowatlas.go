package shading

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
)

// claim is a map's right to texels, in proportion to the others'.
type claim float32

// place halves the maps that have most for their claims until all fit. Laid along a
// Z curve from the largest down, they then leave no gaps.
func (p *ShadowPlan) place() {
	area, side := 0, p.Layout.AtlasSize
	for i := range p.Maps {
		area += p.Maps[i].Size * p.Maps[i].Size
	}
	for area > side*side {
		m := p.richest()
		m.Size /= 2
		area -= 3 * m.Size * m.Size
	}
	taken := 0
	for size := side; size >= MinShadowMap; size /= 2 {
		for i := range p.Maps {
			if m := &p.Maps[i]; m.Size == size {
				m.X, m.Y, taken = evenBits(taken), evenBits(taken>>1), taken+size*size
				m.addBorder()
			}
		}
	}
}

func (p *ShadowPlan) richest() (richest *ShadowMap) {
	var most float32
	smallest := p.Layout.AtlasSize / mapsAcross
	for i := range p.Maps {
		m := &p.Maps[i]
		if wealth := float32(m.Size*m.Size) / float32(p.claims[i]); m.Size > smallest && (richest == nil || wealth >= most) {
			richest, most = m, wealth
		}
	}
	return richest
}

func evenBits(v int) (packed int) {
	for bit := 0; v != 0; bit, v = bit+1, v>>2 {
		packed |= v & 1 << bit
	}
	return packed
}

// addBorder widens the view for the filter and the bias. A cascade then moves by whole
// squares of the dither, so that its shadows do not shimmer as the camera turns.
func (m *ShadowMap) addBorder() {
	const border, dither = 6, 4
	v := &m.View
	zoom := v.Projection[0] * float32(m.Size-2*border) / float32(m.Size)
	v.Projection[0], v.Projection[5] = zoom, zoom
	if !v.Ortho {
		return
	}
	step := dither * 2 / float64(zoom*float32(m.Size))
	for _, i := range [...]int{12, 13} {
		v.View[i] = float32(math.Round(float64(v.View[i])/step) * step)
	}
	v.Eye = mgl32.TransformCoordinate(mgl32.Vec3{}, v.View.Inv())
}
