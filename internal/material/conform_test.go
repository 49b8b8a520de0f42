package material

import (
	"image"
	"image/color"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

func atlasOf(t *testing.T, texture *hlms.Texture, srgb bool, sampler gpu.Sampler) *image.NRGBA {
	t.Helper()
	atlas, isAtlas := conform(texture, srgb, sampler)
	if again, _ := conform(texture, srgb, sampler); again != atlas || !isAtlas {
		t.Fatal("want one atlas, made once")
	}
	img, err := atlas.Decode()
	if err != nil {
		t.Fatal(err)
	}
	return img.(*image.NRGBA)
}

func TestAtlasBordersFollowTheWrapMode(t *testing.T) {
	img := image.NewNRGBA(image.Rect(10, 10, 15, 13))
	for y := range 3 {
		for x := range 5 {
			img.SetNRGBA(10+x, 10+y, color.NRGBA{R: uint8(x), G: uint8(y)}) // clear texels keep their colour
		}
	}
	got := atlasOf(t, hlms.NewTexture("odd", img, false), false, gpu.Sampler{WrapV: gpu.Clamp})
	for y, g := range []uint8{0, 0, 1, 2, 2} {
		for x, r := range []uint8{4, 0, 1, 2, 3, 4, 0} {
			if c := got.NRGBAAt(x, y); c != (color.NRGBA{R: r, G: g}) {
				t.Errorf("texel %d, %d is %v, want %d, %d", x, y, c, r, g)
			}
		}
	}
}

func TestAtlasLevelsDoNotTouch(t *testing.T) {
	for i := range 70 * 70 {
		texture := &hlms.Texture{Width: 1 + i%70, Height: 1 + i/70}
		atlas := newAtlas(texture, false, false, false)
		var taken []image.Rectangle
		for level := range texture.Desc().Levels {
			area := levelArea(texture, level).Inset(-1)
			if !area.In(image.Rect(0, 0, atlas.Width, atlas.Height)) || slices.ContainsFunc(taken, area.Overlaps) {
				t.Fatalf("%dx%d: %v does not fit beside %v", texture.Width, texture.Height, area, taken)
			}
			taken = append(taken, area)
		}
	}
}

func TestAtlasConvertsEncodings(t *testing.T) {
	for srgb, want := range map[bool]uint8{true: 188, false: 55} {
		img := &image.Gray{Pix: []byte{128}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}
		got := atlasOf(t, hlms.NewTexture("grey", img, !srgb), srgb, gpu.Sampler{}).NRGBAAt(1, 1)
		if got != (color.NRGBA{want, want, want, 255}) {
			t.Errorf("sRGB %t: got %v, want %d", srgb, got, want)
		}
	}
}

func TestConformKeepsWhatFits(t *testing.T) {
	fits := &hlms.Texture{Width: 64, Height: 8, SRGB: true}
	if got, _ := conform(fits, true, gpu.Sampler{WrapU: gpu.Mirror}); got != fits {
		t.Error("a texture of the right shape was copied")
	}
}
