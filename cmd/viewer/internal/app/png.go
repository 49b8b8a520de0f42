package app

import (
	"image"
	"image/png"
	"io"

	"github.com/kiln-render/kiln/internal/atomicfile"
	"github.com/kiln-render/kiln/internal/quickpng"
)

// WritePNG writes a picture whole or not at all.
func WritePNG(file string, picture image.Image) error {
	return atomicfile.Write(file, func(w io.Writer) error {
		if frame, ok := picture.(*image.NRGBA); ok {
			return quickpng.Encode(w, frame)
		}
		return png.Encode(w, picture)
	})
}
