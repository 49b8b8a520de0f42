package material

import (
	"image"
	"image/color"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

func decoded(t *testing.T, texture *hlms.Texture) *image.NRGBA {
	t.Helper()
	img, err := texture.Decode()
	if err != nil {
		t.Fatal(err)
	}
	return img.(*image.NRGBA)
}

func TestConformPadsByWrapMode(t *testing.T) {
	img := image.NewNRGBA(image.Rect(10, 10, 15, 13))
	for y := range 3 {
		for x := range 5 {
			img.SetNRGBA(10+x, 10+y, color.NRGBA{R: uint8(x), G: uint8(y)}) // clear texels keep their colour
		}
	}
	source, sampler := hlms.NewTexture("odd", img, false), gpu.Sampler{WrapV: gpu.Clamp}
	padded := conform(source, false, sampler)
	if padded != conform(source, false, sampler) {
		t.Error("a second copy was made")
	}
	got := decoded(t, padded)
	for y, g := range []uint8{0, 1, 2, 2, 2, 2, 0, 0} {
		for x, r := range []uint8{0, 1, 2, 3, 4, 0, 1, 4} {
			if c := got.NRGBAAt(x, y); c != (color.NRGBA{R: r, G: g}) {
				t.Errorf("texel %d, %d is %v, want %d, %d", x, y, c, r, g)
			}
		}
	}
}

func TestConformConvertsEncodings(t *testing.T) {
	for srgb, want := range map[bool]uint8{true: 188, false: 55} {
		img := &image.Gray{Pix: []byte{128}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}
		got := decoded(t, conform(hlms.NewTexture("grey", img, !srgb), srgb, gpu.Sampler{})).NRGBAAt(1, 1)
		if got != (color.NRGBA{want, want, want, 255}) {
			t.Errorf("sRGB %t: got %v, want %d", srgb, got, want)
		}
	}
}

func TestConformKeepsWhatFits(t *testing.T) {
	fits := &hlms.Texture{Width: 64, Height: 8, SRGB: true}
	if conform(fits, true, gpu.Sampler{WrapU: gpu.Mirror}) != fits {
		t.Error("a texture of the right shape was copied")
	}
}
