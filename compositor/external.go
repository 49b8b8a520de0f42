package compositor

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// connectExternals returns the texture of each external channel that a plan uses.
// Images are decoded here, so that no frame waits for that.
func (o Options) connectExternals(plan *script.Plan) (map[int]*hlms.Texture, error) {
	connected := map[int]*hlms.Texture{}
	var seen []*hlms.Texture
	var errs []error
	for _, t := range plan.Textures {
		if !t.External || t.Channel == script.FinalOutput {
			continue
		}
		given := o.Externals[t.Channel]
		texture, err := external(given)
		if err == nil && slices.Contains(seen, given) {
			err = fmt.Errorf("texture %q is on another channel too", given.Name)
		}
		if err != nil {
			errs = append(errs, errorAt(t.Pos, "external channel %d: %v", t.Channel, err))
		}
		connected[t.Channel], seen = texture, append(seen, given)
	}
	return connected, errors.Join(errs...)
}

func external(t *hlms.Texture) (*hlms.Texture, error) {
	switch {
	case t == nil:
		return nil, errors.New("it is not connected; a program gives it a texture in compositor.Options.Externals")
	case min(t.Width, t.Height) < 1:
		return nil, fmt.Errorf("texture %q is %dx%d", t.Name, t.Width, t.Height)
	case t.Target != gpu.NoFormat:
		return t, nil
	case t.Decode == nil || t.Blocks != gpu.NoFormat:
		return nil, fmt.Errorf("texture %q is neither a target nor an uncompressed image", t.Name)
	}
	img, err := t.Decode()
	if err == nil && (img == nil || img.Bounds() == image.Rectangle{}) {
		err = errors.New("it has no pixels")
	}
	if err != nil {
		return nil, fmt.Errorf("texture %q: %w", t.Name, err)
	}
	decoded := hlms.NewTexture(t.Name, img, t.SRGB)
	decoded.NoMipmaps = true
	return decoded, nil
}

// External returns the texture on an external channel that the plan uses, or nil.
// An image has been decoded, and has no mipmaps.
func (w *Workspace) External(channel int) *hlms.Texture { return w.externals[channel] }
