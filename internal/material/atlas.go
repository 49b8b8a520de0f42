package material

import (
	"image"
	"math"
	"math/bits"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/mipmap"
)

// newAtlas returns a texture that holds each of t's levels, texel for texel,
// inside a border that imitates the wrap mode. Stretching t to a power of two
// would be simpler, but blurs it and shifts its levels.
func newAtlas(t *hlms.Texture, srgb, repeatU, repeatV bool) *hlms.Texture {
	desc := t.Desc()
	var used image.Rectangle
	for level := range desc.Levels {
		used = used.Union(levelArea(t, level).Inset(-1))
	}
	atlas := &hlms.Texture{Name: t.Name, Width: powerOfTwo(used.Max.X), Height: powerOfTwo(used.Max.Y), SRGB: srgb}
	if t.Decode == nil {
		return atlas
	}
	bounds := image.Rect(0, 0, atlas.Width, atlas.Height)
	atlas.Decode = func() (image.Image, error) {
		img, err := t.Decode()
		if err != nil || img == nil || img.Bounds().Empty() {
			return img, err
		}
		canvas := image.NewNRGBA(bounds)
		for level, texels := range mipmap.Build(img, desc) {
			place(canvas, levelArea(t, level), texels, repeatU, repeatV)
		}
		if t.SRGB != srgb {
			recode(canvas, srgb)
		}
		return canvas, nil
	}
	return atlas
}

func powerOfTwo(atLeast int) int { return 1 << bits.Len(uint(max(atLeast, 2)-1)) }

// levelArea is where a level lies: 0 on the left, and the rest in a column
// beside it. Common/Maps_piece_ps.glsl agrees.
func levelArea(t *hlms.Texture, level int) image.Rectangle {
	origin := image.Pt(1, 1)
	if level > 0 {
		origin = image.Pt(t.Width+3, t.Height-t.Height>>(level-1)+3*level-2)
	}
	return image.Rectangle{origin, origin.Add(image.Pt(max(t.Width>>level, 1), max(t.Height>>level, 1)))}
}

// place writes a level and its border.
func place(canvas *image.NRGBA, area image.Rectangle, texels []byte, repeatU, repeatV bool) {
	width, height := area.Dx(), area.Dy()
	for y := -1; y <= height; y++ {
		src := texels[4*width*wrap(y, height, repeatV):][:4*width]
		dst := canvas.Pix[canvas.PixOffset(area.Min.X-1, area.Min.Y+y):]
		copy(dst[:4], src[4*wrap(-1, width, repeatU):])
		copy(dst[4:], src)
		copy(dst[4+len(src):][:4], src[4*wrap(width, width, repeatU):])
	}
}

func wrap(i, size int, repeat bool) int {
	if repeat {
		return (i + size) % size
	}
	return min(max(i, 0), size-1)
}

// recode converts the colour channels to or from sRGB.
func recode(img *image.NRGBA, toSRGB bool) {
	var table [256]byte
	for i := range table {
		v := float64(i) / 255
		switch {
		case !toSRGB:
			v = mipmap.DecodeSRGB(v)
		case v <= 0.0031308:
			v *= 12.92
		default:
			v = 1.055*math.Pow(v, 1/2.4) - 0.055
		}
		table[i] = byte(math.Round(255 * v))
	}
	for i, value := range img.Pix {
		if i%4 != 3 {
			img.Pix[i] = table[value]
		}
	}
}
