package hlms

import (
	"image"
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
)

// Texture is an immutable image for datablocks. Its size is known at once and
// its texels only on demand, so PSOs build while images decode, and only the
// small levels outlive the upload.
type Texture struct {
	// Name appears in messages.
	Name          string
	Width, Height int
	// SRGB marks colour, as opposed to data such as normals or roughness.
	SRGB      bool
	NoMipmaps bool
	// Decode returns the image, with straight alpha. It runs on any goroutine,
	// perhaps more than once. An image of another size is resampled to
	// Width by Height. If it fails, a placeholder is drawn and a warning logged.
	Decode func() (image.Image, error)
	// Fingerprint, unless nil, lets the disk cache keep the small levels, so that a
	// later run is textured before anything decodes. It returns a text that differs
	// whenever Decode's image would, such as a hash of the file, and runs on any
	// goroutine. Whoever replaces Decode must replace or clear it.
	Fingerprint func() (string, error)
}

// NewTexture returns a mipmapped texture of an image that will not change.
func NewTexture(name string, img image.Image, srgb bool) *Texture {
	size := img.Bounds().Size()
	return &Texture{
		Name: name, Width: size.X, Height: size.Y, SRGB: srgb,
		Decode: func() (image.Image, error) { return img, nil },
	}
}

// Desc describes the texture on a device with no limit on size.
func (t *Texture) Desc() gpu.TextureDesc {
	desc := gpu.TextureDesc{Format: gpu.RGBA8, Width: t.Width, Height: t.Height, Levels: 1}
	if t.SRGB {
		desc.Format = gpu.RGBA8SRGB
	}
	if !t.NoMipmaps {
		desc.Levels = bits.Len(uint(max(t.Width, t.Height)))
	}
	return desc
}
