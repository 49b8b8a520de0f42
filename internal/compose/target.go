package compose

import (
	"fmt"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/tier"
)

// target is a texture that passes draw to, as colour or as depth.
type target struct {
	name string
	shape
	// desc and aspect follow from shape and the output's size.
	desc   gpu.TextureDesc
	aspect float32
	// alias, if set, is the target whose memory this one shares.
	alias *target
	// used says that some live pass needs it, and soiled that it must be blanked first.
	used, soiled bool
	// private marks a depth buffer whose values nothing but the engine sees.
	private bool
	memory  *allocation
}

// shape is what two targets must have in common to share memory.
type shape struct {
	width, height script.Size
	format        gpu.Format
	samples       int
}

type allocation struct {
	gpu.Texture
	desc gpu.TextureDesc
}

func (t *target) resize(output size) {
	t.stretch(output)
	t.aspect = float32(t.desc.Width) / float32(t.desc.Height)
}

// stretch is a resize that keeps the aspect which cameras see.
func (t *target) stretch(output size) {
	t.desc = gpu.TextureDesc{
		Format: t.format, Samples: t.samples, Target: true,
		Width: t.width.Resolve(output.width), Height: t.height.Resolve(output.height),
	}
}

// texture returns the memory, or nil for a nil or unallocated target.
func (t *target) texture() gpu.Texture {
	switch {
	case t == nil:
		return nil
	case t.alias != nil:
		return t.alias.texture()
	case t.memory == nil:
		return nil
	default:
		return t.memory.Texture
	}
}

// allocate makes the memory match desc, and reports whether the contents are gone.
func (t *target) allocate(tiers *tier.Tiers) (blanked bool, err error) {
	device := tiers.Device
	if t.memory == nil || t.memory.desc != t.desc {
		if limit := device.Caps().MaxTextureSize; max(t.desc.Width, t.desc.Height) > limit {
			return false, fmt.Errorf("texture %q is %dx%d, and this device's limit is %d", t.name, t.desc.Width, t.desc.Height, limit)
		}
		t.release()
		texture, err := tiers.Residency.NewTexture(t.name, t.desc)
		if err != nil {
			return false, fmt.Errorf("texture %q: %w", t.name, err)
		}
		t.memory, t.soiled = &allocation{texture, t.desc}, true
	}
	if !t.soiled {
		return false, nil
	}

	// A script may load what nothing has drawn, and must then see the same everywhere.
	blank := gpu.Pass{Color: t.memory.Texture, LoadColor: gpu.Clear}
	if t.format == gpu.Depth32F {
		blank = gpu.Pass{Depth: t.memory.Texture, LoadDepth: gpu.Clear, ClearDepth: t.stored(1)}
	}
	device.BeginPass(&blank)
	device.EndPass()
	t.soiled = false
	return true, nil
}

func (t *target) release() {
	if t.memory != nil {
		t.memory.Release()
		t.memory = nil
	}
}

// slot describes the target as a quad's input.
func (t *target) slot(name string, filter gpu.Filter) gpu.TextureSlot {
	if t.samples > 1 {
		filter = gpu.Nearest
	}
	return gpu.TextureSlot{
		Name: name, Shape: t.desc.Shape(),
		Sampler: gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Clamp, Min: filter, Mag: filter, Mip: gpu.NoMipmaps},
	}
}

// attachments are where a pass draws. Either may be nil.
type attachments struct {
	color, depth *target
}

func (a attachments) either() *target {
	if a.color != nil {
		return a.color
	}
	return a.depth
}

func (a attachments) state() gpu.Target {
	var state gpu.Target
	if a.color != nil {
		state.Color = a.color.format
	}
	if a.depth != nil {
		state.Depth = a.depth.format
	}
	if samples := a.either().samples; samples > 1 {
		state.Samples = uint8(samples)
	}
	return state
}
