package pbs

import (
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
)

// Name is the Type of this package's datablocks.
const Name = "Pbs"

// Type describes the Pbs type. Renderers know it from the start.
func Type() hlms.Type {
	return hlms.Type{
		Name: Name, Templates: material.Templates(Name), Generalize: generalize, Caster: caster,
		Covers: func(d *hlms.Datablock) bool { return material.Covers(generalize(d), d) },
	}
}

// generalize keeps core glTF and the index of refraction. It makes a
// specular-glossiness material a dielectric, and drops the other extensions.
func generalize(d *hlms.Datablock) *hlms.Datablock {
	standIn := material.StandIn(d)
	keep := func(uniform string, otherwise float32) {
		standIn.SetUniform(uniform, material.Uniform(d, uniform, mgl32.Vec4{otherwise}))
	}
	defaults := Default()
	keep(metallicUniform, defaults.Metallic)
	keep(roughnessUniform, defaults.Roughness)
	keep(iorUniform, defaults.IOR)
	keep(emissiveUniform, 0)
	keep(normalScaleUniform, defaults.NormalScale)
	keep(occlusionStrengthUniform, defaults.OcclusionStrength)
	if d.Properties[specularGlossinessProperty] != 0 {
		glossiness := material.Uniform(d, specularGlossinessUniform, mgl32.Vec4{}).W()
		standIn.SetUniform(metallicUniform, mgl32.Vec4{})
		standIn.SetUniform(roughnessUniform, mgl32.Vec4{max(1-glossiness, 0.3)})
	}

	occlusion := occlusionMap
	if d.Properties[slots[occlusion].Property] == material.Packed {
		occlusion = partners[occlusion]
	}
	slots[metallicRoughnessMap].Generalize(standIn, d, slots[metallicRoughnessMap], false)
	slots[occlusionMap].Generalize(standIn, d, slots[occlusion], false)
	slots[emissiveMap].Generalize(standIn, d, slots[emissiveMap], true)
	if !slots[normalMap].Generalize(standIn, d, slots[normalMap], false) {
		standIn.SetUniform(normalScaleUniform, mgl32.Vec4{})
	}
	return standIn
}

func caster(d *hlms.Datablock) *hlms.Datablock {
	return material.Caster(d, func(property string) bool {
		switch property {
		case specularProperty, specularGlossinessProperty, clearcoatProperty, sheenProperty,
			transmissionProperty, volumeProperty, iridescenceProperty, anisotropyProperty:
			return true
		}
		return slices.ContainsFunc(slots[:], func(s material.Slot) bool { return s.Property == property })
	})
}
