package material

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
)

// Caster reduces d to what can change its depth. builtIn tells the type's own
// properties from the user's, which stay, as a library may move vertices by them.
func Caster(d *hlms.Datablock, builtIn func(property string) bool) *hlms.Datablock {
	if d.Blendblock != (hlms.Blendblock{}) {
		return nil
	}
	caster := Blank(d.Type, d)
	caster.NoFallback = d.NoFallback
	if customVertexStage(d) {
		caster.Properties, caster.Pieces = maps.Clone(d.Properties), maps.Clone(d.Pieces)
		caster.Uniforms, caster.Textures = slices.Clone(d.Uniforms), slices.Clone(d.Textures)
		return caster
	}
	for name, value := range d.Properties {
		if name != AlphaTest && name != BaseColorSlot.Property && !builtIn(name) {
			caster.SetProperty(name, value)
		}
	}
	if d.Properties[AlphaTest] == 0 {
		return caster
	}
	caster.SetProperty(AlphaTest, 1)
	caster.SetUniform(BaseColor, Uniform(d, BaseColor, white))
	caster.SetUniform(AlphaCutoff, Uniform(d, AlphaCutoff, mgl32.Vec4{}))
	if binding, ok := BaseColorSlot.binding(d); ok {
		u, v := BaseColorSlot.rows(d)
		caster.SetProperty(BaseColorSlot.Property, Own)
		caster.SetUniform(binding.Name+"U", u)
		caster.SetUniform(binding.Name+"V", v)
		caster.Textures = []hlms.TextureBinding{binding}
	}
	return caster
}

func customVertexStage(d *hlms.Datablock) bool {
	for name := range d.Pieces {
		if strings.HasPrefix(name, "custom_vs_") {
			return true
		}
	}
	return d.Properties["custom_vs_uniforms"] != 0
}
