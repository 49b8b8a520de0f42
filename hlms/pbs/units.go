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

// spareUnits are all that are left for the extensions' twelve maps, which take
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
	fetches [occlusionUnit + 1]material.Fetch
	units   [roles]int
}

// fetch returns what d's own shader reads for a map.
func fetch(d *hlms.Datablock, r role) material.Fetch {
	switch {
	case r == specularColorMap && d.Properties[specularGlossiness] != 0:
		r = specularGlossinessMap
	case d.Properties[slots[r].Property] == material.Packed:
		r = partners[r]
	}
	return slots[r].Fetch(d)
}

// route finds units for d's maps, and reports whether all have one.
func route(d *hlms.Datablock) (rs routes, fits bool) {
	rs.fetches[occlusionUnit], rs.units[occlusionMap] = fetch(d, occlusionMap), occlusionUnit
	for r := firstExtensionMap; r < roles; r++ {
		rs.units[r] = noUnit
	}
	// Maps take units of their own encoding first, since the others need a copy.
	if rs.place(d, true) || rs.place(d, false) {
		return rs, true
	}
	occlusion, shared := rs.fetches[occlusionUnit], slices.Contains(rs.units[firstExtensionMap:], occlusionUnit)
	if occlusion.Texture == nil || occlusion == fetch(d, metallicRoughnessMap) && !shared {
		rs.fetches[occlusionUnit], rs.units[occlusionMap] = material.Fetch{}, noUnit
		if occlusion.Texture != nil {
			rs.units[occlusionMap] = metallicRoughnessUnit
		}
	}
	return rs, rs.placeIn(d, func(int, material.Fetch) bool { return true })
}

func (rs *routes) place(d *hlms.Datablock, sameEncoding bool) bool {
	return rs.placeIn(d, func(unit int, f material.Fetch) bool {
		return unit != occlusionUnit && (!sameEncoding || spareUnits[unit].SRGB == f.Texture.SRGB)
	})
}

// placeIn gives each map that has no unit one that reads the same texel, or else a
// free one that suits it. It reports whether that leaves none out.
func (rs *routes) placeIn(d *hlms.Datablock, suits func(unit int, f material.Fetch) bool) (all bool) {
	all = true
	for r := firstExtensionMap; r < roles; r++ {
		f := fetch(d, r)
		if f.Texture == nil || rs.units[r] != noUnit {
			continue
		}
		unit := slices.Index(rs.fetches[:], f)
		for free := 0; unit == noUnit && free < len(rs.fetches); free++ {
			if rs.fetches[free].Texture == nil && suits(free, f) {
				unit, rs.fetches[free] = free, f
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
		spareUnits[i].Add(standIn, rs.fetches[i])
	}
}
