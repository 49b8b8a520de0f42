package mipmap

import (
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
)

// convert returns img with straight alpha. The standard library's conversions
// pass through premultiplied colour, which would blacken transparent texels, and
// take most types a pixel at a time.
func convert(img image.Image) *rows {
	bounds := img.Bounds()
	if bounds.Empty() {
		return &rows{width: 1, height: 1, texels: make([]byte, 4)}
	}
	switch img := img.(type) {
	case *image.NRGBA:
		return packed(img.Pix, img.Stride, bounds)
	case *image.RGBA:
		if img.Opaque() {
			return packed(img.Pix, img.Stride, bounds)
		}
	case *image.NRGBA64:
		return convertRows(img.Pix, img.Stride, bounds, highBytes)
	case *image.RGBA64:
		if img.Opaque() {
			return convertRows(img.Pix, img.Stride, bounds, highBytes)
		}
	case *image.Gray16:
		return convertRows(img.Pix, img.Stride, bounds, func(out, in []byte) {
			for x := range len(out) / 4 {
				*(*[4]byte)(out[4*x:]) = [4]byte{in[2*x], in[2*x], in[2*x], 255}
			}
		})
	case *image.Paletted:
		var palette [256][4]byte
		for i, c := range img.Palette[:min(len(img.Palette), len(palette))] {
			palette[i] = straight(c)
		}
		return convertRows(img.Pix, img.Stride, bounds, func(out, in []byte) {
			for x, index := range in[:len(out)/4] {
				*(*[4]byte)(out[4*x:]) = palette[index]
			}
		})
	case *image.NYCbCrA:
		return lazy(bounds, func(out []byte, y int) {
			convertYCbCr(out, &img.YCbCr, y)
			for x, alpha := range img.A[y*img.AStride:][:len(out)/4] {
				out[4*x+3] = alpha
			}
		})
	case *image.YCbCr:
		return lazy(bounds, func(out []byte, y int) { convertYCbCr(out, img, y) })
	case *image.Gray, *image.CMYK:
		return lazy(bounds, func(out []byte, y int) { drawRow(out, img, y) })
	}
	return lazy(bounds, func(out []byte, y int) {
		for x := range len(out) / 4 {
			*(*[4]byte)(out[4*x:]) = straight(img.At(bounds.Min.X+x, bounds.Min.Y+y))
		}
	})
}

func lazy(bounds image.Rectangle, fill func(out []byte, y int)) *rows {
	return &rows{width: bounds.Dx(), height: bounds.Dy(), fill: fill}
}

// drawRow converts a row of an opaque image.
func drawRow(out []byte, img image.Image, y int) {
	row := &image.RGBA{Pix: out, Stride: len(out), Rect: image.Rect(0, 0, len(out)/4, 1)}
	draw.Draw(row, row.Rect, img, img.Bounds().Min.Add(image.Pt(0, y)), draw.Src)
}

// convertYCbCr gives what drawRow does. It is quicker where two pixels share their
// chroma, as in most JPEGs.
func convertYCbCr(out []byte, img *image.YCbCr, y int) {
	paired := img.SubsampleRatio == image.YCbCrSubsampleRatio420 || img.SubsampleRatio == image.YCbCrSubsampleRatio422
	if !paired || img.Rect.Min != (image.Point{}) || img.Rect.Dx()%2 == 1 {
		drawRow(out, img, y)
		return
	}
	lumas, chroma := img.Y[img.YOffset(0, y):], img.COffset(0, y)
	blues, reds := img.Cb[chroma:][:len(out)/8], img.Cr[chroma:][:len(out)/8]
	for i, blue := range blues {
		cb, cr := int32(blue)-128, int32(reds[i])-128
		r, g, b := 91881*cr, -22554*cb-46802*cr, 116130*cb
		left, right := int32(lumas[2*i])*0x10101, int32(lumas[2*i+1])*0x10101
		binary.LittleEndian.PutUint64(out[8*i:], opaque(left+r, left+g, left+b)|opaque(right+r, right+g, right+b)<<32)
	}
}

// opaque packs channels that have 16 bits of fraction.
func opaque(r, g, b int32) uint64 {
	const most = 1<<24 - 1
	if uint32(r|g|b) > most {
		r, g, b = min(max(r, 0), most), min(max(g, 0), most), min(max(b, 0), most)
	}
	return uint64(r>>16|g>>8&0xff00|b&0xff0000) | 0xff<<24
}

// packed shares RGBA8 pixels, unless there are gaps between their rows.
func packed(pixels []byte, stride int, bounds image.Rectangle) *rows {
	if stride == 4*bounds.Dx() {
		return &rows{width: bounds.Dx(), height: bounds.Dy(), texels: pixels[:stride*bounds.Dy()]}
	}
	return convertRows(pixels, stride, bounds, func(out, in []byte) { copy(out, in) })
}

func convertRows(pixels []byte, stride int, bounds image.Rectangle, convertRow func(out, in []byte)) *rows {
	return lazy(bounds, func(out []byte, y int) { convertRow(out, pixels[y*stride:]) })
}

func highBytes(out, in []byte) {
	for ; len(out) >= 4 && len(in) >= 8; out, in = out[4:], in[8:] {
		out[0], out[1], out[2], out[3] = in[0], in[2], in[4], in[6]
	}
}

func straight(c color.Color) [4]byte {
	switch c := c.(type) {
	case color.NRGBA64:
		return [4]byte{byte(c.R >> 8), byte(c.G >> 8), byte(c.B >> 8), byte(c.A >> 8)}
	case color.NYCbCrA:
		r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		return [4]byte{r, g, b, c.A}
	default:
		n := color.NRGBAModel.Convert(c).(color.NRGBA)
		return [4]byte{n.R, n.G, n.B, n.A}
	}
}
