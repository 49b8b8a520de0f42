package pbs

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
)

// There are two ubershaders: the core one, and the extended one for a material
// with any extension. Each more would add to a cold start of a mixed scene.

var vocabulary = material.NewVocabulary(extensions, []string{
	metallicUniform, roughnessUniform, iorUniform, emissiveUniform, normalScaleUniform, occlusionStrengthUniform,
	specularGlossinessUniform, specular, clearcoat, sheen, transmission, volume, iridescence, anisotropy,
}, slots[:])

func covers(d *hlms.Datablock) bool {
	if !vocabulary.Covers(d) {
		return false
	}
	_, fits := route(d)
	return fits
}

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
	if fetch(d, normalMap).Texture == nil {
		standIn.SetUniform(normalScaleUniform, mgl32.Vec4{})
	}

	routes, _ := route(d)
	for i, r := range coreMaps {
		standIn.SetProperty(slots[r].Property, material.Own)
		if r == occlusionMap {
			coreUnits[i].Add(standIn, routes.fetches[occlusionUnit])
		} else {
			coreUnits[i].Add(standIn, fetch(d, r))
		}
	}
	if slices.ContainsFunc(extensions, func(property string) bool { return d.Properties[property] != 0 }) {
		extend(standIn, d)
		routes.add(standIn)
	}
	return standIn
}

// extend gives the stand-in every extension. Those that d lacks get values with no effect.
func extend(standIn, d *hlms.Datablock) {
	standIn.SetProperty(material.Extended, 1)
	standIn.Refracts = d.Refracts
	value := func(extension string, neutral mgl32.Vec4) mgl32.Vec4 {
		if d.Properties[extension] == 0 {
			return neutral
		}
		return material.Uniform(d, extension, neutral)
	}
	standIn.SetUniform(specular, value(specular, mgl32.Vec4{1, 1, 1, 1}))
	standIn.SetUniform(sheen, value(sheen, mgl32.Vec4{3: 1}))
	standIn.SetUniform(transmission, value(transmission, mgl32.Vec4{}))
	standIn.SetUniform(volume, value(volume, mgl32.Vec4{}))
	standIn.SetUniform(iridescence, value(iridescence, mgl32.Vec4{1: 1}))

	// An absent map reads as white, which is neither a flat normal nor the direction +U.
	coat, grain := value(clearcoat, mgl32.Vec4{1: 1}), value(anisotropy, mgl32.Vec4{})
	if fetch(d, clearcoatNormalMap).Texture == nil {
		coat[2] = 0
	}
	if fetch(d, anisotropyMap).Texture == nil {
		grain[1] -= math.Pi / 4
	}
	grain[2] = float32(d.Properties[anisotropy])
	standIn.SetUniform(clearcoat, coat)
	standIn.SetUniform(anisotropy, grain)

	var glossiness float32
	if d.Properties[specularGlossiness] != 0 {
		// It is a dielectric whose specular colour undoes what the index of refraction reflects.
		given := material.Uniform(d, specularGlossinessUniform, mgl32.Vec4{})
		ior := max(material.Uniform(standIn, iorUniform, mgl32.Vec4{}).X(), 1.001)
		root := (ior - 1) / (ior + 1)
		glossiness = given.W()
		standIn.SetUniform(iorUniform, mgl32.Vec4{ior})
		standIn.SetUniform(specular, given.Vec3().Mul(1/(root*root)).Vec4(1))
		standIn.SetUniform(metallicUniform, mgl32.Vec4{})
		standIn.SetUniform(roughnessUniform, mgl32.Vec4{1 - glossiness})
	}
	standIn.SetUniform("glossiness", mgl32.Vec4{glossiness})
}
