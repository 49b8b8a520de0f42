package mipmap

import (
	"image"
	"image/color"
	"image/draw"
)

// Copier keeps a copy of one image after another, with straight alpha.
type Copier struct {
	// Image is replaced only by one of another size.
	Image *image.NRGBA
	// opaque has the same pixels, in the type that package draw is quick with.
	opaque *image.RGBA
}

// Copy allocates nothing for an NRGBA, RGBA, YCbCr, Gray or CMYK of the last one's size.
func (c *Copier) Copy(img image.Image) {
	bounds := img.Bounds()
	if area := bounds.Sub(bounds.Min); c.Image == nil || c.Image.Rect != area {
		c.Image = image.NewNRGBA(area)
		c.opaque = (*image.RGBA)(c.Image)
	}
	row := func(y int) []byte { return c.Image.Pix[y*c.Image.Stride:][:c.Image.Stride] }
	switch img := img.(type) {
	case *image.NRGBA:
		for y := range bounds.Dy() {
			copy(row(y), img.Pix[y*img.Stride:])
		}
	case *image.RGBA:
		for y := range bounds.Dy() {
			copy(row(y), img.Pix[y*img.Stride:])
		}
		straighten(c.Image.Pix)
	case *image.YCbCr, *image.Gray, *image.CMYK:
		draw.Draw(c.opaque, c.opaque.Rect, img, bounds.Min, draw.Src)
	default:
		rows := convert(img)
		for y := range bounds.Dy() {
			copy(row(y), rows.row(y))
		}
	}
}

// straighten does what color.NRGBAModel does.
func straighten(texels []byte) {
	for ; len(texels) >= 4; texels = texels[4:] {
		if alpha := texels[3]; alpha != 0 && alpha != 255 {
			r, g, b, a := color.RGBA{texels[0], texels[1], texels[2], alpha}.RGBA()
			texels[0], texels[1], texels[2] = byte(r*0xffff/a>>8), byte(g*0xffff/a>>8), byte(b*0xffff/a>>8)
		}
	}
}
