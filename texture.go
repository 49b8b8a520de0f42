package kiln

import (
	"errors"
	"fmt"
	"image"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// maxImageSide refuses an endless image, such as an image.Uniform.
const maxImageSide = 1 << 15

// UpdateTexture gives a texture a new image, which the next frame shows under every
// policy. It builds no PSO: an image of another size is resampled to the texture's.
// Other renderers keep the texture as it was.
//
// The image is copied, and may be reused at once. For an NRGBA, RGBA, YCbCr or Gray of
// a steady size, nothing is allocated. The frame that shows it makes the mipmaps on the
// CPU, so a large texture that changes often is better off with NoMipmaps.
//
// It belongs to the render thread, where a change given to Scene.Queue may call it.
func (r *Renderer) UpdateTexture(t *hlms.Texture, img image.Image) error {
	if err := r.checkCaller(); err != nil {
		return err
	}
	if t == nil || img == nil {
		return errors.New("UpdateTexture needs a texture and an image")
	}
	if t.Blocks != gpu.NoFormat {
		return fmt.Errorf("texture %q cannot be updated, since it is compressed as %v", t.Name, t.Blocks)
	}
	if t.Target != gpu.NoFormat {
		return fmt.Errorf("texture %q cannot be updated, since a workspace draws it", t.Name)
	}
	if size := img.Bounds().Size(); min(size.X, size.Y) < 1 || max(size.X, size.Y) > maxImageSide {
		return fmt.Errorf("texture %q: the image is %dx%d, and each side must be from 1 to %d", t.Name, size.X, size.Y, maxImageSide)
	}
	r.tiers.Residency.Update(t, img)
	r.updated = true
	return nil
}
