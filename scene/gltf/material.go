package gltf

import (
	"cmp"
	"slices"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/scene"
)

// uvSlots has the n of the TEXCOORD_n in each of a vertex's UV sets.
type uvSlots [4]int

// assignUVSlots finds room for the sets that a primitive's materials read. Sets 0
// to 3 stay in place, and higher ones take the slots that are free, the first last.
func (l *loader) assignUVSlots(p *primitiveJSON, path string) uvSlots {
	materials := []*integer{p.Material}
	for _, mapping := range p.Extensions.Variants.Mappings {
		materials = append(materials, mapping.Material)
	}
	slots := uvSlots{0, 1, 2, 3}
	var used []int // in the order of the maps, which has those that matter most first
	for _, index := range materials {
		if index == nil {
			continue
		}
		for _, m := range l.doc.Materials[int(*index)].maps() {
			switch set := int(m.texCoord()); {
			case slices.Contains(used, set):
			case len(used) < len(slots):
				used = append(used, set)
			default:
				l.warn(path, "a primitive may use %d UV sets, so %s reads one of those for TEXCOORD_%d", len(slots), m.path, set)
			}
		}
	}
	free := slices.DeleteFunc([]int{1, 2, 3, 0}, func(slot int) bool { return slices.Contains(used, slot) })
	for _, set := range slices.Sorted(slices.Values(used)) {
		if set >= len(slots) {
			slots[free[0]], free = set, free[1:]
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
	// flat marks triangles that have no normals, and bend away from those that are made for them.
	flat  bool
	slots uvSlots
}

func (l *loader) material(key materialKey) (*material, error) {
	return l.materials.get(key, func() (*material, error) {
		b := &materialBuilder{
			materialKey: key, loader: l, desc: &materialJSON{Name: "default"}, motion: l.motions[objectKey{"materials", key.index}],
			maps: map[*mapJSON]hlms.Map{}, originals: map[*hlms.Texture]*hlms.Texture{},
		}
		if key.index >= 0 {
			b.desc, b.path = &l.doc.Materials[key.index], item("materials", key.index)
		}
		if _, known := alphaModes[b.desc.AlphaMode]; !known {
			l.warn(b.path+".alphaMode", "unknown mode %q is drawn opaque", b.desc.AlphaMode)
		}
		d := b.datablock()
		for i, binding := range d.Textures {
			d.Textures[i].Texture = cmp.Or(b.originals[binding.Texture], binding.Texture)
		}
		if b.loader = nil; b.motion != nil {
			l.addControl(b.motion, scene.Control{Datablock: d, Uniforms: follow(b.motion, func() []hlms.Uniform { return b.datablock().Uniforms })})
		}
		return &material{d, b.needs}, b.err
	})
}

var alphaModes = map[string]hlms.AlphaMode{"": hlms.Opaque, "OPAQUE": hlms.Opaque, "MASK": hlms.Mask, "BLEND": hlms.Blend}

// materialBuilder converts one material. It keeps the first fault.
type materialBuilder struct {
	materialKey
	// loader is nil after the first conversion, so that an animated material does not keep it.
	loader *loader
	desc   *materialJSON
	path   string
	motion *motion
	maps   map[*mapJSON]hlms.Map
	// originals undoes the copies that keep a moving map from sharing another's fetch.
	originals map[*hlms.Texture]*hlms.Texture
	needs     needs
	err       error
}

func (b *materialBuilder) datablock() *hlms.Datablock {
	m := b.surface()
	if b.desc.Extensions.Unlit != nil || b.noNormals {
		plain := unlit.Material{
			Name: m.Name, Color: m.BaseColor, ColorMap: m.BaseColorMap,
			Alpha: m.Alpha, AlphaCutoff: m.AlphaCutoff, DoubleSided: m.DoubleSided,
		}
		// Without normals the colour is base plus emissive, which one factor can express if neither has a map.
		if b.desc.Extensions.Unlit == nil && b.desc.EmissiveTexture == nil && m.BaseColorMap.Texture == nil {
			plain.Color = plain.Color.Add(m.Emissive.Vec4(0))
		}
		return plain.Datablock()
	}
	b.addLighting(&m)
	b.addExtensions(&m)
	if b.loader != nil {
		if dropped := m.DroppedMaps(); len(dropped) > 0 {
			b.loader.warn(b.path, "a material may have %d textures, so %q are left out", hlms.MaxDatablockTextures, dropped)
		}
	}
	return m.Datablock()
}

// shows reports whether a layer can be seen: at rest, or once its factor is animated.
func (b *materialBuilder) shows(atRest bool, factor string) bool {
	return atRest || b.motion.find("extensions/KHR_materials_"+factor) >= 0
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
	m.Alpha = alphaModes[desc.AlphaMode]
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
	m.IOR, m.FlatNormals = desc.Extensions.IOR.IOR.or(m.IOR), b.flat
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
	if e := all.Clearcoat; e != nil && b.shows(e.ClearcoatFactor > 0, "clearcoat/clearcoatFactor") {
		m.Clearcoat = &pbs.Clearcoat{
			Factor: e.ClearcoatFactor.float(), Roughness: e.ClearcoatRoughnessFactor.float(), NormalScale: 1,
			Map: b.bind(e.ClearcoatTexture, dataRole), RoughnessMap: b.bind(e.ClearcoatRoughnessTexture, dataRole),
		}
		if info := e.ClearcoatNormalTexture; info != nil {
			m.Clearcoat.NormalMap, m.Clearcoat.NormalScale = b.bind(info, normalRole), info.Scale.or(1)
			b.needTangents(m.Clearcoat.NormalMap)
		}
	}
	if e := all.Sheen; e != nil && b.shows(e.SheenColorFactor.or3(0, 0, 0).LenSqr() > 0, "sheen/sheenColorFactor") {
		m.Sheen = &pbs.Sheen{
			Color: e.SheenColorFactor.or3(0, 0, 0), Roughness: e.SheenRoughnessFactor.float(),
			ColorMap: b.bind(e.SheenColorTexture, colorRole), RoughnessMap: b.bind(e.SheenRoughnessTexture, dataRole),
		}
	}
	if e := all.Transmission; e != nil && b.shows(e.TransmissionFactor > 0, "transmission/transmissionFactor") {
		m.Transmission = &pbs.Transmission{Factor: e.TransmissionFactor.float(), Map: b.bind(e.TransmissionTexture, dataRole)}
	}
	if e := all.DiffuseTransmission; e != nil && b.shows(e.DiffuseTransmissionFactor > 0, "diffuse_transmission/diffuseTransmissionFactor") {
		m.DiffuseTransmission = &pbs.DiffuseTransmission{
			Factor: e.DiffuseTransmissionFactor.float(), Color: e.DiffuseTransmissionColorFactor.or3(1, 1, 1),
			Map: b.bind(e.DiffuseTransmissionTexture, dataRole), ColorMap: b.bind(e.DiffuseTransmissionColorTexture, colorRole),
		}
	}
	if e := all.Dispersion; e != nil && b.shows(e.Dispersion > 0, "dispersion/dispersion") {
		m.Dispersion = &pbs.Dispersion{Strength: e.Dispersion.float()}
	}
	if e := all.Volume; e != nil && (m.Transmission != nil || m.DiffuseTransmission != nil) {
		m.Volume = &pbs.Volume{
			Thickness: e.ThicknessFactor.float(), ThicknessMap: b.bind(e.ThicknessTexture, dataRole),
			AttenuationDistance: finiteDistance(e.AttenuationDistance.float()), AttenuationColor: e.AttenuationColor.or3(1, 1, 1),
		}
	}
	if e := all.Iridescence; e != nil && b.shows(e.IridescenceFactor > 0, "iridescence/iridescenceFactor") {
		m.Iridescence = &pbs.Iridescence{
			Factor: e.IridescenceFactor.float(), IOR: e.IridescenceIor.or(1.3),
			MinThickness: e.IridescenceThicknessMinimum.or(100), MaxThickness: e.IridescenceThicknessMaximum.or(400),
			Map: b.bind(e.IridescenceTexture, dataRole), ThicknessMap: b.bind(e.IridescenceThicknessTexture, dataRole),
		}
	}
	if e := all.Anisotropy; e != nil && b.shows(e.AnisotropyStrength != 0, "anisotropy/anisotropyStrength") {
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
	m, opened := b.maps[info]
	if !opened {
		m = b.open(info, r)
		b.maps[info] = m
	}
	if t := info.Extensions.Transform; t != nil {
		m.Transform = &hlms.UVTransform{Offset: t.Offset.or2(0, 0), Scale: t.Scale.or2(1, 1), Rotation: t.Rotation.float()}
	}
	return m
}

func (b *materialBuilder) open(info *mapJSON, r role) hlms.Map {
	index := int(*info.Index)
	m := hlms.Map{
		Samplerblock: b.loader.samplerblock(b.loader.doc.Textures[index].Sampler),
		UVSet:        max(slices.Index(b.slots[:], int(info.texCoord())), 0),
	}
	b.needs.uvs[m.UVSet] = true
	if m.Texture, b.err = b.loader.texture(index, r); b.err == nil && b.motion != nil && slices.Contains(b.motion.maps, info) {
		original := m.Texture
		m.Texture = new(*original)
		b.originals[m.Texture] = original
	}
	return m
}
