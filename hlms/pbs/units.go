package pbs

import (
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
)

// Besides the base colour, both ubershaders have a unit for each of these maps.
var (
	coreMaps  = [...]role{metallicRoughnessMap, occlusionMap, emissiveMap, normalMap}
	coreUnits = func() (units [len(coreMaps)]material.Unit) {
		for i, r := range coreMaps {
			units[i] = material.NewUnit(slots[r].Sampler, r == emissiveMap)
		}
		return units
	}()
)

// spareUnits are all that are left for the extensions' fourteen maps, which take
// them as they come. Pbs/Units_piece_ps.glsl agrees.
var spareUnits = [...]material.Unit{
	material.NewUnit("spareMap0", false), material.NewUnit("spareMap1", false),
	material.NewUnit("spareMap2", false), material.NewUnit("spareMap3", false),
	material.NewUnit("spareMap4", true), material.NewUnit("spareMap5", true),
}

const (
	// occlusionUnit serves as one more spare, if occlusion has no texel of its own.
	occlusionUnit = len(spareUnits)
	// The other places where a map may be found.
	metallicRoughnessUnit = occlusionUnit + 1
	noUnit                = -1
)

// routes says what the spare units read, and where each map is among them.
type routes struct {
	reads [occlusionUnit + 1]material.Fetch
	units [roles]int
}

// fetches holds what a datablock's own shader reads for each map.
type fetches [roles]material.Fetch

func fetchesOf(d *hlms.Datablock) (maps fetches) {
	for r, slot := range slots {
		switch d.Properties[slot.Property] {
		case 0:
		case material.Packed:
			maps[r] = maps[partners[role(r)]]
		default:
			maps[r] = slot.Fetch(d)
		}
	}
	if d.Properties[specularGlossiness] != 0 {
		maps[specularColorMap] = maps[specularGlossinessMap]
	}
	return maps
}

// route finds units for the maps, and reports whether all have one.
func route(maps *fetches) (rs routes, fits bool) {
	rs.reads[occlusionUnit], rs.units[occlusionMap] = maps[occlusionMap], occlusionUnit
	for r := firstExtensionMap; r < roles; r++ {
		rs.units[r] = noUnit
	}
	// Maps take units of their own encoding first, since the others need a copy.
	if rs.place(maps, true) || rs.place(maps, false) {
		return rs, true
	}
	occlusion, shared := rs.reads[occlusionUnit], slices.Contains(rs.units[firstExtensionMap:], occlusionUnit)
	if occlusion.Texture == nil || occlusion == maps[metallicRoughnessMap] && !shared {
		rs.reads[occlusionUnit], rs.units[occlusionMap] = material.Fetch{}, noUnit
		if occlusion.Texture != nil {
			rs.units[occlusionMap] = metallicRoughnessUnit
		}
	}
	return rs, rs.placeIn(maps, func(int, material.Fetch) bool { return true })
}

func (rs *routes) place(maps *fetches, sameEncoding bool) bool {
	return rs.placeIn(maps, func(unit int, f material.Fetch) bool {
		return unit != occlusionUnit && (!sameEncoding || spareUnits[unit].SRGB == f.Texture.SRGB)
	})
}

// placeIn gives each map that has no unit one that reads the same texel, or else a
// free one that suits it. It reports whether that leaves none out.
func (rs *routes) placeIn(maps *fetches, suits func(unit int, f material.Fetch) bool) (all bool) {
	all = true
	for r := firstExtensionMap; r < roles; r++ {
		f := maps[r]
		if f.Texture == nil || rs.units[r] != noUnit {
			continue
		}
		unit := slices.Index(rs.reads[:], f)
		for free := 0; unit == noUnit && free < len(rs.reads); free++ {
			if rs.reads[free].Texture == nil && suits(free, f) {
				unit, rs.reads[free] = free, f
			}
		}
		rs.units[r], all = unit, all && unit != noUnit
	}
	return all
}

// unitUniforms name the uniforms that hold routes.units.
var unitUniforms = func() (names [roles]string) {
	for r, slot := range slots {
		names[r] = slot.Sampler + "Unit"
	}
	return names
}()

// add gives an extended stand-in its spare units.
func (rs *routes) add(standIn *hlms.Datablock) {
	for r := occlusionMap; r < roles; r++ {
		standIn.Uniforms = append(standIn.Uniforms, hlms.Uniform{Name: unitUniforms[r], Value: mgl32.Vec4{float32(rs.units[r])}})
	}
	for i := range spareUnits {
		spareUnits[i].Add(standIn, rs.reads[i])
	}
}
