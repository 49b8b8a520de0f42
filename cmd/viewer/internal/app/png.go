package app

import (
	"image"
	"image/png"
	"io"

	"github.com/kiln-render/kiln/internal/atomicfile"
)

// WritePNG writes a picture whole or not at all.
func WritePNG(file string, picture image.Image) error {
	return atomicfile.Write(file, func(w io.Writer) error { return EncodePNG(w, picture) })
}

// EncodePNG favours speed over size.
func EncodePNG(w io.Writer, picture image.Image) error {
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	return encoder.Encode(w, picture)
}
