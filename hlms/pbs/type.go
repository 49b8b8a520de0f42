package pbs

import (
	"slices"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
)

// Name is the Type of this package's datablocks.
const Name = "Pbs"

// Type describes the Pbs type. Renderers know it from the start.
func Type() hlms.Type {
	return hlms.Type{Name: Name, Templates: material.Templates(Name), Generalize: generalize, Covers: covers, Caster: caster}
}

func caster(d *hlms.Datablock) *hlms.Datablock {
	return material.Caster(d, func(property string) bool {
		return slices.Contains(properties, property) ||
			slices.ContainsFunc(slots[:], func(s material.Slot) bool { return s.Property == property })
	})
}
