package hlms

import (
	"cmp"
	"image"
	"image/color"
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/texblock"
)

// Texture is an image for datablocks. Its size is known at once and its texels only
// on demand, so PSOs build while images decode, and only the small levels outlive
// the upload. Its fields must not change; kiln.Renderer.UpdateTexture changes its texels.
type Texture struct {
	// Name appears in messages.
	Name          string
	Width, Height int
	// SRGB marks colour, as opposed to data such as normals or roughness.
	SRGB      bool
	NoMipmaps bool
	// Blocks is set by a loader whose Decode yields every level in this compressed
	// format. The texture stays compressed on a device that has a format for it.
	Blocks gpu.Format
	// Target, if set, is the format of a texture that has no image, for a workspace
	// draws it: see [NewTarget].
	Target gpu.Format
	// Decode returns the image, with straight alpha. It runs on any goroutine,
	// perhaps more than once. An image of another size is resampled to
	// Width by Height. If it fails, a white placeholder is drawn and a warning
	// logged, unless the error is an [*Undecodable].
	Decode func() (image.Image, error)
	// Fingerprint, unless nil, lets the disk cache keep the small levels, so that a
	// later run is textured before anything decodes. It returns a text that differs
	// whenever Decode's image would, such as a hash of the file, and runs on any
	// goroutine. Records are not shared with a Decode of other code.
	Fingerprint func() (string, error)
}

// Undecodable is an error from [Texture.Decode] that chooses the placeholder.
// Whoever returns it gives the warning.
type Undecodable struct {
	Err error
	// Color is the placeholder's: one that does no harm in the texture's role.
	Color color.NRGBA
}

func (u *Undecodable) Error() string { return u.Err.Error() }

// Unwrap returns the cause.
func (u *Undecodable) Unwrap() error { return u.Err }

// Placeholder returns the image that is drawn instead.
func (u *Undecodable) Placeholder() image.Image {
	return &image.NRGBA{Pix: []byte{u.Color.R, u.Color.G, u.Color.B, u.Color.A}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}
}

// NewTexture returns a mipmapped texture of an image, whose pixels must not change.
func NewTexture(name string, img image.Image, srgb bool) *Texture {
	size := img.Bounds().Size()
	return &Texture{
		Name: name, Width: size.X, Height: size.Y, SRGB: srgb,
		Decode: func() (image.Image, error) { return img, nil },
	}
}

// NewTarget returns a texture for a workspace to draw, as one of its externals. It holds
// half floats, and has no mipmaps. It reads as transparent black until then, and
// in the passes that draw it.
func NewTarget(name string, width, height int) *Texture {
	return &Texture{
		Name: name, Width: width, Height: height, Target: gpu.RGBA16F, NoMipmaps: true,
		Decode: func() (image.Image, error) { return image.NewNRGBA(image.Rect(0, 0, 1, 1)), nil }, // for stand-ins
	}
}

// Desc describes the texture on a device with every format and no limit on size.
func (t *Texture) Desc() gpu.TextureDesc {
	desc := gpu.TextureDesc{Format: cmp.Or(t.Target, texblock.Form(t.Blocks, t.SRGB)), Width: t.Width, Height: t.Height, Levels: 1}
	if !t.NoMipmaps {
		desc.Levels = bits.Len(uint(max(t.Width, t.Height)))
	}
	return desc
}
