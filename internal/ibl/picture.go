package ibl

import (
	"encoding/binary"
	"math"
)

// rgb is linear radiance. It is a struct, not an array, to stay in registers.
type rgb struct{ r, g, b float32 }

func (c rgb) times(w float32) rgb { return rgb{c.r * w, c.g * w, c.b * w} }

// plus returns c + d*w.
func (c rgb) plus(d rgb, w float32) rgb { return rgb{c.r + d.r*w, c.g + d.g*w, c.b + d.b*w} }

// picture is a latitude-longitude map whose width is a power of two.
type picture struct {
	width, height int
	texels        []rgb
}

func newPicture(width int) *picture {
	return &picture{width, width / 2, make([]rgb, width*width/2)}
}

func (p *picture) row(y int) []rgb { return p.texels[y*p.width:][:p.width] }

// polar returns the angle from +Y to the middle of a row.
func (p *picture) polar(y int) float64 { return math.Pi * (float64(y) + 0.5) / float64(p.height) }

// filteredPolar is polar for a blurred level. Its first and last rows hold the
// poles' values: samplers clamp there, and anything else would show as a pinch.
func (p *picture) filteredPolar(y int) float64 {
	switch y {
	case 0:
		return 0
	case p.height - 1:
		return math.Pi
	}
	return p.polar(y)
}

// azimuths returns the z and x of each column's direction on the equator.
func (p *picture) azimuths() (z, x []float32) {
	z, x = make([]float32, p.width), make([]float32, p.width)
	for i := range p.width {
		sin, cos := math.Sincos(2 * math.Pi * ((float64(i)+0.5)/float64(p.width) - 0.5))
		z[i], x[i] = float32(sin), float32(cos)
	}
	return z, x
}

// halve averages squares of four texels by solid angle, which keeps the total light.
func (p *picture) halve() *picture {
	half := newPicture(p.width / 2)
	for y := range half.height {
		upper, lower := math.Sin(p.polar(2*y)), math.Sin(p.polar(2*y+1))
		w0 := float32(upper / (upper + lower) / 2)
		w1 := 0.5 - w0
		row0, row1, dst := p.row(2*y), p.row(2*y+1), half.row(y)
		for x := range dst {
			dst[x] = row0[2*x].times(w0).plus(row0[2*x+1], w0).plus(row1[2*x], w1).plus(row1[2*x+1], w1)
		}
	}
	return half
}

// halfFloats returns the texels as opaque RGBA16F.
func (p *picture) halfFloats() []byte {
	const one = 0x3c00
	data := make([]byte, 8*len(p.texels))
	for i, c := range p.texels {
		binary.LittleEndian.PutUint64(data[8*i:], half(c.r)|half(c.g)<<16|half(c.b)<<32|one<<48)
	}
	return data
}

// half rounds a value that is not negative to the nearest finite half float.
func half(v float32) uint64 {
	const smallestNormal, largest, exponentGap = 0x1p-14, 0x7bff, (127 - 15) << 23
	if v < smallestNormal {
		return uint64(v*0x1p24 + 0.5)
	}
	return uint64(min((math.Float32bits(v)-exponentGap+1<<12)>>13, largest))
}
