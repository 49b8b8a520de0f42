package mipmap

import (
	"image"
	"image/color"
	"image/draw"
)

// convert returns img with straight alpha. The standard library's conversions
// pass through premultiplied colour, which would blacken transparent texels.
func convert(img image.Image) level {
	bounds := img.Bounds()
	l := level{width: bounds.Dx(), height: bounds.Dy()}
	size := 4 * l.width * l.height
	if straight, ok := img.(*image.NRGBA); ok && straight.Stride == 4*l.width {
		l.texels = straight.Pix[:size]
		return l
	}
	if opaque, ok := img.(interface{ Opaque() bool }); ok && opaque.Opaque() {
		rgba, ok := img.(*image.RGBA)
		if !ok || rgba.Stride != 4*l.width {
			rgba = image.NewRGBA(bounds)
			draw.Draw(rgba, bounds, img, bounds.Min, draw.Src)
		}
		l.texels = rgba.Pix[:size]
		return l
	}
	l.texels = make([]byte, 0, size)
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			c := straight(img.At(x, y))
			l.texels = append(l.texels, c.R, c.G, c.B, c.A)
		}
	}
	return l
}

func straight(c color.Color) color.NRGBA {
	switch c := c.(type) {
	case color.NRGBA64:
		return color.NRGBA{R: byte(c.R >> 8), G: byte(c.G >> 8), B: byte(c.B >> 8), A: byte(c.A >> 8)}
	case color.NYCbCrA:
		r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		return color.NRGBA{R: r, G: g, B: b, A: c.A}
	default:
		return color.NRGBAModel.Convert(c).(color.NRGBA)
	}
}
