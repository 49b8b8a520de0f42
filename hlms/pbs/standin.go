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

var vocabulary = material.NewVocabulary(properties, []string{
	metallicUniform, roughnessUniform, iorUniform, emissiveUniform, normalScaleUniform, occlusionStrengthUniform,
	specularGlossinessUniform, specular, clearcoat, sheen, transmission, volume, iridescence, anisotropy,
	dispersion, diffuseTransmissionUniform,
}, slots[:])

func covers(d *hlms.Datablock) bool {
	if !vocabulary.Covers(d) {
		return false
	}
	maps := fetchesOf(d)
	_, fits := route(&maps)
	return fits
}

func generalize(d *hlms.Datablock) *hlms.Datablock {
	standIn, maps := material.StandIn(d), fetchesOf(d)
	keep := func(uniform string, otherwise float32) {
		standIn.SetUniform(uniform, material.Uniform(d, uniform, mgl32.Vec4{otherwise}))
	}
	defaults := Default()
	keep(metallicUniform, defaults.Metallic)
	keep(roughnessUniform, defaults.Roughness)
	keep(iorUniform, defaults.IOR)
	keep(emissiveUniform, 0)
	keep(occlusionStrengthUniform, defaults.OcclusionStrength)
	normals := mgl32.Vec4{1: float32(d.Properties[flatNormals])}
	if maps[normalMap].Texture != nil {
		normals[0] = material.Uniform(d, normalScaleUniform, mgl32.Vec4{defaults.NormalScale}).X()
	}
	standIn.SetUniform(normalScaleUniform, normals)

	routes, _ := route(&maps)
	for i, r := range coreMaps {
		standIn.SetProperty(slots[r].Property, material.Own)
		if r == occlusionMap {
			coreUnits[i].Add(standIn, routes.reads[occlusionUnit])
		} else {
			coreUnits[i].Add(standIn, maps[r])
		}
	}
	if slices.ContainsFunc(extensions, func(property string) bool { return d.Properties[property] != 0 }) {
		extend(standIn, d, &maps)
		routes.add(standIn)
	}
	return standIn
}

// extend gives the stand-in every extension. Those that d lacks get values with no effect.
func extend(standIn, d *hlms.Datablock, maps *fetches) {
	standIn.SetProperty(material.Extended, 1)
	standIn.SetProperty("hlms_refraction", 1) // so that glass needs no PSO of its own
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
	standIn.SetUniform(dispersion, value(dispersion, mgl32.Vec4{}))
	standIn.SetUniform(diffuseTransmissionUniform, mgl32.Vec4{})
	if d.Properties[diffuseTransmission] != 0 {
		standIn.SetUniform(diffuseTransmissionUniform, material.Uniform(d, diffuseTransmissionUniform, mgl32.Vec4{}))
	}

	// An absent map reads as white, which is neither a flat normal nor the direction +U.
	coat, grain := value(clearcoat, mgl32.Vec4{1: 1}), value(anisotropy, mgl32.Vec4{})
	if maps[clearcoatNormalMap].Texture == nil {
		coat[2] = 0
	}
	if maps[anisotropyMap].Texture == nil {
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
