package mipmap

import (
	"image"
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
)

// Padded is an image for a texture whose sides are powers of two. Each level of
// that holds the same level of Inner, texel for texel, in its top left corner,
// followed by the first column and row again so that it can repeat. Stretching
// would be simpler, but blurs the image and shifts its levels.
type Padded struct {
	image.Image
	// Inner is the image's own texture, in RGBA8 of either encoding.
	Inner gpu.TextureDesc
}

// PaddedSize returns the least size that has mipmaps and room for an image.
func PaddedSize(width, height int) (int, int) {
	if width == 1 && height == 1 {
		return 2, 1
	}
	return 1 << bits.Len(uint(width-1)), 1 << bits.Len(uint(height-1))
}

// chain takes a desc of the padded size, or of that halved some times.
func (p Padded) chain(a Alpha, desc gpu.TextureDesc, first, last int) (c Chain) {
	halved := bits.Len(uint(max(PaddedSize(p.Inner.Width, p.Inner.Height)))) - bits.Len(uint(max(desc.Width, desc.Height)))
	innerLevel := func(level int) int { return min(level+halved, p.Inner.Levels-1) }
	inner := a.Chain(p.Image, p.Inner, innerLevel(first), innerLevel(last))
	c.Levels = make([][]byte, last-first+1)
	fill := func() {
		for level := first; level <= last; level++ {
			texels, padded := inner.Levels[innerLevel(level)-innerLevel(first)], &c.Levels[level-first]
			from, to := image.Pt(p.Inner.LevelSize(innerLevel(level))), image.Pt(desc.LevelSize(level))
			if from == to && desc.Format == p.Inner.Format {
				*padded = texels
				continue
			}
			if *padded == nil {
				*padded = make([]byte, 4*to.X*to.Y)
			}
			if pad(*padded, texels, from, to); desc.Format != p.Inner.Format {
				recode(*padded, curveOf(p.Inner.Format.Info().SRGB), curveOf(desc.Format.Info().SRGB))
			}
		}
	}
	fill()
	c.Refill = func() { inner.Refill(); fill() }
	return c
}

func pad(padded, texels []byte, from, to image.Point) {
	for y := range min(from.Y+1, to.Y) {
		src, dst := texels[4*from.X*(y%from.Y):][:4*from.X], padded[4*to.X*y:][:4*to.X]
		copy(dst[copy(dst, src):], src[:4])
	}
}

func recode(texels []byte, from, to *curve) {
	for i, value := range texels {
		if i%4 != 3 {
			texels[i] = to.encode(from.toLinear[value])
		}
	}
}
