package pbs

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
)

// The properties that turn extensions on. Those of one word name a uniform too.
const (
	specular            = "specular"
	specularGlossiness  = "specular_glossiness"
	clearcoat           = "clearcoat"
	sheen               = "sheen"
	transmission        = "transmission"
	volume              = "volume"
	iridescence         = "iridescence"
	anisotropy          = "anisotropy"
	dispersion          = "dispersion"
	diffuseTransmission = "diffuse_transmission"
)

const flatNormals = "flat_normals"

var extensions = []string{
	specular, specularGlossiness, clearcoat, sheen, transmission, volume, iridescence, anisotropy, dispersion, diffuseTransmission,
}

// properties are all that are not a map's or the alpha mode's.
var properties = append([]string{flatNormals}, extensions...)

// The other uniforms.
const (
	metallicUniform            = "metallic"
	roughnessUniform           = "roughness"
	iorUniform                 = "ior"
	emissiveUniform            = material.Emissive
	normalScaleUniform         = "normalScale"
	occlusionStrengthUniform   = "occlusionStrength"
	specularGlossinessUniform  = "specularGlossiness"
	diffuseTransmissionUniform = "diffuseTransmission"
)

// Datablock returns a new datablock that draws the material. Only the alpha
// mode and the presence of maps and extensions select its shader; every number
// is a uniform. Each is a vec4, with a single number in x:
//
//	baseColor            RGBA
//	alphaCutoff          with the property alpha_test
//	metallic, roughness, ior
//	emissive             RGB, times its strength
//	normalScale          with the property normal_map
//	occlusionStrength    with the property occlusion_map
//
// An extension has one uniform, and a property that is its name in snake case:
//
//	specular             RGB, factor
//	specularGlossiness   specular RGB, glossiness
//	clearcoat            factor, roughness, normal scale
//	sheen                RGB, roughness
//	transmission         factor
//	diffuseTransmission  RGB, factor
//	dispersion           strength
//	volume               RGB absorption per unit of distance, thickness
//	iridescence          factor, IOR, least and greatest thickness in nm
//	anisotropy           strength, rotation
//
// The maps are these, and those that do not fit are dropped from the end:
//
//	baseColorMap, metallicRoughnessMap, specularGlossinessMap, normalMap,
//	emissiveMap, occlusionMap*, transmissionMap, thicknessMap*,
//	diffuseTransmissionColorMap, diffuseTransmissionMap*, clearcoatMap,
//	clearcoatRoughnessMap*, sheenColorMap, sheenRoughnessMap*, iridescenceMap,
//	iridescenceThicknessMap*, anisotropyMap, specularColorMap, specularMap*,
//	clearcoatNormalMap
//
// A map's property is its name in snake case too. A starred map with the same texture,
// sampler and UVs as the one before it (for occlusion, as metallicRoughnessMap) shares
// that one's fetch and takes no texture. Its property is then 2.
func (m Material) Datablock() *hlms.Datablock {
	d := material.New(Name, m.Name, m.BaseColor, m.Alpha, m.AlphaCutoff, m.DoubleSided)
	d.SetUniform(metallicUniform, mgl32.Vec4{m.Metallic})
	d.SetUniform(roughnessUniform, mgl32.Vec4{m.Roughness})
	d.SetUniform(iorUniform, mgl32.Vec4{m.IOR})
	d.SetUniform(emissiveUniform, m.Emissive.Vec4(0))
	if m.NormalMap.Texture != nil {
		d.SetUniform(normalScaleUniform, mgl32.Vec4{m.NormalScale})
	}
	if m.OcclusionMap.Texture != nil {
		d.SetUniform(occlusionStrengthUniform, mgl32.Vec4{m.OcclusionStrength})
	}
	if m.FlatNormals {
		d.SetProperty(flatNormals, 1)
	}
	m.addExtensions(d)
	m.bindMaps(d)
	return d
}

func (m *Material) addExtensions(d *hlms.Datablock) {
	add := func(property, uniform string, value mgl32.Vec4) {
		d.SetProperty(property, 1)
		d.SetUniform(uniform, value)
	}
	if e := m.SpecularGlossiness; e != nil {
		add(specularGlossiness, specularGlossinessUniform, e.Specular.Vec4(e.Glossiness))
	} else if e := m.Specular; e != nil {
		add(specular, specular, e.Color.Vec4(e.Factor))
	}
	if e := m.Clearcoat; e != nil {
		add(clearcoat, clearcoat, mgl32.Vec4{e.Factor, e.Roughness, e.NormalScale})
	}
	if e := m.Sheen; e != nil {
		add(sheen, sheen, e.Color.Vec4(e.Roughness))
	}
	if e := m.Transmission; e != nil {
		add(transmission, transmission, mgl32.Vec4{e.Factor})
		d.Refracts = true
	}
	if e := m.DiffuseTransmission; e != nil {
		add(diffuseTransmission, diffuseTransmissionUniform, e.Color.Vec4(e.Factor))
	}
	if e := m.Volume; m.hasVolume() {
		add(volume, volume, e.absorption().Vec4(e.Thickness))
	}
	if e := m.Dispersion; e != nil && m.Transmission != nil && m.Volume != nil {
		add(dispersion, dispersion, mgl32.Vec4{e.Strength})
	}
	if e := m.Iridescence; e != nil {
		add(iridescence, iridescence, mgl32.Vec4{e.Factor, e.IOR, e.MinThickness, e.MaxThickness})
	}
	if e := m.Anisotropy; e != nil {
		add(anisotropy, anisotropy, mgl32.Vec4{e.Strength, e.Rotation})
	}
}

func (m *Material) hasVolume() bool {
	return m.Volume != nil && (m.Transmission != nil || m.DiffuseTransmission != nil)
}

// absorption returns the coefficients of Beer's law, per unit of world distance.
func (v *Volume) absorption() (sigma mgl32.Vec3) {
	if v.AttenuationDistance <= 0 {
		return sigma
	}
	for i, c := range v.AttenuationColor {
		sigma[i] = float32(-math.Log(max(float64(c), 1e-30)) / float64(v.AttenuationDistance))
	}
	return sigma
}
