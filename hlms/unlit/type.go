package unlit

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/material"
)

// Name is the Type of this package's datablocks.
const Name = "Unlit"

// noCustomPieces keeps libraries away from a datablock, and so from its stand-in.
const noCustomPieces = "no_custom_pieces"

// Type describes the Unlit type. Renderers know it from the start.
func Type() hlms.Type {
	return hlms.Type{
		Name:       Name,
		Templates:  material.Templates(Name),
		Generalize: generalize,
		Covers:     material.NewVocabulary([]string{material.SceneLinear}, nil, []material.Slot{material.BaseColorSlot}).Covers,
		Caster: func(d *hlms.Datablock) *hlms.Datablock {
			return material.Caster(d, func(property string) bool { return property == material.SceneLinear })
		},
	}
}

func generalize(d *hlms.Datablock) *hlms.Datablock {
	standIn := material.StandIn(d)
	standIn.SetProperty(material.SceneLinear, 1)
	standIn.SetUniform(material.SceneLinearUniform, mgl32.Vec4{float32(d.Properties[material.SceneLinear])})
	if d.Properties[noCustomPieces] != 0 {
		standIn.SetProperty(noCustomPieces, 1)
	}
	return standIn
}

// Datablock returns a new datablock that draws the material. Its colour is the
// uniform baseColor, and its map the texture baseColorMap.
func (m Material) Datablock() *hlms.Datablock {
	d := material.New(Name, m.Name, m.Color, m.Alpha, m.AlphaCutoff, m.DoubleSided)
	material.BaseColorSlot.Bind(d, m.ColorMap)
	if m.SceneLinear {
		d.SetProperty(material.SceneLinear, 1)
	}
	return d
}
