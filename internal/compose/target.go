package compose

import (
	"fmt"
	"image"
	"image/draw"
	"math/bits"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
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
	// private marks a depth buffer whose values only the engine's code makes sense of.
	private bool
	// original is what this is a readable copy of.
	original *target
	memory   *allocation
	port     *execgraph.Port[gpu.Texture]
	// place is set if the target is only a part of another, and has no memory or port of its own.
	place place
	// unshared keeps its memory to itself, and explicit lets shaders read its samples.
	unshared, explicit bool
	// pinned keeps it in step with the output while others are stretched.
	pinned bool
	// external is the program's texture, if the target is one.
	external *hlms.Texture
}

// place is a level of a layer of a texture.
type place struct {
	of           *target
	level, layer int
}

// shape is what two targets must have in common to share memory.
type shape struct {
	width, height script.Size
	format        gpu.Format
	samples       int
	// shift halves the sides so many times.
	shift int
	kind  gpu.TextureKind
	// levels may be script.AllMipmaps. Both are 0 for a plain texture.
	levels, layers int
	storage        bool
}

func (s shape) isPlain() bool { return s.levels == 0 && s.layers == 0 }
func (s shape) isDepth() bool { return s.format.Info().Depth }

// isHDR reports that the format has room for colours that a tone curve has yet to meet.
func (s shape) isHDR() bool {
	return s.format == gpu.RGBA16F || s.format == gpu.RGBA32F || s.format == gpu.RG11B10F
}

// extent returns a plain shape of the same size and samples.
func (s shape) extent(format gpu.Format) shape {
	return shape{width: s.width, height: s.height, shift: s.shift, format: format, samples: s.samples}
}

// mayMatch is false if two shapes are sure to differ in size.
func (s shape) mayMatch(other shape) bool {
	side := func(a, b script.Size) bool {
		return (a.Pixels == 0) != (b.Pixels == 0) || max(a.Resolve(longestSide)>>s.shift, 1) == max(b.Resolve(longestSide)>>other.shift, 1)
	}
	return side(s.width, other.width) && side(s.height, other.height)
}

// glslKind ends the name of the texture's sampler or image type.
func (s shape) glslKind() string {
	if s.samples > 1 {
		return "2DMS"
	}
	return [...]string{gpu.Texture2D: "2D", gpu.TextureArray: "2DArray", gpu.TextureCube: "Cube"}[s.kind]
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
		Width: max(t.width.Resolve(output.width)>>t.shift, 1), Height: max(t.height.Resolve(output.height)>>t.shift, 1),
		Kind: t.kind, Layers: t.layers, Storage: t.storage,
	}
	if t.desc.Levels = bits.Len(uint(max(t.desc.Width, t.desc.Height))); t.levels != script.AllMipmaps {
		t.desc.Levels = min(t.desc.Levels, t.levels)
	}
}

// whole returns the texture that the target is, or is a part of. It accepts nil.
func (t *target) whole() *target {
	if t != nil && t.place.of != nil {
		return t.place.of
	}
	return t
}

// level accepts nil.
func (t *target) level() gpu.Level {
	if t == nil {
		return gpu.Level{}
	}
	// A chain that follows the output's size may end sooner than the script counts on.
	last := max(t.whole().desc.Levels-1, 0)
	return gpu.Level{Texture: t.texture(), Level: min(t.place.level, last), Layer: t.place.layer}
}

// texture returns the memory, or nil for a nil or unallocated target.
func (t *target) texture() gpu.Texture {
	switch t = t.whole(); {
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

	if err := t.blank(device); err != nil {
		return false, fmt.Errorf("texture %q: %w", t.name, err)
	}
	t.soiled = false
	return true, nil
}

// blank is for a script that loads what nothing has drawn, and must then see the same everywhere.
func (t *target) blank(device gpu.Device) error {
	if t.external != nil && t.external.Target == gpu.NoFormat {
		img, err := t.external.Decode()
		if err == nil {
			texels := image.NewNRGBA(image.Rect(0, 0, t.desc.Width, t.desc.Height))
			draw.Draw(texels, texels.Rect, img, img.Bounds().Min, draw.Src)
			t.memory.Write(0, 0, texels.Pix)
		}
		return err
	}
	for level := range max(t.desc.Levels, 1) {
		for layer := range max(t.layers, 1) {
			pass := gpu.Pass{Color: t.memory.Texture, ColorLevel: level, ColorLayer: layer, LoadColor: gpu.Clear}
			if t.isDepth() {
				pass = gpu.Pass{Depth: t.memory.Texture, DepthLevel: level, DepthLayer: layer, LoadDepth: gpu.Clear, LoadStencil: gpu.Clear, ClearDepth: t.stored(1)}
			}
			device.BeginPass(&pass)
			device.EndPass()
		}
	}
	return nil
}

// takeOver keeps what the last workspace drew to the same external.
func (t *target) takeOver(former []*target) {
	for _, old := range former {
		if old.external == t.external {
			t.memory, old.memory = old.memory, nil
		}
	}
}

func (t *target) release() {
	if t.memory != nil {
		t.memory.Release()
		t.memory = nil
	}
}

// slot describes the target as a shader's input.
func (t *target) slot(name string, filter gpu.Filter) gpu.TextureSlot {
	if t.samples > 1 || t.isDepth() {
		filter = gpu.Nearest
	}
	sampler := gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Clamp, Min: filter, Mag: filter, Mip: gpu.NoMipmaps}
	if t.desc.Levels > 1 {
		sampler.Mip = filter
	}
	return gpu.TextureSlot{Name: name, Shape: t.desc.Shape(), Sampler: sampler}
}
