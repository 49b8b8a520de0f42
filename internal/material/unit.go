package material

import (
	"image"
	"math/bits"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// The textures of idle units. They are bound but never read.
var (
	absentColor = hlms.NewTexture("absent colour map", image.NewGray(image.Rect(0, 0, 2, 2)), true)
	absentData  = hlms.NewTexture("absent data map", image.NewGray(image.Rect(0, 0, 2, 2)), false)
)

func absent(srgb bool) *hlms.Texture {
	if srgb {
		return absentColor
	}
	return absentData
}

// Fetch is one reading of a texture. The zero value is that of an absent map.
type Fetch struct {
	Texture *hlms.Texture
	sampler gpu.Sampler
	u, v    mgl32.Vec4
}

// Fetch returns what d's own shader reads for this slot.
func (s Slot) Fetch(d *hlms.Datablock) Fetch {
	binding, ok := s.binding(d)
	if !ok {
		return Fetch{}
	}
	u, v := s.rows(d)
	return Fetch{binding.Texture, binding.Samplerblock, u, v}
}

// Unit is a texture unit of an ubershader. Its shape and its sampler never vary:
// Common/Ubershader_piece_ps.glsl imitates a map's own from uniforms.
type Unit struct {
	SRGB bool
	// The names of the sampler and of its uniforms.
	name, u, v, size, mode string
}

// NewUnit returns the unit with a sampler of this name.
func NewUnit(name string, srgb bool) Unit {
	return Unit{srgb, name, name + "U", name + "V", name + "Size", name + "Mode"}
}

// Add gives a stand-in the unit, set to read f.
func (unit *Unit) Add(standIn *hlms.Datablock, f Fetch) {
	var size, mode mgl32.Vec4
	texture := absent(unit.SRGB)
	if own := f.Texture; own != nil {
		texture = conform(own, unit.SRGB)
		across, down := float32(own.Width)/float32(texture.Width), float32(own.Height)/float32(texture.Height)
		size = mgl32.Vec4{float32(own.Width), float32(own.Height), 1 - across, 1 - down}
		f.u, f.v = f.u.Vec3().Mul(across).Vec4(f.u.W()), f.v.Mul(down)
		mode = mgl32.Vec4{float32(f.sampler.WrapU), float32(f.sampler.WrapV), 0, nearestBits(f.sampler)}
		if !own.NoMipmaps && f.sampler.Mip != gpu.NoMipmaps {
			mode[2] = float32(bits.Len(uint(max(own.Width, own.Height))) - 1)
			if mode[3] == 0 && f.sampler.Anisotropy > 1 {
				mode[3] = 8 * float32(f.sampler.Anisotropy)
			}
		}
	}
	standIn.Uniforms = append(standIn.Uniforms,
		hlms.Uniform{Name: unit.u, Value: f.u}, hlms.Uniform{Name: unit.v, Value: f.v},
		hlms.Uniform{Name: unit.size, Value: size}, hlms.Uniform{Name: unit.mode, Value: mode})
	standIn.Textures = append(standIn.Textures, hlms.TextureBinding{Name: unit.name, Texture: texture, Samplerblock: gpu.Sampler{Mip: gpu.Nearest}})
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
