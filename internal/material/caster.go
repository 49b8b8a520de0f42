package material

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

const (
	// wholeCaster is the property that has a caster run all of its pixel stage.
	wholeCaster = "custom_ps_caster"
	casterFile  = "Caster_piece_ps.glsl"

	// The names of Pbs that say how much light passes.
	transmission       = "transmission"
	metallic           = "metallic"
	specularGlossiness = "specular_glossiness"
)

var (
	transmissionSlot = Slot{"transmissionMap", "transmission_map"}
	metallicSlot     = Slot{"metallicRoughnessMap", "metallic_roughness_map"}

	discards = regexp.MustCompile(`\bdiscard\s*;`)
)

// Caster reduces d to what can change its shadow. builtIn tells the type's own
// properties from the user's, which stay, as a library may move vertices by them.
func Caster(d *hlms.Datablock, builtIn func(property string) bool) *hlms.Datablock {
	blends, masks := d.Blendblock != hlms.Blendblock{}, d.Properties[AlphaTest] != 0
	if blends && d.Blendblock.DstColor != gpu.OneMinusSrcAlpha {
		return nil // a glow or a tint, whose alpha hides nothing
	}
	transmits := d.Properties[transmission] != 0 && builtIn(transmission)
	// The last rung's shadow is solid.
	caster := &hlms.Datablock{
		Name: d.Name, Type: d.Type, Macroblock: hlms.Macroblock{Cull: d.Macroblock.Cull}, NoFallback: d.NoFallback || blends || transmits,
	}
	if whole := piecesShapeShadow(d, blends || masks || transmits); whole || customVertexStage(d) {
		caster.Properties, caster.Pieces = maps.Clone(d.Properties), maps.Clone(d.Pieces)
		caster.Uniforms, caster.Textures = slices.Clone(d.Uniforms), slices.Clone(d.Textures)
		if whole {
			caster.SetProperty(wholeCaster, 1)
		}
	} else {
		for name, value := range d.Properties {
			if name != AlphaTest && name != BaseColorSlot.Property && !builtIn(name) {
				caster.SetProperty(name, value)
			}
		}
		if blends || masks || transmits {
			keepColor(caster, d)
		}
		if transmits {
			keepTransmission(caster, d)
		}
	}
	if blends {
		caster.SetProperty("hlms_alphablend", 1)
	}
	return caster
}

func keepColor(caster, d *hlms.Datablock) {
	caster.SetUniform(BaseColor, Uniform(d, BaseColor, white))
	if d.Properties[AlphaTest] != 0 {
		caster.SetProperty(AlphaTest, 1)
		caster.SetUniform(AlphaCutoff, Uniform(d, AlphaCutoff, mgl32.Vec4{}))
	}
	keepMap(caster, d, BaseColorSlot)
}

func keepTransmission(caster, d *hlms.Datablock) {
	caster.SetProperty(transmission, 1)
	caster.SetUniform(transmission, Uniform(d, transmission, mgl32.Vec4{}))
	caster.SetUniform(metallic, mgl32.Vec4{})
	if d.Properties[specularGlossiness] == 0 {
		caster.SetUniform(metallic, Uniform(d, metallic, mgl32.Vec4{}))
	}
	keepMap(caster, d, transmissionSlot)
	keepMap(caster, d, metallicSlot)
}

func keepMap(caster, d *hlms.Datablock, s Slot) {
	if binding, ok := s.binding(d); ok {
		u, v := s.rows(d)
		caster.SetProperty(s.Property, Own)
		caster.SetUniform(binding.Name+"U", u)
		caster.SetUniform(binding.Name+"V", v)
		caster.Textures = append(caster.Textures, binding)
	}
}

// piecesShapeShadow reports that a piece discards, or that it may change the values
// by which a material that is not solid covers.
func piecesShapeShadow(d *hlms.Datablock, notSolid bool) bool {
	if value, set := d.Properties[wholeCaster]; set {
		return value != 0
	}
	for name, text := range d.Pieces {
		if notSolid && strings.HasPrefix(name, "custom_ps_") || discards.MatchString(text) {
			return true
		}
	}
	return false
}

func customVertexStage(d *hlms.Datablock) bool {
	for name := range d.Pieces {
		if strings.HasPrefix(name, "custom_vs_") {
			return true
		}
	}
	return d.Properties["custom_vs_uniforms"] != 0
}

// caster has a built-in type's casters follow the user's libraries and templates.
func (s *Survey) caster(reduce func(*hlms.Datablock) *hlms.Datablock) func(*hlms.Datablock) *hlms.Datablock {
	return func(d *hlms.Datablock) *hlms.Datablock {
		with := func(property string, value int32) {
			d = d.Clone()
			d.SetProperty(property, value)
		}
		switch _, chosen := d.Properties[wholeCaster]; {
		case s.firstCasters && d.Blendblock != (hlms.Blendblock{}):
			return nil
		case s.firstCasters && piecesShapeShadow(d, true):
			with(wholeCaster, 0)
		case !s.firstCasters && s.discards && !chosen:
			with(wholeCaster, 1)
		}
		if s.displaces {
			with("custom_vs_uniforms", 1)
		}
		return reduce(d)
	}
}
