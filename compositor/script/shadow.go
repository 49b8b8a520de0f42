package script

import (
	"cmp"
	"math"
)

const maxShadowMaps = 64

// A ShadowNode is a compositor_node_shadow. Its passes are not run: they only say
// which lights may use each map, and what casts into it.
type ShadowNode struct {
	Name string
	Pos  Pos
	Maps []ShadowMap
	// Ignored lists the passes that would filter the maps.
	Ignored []Keyword
}

// A ShadowMap is one view of one light.
type ShadowMap struct {
	Pos Pos
	// Light counts the lights that cast shadows from 0, and Split a light's cascades.
	Light, Split  int
	Width, Height Size
	LightTypes    LightTypes // none if no pass draws the map
	Casters       Scene      // of the first render_scene that draws it

	// The rest is as last set before the map was declared, or Ogre's default.
	Technique                           Technique
	Splits, StableSplits                int
	Lambda, Blend, Fade, Padding        float32
	NormalOffsetBias, ConstantBiasScale float32
}

// DefaultShadowMap returns the settings of a node that makes none.
func DefaultShadowMap() ShadowMap {
	return ShadowMap{Splits: 3, Lambda: 0.95, Blend: 0.125, Fade: 0.313, Padding: 1, NormalOffsetBias: 168, ConstantBiasScale: 1}
}

// A Technique is a way to fit a shadow map.
type Technique uint8

// The techniques.
const (
	Uniform Technique = iota
	PlaneOptimal
	Focused
	PSSM
)

var techniques = spelling[Technique]{"uniform", "planeoptimal", "focused", "pssm"}

func (t Technique) String() string { return techniques.of(t) }

// LightTypes is a set of kinds of light.
type LightTypes uint8

// The kinds of light.
const (
	DirectionalLights LightTypes = 1 << iota
	PointLights
	SpotLights
)

var lightTypeBits = spelling[uint8]{"directional", "point", "spot"}

// A shadowParser holds what a shadow node's statements leave for later ones.
type shadowParser struct {
	node     ShadowNode
	next     ShadowMap
	textures map[string]Texture
}

func parseShadowNode(c *cursor) ShadowNode {
	p := shadowParser{
		node:     ShadowNode{Name: c.name("a name").Name, Pos: c.pos()},
		next:     DefaultShadowMap(),
		textures: map[string]Texture{},
	}
	c.block("compositor_node_shadow", func(c *cursor) bool { return p.setting(c) || p.statement(c) })
	return p.node
}

func (p *shadowParser) setting(c *cursor) bool {
	switch m := &p.next; c.keyword() {
	case "technique":
		m.Technique = techniques.read(c)
	case "num_splits":
		m.Splits = int(c.integer("a count", 1, maxShadowMaps))
	case "num_stable_splits":
		m.StableSplits = int(c.integer("a count", 0, maxShadowMaps))
	case "pssm_lambda":
		m.Lambda = c.float()
	case "pssm_split_blend":
		m.Blend = c.float()
	case "pssm_split_fade":
		m.Fade = c.float()
	case "pssm_split_padding":
		m.Padding = c.float()
	case "normal_offset_bias":
		m.NormalOffsetBias = c.float()
	case "constant_bias_scale":
		m.ConstantBiasScale = c.float()
	default:
		return false
	}
	return true
}

func (p *shadowParser) statement(c *cursor) bool {
	switch c.keyword() {
	case "texture":
		t := parseTexture(c)
		p.textures[t.Name] = t
	case "shadow_map":
		if c.statement.hasBlock {
			return p.draws(c, DirectionalLights|PointLights|SpotLights)
		}
		p.declare(c)
	case "shadow_map_target_type":
		var types LightTypes
		for first := true; first || c.more(); first = false {
			types |= 1 << lightTypeBits.read(c)
		}
		c.block(c.keyword(), func(c *cursor) bool { return p.draws(c, types) })
	case "target":
		p.use(nil, 0, parseTarget(c).Passes)
	case "rtv":
		parseView(c)
	case "buffer":
		parseBuffer(c)
	case "out":
		parseSlot(c, nil, c.channel())
	default:
		return false
	}
	return true
}

// declare reads a map. As in Ogre, its number is its place, whatever it is called.
func (p *shadowParser) declare(c *cursor) {
	m, region := p.next, Viewport{Width: 1, Height: 1}
	c.next("a number")
	name := c.name("a texture")
	texture, known := p.textures[name.Name]
	if !known {
		c.errorf(name.Pos, "unknown texture %q", name.Name)
	}
	for m.Pos, m.Light = c.pos(), -1; c.more(); {
		switch option := c.next("an option"); option.text {
		case "uv":
			region = Viewport{c.float(), c.float(), c.float(), c.float()}
		case "light":
			m.Light = int(c.integer("a light", 0, maxShadowMaps-1))
		case "split":
			m.Split = int(c.integer("a split", 0, maxShadowMaps-1))
		case "array_index":
			c.integer("a slice", 0, maxLayers-1)
		default:
			c.unsupported(option)
		}
	}
	switch {
	case m.Light < 0:
		c.errorf(c.pos(), "missing light and its number")
	case min(region.Width, region.Height) <= 0 || max(region.Width, region.Height) > 1:
		c.errorf(c.pos(), "the width and height of uv must be above 0 and at most 1")
	}
	m.Width, m.Height = texture.Width.times(region.Width), texture.Height.times(region.Height)
	p.node.Maps = append(p.node.Maps, m)
}

func (s Size) times(share float32) Size {
	if s.Pixels > 0 {
		return Size{Pixels: max(1, int(math.Round(float64(share)*float64(s.Pixels))))}
	}
	return Size{Scale: cmp.Or(s.Scale, 1) * share}
}

// draws handles the blocks that draw maps for some types of light.
func (p *shadowParser) draws(c *cursor, types LightTypes) bool {
	switch c.keyword() {
	case "shadow_map":
		p.use(p.mapList(c), types, parsePasses(c))
	case "shadow_map_repeat":
		maps := p.mapList(c)
		c.block(c.keyword(), func(c *cursor) bool {
			switch c.keyword() {
			case "target":
				p.use(maps, types, parseTarget(c).Passes)
			case "shadow_map":
				p.use(maps, types, parsePasses(c))
			default:
				return false
			}
			return true
		})
	default:
		return false
	}
	return true
}

func (p *shadowParser) mapList(c *cursor) (maps []int) {
	for first := true; first || c.more(); first = false {
		if index := c.integer("a declared shadow map", 0, int64(len(p.node.Maps))-1); !c.failed {
			maps = append(maps, int(index))
		}
	}
	return maps
}

// cubeToParaboloid is how Ogre packs a point light's cube, which Kiln has no need of.
const cubeToParaboloid = "Ogre/DPSM/CubeToDpsm"

func (p *shadowParser) use(maps []int, types LightTypes, passes []Pass) {
	for _, pass := range passes {
		switch {
		case pass.Kind == RenderScene:
			for _, index := range maps {
				m := &p.node.Maps[index]
				if m.LightTypes == 0 {
					m.Casters = pass.Scene
				}
				m.LightTypes |= types
			}
		case pass.Kind != Clear && pass.Quad.Material.Name != cubeToParaboloid:
			p.node.Ignored = append(p.node.Ignored, Keyword{"pass " + pass.Kind.String(), "compositor_node_shadow", pass.Pos})
		}
	}
}

func (v validator) shadowNode(n ShadowNode) {
	v.check(len(n.Maps) <= maxShadowMaps, n.Pos, "more than %d shadow maps", maxShadowMaps)
	for _, m := range n.Maps {
		v.size(m.Width, m.Pos)
		v.size(m.Height, m.Pos)
		v.check(techniques.valid(m.Technique), m.Pos, "unknown technique %d", m.Technique)
		v.check(min(m.Light, m.Split, m.Splits, m.StableSplits) >= 0, m.Pos, "a light or a split is negative")
		v.check(m.Technique != PSSM || m.Split < m.Splits, m.Pos, "split %d is not below num_splits %d", m.Split, m.Splits)
		v.check(finite(m.Lambda, m.Blend, m.Fade, m.Padding, m.NormalOffsetBias, m.ConstantBiasScale), m.Pos, "a setting is not finite")
	}
}
