package shading

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/scene"
)

const (
	// MaxShadowedLights is how many lights of a pass have shadows. The templates know it too.
	MaxShadowedLights = 16

	// keyLight is the index that stands for the environment's key light.
	keyLight = -1
)

// ShadowMap is a square of the atlas, with its origin at the top left, and the
// view from which casters are drawn into it.
type ShadowMap struct {
	View       scene.View
	X, Y, Size int
}

// ShadowPlan fills the shadow atlas. It belongs to one goroutine at a time.
type ShadowPlan struct {
	Layout ShadowLayout
	Maps   []ShadowMap

	shadows, candidates []shadow
	// claims are indexed like Maps.
	claims []claim
	key    ibl.Key
	// depth is the camera's plane, and distance that at which shadows end, or 0.
	depth    mgl32.Vec4
	distance float32
}

var noShadows = ShadowPlan{Layout: DefaultShadowLayout}

// shadow is a light's run of maps.
type shadow struct {
	light      int
	importance float32
	lightKind  scene.LightKind
	kind       shadowKind
	slot       *ShadowSlot
	// maps indexes the plan's, by cascade or by face. A face that sees nothing has -1.
	maps  [6]int
	count int
	// ends holds the view depth at which each cascade gives way to the next.
	ends mgl32.Vec3
}

type shadowKind uint8

const (
	cascades shadowKind = iota
	cone
	cube
)

// Fit plans shadows for the most important of in's lights that cast them, or else
// for its environment's key. They end at a distance from the camera,
// unless that is 0. Steady use allocates nothing.
func (p *ShadowPlan) Fit(in *PassInput, bounds scene.Box, distance float32) {
	p.Maps, p.claims, p.key = p.Maps[:0], p.claims[:0], ibl.Key{}
	if bounds.Empty() || bounds.Radius() == 0 {
		p.shadows = p.shadows[:0]
		return
	}
	camera := *in.View
	if p.depth, p.distance = camera.View.Row(2).Mul(-1), 0; distance > 0 {
		p.distance, camera.Far = distance, min(camera.Far, distance)
	}
	p.choose(in, &camera)
	for i := range p.shadows {
		s := &p.shadows[i]
		s.ends = mgl32.Vec3{math.MaxFloat32, math.MaxFloat32, math.MaxFloat32}
		if s.light == keyLight {
			p.addCascades(s, &camera, p.key.Direction.Mul(-1), bounds)
			continue
		}
		switch l := &in.Lights[s.light]; s.kind {
		case cascades:
			p.addCascades(s, &camera, direction(l), bounds)
		case cone:
			p.add(s, lightView(l, direction(l), outerCone(l), bounds, in.exposure()), s.slot.Sizes[0], 1)
		case cube:
			p.addCube(s, l, bounds, in.exposure())
		}
	}
	p.place()
	for i := range p.Maps {
		p.Maps[i].View.Origin = camera.Origin
	}
}

func (p *ShadowPlan) choose(in *PassInput, camera *scene.View) {
	chosen, keyCasts := p.candidates[:0], in.Environment != nil && in.Environment.Key != (ibl.Key{})
	for i := range in.Lights {
		l := &in.Lights[i]
		// A spark that comes and goes, and casts nothing, leaves the key's shadow alone.
		keyCasts = keyCasts && (l.NoShadows && l.Kind != scene.Directional || masked(l, in.HiddenLights))
		if l.NoShadows || !shines(l, in.HiddenLights) || !volumeOf(l, camera).meets(camera) {
			continue
		}
		s := shadow{light: i, importance: importance(l, camera.Eye), lightKind: l.Kind, kind: shadowKindOf(l)}
		// So that lights which flicker do not trade their maps at every frame.
		if held := p.shadowOf(i); held != nil && s.importance < 2*held.importance && held.importance < 2*s.importance {
			s.importance = held.importance
		}
		chosen = append(chosen, s)
	}
	if keyCasts {
		chosen = append(chosen, shadow{light: keyLight, importance: 1})
	}
	slices.SortFunc(chosen, func(a, b shadow) int {
		// Directional lights come first, and so take the slots that have cascades.
		return cmp.Or(cmp.Compare(min(a.kind, cone), min(b.kind, cone)), cmp.Compare(b.importance, a.importance), a.light-b.light)
	})
	if chosen = p.Layout.assign(chosen); keyCasts && len(chosen) > 0 {
		p.key = in.Environment.Key
		p.key.Direction = mgl32.Rotate3DY(in.environmentAngle()).Mul3x1(p.key.Direction)
	}
	// The pass's block can describe a directional light's shadow, and then spot lights'.
	slices.SortStableFunc(chosen, func(a, b shadow) int { return cmp.Compare(a.kind, b.kind) })
	p.shadows, p.candidates = chosen, p.shadows
}

func shadowKindOf(l *scene.PlacedLight) shadowKind {
	const widest = 70 * math.Pi / 180 // beyond it, one map has too few texels for its middle
	switch {
	case l.Kind == scene.Directional:
		return cascades
	case l.Kind == scene.Spot && outerCone(l) <= widest:
		return cone
	default:
		return cube
	}
}

// shadowOf returns the shadow of the light with an index, or nil.
func (p *ShadowPlan) shadowOf(light int) *shadow {
	for i := range p.shadows {
		if p.shadows[i].light == light {
			return &p.shadows[i]
		}
	}
	return nil
}

// add gives a shadow its next map, which may turn out smaller than size. The view
// needs no border, and share is the map's part in the light's importance.
func (p *ShadowPlan) add(s *shadow, view scene.View, size int, share float32) {
	s.maps[s.count], s.count = len(p.Maps), s.count+1
	p.Maps = append(p.Maps, ShadowMap{View: view, Size: min(max(size, MinShadowMap), p.Layout.AtlasSize)})
	p.claims = append(p.claims, claim(sqrt(s.importance)*share))
}
