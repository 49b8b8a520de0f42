// Package material is what the built-in Hlms types share: how a datablock
// stores maps and alpha, and how it is reduced for casters and ubershaders.
package material

import (
	"io/fs"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
	"github.com/kiln-render/kiln/internal/mipmap"
	"github.com/kiln-render/kiln/shaders"
)

// The names that Pbs and Unlit have in common.
const (
	BaseColor   = "baseColor"
	AlphaCutoff = "alphaCutoff"
	AlphaTest   = "alpha_test"
)

// The names of Pbs that the last rung reads too.
const (
	Emissive    = "emissive"
	EmissiveMap = "emissiveMap"
)

// SceneLinear is the property of an Unlit datablock whose colour is light. Every
// stand-in has it, and says in a uniform whether it holds.
const (
	SceneLinear        = "scene_linear"
	SceneLinearUniform = "sceneLinear"
)

// Templates returns the embedded folder of a built-in type.
func Templates(typeName string) template.Folder {
	folder, err := fs.Sub(shaders.FS, typeName)
	if err != nil {
		panic(err) // Sub refuses only malformed paths
	}
	return template.Folder{Name: typeName, FS: folder}
}

// Slot is a place for a map.
type Slot struct {
	// Sampler names the texture binding. The rows of its UV transform are the
	// uniforms with U and V after that name.
	Sampler  string
	Property string
}

// BaseColorSlot is the one slot that Pbs and Unlit have in common.
var BaseColorSlot = Slot{"baseColorMap", "base_color_map"}

// The values of a slot's property.
const (
	// Own says that the map has a sampler to itself.
	Own = 1
	// Packed says that the map is other channels of its partner's texel.
	Packed = 2
)

// New returns a datablock with a base colour and the state for its alpha mode.
func New(typeName, name string, color mgl32.Vec4, alpha hlms.AlphaMode, cutoff float32, doubleSided bool) *hlms.Datablock {
	d := &hlms.Datablock{Name: name, Type: typeName}
	d.SetUniform(BaseColor, color)
	if doubleSided {
		d.Macroblock.Cull = gpu.CullNone
	}
	switch alpha {
	case hlms.Mask:
		d.SetProperty(AlphaTest, 1)
		d.SetUniform(AlphaCutoff, mgl32.Vec4{cutoff})
	case hlms.Blend:
		blend(d)
	}
	return d
}

func blend(d *hlms.Datablock) {
	d.Blendblock = hlms.AlphaBlend()
	d.Macroblock.Depth.ReadOnly = true
}

// Blank returns an empty datablock of a type, with as much of d's state as the
// last rung keeps: its cull mode, and whether it blends.
func Blank(typeName string, d *hlms.Datablock) *hlms.Datablock {
	blank := &hlms.Datablock{Name: d.Name, Type: typeName, Macroblock: hlms.Macroblock{Cull: d.Macroblock.Cull}}
	if d.Blendblock != (hlms.Blendblock{}) {
		blend(blank)
	}
	return blank
}

// AlphaOf returns what the alpha of the texture at a sampler means to d. Only the
// base colour's can be coverage: other maps, and opaque materials, may keep anything there.
func AlphaOf(d *hlms.Datablock, sampler string) mipmap.Alpha {
	if sampler != BaseColorSlot.Sampler {
		return mipmap.Alpha{}
	}
	if cutoff := Uniform(d, AlphaCutoff, mgl32.Vec4{})[0]; d.Properties[AlphaTest] != 0 && cutoff > 0 {
		share := cutoff / max(Uniform(d, BaseColor, white)[3], cutoff)
		return mipmap.Alpha{Coverage: true, Cutoff: byte(math.Ceil(255 * float64(share)))}
	}
	return mipmap.Alpha{Coverage: d.Blendblock == hlms.AlphaBlend()}
}

// Uniform returns the value of a uniform, or otherwise if d has none such.
func Uniform(d *hlms.Datablock, name string, otherwise mgl32.Vec4) mgl32.Vec4 {
	if value, ok := d.Uniform(name); ok {
		return value
	}
	return otherwise
}

// Binding returns the texture that d binds to a sampler, if any.
func Binding(d *hlms.Datablock, sampler string) (hlms.TextureBinding, bool) {
	i := slices.IndexFunc(d.Textures, func(b hlms.TextureBinding) bool { return b.Name == sampler && b.Texture != nil })
	if i < 0 {
		return hlms.TextureBinding{}, false
	}
	return d.Textures[i], true
}

// Bind puts a map in the slot, unless the map is absent.
func (s Slot) Bind(d *hlms.Datablock, m hlms.Map) {
	if m.Texture == nil {
		return
	}
	d.SetProperty(s.Property, Own)
	d.Textures = append(d.Textures, hlms.TextureBinding{Name: s.Sampler, Texture: m.Texture, Samplerblock: m.Samplerblock})
	u, v := uvRows(m)
	d.SetUniform(s.Sampler+"U", u)
	d.SetUniform(s.Sampler+"V", v)
}

// binding returns the texture that d's shader reads for this slot.
func (s Slot) binding(d *hlms.Datablock) (hlms.TextureBinding, bool) {
	if d.Properties[s.Property] == 0 {
		return hlms.TextureBinding{}, false
	}
	return Binding(d, s.Sampler)
}

// rows returns the slot's UV transform in d.
func (s Slot) rows(d *hlms.Datablock) (u, v mgl32.Vec4) {
	u, v = uvRows(hlms.Map{})
	return Uniform(d, s.Sampler+"U", u), Uniform(d, s.Sampler+"V", v)
}

// SameTexel reports whether one fetch serves both maps.
func SameTexel(a, b hlms.Map) bool {
	au, av := uvRows(a)
	bu, bv := uvRows(b)
	return a.Texture == b.Texture && a.Samplerblock == b.Samplerblock && au == bu && av == bv
}

// uvRows returns the rows of the map's affine UV transform. The first ends in
// the UV set, so that neither costs a permutation.
func uvRows(m hlms.Map) (u, v mgl32.Vec4) {
	t := hlms.UVTransform{Scale: mgl32.Vec2{1, 1}}
	if m.Transform != nil {
		t = *m.Transform
	}
	sin, cos := math.Sincos(float64(t.Rotation))
	s, c := float32(sin), float32(cos)
	return mgl32.Vec4{c * t.Scale[0], s * t.Scale[1], t.Offset[0], float32(m.UVSet)},
		mgl32.Vec4{-s * t.Scale[0], c * t.Scale[1], t.Offset[1], 0}
}
