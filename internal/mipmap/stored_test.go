package mipmap

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/texblock"
)

// numbered returns a 32x16 image whose levels' bytes are 10, 20 and so on, and the levels read.
func numbered(count int) (*Stored, *[]int) {
	read := new([]int)
	return NewStored(32, 16, count, func(level int, format gpu.Format) ([]byte, error) {
		*read = append(*read, level)
		rows, size := format.Rows(32>>level, max(16>>level, 1))
		return bytes.Repeat([]byte{byte(10*level + 10)}, rows*size), nil
	}, nil), read
}

func TestAnImagesOwnLevelsAreUsed(t *testing.T) {
	for name, c := range map[string]struct {
		count       int
		desc        gpu.TextureDesc
		first, last int
		want        []byte
		read        []int
	}{
		"all":             {6, chain(gpu.RGBA8, 32, 16), 0, 5, []byte{10, 20, 30, 40, 50, 60}, []int{0, 1, 2, 3, 4, 5}},
		"some":            {6, chain(gpu.RGBA8SRGB, 32, 16), 3, 4, []byte{40, 50}, []int{3, 4}},
		"compressed":      {6, chain(gpu.BC7, 32, 16), 2, 5, []byte{30, 40, 50, 60}, []int{2, 3, 4, 5}},
		"a short chain":   {2, chain(gpu.RGBA8, 32, 16), 0, 3, []byte{10, 20, 20, 20}, []int{0, 1}},
		"past its end":    {2, chain(gpu.RGBA8, 32, 16), 4, 5, []byte{20, 20}, []int{1}},
		"a smaller chain": {6, chain(gpu.BC7, 8, 4), 0, 1, []byte{30, 40}, []int{2, 3}},
		"another size":    {6, chain(gpu.RGBA8, 7, 3), 0, 2, []byte{30, 40, 60}, []int{2, 3, 5}},
	} {
		img, read := numbered(c.count)
		levels := asData.Levels(img, c.desc, c.first, c.last)
		if Damaged(img) || len(levels) != len(c.want) || !slices.Equal(*read, c.read) {
			t.Fatalf("%s: got %d levels from %v, want them from %v", name, len(levels), *read, c.read)
		}
		for i, got := range levels {
			rows, size := c.desc.Format.Rows(max(c.desc.Width>>(c.first+i), 1), max(c.desc.Height>>(c.first+i), 1))
			if !bytes.Equal(got, bytes.Repeat(c.want[i:i+1], rows*size)) {
				t.Errorf("%s: level %d is %d bytes of %d, want %d of %d", name, c.first+i, len(got), got[0], rows*size, c.want[i])
			}
		}
	}
}

func TestDamageGivesTheSubstituteInTheFormatAskedFor(t *testing.T) {
	asked, texel := 0, []byte{128, 128, 255, 255}
	img := NewStored(10, 6, 4, func(int, gpu.Format) ([]byte, error) { return nil, errors.New("damaged") }, func(error) image.Image {
		asked++
		return picture(1, 1, texel...)
	})
	levels := asData.Build(img, chain(gpu.BC7, 10, 6))
	for level, blocks := range levels {
		width, height := 10>>level, max(6>>level, 1)
		if len(blocks) != texblock.BC7.Size(width, height) || !bytes.Equal(texblock.BC7.Decode(blocks, width, height), bytes.Repeat(texel, width*height)) {
			t.Errorf("level %d is %v", level, blocks)
		}
	}
	if mean := Average(levels[3], gpu.BC7); mean[2] != 1 || mean[0] < 0.49 || mean[0] > 0.51 {
		t.Errorf("the mean is %v", mean)
	}
	if got := img.At(9, 5); got != (color.NRGBA{128, 128, 255, 255}) || asked != 1 || !Damaged(img) {
		t.Errorf("a pixel is %v, and the substitute was asked for %d times", got, asked)
	}
}
