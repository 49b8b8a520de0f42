package shading

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/material"
)

// The names of the engine's own Hlms types.
const (
	QuadName    = "Quad"
	ComputeName = "Compute"
	PlainName   = "Plain"
)

// QuadType describes the type of full-screen draws.
func QuadType() hlms.Type {
	return hlms.Type{Name: QuadName, Templates: material.Templates(QuadName)}
}

// ComputeType describes the type of compute jobs, whose code is the piece compute_shader.
func ComputeType() hlms.Type {
	return hlms.Type{Name: ComputeName, Templates: material.Templates(ComputeName)}
}

// PlainType describes the type of the last rung.
func PlainType() hlms.Type {
	return hlms.Type{
		Name:      PlainName,
		Templates: material.Templates(PlainName),
		Caster: func(d *hlms.Datablock) *hlms.Datablock {
			return material.Caster(d, func(string) bool { return true })
		},
	}
}

func quad(name, property string) *hlms.Datablock {
	return &hlms.Datablock{
		Name: name, Type: QuadName, Properties: map[string]int32{property: 1},
		Macroblock: hlms.Macroblock{Cull: gpu.CullNone, Depth: gpu.Depth{Compare: gpu.Always, ReadOnly: true}},
	}
}

// ToneMapQuad applies the exposure and the curve to each sample of input0,
// averages them, and puts the background behind. It writes premultiplied linear colour.
func ToneMapQuad() *hlms.Datablock { return quad("ToneMap", "quad_tone_map") }

// CopyQuad stretches input0 over the target.
func CopyQuad() *hlms.Datablock { return quad("Copy", "quad_copy") }

// ResolveQuad averages the samples of input0.
func ResolveQuad() *hlms.Datablock { return quad("Resolve", "quad_copy") }

// DownsampleQuad filters input0 into a target of another size, at best half.
func DownsampleQuad() *hlms.Datablock { return quad("Downsample", "quad_downsample") }

// CopyDepthQuad gives the first sample of input0's red as both colour and depth.
func CopyDepthQuad() *hlms.Datablock { return quad("CopyDepth", "quad_copy_depth") }

// FillQuad draws its uniforms: depth, and color0 and so on for each target.
func FillQuad() *hlms.Datablock { return quad("Fill", "quad_fill") }

// MipmapQuad halves the level and layer of input0 that the uniform source names. It
// declares input0 itself unless that is 2D.
func MipmapQuad(kind gpu.TextureKind) *hlms.Datablock {
	d := quad("Mipmap", "quad_mipmap")
	switch kind {
	case gpu.TextureArray:
		d.SetProperty("quad_array", 1)
	case gpu.TextureCube:
		d.SetProperty("quad_cube", 1)
	}
	d.SetUniform("source", mgl32.Vec4{})
	return d
}

// SkyQuad draws ibl.Maps.Sky wherever the depth is still 1.
func SkyQuad() *hlms.Datablock {
	d := quad("Sky", "quad_sky")
	d.Macroblock.Depth.Compare = gpu.LessEqual
	return d
}

// Plain returns the last rung's stand-in for d, which may be of any type. average
// gives the mean linear colour of a texture once it is known, and may be nil. Only
// the stand-in's values, its cull mode and whether it blends depend on d.
func Plain(d *hlms.Datablock, average func(*hlms.Texture) (mgl32.Vec4, bool)) *hlms.Datablock {
	mapped := func(uniform, sampler string, otherwise, guess mgl32.Vec4) mgl32.Vec4 {
		color := material.Uniform(d, uniform, otherwise)
		if binding, ok := material.Binding(d, sampler); ok && average != nil {
			mean, known := average(binding.Texture)
			if !known {
				mean = guess
			}
			for i := range color {
				color[i] *= mean[i]
			}
		}
		return color
	}
	var unlitKind float32
	if d.Type == unlit.Name {
		if unlitKind = 1; sceneLinear(d) {
			unlitKind = 2
		}
	}
	color := mapped(material.BaseColor, material.BaseColorSlot.Sampler, mgl32.Vec4{0.8, 0.8, 0.8, 1}, mgl32.Vec4{0.5, 0.5, 0.5, 1})
	emissive := mapped(material.Emissive, material.EmissiveMap, mgl32.Vec4{}, mgl32.Vec4{})
	plain := material.Blank(PlainName, d)
	plain.SetProperty("plain_emissive", 1)
	plain.SetUniform(material.BaseColor, color)
	plain.SetUniform(material.Emissive, emissive.Vec3().Vec4(unlitKind))
	return plain
}
