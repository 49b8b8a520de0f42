package compose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/scene"
)

// shadowsOf returns the layout of a pass's shadow node, and what casts into it.
func (c *Compositor) shadowsOf(planned *script.PlanPass) (shading.ShadowLayout, scene.Filter) {
	if planned.ShadowNode == nil {
		return shading.DefaultShadowLayout, scene.Filter{Mask: planned.Scene.Mask(), Casters: true}
	}
	n := readShadowNode(planned.ShadowNode, c.Device.Caps().MaxTextureSize)
	return n.layout, n.casters
}

// warnOfShadowNodes says what the shadow nodes of a plan ask for in vain.
func (c *Compositor) warnOfShadowNodes(plan *script.Plan) {
	seen := map[*script.ShadowNode]bool{nil: true}
	for _, n := range plan.Nodes {
		for i := range n.Passes {
			if declared := n.Passes[i].ShadowNode; !seen[declared] {
				seen[declared] = true
				for _, w := range readShadowNode(declared, c.Device.Caps().MaxTextureSize).warnings {
					c.Logger.Warn("a shadow node is not honoured in full", "node", declared.Name, "at", w.Pos.String(), "cause", w.Cause)
				}
			}
		}
	}
}

// ShadowNodeWarnings says what a shadow node asks for in vain, on any device.
func ShadowNodeWarnings(declared *script.ShadowNode) []script.Error {
	return readShadowNode(declared, shading.MaxShadowAtlas).warnings
}

// shadowNode is a compositor_node_shadow in the engine's terms.
type shadowNode struct {
	layout  shading.ShadowLayout
	casters scene.Filter
	// warnings has each cause once, at its first place.
	warnings []script.Error
}

func readShadowNode(declared *script.ShadowNode, maxTextureSize int) (n shadowNode) {
	for _, k := range declared.Ignored {
		n.warn(k.Pos, "%s is not run: Kiln filters shadows itself", k.Text)
	}
	maps := slices.DeleteFunc(slices.Clone(declared.Maps), func(m script.ShadowMap) bool {
		if m.LightTypes == 0 {
			n.warn(m.Pos, "no render_scene draws the map, so it is left out")
		}
		return m.LightTypes == 0
	})
	slices.SortStableFunc(maps, func(a, b script.ShadowMap) int { return cmp.Or(a.Light-b.Light, a.Split-b.Split) })

	var slots []shading.ShadowSlot
	for len(maps) > 0 {
		end := 1
		for end < len(maps) && maps[end].Light == maps[0].Light {
			end++
		}
		if len(slots) == shading.MaxShadowedLights {
			n.warn(maps[0].Pos, "only %d lights have shadows", len(slots))
			break
		}
		slots, maps = append(slots, n.slotOf(maps[:end])), maps[end:]
	}
	limit := min(maxTextureSize, shading.MaxShadowAtlas)
	var fits bool
	if n.layout, fits = shading.NewShadowLayout(slots, limit); !fits {
		n.warn(declared.Pos, "the maps share an atlas of %dx%[1]d, and shrink when it is full", limit)
	}
	return n
}

// slotOf takes the maps of one light, by split.
func (n *shadowNode) slotOf(maps []script.ShadowMap) shading.ShadowSlot {
	first := &maps[0]
	slot := shading.ShadowSlot{Lambda: mgl32.Clamp(first.Lambda, 0, 1)}
	for kind, bit := range [...]script.LightTypes{scene.Directional: script.DirectionalLights, scene.Point: script.PointLights, scene.Spot: script.SpotLights} {
		if first.LightTypes&bit != 0 {
			slot.Kinds |= 1 << kind
		}
	}
	splits := 1
	if first.Technique == script.PSSM {
		splits = first.Splits
	}
	if used := min(splits, len(maps), shading.MaxCascades); used != splits || used != len(maps) {
		n.warn(first.Pos, "light %d has %d splits and %d maps, and gets %d of at most %d cascades", first.Light, splits, len(maps), used, shading.MaxCascades)
		maps = maps[:used]
	}
	for i := range maps {
		slot.Sizes = append(slot.Sizes, n.sideOf(&maps[i]))
		n.addCasters(&maps[i])
		n.checkSettings(&maps[i])
	}
	return slot
}

// sideOf returns that of the square, a power of two, which is nearest to a map in area.
func (n *shadowNode) sideOf(m *script.ShadowMap) int {
	const assumedOutput = 1024
	width, height := m.Width.Resolve(assumedOutput), m.Height.Resolve(assumedOutput)
	side := int(math.Exp2(math.Round(math.Log2(float64(width)*float64(height)) / 2)))
	side = min(max(side, shading.MinShadowMap), shading.MaxShadowAtlas)
	if m.Width.Pixels == 0 || m.Height.Pixels == 0 {
		n.warn(m.Pos, "a map does not follow the target's size, and is %dx%[1]d", side)
	} else if width != side || height != side {
		n.warn(m.Pos, "a map of %dx%d becomes %dx%[3]d", width, height, side)
	}
	return side
}

func (n *shadowNode) addCasters(m *script.ShadowMap) {
	casters := filterOf(&m.Casters)
	casters.Casters = true
	if n.casters = cmp.Or(n.casters, casters); n.casters != casters {
		n.warn(m.Pos, "every map has the visibility mask and render queues of the first")
	}
}

// checkSettings lets Ogre's defaults pass, for which Kiln has its own.
func (n *shadowNode) checkSettings(m *script.ShadowMap) {
	usual := script.DefaultShadowMap()
	for _, setting := range [...]struct {
		ignored       bool
		name, instead string
	}{
		{m.Technique == script.PlaneOptimal, "technique planeoptimal", "the map is fitted to the view"},
		{m.Blend != usual.Blend && m.Blend != 0, "pssm_split_blend", "cascades are not blended"},
		{m.Fade != usual.Fade, "pssm_split_fade", "shadows fade over the last tenth of the shadow distance"},
		{m.Padding != usual.Padding, "pssm_split_padding", "each cascade has a border for its filter"},
		{m.NormalOffsetBias != usual.NormalOffsetBias, "normal_offset_bias", "the bias follows the size of a texel"},
		{m.ConstantBiasScale != usual.ConstantBiasScale, "constant_bias_scale", "the bias follows the size of a texel"},
	} {
		if setting.ignored {
			n.warn(m.Pos, "%s is ignored: %s", setting.name, setting.instead)
		}
	}
}

func (n *shadowNode) warn(at script.Pos, format string, args ...any) {
	cause := fmt.Sprintf(format, args...)
	if !slices.ContainsFunc(n.warnings, func(w script.Error) bool { return w.Cause == cause }) {
		n.warnings = append(n.warnings, script.Error{Pos: at, Cause: cause})
	}
}
