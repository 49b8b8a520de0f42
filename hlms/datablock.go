package hlms

import (
	"maps"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

// Datablock is a material: what selects a shader, and the values that it reads.
// The pbs and unlit packages make them from typed parameters; any may then be
// given properties, pieces, uniforms and textures of its own.
//
// Once a scene holds it, a datablock belongs to the render thread, and each
// change must be followed by [Datablock.Changed].
type Datablock struct {
	// Name appears in messages, never in shaders.
	Name string
	// Type is the name of the Hlms type whose templates draw it.
	Type string

	Macroblock Macroblock
	Blendblock Blendblock

	// Properties and Pieces select the shader. Both stages see them.
	Properties map[string]int32
	Pieces     map[string]string
	// Uniforms are the members of MaterialBlock, in order. Their names select
	// the shader and their values do not.
	Uniforms []Uniform
	Textures []TextureBinding

	// Refracts draws the material after the opaque ones, with their picture in
	// the sampler refractionMap.
	Refracts bool
	// NoFallback leaves the material out until its own PSO is ready, where the
	// policy would draw an approximation.
	NoFallback bool

	version uint64
}

// Uniform is a vec4 that shaders read as material.NAME.
type Uniform struct {
	Name  string
	Value mgl32.Vec4
}

// TextureBinding is a texture that shaders read through the sampler2D Name.
type TextureBinding struct {
	Name         string
	Texture      *Texture
	Samplerblock Samplerblock
}

// MaxDatablockTextures is what a pass leaves of the texture units.
const MaxDatablockTextures = gpu.MaxTextures - 5

// Macroblock is the rasteriser and depth state. The zero value culls back
// faces, and tests and writes depth.
type Macroblock struct {
	Cull      gpu.Cull
	Depth     gpu.Depth
	Wireframe bool
}

// Blendblock is the blend state. The zero value is opaque; with any other,
// items are drawn last, from back to front.
type Blendblock = gpu.Blend

// Samplerblock is the sampler state. The zero value repeats and is trilinear.
type Samplerblock = gpu.Sampler

// AlphaBlend returns the blendblock for a shader that writes straight alpha.
// The target ends up premultiplied.
func AlphaBlend() Blendblock {
	return Blendblock{SrcColor: gpu.SrcAlpha, DstColor: gpu.OneMinusSrcAlpha, SrcAlpha: gpu.One, DstAlpha: gpu.OneMinusSrcAlpha}
}

// Clone returns a copy that can be changed on its own. It shares the textures, and the PSOs.
func (d *Datablock) Clone() *Datablock {
	c := *d
	c.Properties, c.Pieces = maps.Clone(d.Properties), maps.Clone(d.Pieces)
	c.Uniforms, c.Textures = slices.Clone(d.Uniforms), slices.Clone(d.Textures)
	return &c
}

// Changed tells renderers to read the datablock again at their next frame.
func (d *Datablock) Changed() { d.version++ }

// Version counts the calls to Changed.
func (d *Datablock) Version() uint64 { return d.version }

// SetProperty sets a property, making the map if need be.
func (d *Datablock) SetProperty(name string, value int32) {
	if d.Properties == nil {
		d.Properties = map[string]int32{}
	}
	d.Properties[name] = value
	d.Changed()
}

// SetPiece sets a piece, making the map if need be.
func (d *Datablock) SetPiece(name, text string) {
	if d.Pieces == nil {
		d.Pieces = map[string]string{}
	}
	d.Pieces[name] = text
	d.Changed()
}

// SetUniform changes the uniform with this name, or adds it.
func (d *Datablock) SetUniform(name string, value mgl32.Vec4) {
	d.Uniforms = setUniform(d.Uniforms, name, value)
	d.Changed()
}

func setUniform(uniforms []Uniform, name string, value mgl32.Vec4) []Uniform {
	for i := range uniforms {
		if uniforms[i].Name == name {
			uniforms[i].Value = value
			return uniforms
		}
	}
	return append(uniforms, Uniform{name, value})
}

// Uniform returns the value of the uniform with this name.
func (d *Datablock) Uniform(name string) (mgl32.Vec4, bool) {
	for _, u := range d.Uniforms {
		if u.Name == name {
			return u.Value, true
		}
	}
	return mgl32.Vec4{}, false
}
