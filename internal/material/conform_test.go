package material

import (
	"image"
	"image/color"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/mipmap"
)

func copyOf(t *testing.T, texture *hlms.Texture, srgb bool) (*hlms.Texture, image.Image) {
	t.Helper()
	c := conform(texture, srgb)
	if c == texture || conform(texture, srgb) != c || c.Desc().Shape() != absent(srgb).Desc().Shape() {
		t.Fatalf("want one conforming copy, made once, and got %+v", c)
	}
	img, err := c.Decode()
	if err != nil {
		t.Fatal(err)
	}
	return c, img
}

var asData mipmap.Alpha

func TestCopiesHoldEachLevelAndRepeatIt(t *testing.T) {
	for _, size := range []image.Point{{1, 1}, {5, 3}, {7, 16}, {1, 9}, {100, 2}, {63, 33}} {
		source := image.NewNRGBA(image.Rectangle{Max: size})
		for i := range source.Pix {
			source.Pix[i] = byte(i * 37)
		}
		texture := hlms.NewTexture("odd", source, false)
		want := asData.Build(source, texture.Desc())
		c, img := copyOf(t, texture, false)
		levels := asData.Build(img, c.Desc())
		for level, got := range levels {
			inner := min(level, len(want)-1)
			width, height := texture.Desc().LevelSize(inner)
			pitch, rows := c.Desc().LevelSize(level)
			for y := range min(height+1, rows) {
				for x := range min(width+1, pitch) {
					if !slices.Equal(got[4*(y*pitch+x):][:4], want[inner][4*(y%height*width+x%width):][:4]) {
						t.Fatalf("%v: level %d differs at %d, %d", size, level, x, y)
					}
				}
			}
		}
		if half := mipmap.Fit(c.Desc(), max(c.Width, c.Height)/2); half.Levels < len(levels) &&
			!slices.EqualFunc(asData.Build(img, half), levels[len(levels)-half.Levels:], slices.Equal) {
			t.Errorf("%v: a smaller texture is not the coarser levels", size)
		}
	}
}

func TestCopiesConvertEncodings(t *testing.T) {
	for srgb, want := range map[bool]uint8{true: 188, false: 55} {
		source := image.NewNRGBA(image.Rect(0, 0, 1, 1))
		source.SetNRGBA(0, 0, color.NRGBA{128, 128, 128, 128})
		c, img := copyOf(t, hlms.NewTexture("grey", source, !srgb), srgb)
		if got := asData.Build(img, c.Desc())[0][:4]; !slices.Equal(got, []byte{want, want, want, 128}) || source.Pix[0] != 128 {
			t.Errorf("sRGB %t: got %v, want %d, and the source became %v", srgb, got, want, source.Pix)
		}
	}
}

func TestConformKeepsWhatFits(t *testing.T) {
	if fits := (&hlms.Texture{Width: 64, Height: 8, SRGB: true}); conform(fits, true) != fits {
		t.Error("a texture of the right shape was copied")
	}
}
