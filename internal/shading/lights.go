package shading

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

const (
	// MaxLights is how many lights in view a pass shades with. Of more, it takes those
	// that are brightest at the camera.
	MaxLights = 4000
	// blockLights is how many of them are in the pass's block too, for users' shaders.
	blockLights = 128
)

// lightUniforms is a light as Common/Lights_piece_ps.glsl reads it.
type lightUniforms struct {
	position, color, cone mgl32.Vec4
}

// black stands where there is no light, since shaders read at least one.
var black = lightUniforms{position: mgl32.Vec4{1}}

// chosenLight is a light that a pass shades with.
type chosenLight struct {
	lightUniforms
	volume
	importance float32
	index      int
	shadowed   bool
}

// shared reports a light of the tail that all lists have in common. Shadows must come before it.
func (l *chosenLight) shared() bool { return l.volume == everywhere && !l.shadowed }

// SetLights sorts in's lights into clusters, for the Sets that follow. It returns the texels
// of kilnLightMap, which are valid until the next call. Steady use allocates nothing.
func (b *PassBlock) SetLights(in *PassInput) []mgl32.Vec4 {
	m, u := &b.lightMap, &b.uniforms
	plan := cmp.Or(in.Shadows, &noShadows)
	m.choose(in, plan)
	m.clusters.fit(in, m.lights)
	m.fill(plan)

	u.lights[0], u.lightCount = black, int32(min(max(len(m.lights), 1), blockLights))
	for i := range min(len(m.lights), blockLights) {
		u.lights[i] = m.lights[i].lightUniforms
	}
	u.clusters, u.clusterDepth = m.clusters.uniforms(m.firstCluster)
	u.setShadows(plan)
	return m.texels
}

func (m *lightMap) choose(in *PassInput, plan *ShadowPlan) {
	faintest := faintestIlluminance(in.Lights, in.exposure())
	chosen := func(i int) chosenLight {
		if i == keyLight || i >= len(in.Lights) || !shines(&in.Lights[i], in.HiddenLights) {
			return chosenLight{lightUniforms: black, volume: everywhere}
		}
		l := in.Lights[i]
		if l.Range <= 0 && faintest > 0 {
			l.Range = reach(&l, faintest)
		}
		return chosenLight{encodeLight(&l), volumeOf(&l, in.View), importance(&l, in.View.Eye), i, false}
	}

	m.lights = m.lights[:0]
	for _, s := range plan.shadows {
		l := chosen(s.light)
		if l.shadowed = true; s.light == keyLight { // it is black, since the environment has its light
			l.position = plan.key.Direction.Vec4(0)
		}
		m.lights = append(m.lights, l)
	}
	for i := range in.Lights {
		if l := chosen(i); l.importance > 0 && l.meets(in.View) && plan.shadowOf(i) == nil {
			m.lights = append(m.lights, l)
		}
	}
	if len(m.lights) > blockLights {
		slices.SortFunc(m.lights[len(plan.shadows):], func(a, b chosenLight) int {
			if a.position[3] != b.position[3] { // directional ones first
				return cmp.Compare(a.position[3], b.position[3])
			}
			return cmp.Or(cmp.Compare(b.importance, a.importance), a.index-b.index)
		})
		m.lights = m.lights[:min(len(m.lights), MaxLights)]
	}
}

// faintestIlluminance returns where to cut off lights that have no range. A few are never
// cut off, and all that is lost of many adds up to less than a quarter of an exposed lux.
func faintestIlluminance(lights []scene.PlacedLight, exposure float32) float32 {
	var unlimited float32
	for i := range lights {
		if lights[i].Kind != scene.Directional && lights[i].Range <= 0 {
			unlimited++
		}
	}
	if unlimited <= blockLights {
		return 0
	}
	return (1 - blockLights/unlimited) / (4 * unlimited * exposure)
}

// exposure returns all that multiplies the light.
func (in *PassInput) exposure() float32 { return orOne(in.Exposure) * orOne(in.PreExposure) }

// reach returns the distance at which a light has fallen to an illuminance.
func reach(l *scene.PlacedLight, illuminance float32) float32 { return sqrt(power(l) / illuminance) }

func sqrt(v float32) float32 { return float32(math.Sqrt(float64(v))) }

func power(l *scene.PlacedLight) float32 {
	return l.Intensity * max(l.Color[0], l.Color[1], l.Color[2])
}

// masked reports a light that has no bit but those which a pass hides.
func masked(l *scene.PlacedLight, hidden uint32) bool {
	return cmp.Or(l.Mask, math.MaxUint32)&^hidden == 0
}

func shines(l *scene.PlacedLight, hidden uint32) bool { return power(l) > 0 && !masked(l, hidden) }

// importance is about a light's illuminance times the share of the picture that it lights.
func importance(l *scene.PlacedLight, eye mgl32.Vec3) float32 {
	if l.Kind == scene.Directional {
		return power(l) * 16
	}
	return max(power(l)/(1+l.Position.Sub(eye).LenSqr()), math.SmallestNonzeroFloat32)
}

func encodeLight(l *scene.PlacedLight) lightUniforms {
	u := lightUniforms{position: l.Position.Vec4(1), color: l.Color.Mul(l.Intensity).Vec4(0), cone: mgl32.Vec4{3: 1}}
	if l.Kind == scene.Directional {
		u.position = direction(l).Mul(-1).Vec4(0)
		return u
	}
	if l.Range > 0 {
		u.color[3] = 1 / (l.Range * l.Range)
	}
	if l.Kind == scene.Spot {
		inner, outer := float32(math.Cos(float64(l.InnerCone))), float32(math.Cos(outerCone(l)))
		scale := 1 / max(inner-outer, 0.001)
		u.cone = direction(l).Mul(-scale).Vec4(-outer * scale)
	}
	return u
}

// direction returns where a light shines, even under a node of no size.
func direction(l *scene.PlacedLight) mgl32.Vec3 {
	if length := l.Direction.Len(); length > 1e-18 {
		return l.Direction.Mul(1 / length)
	}
	return mgl32.Vec3{0, 0, -1}
}

// outerCone takes an unset angle for glTF's default.
func outerCone(l *scene.PlacedLight) float64 {
	if l.OuterCone > 0 {
		return float64(l.OuterCone)
	}
	return math.Pi / 4
}
