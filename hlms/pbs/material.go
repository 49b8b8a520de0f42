// Package pbs is the physically based Hlms type: glTF's metallic-roughness
// model and its KHR_materials extensions.
package pbs

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
)

// Material holds glTF's material parameters, with glTF's meanings and channels.
// Start from [Default]. Colours are linear.
type Material struct {
	Name string

	BaseColor            mgl32.Vec4
	BaseColorMap         hlms.Map
	Metallic, Roughness  float32
	MetallicRoughnessMap hlms.Map
	NormalMap            hlms.Map
	NormalScale          float32
	OcclusionMap         hlms.Map
	OcclusionStrength    float32
	// Emissive includes any emissive strength.
	Emissive    mgl32.Vec3
	EmissiveMap hlms.Map

	Alpha       hlms.AlphaMode
	AlphaCutoff float32
	DoubleSided bool

	// FlatNormals shades each triangle by its own plane, however it has been skinned or morphed.
	FlatNormals bool

	IOR float32

	// Each extension is off while nil.
	Specular            *Specular
	Clearcoat           *Clearcoat
	Sheen               *Sheen
	Transmission        *Transmission
	Volume              *Volume
	Iridescence         *Iridescence
	Anisotropy          *Anisotropy
	SpecularGlossiness  *SpecularGlossiness
	DiffuseTransmission *DiffuseTransmission
	Dispersion          *Dispersion
}

// Default returns glTF's default material: white, fully metallic and rough.
func Default() Material {
	return Material{
		BaseColor: mgl32.Vec4{1, 1, 1, 1}, Metallic: 1, Roughness: 1,
		NormalScale: 1, OcclusionStrength: 1, AlphaCutoff: 0.5, IOR: 1.5,
	}
}

// Specular is KHR_materials_specular.
type Specular struct {
	Factor        float32
	Color         mgl32.Vec3
	Map, ColorMap hlms.Map
}

// Clearcoat is KHR_materials_clearcoat.
type Clearcoat struct {
	Factor, Roughness, NormalScale float32
	Map, RoughnessMap, NormalMap   hlms.Map
}

// Sheen is KHR_materials_sheen.
type Sheen struct {
	Color                  mgl32.Vec3
	Roughness              float32
	ColorMap, RoughnessMap hlms.Map
}

// Transmission is KHR_materials_transmission.
type Transmission struct {
	Factor float32
	Map    hlms.Map
}

// DiffuseTransmission is KHR_materials_diffuse_transmission.
type DiffuseTransmission struct {
	Factor        float32
	Color         mgl32.Vec3
	Map, ColorMap hlms.Map
}

// Dispersion is KHR_materials_dispersion. It needs Transmission and Volume.
type Dispersion struct {
	// Strength is 20 divided by the Abbe number.
	Strength float32
}

// Volume is KHR_materials_volume. It needs Transmission or DiffuseTransmission.
type Volume struct {
	Thickness    float32
	ThicknessMap hlms.Map
	// AttenuationDistance of 0 means that nothing is absorbed.
	AttenuationDistance float32
	AttenuationColor    mgl32.Vec3
}

// Iridescence is KHR_materials_iridescence. Thicknesses are in nanometres.
type Iridescence struct {
	Factor, IOR                float32
	MinThickness, MaxThickness float32
	Map, ThicknessMap          hlms.Map
}

// Anisotropy is KHR_materials_anisotropy.
type Anisotropy struct {
	Strength, Rotation float32
	Map                hlms.Map
}

// SpecularGlossiness is KHR_materials_pbrSpecularGlossiness. It replaces the
// metallic and roughness parameters; BaseColor and its map are the diffuse ones.
type SpecularGlossiness struct {
	Specular   mgl32.Vec3
	Glossiness float32
	Map        hlms.Map
}
