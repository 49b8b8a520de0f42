package material

import (
	"image"
	"math"
	"math/bits"
	"runtime"
	"sync"
	"weak"

	"golang.org/x/image/draw"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// copyKey identifies a conforming copy of a texture.
type copyKey struct {
	source           weak.Pointer[hlms.Texture]
	srgb             bool
	repeatU, repeatV bool
}

// copies lets the stand-ins of one texture share an upload. It keeps nothing alive.
var copies = struct {
	sync.Mutex
	byKey map[copyKey]weak.Pointer[hlms.Texture]
}{byKey: map[copyKey]weak.Pointer[hlms.Texture]{}}

// conform returns t, or a copy of it, in the one shape that an ubershader's slot
// takes: mipmapped, a power of two each way, and sRGB or not. The copy is padded,
// not stretched, so that its texels stay exactly t's.
func conform(t *hlms.Texture, srgb bool, sampler gpu.Sampler) *hlms.Texture {
	width, height := paddedSize(t.Width), paddedSize(t.Height)
	if width == t.Width && height == t.Height && t.SRGB == srgb && !t.NoMipmaps {
		return t
	}
	key := copyKey{weak.Make(t), srgb, sampler.WrapU == gpu.Repeat, sampler.WrapV == gpu.Repeat}
	copies.Lock()
	defer copies.Unlock()
	if known := copies.byKey[key].Value(); known != nil {
		return known
	}
	padded := &hlms.Texture{Name: t.Name, Width: width, Height: height, SRGB: srgb}
	if t.Decode != nil && t.Width > 0 && t.Height > 0 {
		padded.Decode = func() (image.Image, error) {
			img, err := t.Decode()
			if err != nil || img == nil {
				return nil, err
			}
			canvas := image.NewNRGBA(image.Rect(0, 0, width, height))
			place(canvas, img, t.Width, t.Height)
			pad(canvas, t.Width, t.Height, key.repeatU, key.repeatV)
			if t.SRGB != srgb {
				recode(canvas, srgb)
			}
			return canvas, nil
		}
	}
	copies.byKey[key] = weak.Make(padded)
	runtime.AddCleanup(padded, forgetCopy, key)
	return padded
}

func forgetCopy(key copyKey) {
	copies.Lock()
	defer copies.Unlock()
	if copies.byKey[key].Value() == nil {
		delete(copies.byKey, key)
	}
}

// paddedSize keeps a power of two, and otherwise leaves room for a texel of
// border on each side. One texel becomes two, for that has no mipmaps.
func paddedSize(n int) int {
	if n <= 2 {
		return 2
	}
	if n&(n-1) == 0 {
		return n
	}
	return 1 << bits.Len(uint(n+1))
}

// place draws img, at this size, in the canvas's top left corner.
func place(canvas *image.NRGBA, img image.Image, width, height int) {
	area, bounds := image.Rect(0, 0, width, height), img.Bounds()
	if bounds.Size() != area.Size() {
		draw.BiLinear.Scale(canvas, area, img, bounds, draw.Src, nil)
		return
	}
	if straight, ok := img.(*image.NRGBA); ok { // draw would lose the colour of clear texels
		for y := range height {
			copy(canvas.Pix[y*canvas.Stride:][:4*width], straight.Pix[straight.PixOffset(bounds.Min.X, bounds.Min.Y+y):])
		}
		return
	}
	if solid, ok := img.(interface{ Opaque() bool }); ok && solid.Opaque() { // draw is only fast into RGBA
		draw.Draw((*image.RGBA)(canvas), area, img, bounds.Min, draw.Src)
		return
	}
	draw.Draw(canvas, area, img, bounds.Min, draw.Src)
}

// pad fills the rest of the canvas with what lies outside the picture.
func pad(canvas *image.NRGBA, width, height int, repeatU, repeatV bool) {
	size := canvas.Rect.Size()
	row := func(y int) []byte { return canvas.Pix[y*canvas.Stride:][:canvas.Stride] }
	for y := range height {
		texels := row(y)
		for x := width; x < size.X; x++ {
			copy(texels[4*x:][:4], texels[4*outside(x, width, size.X, repeatU):])
		}
	}
	for y := height; y < size.Y; y++ {
		copy(row(y), row(outside(y, height, size.Y, repeatV)))
	}
}

// outside returns the texel that position i of the padding shows. The canvas
// repeats, so the padding's second half lies before the picture.
func outside(i, size, padded int, repeat bool) int {
	if 2*i >= size+padded {
		i -= padded
	}
	if repeat {
		return (i%size + size) % size
	}
	return min(max(i, 0), size-1)
}

// recode converts the colour channels to or from sRGB.
func recode(img *image.NRGBA, toSRGB bool) {
	var table [256]byte
	for i := range table {
		v := float64(i) / 255
		switch {
		case toSRGB && v <= 0.0031308:
			v *= 12.92
		case toSRGB:
			v = 1.055*math.Pow(v, 1/2.4) - 0.055
		case v <= 0.04045:
			v /= 12.92
		default:
			v = math.Pow((v+0.055)/1.055, 2.4)
		}
		table[i] = byte(math.Round(255 * v))
	}
	for i, value := range img.Pix {
		if i%4 != 3 {
			img.Pix[i] = table[value]
		}
	}
}
