package pbs

import (
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
)

// role is what a map is for. Roles are in order of importance: when texture
// units run out, the last are dropped.
type role int

const (
	baseColorMap role = iota
	metallicRoughnessMap
	specularGlossinessMap
	normalMap
	emissiveMap
	occlusionMap
	transmissionMap
	thicknessMap
	diffuseTransmissionColorMap
	diffuseTransmissionMap
	clearcoatMap
	clearcoatRoughnessMap
	sheenColorMap
	sheenRoughnessMap
	iridescenceMap
	iridescenceThicknessMap
	anisotropyMap
	specularColorMap
	specularMap
	clearcoatNormalMap
	roles

	firstExtensionMap = transmissionMap
)

var slots = [roles]material.Slot{
	baseColorMap:                material.BaseColorSlot,
	metallicRoughnessMap:        {Sampler: "metallicRoughnessMap", Property: "metallic_roughness_map"},
	specularGlossinessMap:       {Sampler: "specularGlossinessMap", Property: "specular_glossiness_map"},
	normalMap:                   {Sampler: "normalMap", Property: "normal_map"},
	emissiveMap:                 {Sampler: material.EmissiveMap, Property: "emissive_map"},
	occlusionMap:                {Sampler: "occlusionMap", Property: "occlusion_map"},
	transmissionMap:             {Sampler: "transmissionMap", Property: "transmission_map"},
	thicknessMap:                {Sampler: "thicknessMap", Property: "thickness_map"},
	diffuseTransmissionColorMap: {Sampler: "diffuseTransmissionColorMap", Property: "diffuse_transmission_color_map"},
	diffuseTransmissionMap:      {Sampler: "diffuseTransmissionMap", Property: "diffuse_transmission_map"},
	clearcoatMap:                {Sampler: "clearcoatMap", Property: "clearcoat_map"},
	clearcoatRoughnessMap:       {Sampler: "clearcoatRoughnessMap", Property: "clearcoat_roughness_map"},
	sheenColorMap:               {Sampler: "sheenColorMap", Property: "sheen_color_map"},
	sheenRoughnessMap:           {Sampler: "sheenRoughnessMap", Property: "sheen_roughness_map"},
	iridescenceMap:              {Sampler: "iridescenceMap", Property: "iridescence_map"},
	iridescenceThicknessMap:     {Sampler: "iridescenceThicknessMap", Property: "iridescence_thickness_map"},
	anisotropyMap:               {Sampler: "anisotropyMap", Property: "anisotropy_map"},
	specularColorMap:            {Sampler: "specularColorMap", Property: "specular_color_map"},
	specularMap:                 {Sampler: "specularMap", Property: "specular_map"},
	clearcoatNormalMap:          {Sampler: "clearcoatNormalMap", Property: "clearcoat_normal_map"},
}

// partners gives, for a map that glTF lets share an image with an earlier one,
// that earlier map. A fetch is the costliest thing in a shader to compile.
var partners = map[role]role{
	occlusionMap:            metallicRoughnessMap,
	thicknessMap:            transmissionMap,
	diffuseTransmissionMap:  diffuseTransmissionColorMap,
	clearcoatRoughnessMap:   clearcoatMap,
	sheenRoughnessMap:       sheenColorMap,
	iridescenceThicknessMap: iridescenceMap,
	specularMap:             specularColorMap,
}

// maps returns the maps that the material's shader reads.
func (m *Material) maps() (maps [roles]hlms.Map) {
	maps[baseColorMap], maps[normalMap] = m.BaseColorMap, m.NormalMap
	maps[emissiveMap], maps[occlusionMap] = m.EmissiveMap, m.OcclusionMap
	if e := m.SpecularGlossiness; e != nil {
		maps[specularGlossinessMap] = e.Map
	} else {
		maps[metallicRoughnessMap] = m.MetallicRoughnessMap
		if e := m.Specular; e != nil {
			maps[specularMap], maps[specularColorMap] = e.Map, e.ColorMap
		}
	}
	if e := m.Transmission; e != nil {
		maps[transmissionMap] = e.Map
	}
	if e := m.DiffuseTransmission; e != nil {
		maps[diffuseTransmissionMap], maps[diffuseTransmissionColorMap] = e.Map, e.ColorMap
	}
	if m.hasVolume() {
		maps[thicknessMap] = m.Volume.ThicknessMap
	}
	if e := m.Clearcoat; e != nil {
		maps[clearcoatMap], maps[clearcoatRoughnessMap], maps[clearcoatNormalMap] = e.Map, e.RoughnessMap, e.NormalMap
	}
	if e := m.Sheen; e != nil {
		maps[sheenColorMap], maps[sheenRoughnessMap] = e.ColorMap, e.RoughnessMap
	}
	if e := m.Iridescence; e != nil {
		maps[iridescenceMap], maps[iridescenceThicknessMap] = e.Map, e.ThicknessMap
	}
	if e := m.Anisotropy; e != nil {
		maps[anisotropyMap] = e.Map
	}
	return maps
}

// bindMaps gives d the material's maps, and returns those that did not fit.
func (m *Material) bindMaps(d *hlms.Datablock) (dropped []string) {
	maps := m.maps()
	for r, slot := range slots {
		partner, paired := partners[role(r)]
		switch {
		case maps[r].Texture == nil:
		case paired && d.Properties[slots[partner].Property] != 0 && material.SameTexel(maps[r], maps[partner]):
			d.SetProperty(slot.Property, material.Packed)
		case len(d.Textures) == hlms.MaxDatablockTextures:
			dropped = append(dropped, slot.Sampler)
		default:
			slot.Bind(d, maps[r])
		}
	}
	return dropped
}

// DroppedMaps names the maps that [Material.Datablock] leaves out, because the
// material needs more than [hlms.MaxDatablockTextures].
func (m Material) DroppedMaps() []string {
	return m.bindMaps(&hlms.Datablock{})
}
