// Package mipmap turns images into RGBA8 mipmap chains on the CPU, because
// drivers compile shaders of their own to do it, on the render thread.
//
// Alpha is straight throughout: glTF keeps data under transparent texels.
package mipmap

import (
	"image"
	"math"
	"sync"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/texblock"
)

// Build returns all the levels of a texture.
func (a Alpha) Build(img image.Image, desc gpu.TextureDesc) [][]byte {
	return a.Levels(img, desc, 0, max(desc.Levels, 1)-1)
}

// Levels returns the levels of a texture from first to last, resampling img if
// its size differs. Finer levels take no memory. Level 0 may share img's. An empty
// image gives transparent black.
func (a Alpha) Levels(img image.Image, desc gpu.TextureDesc, first, last int) [][]byte {
	return a.Chain(img, desc, first, last).Levels
}

// Chain is the levels of an image, with the means to make them again.
type Chain struct {
	Levels [][]byte
	// Refill follows a change to the pixels of an *image.NRGBA, padded or not, for an
	// uncompressed texture. It works in place, and allocates nothing.
	Refill func()
}

// Chain is Levels for an image that may change.
func (a Alpha) Chain(img image.Image, desc gpu.TextureDesc, first, last int) (c Chain) {
	switch img := img.(type) {
	case *Stored:
		return Chain{Levels: img.levels(a, desc, first, last)}
	case Padded:
		return img.chain(a, desc, first, last)
	}
	if desc.Format.Compressed() {
		return Chain{Levels: flatLevels(img, desc, first, last)}
	}
	f := filter{curveOf(desc.Format.Info().SRGB), a.Coverage}
	source := convert(img)
	r, stages := source, []*rows{source}
	then := func(next *rows) { r, stages = next, append(stages, next) }
	for r.width >= 2*desc.Width && r.height >= 2*desc.Height {
		then(f.halve(r))
	}
	if r.width != desc.Width || r.height != desc.Height {
		then(f.resample(r, desc.Width, desc.Height))
	}
	var filtered []*rows
	for level := 0; level <= last; level++ {
		if level > 0 {
			then(f.halve(r))
		}
		if level >= first {
			if c.Levels = append(c.Levels, r.whole()); r != source {
				filtered = append(filtered, r)
			}
		}
	}
	a.retouch(source, filtered)
	c.Refill = func() {
		for _, stage := range stages {
			stage.refill()
		}
		a.retouch(source, filtered)
	}
	return c
}

// Average returns the linear mean of a level, from a few thousand of its texels.
func Average(texels []byte, format gpu.Format) mgl32.Vec4 {
	if info := format.Info(); format.Compressed() {
		texels = texblock.Of(format).Decode(texels, info.BlockSide, len(texels)/info.BlockSize*info.BlockSide)
	}
	curve := curveOf(format.Info().SRGB)
	var sum mgl32.Vec4
	count := 0
	for at, step := 0, 4*(len(texels)/(4*4096)|1); at < len(texels); at += step {
		for c := range 3 {
			sum[c] += float32(curve.toLinear[texels[at+c]]) / math.MaxUint16
		}
		sum[3] += float32(texels[at+3]) / math.MaxUint8
		count++
	}
	return sum.Mul(1 / float32(count))
}

// Fit returns desc scaled down to a device's limit. Each side stays a power of
// two, or not one, since the PSO request was made from the original.
func Fit(desc gpu.TextureDesc, limit int) gpu.TextureDesc {
	shape := desc.Shape()
	for max(desc.Width, desc.Height) > max(limit, leastOtherSide) {
		desc.Width, desc.Height = halveSide(desc.Width, shape.PowerOfTwoWidth), halveSide(desc.Height, shape.PowerOfTwoHeight)
	}
	for desc.Levels > 1 && max(desc.Width, desc.Height)>>(desc.Levels-1) == 0 {
		desc.Levels--
	}
	return desc
}

// leastOtherSide is the shortest side that is not a power of two.
const leastOtherSide = 3

func halveSide(side int, powerOfTwo bool) int {
	half := max(side/2, 1)
	if !powerOfTwo && half&(half-1) == 0 {
		return max(half-1, leastOtherSide)
	}
	return half
}

// curve converts between stored bytes and 16-bit linear light.
type curve struct {
	toLinear   [256]uint32
	fromLinear [1 << 13]byte
}

func (c *curve) encode(linear uint32) byte { return c.fromLinear[uint16(linear)>>3] }

func newCurve(decode func(float64) float64) *curve {
	c := new(curve)
	for i := range c.toLinear {
		c.toLinear[i] = uint32(decode(float64(i)/255)*math.MaxUint16 + 0.5)
	}
	stored := 0
	for i := range c.fromLinear {
		for stored < 255 && i<<3+4 > (int(c.toLinear[stored])+int(c.toLinear[stored+1]))/2 {
			stored++
		}
		c.fromLinear[i] = byte(stored)
	}
	return c
}

var (
	linearCurve = sync.OnceValue(func() *curve { return newCurve(func(v float64) float64 { return v }) })
	srgbCurve   = sync.OnceValue(func() *curve { return newCurve(DecodeSRGB) })
)

func curveOf(srgb bool) *curve {
	if srgb {
		return srgbCurve()
	}
	return linearCurve()
}

// EncodeSRGB is the inverse of [DecodeSRGB].
func EncodeSRGB(v float64) float64 {
	if v <= 0.0031308 {
		return 12.92 * v
	}
	return 1.055*math.Pow(v, 1/2.4) - 0.055
}

// DecodeSRGB returns the linear light of an sRGB value from 0 to 1.
func DecodeSRGB(v float64) float64 {
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

// Unpremultiply turns texels that were premultiplied in linear light into
// straight alpha, in place.
func Unpremultiply(texels []byte, srgb bool) {
	curve := curveOf(srgb)
	for at := 0; at < len(texels); at += 4 {
		if alpha := uint32(texels[at+3]); alpha != 0 && alpha != 255 {
			for c := at; c < at+3; c++ {
				texels[c] = curve.encode(min(curve.toLinear[texels[c]]*255/alpha, math.MaxUint16))
			}
		}
	}
}
