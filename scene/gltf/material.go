package gltf

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
)

// uvSlots has the n of the TEXCOORD_n in each of a vertex's UV sets.
type uvSlots [4]int

// assignUVSlots keeps sets 0 to 3 in place, and gives higher ones the slots that no material uses.
func (l *loader) assignUVSlots() uvSlots {
	used := map[int]bool{0: true}
	for i := range l.doc.Materials {
		for _, m := range l.doc.Materials[i].maps() {
			used[int(m.texCoord())] = true
		}
	}
	slots := uvSlots{0, 1, 2, 3}
	for _, set := range slices.Sorted(maps.Keys(used)) {
		if set < len(slots) {
			continue
		}
		if free := slices.IndexFunc(slots[:], func(held int) bool { return !used[held] }); free >= 0 {
			slots[free] = set
		} else {
			l.warn("materials", "a file may use %d UV sets, so TEXCOORD_0 stands in for TEXCOORD_%d", len(slots), set)
		}
	}
	return slots
}

// needs is what materials ask of a mesh.
type needs struct {
	uvs      [4]bool
	tangents bool
	// tangentUV is the slot that tangents follow.
	tangentUV int
}

func (n *needs) add(other needs) {
	for slot, used := range other.uvs {
		n.uvs[slot] = n.uvs[slot] || used
	}
	if !n.tangents {
		n.tangents, n.tangentUV = other.tangents, other.tangentUV
	}
}

type material struct {
	datablock *hlms.Datablock
	needs     needs
}

type materialKey struct {
	index int // -1 for the default material
	// noNormals marks points and lines that cannot be lit.
	noNormals bool
}

func (l *loader) material(key materialKey) (*material, error) {
	return l.materials.get(key, func() (*material, error) {
		b := materialBuilder{loader: l, desc: &materialJSON{Name: "default"}}
		if key.index >= 0 {
			b.desc, b.path = &l.doc.Materials[key.index], item("materials", key.index)
		}
		m := b.surface()
		if b.desc.Extensions.Unlit != nil || key.noNormals {
			flat := unlit.Material{
				Name: m.Name, Color: m.BaseColor, ColorMap: m.BaseColorMap,
				Alpha: m.Alpha, AlphaCutoff: m.AlphaCutoff, DoubleSided: m.DoubleSided,
			}
			// Without normals the colour is base plus emissive, which one factor can express if neither has a map.
			if b.desc.Extensions.Unlit == nil && b.desc.EmissiveTexture == nil && m.BaseColorMap.Texture == nil {
				flat.Color = flat.Color.Add(m.Emissive.Vec4(0))
			}
			return &material{flat.Datablock(), b.needs}, b.err
		}
		b.addLighting(&m)
		b.addExtensions(&m)
		if dropped := m.DroppedMaps(); len(dropped) > 0 {
			l.warn(b.path, "a material may have %d textures, so %q are left out", hlms.MaxDatablockTextures, dropped)
		}
		return &material{m.Datablock(), b.needs}, b.err
	})
}

// materialBuilder converts one material. It keeps the first fault.
type materialBuilder struct {
	*loader
	desc  *materialJSON
	path  string
	needs needs
	err   error
}

// surface returns the parameters that lit and unlit materials have in common.
func (b *materialBuilder) surface() pbs.Material {
	desc, m := b.desc, pbs.Default()
	m.Name = cmp.Or(desc.Name, b.path)
	factor, info := desc.PBR.BaseColorFactor, desc.PBR.BaseColorTexture
	if e := desc.Extensions.SpecularGlossiness; e != nil && desc.Extensions.Unlit == nil {
		factor, info = e.DiffuseFactor, e.DiffuseTexture
	}
	m.BaseColor, m.BaseColorMap = factor.or4(1, 1, 1, 1), b.bind(info, colorRole)
	m.Emissive = desc.EmissiveFactor.or3(0, 0, 0).Mul(desc.Extensions.Emissive.EmissiveStrength.or(1))
	m.AlphaCutoff, m.DoubleSided = desc.AlphaCutoff.or(m.AlphaCutoff), desc.DoubleSided
	switch desc.AlphaMode {
	case "", "OPAQUE":
	case "MASK":
		m.Alpha = hlms.Mask
	case "BLEND":
		m.Alpha = hlms.Blend
	default:
		b.warn(b.path+".alphaMode", "unknown mode %q is drawn opaque", desc.AlphaMode)
	}
	return m
}

func (b *materialBuilder) addLighting(m *pbs.Material) {
	desc := b.desc
	if e := desc.Extensions.SpecularGlossiness; e != nil {
		m.SpecularGlossiness = &pbs.SpecularGlossiness{
			Specular: e.SpecularFactor.or3(1, 1, 1), Glossiness: e.GlossinessFactor.or(1),
			Map: b.bind(e.SpecularGlossinessTexture, colorRole),
		}
	} else {
		m.Metallic, m.Roughness = desc.PBR.MetallicFactor.or(1), desc.PBR.RoughnessFactor.or(1)
		m.MetallicRoughnessMap = b.bind(desc.PBR.MetallicRoughnessTexture, metalRoughRole)
	}
	if info := desc.NormalTexture; info != nil {
		m.NormalMap, m.NormalScale = b.bind(info, normalRole), info.Scale.or(1)
		b.needTangents(m.NormalMap)
	}
	if info := desc.OcclusionTexture; info != nil {
		m.OcclusionMap, m.OcclusionStrength = b.bind(info, dataRole), info.Strength.or(1)
	}
	m.EmissiveMap = b.bind(desc.EmissiveTexture, emissiveRole)
	m.IOR = desc.Extensions.IOR.IOR.or(m.IOR)
}

// addExtensions leaves out layers whose factor is zero. Exporters write many,
// and each would cost a shader permutation and change nothing.
func (b *materialBuilder) addExtensions(m *pbs.Material) {
	all := &b.desc.Extensions
	if e := all.Specular; e != nil {
		m.Specular = &pbs.Specular{
			Factor: e.SpecularFactor.or(1), Color: e.SpecularColorFactor.or3(1, 1, 1),
			Map: b.bind(e.SpecularTexture, dataRole), ColorMap: b.bind(e.SpecularColorTexture, colorRole),
		}
	}
	if e := all.Clearcoat; e != nil && e.ClearcoatFactor > 0 {
		m.Clearcoat = &pbs.Clearcoat{
			Factor: e.ClearcoatFactor.float(), Roughness: e.ClearcoatRoughnessFactor.float(), NormalScale: 1,
			Map: b.bind(e.ClearcoatTexture, dataRole), RoughnessMap: b.bind(e.ClearcoatRoughnessTexture, dataRole),
		}
		if info := e.ClearcoatNormalTexture; info != nil {
			m.Clearcoat.NormalMap, m.Clearcoat.NormalScale = b.bind(info, normalRole), info.Scale.or(1)
			b.needTangents(m.Clearcoat.NormalMap)
		}
	}
	if e := all.Sheen; e != nil && e.SheenColorFactor.or3(0, 0, 0).LenSqr() > 0 {
		m.Sheen = &pbs.Sheen{
			Color: e.SheenColorFactor.or3(0, 0, 0), Roughness: e.SheenRoughnessFactor.float(),
			ColorMap: b.bind(e.SheenColorTexture, colorRole), RoughnessMap: b.bind(e.SheenRoughnessTexture, dataRole),
		}
	}
	if e := all.Transmission; e != nil && e.TransmissionFactor > 0 {
		m.Transmission = &pbs.Transmission{Factor: e.TransmissionFactor.float(), Map: b.bind(e.TransmissionTexture, dataRole)}
	}
	if e := all.Volume; e != nil && m.Transmission != nil {
		m.Volume = &pbs.Volume{
			Thickness: e.ThicknessFactor.float(), ThicknessMap: b.bind(e.ThicknessTexture, dataRole),
			AttenuationDistance: finiteDistance(e.AttenuationDistance.float()), AttenuationColor: e.AttenuationColor.or3(1, 1, 1),
		}
	}
	if e := all.Iridescence; e != nil && e.IridescenceFactor > 0 {
		m.Iridescence = &pbs.Iridescence{
			Factor: e.IridescenceFactor.float(), IOR: e.IridescenceIor.or(1.3),
			MinThickness: e.IridescenceThicknessMinimum.or(100), MaxThickness: e.IridescenceThicknessMaximum.or(400),
			Map: b.bind(e.IridescenceTexture, dataRole), ThicknessMap: b.bind(e.IridescenceThicknessTexture, dataRole),
		}
	}
	if e := all.Anisotropy; e != nil && e.AnisotropyStrength != 0 {
		m.Anisotropy = &pbs.Anisotropy{
			Strength: e.AnisotropyStrength.float(), Rotation: e.AnisotropyRotation.float(),
			Map: b.bind(e.AnisotropyTexture, anisotropyRole),
		}
		b.needTangents(m.Anisotropy.Map)
	}
}

// finiteDistance returns 0, which means unlimited, for the ways in which files say so.
func finiteDistance(d float32) float32 {
	if d < 0 || d > 1e30 {
		return 0
	}
	return d
}

// needTangents lets the first map that needs tangents choose their UV set.
func (b *materialBuilder) needTangents(m hlms.Map) {
	b.needs.add(needs{tangents: true, tangentUV: m.UVSet})
}

func (b *materialBuilder) bind(info *mapJSON, r role) hlms.Map {
	if info == nil || b.err != nil {
		return hlms.Map{}
	}
	index := int(*info.Index)
	m := hlms.Map{
		Samplerblock: b.samplerblock(b.doc.Textures[index].Sampler),
		UVSet:        max(slices.Index(b.uvSlots[:], int(info.texCoord())), 0),
	}
	m.Texture, b.err = b.texture(index, r)
	b.needs.uvs[m.UVSet] = true
	if t := info.Extensions.Transform; t != nil {
		m.Transform = &hlms.UVTransform{Offset: t.Offset.or2(0, 0), Scale: t.Scale.or2(1, 1), Rotation: t.Rotation.float()}
	}
	return m
}
