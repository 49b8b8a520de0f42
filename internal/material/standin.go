package material

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
)

// Extended is the property of the stand-ins that have all of Pbs's extensions.
const Extended = "ubershader_extended"

var (
	white         = mgl32.Vec4{1, 1, 1, 1}
	baseColorUnit = NewUnit(BaseColorSlot.Sampler, true)
)

// StandIn returns the part of d's ubershader datablock that Pbs and Unlit have
// in common. It keeps d's state, which costs a PSO for each state, not for each material.
func StandIn(d *hlms.Datablock) *hlms.Datablock {
	standIn := &hlms.Datablock{Name: d.Name, Type: d.Type, Macroblock: d.Macroblock, Blendblock: d.Blendblock}
	standIn.Properties = map[string]int32{"ubershader": 1, AlphaTest: 1, BaseColorSlot.Property: Own}
	standIn.SetUniform(BaseColor, Uniform(d, BaseColor, white))
	cutoff := mgl32.Vec4{-1}
	if d.Properties[AlphaTest] != 0 {
		cutoff = Uniform(d, AlphaCutoff, cutoff)
	}
	standIn.SetUniform(AlphaCutoff, cutoff)
	baseColorUnit.Add(standIn, BaseColorSlot.Fetch(d))
	return standIn
}

// Vocabulary holds the names that a type's ubershader knows the meaning of.
type Vocabulary struct {
	properties, uniforms, textures map[string]bool
}

// NewVocabulary returns the names that Pbs and Unlit have in common, and more.
func NewVocabulary(properties, uniforms []string, slots []Slot) Vocabulary {
	v := Vocabulary{map[string]bool{AlphaTest: true}, map[string]bool{BaseColor: true, AlphaCutoff: true}, map[string]bool{}}
	for _, name := range properties {
		v.properties[name] = true
	}
	for _, name := range uniforms {
		v.uniforms[name] = true
	}
	for _, s := range slots {
		v.properties[s.Property], v.textures[s.Sampler] = true, true
		v.uniforms[s.Sampler+"U"], v.uniforms[s.Sampler+"V"] = true, true
	}
	return v
}

// Covers reports whether d has no other names, no pieces, and no sampler that a stand-in cannot imitate.
func (v Vocabulary) Covers(d *hlms.Datablock) bool {
	for name, value := range d.Properties {
		if value != 0 && !v.properties[name] {
			return false
		}
	}
	for _, u := range d.Uniforms {
		if !v.uniforms[u.Name] {
			return false
		}
	}
	for _, b := range d.Textures {
		if !v.textures[b.Name] || b.Texture == nil || b.Samplerblock.Compare {
			return false
		}
	}
	return len(d.Pieces) == 0
}
