package material

import (
	"image"
	"math/bits"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

var white = mgl32.Vec4{1, 1, 1, 1}

// uberSampler is the only sampler of an ubershader, which does the rest itself.
var uberSampler = gpu.Sampler{Mip: gpu.Nearest}

// The textures of absent maps. They are bound but never read.
var (
	absentColor = hlms.NewTexture("absent colour map", image.NewGray(image.Rect(0, 0, 2, 2)), true)
	absentData  = hlms.NewTexture("absent data map", image.NewGray(image.Rect(0, 0, 2, 2)), false)
)

// StandIn returns the part of d's ubershader datablock that Pbs and Unlit have
// in common.
func StandIn(d *hlms.Datablock) *hlms.Datablock {
	standIn := Blank(d.Type, d)
	standIn.SetProperty("ubershader", 1)
	standIn.SetProperty(AlphaTest, 1)
	standIn.SetUniform(BaseColor, Uniform(d, BaseColor, white))
	cutoff := mgl32.Vec4{-1}
	if d.Properties[AlphaTest] != 0 {
		cutoff = Uniform(d, AlphaCutoff, cutoff)
	}
	standIn.SetUniform(AlphaCutoff, cutoff)
	BaseColorSlot.Generalize(standIn, d, BaseColorSlot, true)
	return standIn
}

// Covers reports whether standIn has all of d.
func Covers(standIn, d *hlms.Datablock) bool {
	for name, value := range d.Properties {
		if value != 0 && standIn.Properties[name] == 0 {
			return false
		}
	}
	for _, u := range d.Uniforms {
		if _, ok := standIn.Uniform(u.Name); !ok {
			return false
		}
	}
	for _, b := range d.Textures {
		if _, ok := Binding(standIn, b.Name); !ok {
			return false
		}
	}
	return len(d.Pieces) == 0 && d.Macroblock == standIn.Macroblock && d.Blendblock == standIn.Blendblock && d.Refracts == standIn.Refracts
}

// binding returns the texture that d's shader reads for this slot.
func (s Slot) binding(d *hlms.Datablock) (hlms.TextureBinding, bool) {
	if d.Properties[s.Property] == 0 {
		return hlms.TextureBinding{}, false
	}
	return Binding(d, s.Sampler)
}

// Generalize fills the stand-in's slot with the map that d has in the slot
// from, and reports whether there was one. The sampler state becomes uniforms,
// which Common/Maps_piece_ps.glsl explains.
func (s Slot) Generalize(standIn, d *hlms.Datablock, from Slot, srgb bool) bool {
	var size, mode mgl32.Vec4
	texture := absentData
	if srgb {
		texture = absentColor
	}
	binding, present := from.binding(d)
	if present {
		own, sampler := binding.Texture, binding.Samplerblock
		size = mgl32.Vec4{float32(own.Width), float32(own.Height)}
		var isAtlas bool
		if texture, isAtlas = conform(own, srgb, sampler); isAtlas {
			size[2], size[3] = 1/float32(texture.Width), 1/float32(texture.Height)
		}
		mode = mgl32.Vec4{float32(sampler.WrapU), float32(sampler.WrapV), 0, nearestBits(sampler)}
		if !own.NoMipmaps && sampler.Mip != gpu.NoMipmaps {
			mode[2] = float32(bits.Len(uint(max(own.Width, own.Height))) - 1)
		}
	}
	u, v := from.rows(d)
	standIn.SetProperty(s.Property, Own)
	standIn.SetUniform(s.Sampler+"U", u)
	standIn.SetUniform(s.Sampler+"V", v)
	standIn.SetUniform(s.Sampler+"Size", size)
	standIn.SetUniform(s.Sampler+"Mode", mode)
	standIn.Textures = append(standIn.Textures, hlms.TextureBinding{Name: s.Sampler, Texture: texture, Samplerblock: uberSampler})
	return present
}

func nearestBits(s gpu.Sampler) float32 {
	set := 0
	for bit, filter := range [...]gpu.Filter{s.Mag, s.Min, s.Mip} {
		if filter == gpu.Nearest {
			set |= 1 << bit
		}
	}
	return float32(set)
}
