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
	// ShadowAtlasSize is the width and height of the Depth32F texture that holds their maps.
	ShadowAtlasSize = 2048

	// keyLight is the index that stands for the environment's key light.
	keyLight = -1
)

// ShadowMap is a square of the atlas, with its origin at the top left, and the
// view from which casters are drawn into it.
type ShadowMap struct {
	View       scene.View
	X, Y, Size int
}

// ShadowPlan lays out the shadow atlas. The zero value has no maps. It belongs
// to one goroutine at a time.
type ShadowPlan struct {
	Maps []ShadowMap

	shadows, candidates []shadow
	// claims are indexed like Maps.
	claims []claim
	key    ibl.Key
	// depth is the camera's plane, and distance that at which shadows end, or 0.
	depth    mgl32.Vec4
	distance float32
}

var noShadows ShadowPlan

// shadow is a light's run of maps.
type shadow struct {
	light      int
	importance float32
	kind       shadowKind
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

// Fit plans shadows for the most important of in's lights that cast them, or if there
// are no lights, for its environment's key. They end at a distance from the camera,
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
			p.add(s, lightView(l, direction(l), outerCone(l), bounds, in.exposure()), largestMap, 1)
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
	chosen := p.candidates[:0]
	for i := range in.Lights {
		l := &in.Lights[i]
		if l.NoShadows || !shines(l, in.HiddenLights) || !volumeOf(l, camera).meets(camera) {
			continue
		}
		s := shadow{light: i, importance: importance(l, camera.Eye), kind: shadowKindOf(l)}
		// So that lights which flicker do not trade their maps at every frame.
		if held := p.shadowOf(i); held != nil && s.importance < 2*held.importance && held.importance < 2*s.importance {
			s.importance = held.importance
		}
		chosen = append(chosen, s)
	}
	if len(in.Lights) == 0 && in.Environment != nil && in.Environment.Key != (ibl.Key{}) {
		p.key, chosen = in.Environment.Key, append(chosen, shadow{light: keyLight, importance: 1})
		p.key.Direction = mgl32.Rotate3DY(in.environmentAngle()).Mul3x1(p.key.Direction)
	}
	slices.SortFunc(chosen, func(a, b shadow) int { return cmp.Or(cmp.Compare(b.importance, a.importance), a.light-b.light) })
	chosen = chosen[:min(len(chosen), MaxShadowedLights)]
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
	p.Maps = append(p.Maps, ShadowMap{View: view, Size: size})
	p.claims = append(p.claims, claim(sqrt(s.importance)*share))
}
