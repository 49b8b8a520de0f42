package mipmap

import (
	"image"
	"image/color"
	"sync"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/texblock"
)

// Stored is an image that has levels of its own, each read only when asked for.
type Stored struct {
	width, height, count int
	read                 func(level int, format gpu.Format) ([]byte, error)
	substitute           func(error) image.Image

	largest func() []byte
	damage  sync.Once
	damaged atomic.Bool
	instead image.Image
}

// NewStored returns an image with count levels. If read fails, substitute is asked
// once for an image to use instead.
func NewStored(width, height, count int, read func(level int, format gpu.Format) ([]byte, error), substitute func(error) image.Image) *Stored {
	s := &Stored{width: width, height: height, count: count, read: read, substitute: substitute}
	s.largest = sync.OnceValue(func() []byte {
		return Alpha{}.Levels(s, gpu.TextureDesc{Format: gpu.RGBA8, Width: width, Height: height}, 0, 0)[0]
	})
	return s
}

// Bounds is that of level 0.
func (s *Stored) Bounds() image.Rectangle { return image.Rect(0, 0, s.width, s.height) }

// ColorModel has straight alpha.
func (s *Stored) ColorModel() color.Model { return color.NRGBAModel }

// At decodes and keeps all of level 0.
func (s *Stored) At(x, y int) color.Color {
	return (&image.NRGBA{Pix: s.largest(), Stride: 4 * s.width, Rect: s.Bounds()}).At(x, y)
}

// Damaged reports whether a substitute has stood in for any of an image's levels.
func Damaged(img image.Image) bool {
	if padded, is := img.(Padded); is {
		img = padded.Image
	}
	s, is := img.(*Stored)
	return is && s.damaged.Load()
}

func (s *Stored) size(level int) image.Point {
	return image.Pt(max(s.width>>level, 1), max(s.height>>level, 1))
}

func (s *Stored) levels(a Alpha, desc gpu.TextureDesc, first, last int) [][]byte {
	levels, err := s.readLevels(a, desc, first, last)
	if err != nil {
		s.damaged.Store(true)
		s.damage.Do(func() { s.instead = s.substitute(err) })
		return a.Levels(s.instead, desc, first, last)
	}
	return levels
}

// readLevels takes each level that is there as it is, and filters the rest from the nearest larger one.
func (s *Stored) readLevels(a Alpha, desc gpu.TextureDesc, first, last int) (levels [][]byte, err error) {
	// larger is the smallest level, of those read so far, that may be filtered from.
	var larger *image.NRGBA
	from := 0
	for level := first; level <= last; level++ {
		want := desc
		want.Width, want.Height = max(desc.Width>>level, 1), max(desc.Height>>level, 1)
		for from+1 < s.count && s.size(from+1).X >= want.Width && s.size(from+1).Y >= want.Height {
			from, larger = from+1, nil
		}
		size := s.size(from)
		var data []byte
		if desc.Format.Compressed() && size == image.Pt(want.Width, want.Height) {
			data, err = s.read(from, desc.Format)
		} else if larger == nil {
			data, err = s.read(from, texblock.Form(gpu.RGBA8, desc.Format.Info().SRGB))
			larger = &image.NRGBA{Pix: data, Stride: 4 * size.X, Rect: image.Rectangle{Max: size}}
		}
		switch {
		case err != nil:
			return nil, err
		case larger != nil && from == s.count-1:
			want.Levels = last - level + 1
			return append(levels, a.Build(larger, want)...), nil
		case larger != nil:
			data = a.Levels(larger, want, 0, 0)[0]
		}
		levels = append(levels, data)
	}
	return levels, nil
}

// flatLevels gives each block the mean of its texels. That is for placeholders,
// which must have the format that PSOs were built for.
func flatLevels(img image.Image, desc gpu.TextureDesc, first, last int) (levels [][]byte) {
	info := desc.Format.Info()
	for level := first; level <= last; level++ {
		rows, size := desc.Format.Rows(max(desc.Width>>level, 1), max(desc.Height>>level, 1))
		means := gpu.TextureDesc{Format: texblock.Form(gpu.RGBA8, info.SRGB), Width: size / info.BlockSize, Height: rows}
		levels = append(levels, texblock.Of(desc.Format).Flat(Alpha{}.Build(img, means)[0]))
	}
	return levels
}
