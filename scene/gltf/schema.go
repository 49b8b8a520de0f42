package gltf

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/go-gl/mathgl/mgl32"
)

// This file mirrors the parts of glTF's JSON that the loader reads. What may be
// absent is a pointer, since 0 is a valid index and a valid factor.

// integer is a JSON number, which may be written 1.0 or 1e0. validate checks
// that it is whole and in range.
type integer float64

func (n *integer) or(absent int) int {
	if n == nil {
		return absent
	}
	return int(*n)
}

// number is a JSON number. Exporters write 1e308 for "unlimited", which does not fit a float32.
type number float64

// clamped keeps to the range of a float32.
func (n number) clamped() float64 { return float64(max(-math.MaxFloat32, min(n, math.MaxFloat32))) }

func (n number) float() float32 { return float32(n.clamped()) }

func (n *number) or(absent float32) float32 {
	if n == nil {
		return absent
	}
	return n.float()
}

// vector is a JSON array of numbers, in which NaN stands for null. Components
// that it lacks, or that are null, keep their defaults.
type vector []number

func (n number) null() bool { return math.IsNaN(float64(n)) }

func (v vector) hasNull() bool { return slices.ContainsFunc(v, number.null) }

func (v vector) fill(dst []float32) {
	for i := range min(len(v), len(dst)) {
		if !v[i].null() {
			dst[i] = v[i].float()
		}
	}
}

func (v vector) fill64(dst []float64) {
	for i := range min(len(v), len(dst)) {
		if !v[i].null() {
			dst[i] = v[i].clamped()
		}
	}
}

func (v vector) or2(x, y float32) mgl32.Vec2 { return v.or4(x, y, 0, 0).Vec2() }

func (v vector) or3(x, y, z float32) mgl32.Vec3 { return v.or4(x, y, z, 0).Vec3() }

func (v vector) or4(x, y, z, w float32) mgl32.Vec4 {
	out := mgl32.Vec4{x, y, z, w}
	v.fill(out[:])
	return out
}

type document struct {
	Asset              assetJSON
	ExtensionsUsed     []string
	ExtensionsRequired []string

	Scene       *integer
	Scenes      []sceneJSON
	Nodes       []nodeJSON
	Meshes      []meshJSON
	Skins       []skinJSON
	Cameras     []cameraJSON
	Animations  []animationJSON
	Materials   []materialJSON
	Textures    []textureJSON
	Samplers    []samplerJSON
	Images      []imageJSON
	Accessors   []accessorJSON
	BufferViews []viewJSON
	Buffers     []bufferJSON

	Extensions struct {
		Punctual struct{ Lights []lightJSON }               `json:"KHR_lights_punctual"`
		Variants struct{ Variants []struct{ Name string } } `json:"KHR_materials_variants"`
	}
}

type assetJSON struct{ Version, MinVersion version }

// version is a string, which early exporters wrote as a number.
type version string

func (v *version) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(v)) != nil {
		*v = version(text)
	}
	return nil
}

func (v version) major() string {
	major, _, _ := strings.Cut(string(v), ".")
	return major
}

type sceneJSON struct {
	Name  string
	Nodes []integer
}

type nodeJSON struct {
	Name                                          string
	Children                                      []integer
	Mesh, Skin, Camera                            *integer
	Matrix, Translation, Rotation, Scale, Weights vector

	Extensions struct {
		Punctual   struct{ Light *integer }        `json:"KHR_lights_punctual"`
		Instancing struct{ Attributes attributes } `json:"EXT_mesh_gpu_instancing"`
		Visibility struct{ Visible *bool }         `json:"KHR_node_visibility"`
	}
}

// transformPart returns nil for a key that is no part of the transform.
func (n *nodeJSON) transformPart(key string) *vector {
	switch key {
	case "matrix":
		return &n.Matrix
	case "translation":
		return &n.Translation
	case "rotation":
		return &n.Rotation
	case "scale":
		return &n.Scale
	}
	return nil
}

// attributes maps semantics such as POSITION to accessors.
type attributes map[string]integer

type meshJSON struct {
	Name       string
	Primitives []primitiveJSON
	Weights    vector
}

type primitiveJSON struct {
	Attributes              attributes
	Indices, Material, Mode *integer
	Targets                 []attributes

	Extensions struct {
		Draco    *dracoJSON                       `json:"KHR_draco_mesh_compression"`
		Variants struct{ Mappings []mappingJSON } `json:"KHR_materials_variants"`
	}
}

type dracoJSON struct {
	BufferView *integer
	// Attributes maps semantics to Draco's unique IDs.
	Attributes attributes
}

type mappingJSON struct {
	Material *integer
	Variants []integer
}

type skinJSON struct {
	Joints              []integer
	InverseBindMatrices *integer
}

type cameraJSON struct {
	Name, Type                string
	Perspective, Orthographic *struct{ Yfov, AspectRatio, Xmag, Ymag, Znear, Zfar number }
}

type lightJSON struct {
	Type             string
	Color            vector
	Intensity, Range *number
	Spot             struct{ InnerConeAngle, OuterConeAngle *number }
}

type animationJSON struct {
	Name     string
	Channels []channelJSON
	Samplers []keyframesJSON
}

type channelJSON struct {
	Sampler *integer
	Target  struct {
		Node *integer
		Path string

		Extensions struct {
			Pointer struct{ Pointer string } `json:"KHR_animation_pointer"`
		}
	}
}

// pointer returns the channel's target as a JSON pointer, or "" if it has none.
func (c *channelJSON) pointer() string {
	if c.Target.Node != nil && c.Target.Path != "pointer" {
		return "/" + numbered("nodes/", int(*c.Target.Node)) + "/" + c.Target.Path
	}
	return c.Target.Extensions.Pointer.Pointer
}

type keyframesJSON struct {
	Input, Output *integer
	Interpolation string
}

type textureJSON struct {
	Sampler, Source *integer

	Extensions struct {
		WebP  struct{ Source *integer } `json:"EXT_texture_webp"`
		Basis struct{ Source *integer } `json:"KHR_texture_basisu"`
	}
}

type samplerJSON struct{ MagFilter, MinFilter, WrapS, WrapT integer }

type imageJSON struct {
	Name, URI  string
	BufferView *integer
}

type accessorJSON struct {
	BufferView                       *integer
	ByteOffset, ComponentType, Count integer
	Normalized                       bool
	Type                             string
	Sparse                           *sparseJSON
}

type sparseJSON struct {
	Count           integer
	Indices, Values struct {
		BufferView                *integer
		ByteOffset, ComponentType integer
	}
}

type viewJSON struct {
	Buffer                             *integer
	ByteOffset, ByteLength, ByteStride integer

	Extensions struct {
		EXT *meshoptJSON `json:"EXT_meshopt_compression"`
		KHR *meshoptJSON `json:"KHR_meshopt_compression"`
	}
}

// meshopt returns how the view is compressed, or nil, and that object's path from the view.
func (v *viewJSON) meshopt() (*meshoptJSON, string) {
	if v.Extensions.KHR != nil {
		return v.Extensions.KHR, ".extensions.KHR_meshopt_compression"
	}
	return v.Extensions.EXT, ".extensions.EXT_meshopt_compression"
}

type meshoptJSON struct {
	Buffer                                    *integer
	ByteOffset, ByteLength, ByteStride, Count integer
	Mode, Filter                              string
}

type bufferJSON struct {
	URI        string
	ByteLength integer
}

type materialJSON struct {
	Name string
	PBR  struct {
		BaseColorFactor                            vector
		MetallicFactor, RoughnessFactor            *number
		BaseColorTexture, MetallicRoughnessTexture *mapJSON
	} `json:"pbrMetallicRoughness"`
	NormalTexture, OcclusionTexture, EmissiveTexture *mapJSON
	EmissiveFactor                                   vector
	AlphaMode                                        string
	AlphaCutoff                                      *number
	DoubleSided                                      bool

	Extensions struct {
		Unlit    *struct{}                          `json:"KHR_materials_unlit"`
		Emissive struct{ EmissiveStrength *number } `json:"KHR_materials_emissive_strength"`
		IOR      struct{ IOR *number }              `json:"KHR_materials_ior"`
		Specular *struct {
			SpecularFactor                        *number
			SpecularColorFactor                   vector
			SpecularTexture, SpecularColorTexture *mapJSON
		} `json:"KHR_materials_specular"`
		Clearcoat *struct {
			ClearcoatFactor, ClearcoatRoughnessFactor                           number
			ClearcoatTexture, ClearcoatRoughnessTexture, ClearcoatNormalTexture *mapJSON
		} `json:"KHR_materials_clearcoat"`
		Sheen *struct {
			SheenColorFactor                         vector
			SheenRoughnessFactor                     number
			SheenColorTexture, SheenRoughnessTexture *mapJSON
		} `json:"KHR_materials_sheen"`
		Transmission *struct {
			TransmissionFactor  number
			TransmissionTexture *mapJSON
		} `json:"KHR_materials_transmission"`
		DiffuseTransmission *struct {
			DiffuseTransmissionFactor                                   number
			DiffuseTransmissionColorFactor                              vector
			DiffuseTransmissionTexture, DiffuseTransmissionColorTexture *mapJSON
		} `json:"KHR_materials_diffuse_transmission"`
		Dispersion *struct {
			Dispersion number
		} `json:"KHR_materials_dispersion"`
		Volume *struct {
			ThicknessFactor, AttenuationDistance number
			AttenuationColor                     vector
			ThicknessTexture                     *mapJSON
		} `json:"KHR_materials_volume"`
		Iridescence *struct {
			IridescenceFactor                                                        number
			IridescenceIor, IridescenceThicknessMinimum, IridescenceThicknessMaximum *number
			IridescenceTexture, IridescenceThicknessTexture                          *mapJSON
		} `json:"KHR_materials_iridescence"`
		Anisotropy *struct {
			AnisotropyStrength, AnisotropyRotation number
			AnisotropyTexture                      *mapJSON
		} `json:"KHR_materials_anisotropy"`
		SpecularGlossiness *struct {
			DiffuseFactor, SpecularFactor             vector
			GlossinessFactor                          *number
			DiffuseTexture, SpecularGlossinessTexture *mapJSON
		} `json:"KHR_materials_pbrSpecularGlossiness"`
	}
}

// mapJSON is a textureInfo, or its normal or occlusion form.
type mapJSON struct {
	Index           *integer
	TexCoord        integer
	Scale, Strength *number

	Extensions struct {
		Transform *struct {
			Offset, Scale vector
			Rotation      number
			TexCoord      *integer
		} `json:"KHR_texture_transform"`
	}
}

// texCoord returns the n of the TEXCOORD_n that the map reads.
func (m *mapJSON) texCoord() integer {
	if t := m.Extensions.Transform; t != nil && t.TexCoord != nil {
		return *t.TexCoord
	}
	return m.TexCoord
}

// maps returns the material's maps by their paths from it.
func (m *materialJSON) maps() []namedMap {
	var found []namedMap
	add := func(path string, holder **mapJSON) {
		if *holder != nil {
			found = append(found, namedMap{path, holder, *holder})
		}
	}
	add("pbrMetallicRoughness.baseColorTexture", &m.PBR.BaseColorTexture)
	add("pbrMetallicRoughness.metallicRoughnessTexture", &m.PBR.MetallicRoughnessTexture)
	add("normalTexture", &m.NormalTexture)
	add("emissiveTexture", &m.EmissiveTexture)
	add("occlusionTexture", &m.OcclusionTexture)
	const khr = "extensions.KHR_materials_"
	if e := m.Extensions.Specular; e != nil {
		add(khr+"specular.specularTexture", &e.SpecularTexture)
		add(khr+"specular.specularColorTexture", &e.SpecularColorTexture)
	}
	if e := m.Extensions.Clearcoat; e != nil {
		add(khr+"clearcoat.clearcoatTexture", &e.ClearcoatTexture)
		add(khr+"clearcoat.clearcoatRoughnessTexture", &e.ClearcoatRoughnessTexture)
		add(khr+"clearcoat.clearcoatNormalTexture", &e.ClearcoatNormalTexture)
	}
	if e := m.Extensions.Sheen; e != nil {
		add(khr+"sheen.sheenColorTexture", &e.SheenColorTexture)
		add(khr+"sheen.sheenRoughnessTexture", &e.SheenRoughnessTexture)
	}
	if e := m.Extensions.Transmission; e != nil {
		add(khr+"transmission.transmissionTexture", &e.TransmissionTexture)
	}
	if e := m.Extensions.DiffuseTransmission; e != nil {
		add(khr+"diffuse_transmission.diffuseTransmissionTexture", &e.DiffuseTransmissionTexture)
		add(khr+"diffuse_transmission.diffuseTransmissionColorTexture", &e.DiffuseTransmissionColorTexture)
	}
	if e := m.Extensions.Volume; e != nil {
		add(khr+"volume.thicknessTexture", &e.ThicknessTexture)
	}
	if e := m.Extensions.Iridescence; e != nil {
		add(khr+"iridescence.iridescenceTexture", &e.IridescenceTexture)
		add(khr+"iridescence.iridescenceThicknessTexture", &e.IridescenceThicknessTexture)
	}
	if e := m.Extensions.Anisotropy; e != nil {
		add(khr+"anisotropy.anisotropyTexture", &e.AnisotropyTexture)
	}
	if e := m.Extensions.SpecularGlossiness; e != nil {
		add(khr+"pbrSpecularGlossiness.diffuseTexture", &e.DiffuseTexture)
		add(khr+"pbrSpecularGlossiness.specularGlossinessTexture", &e.SpecularGlossinessTexture)
	}
	return found
}

type namedMap struct {
	path   string
	holder **mapJSON
	*mapJSON
}
