package shading

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

// MaxLights is how many lights a pass shades with. Of more, it takes those that
// are brightest at the camera.
const MaxLights = 128

// lightUniforms is a light as Common/Lights_piece_ps.glsl reads it.
type lightUniforms struct {
	position, color, cone mgl32.Vec4
}

type rankedLight struct {
	index     int
	relevance float32
}

// setLights puts the lights that have shadows first, in the order of their maps.
func (b *PassBlock) setLights(lights []scene.PlacedLight, shadows *ShadowPlan, view *scene.View) {
	var shadowed []int
	if shadows != nil {
		shadowed = shadows.lights
	}
	b.ranking = b.ranking[:0]
	for i := range lights {
		if r := relevance(&lights[i], view.Eye); r > 0 && !slices.Contains(shadowed, i) {
			b.ranking = append(b.ranking, rankedLight{i, r})
		}
	}
	if room := MaxLights - len(shadowed); len(b.ranking) > room {
		slices.SortFunc(b.ranking, func(x, y rankedLight) int {
			return cmp.Or(cmp.Compare(y.relevance, x.relevance), x.index-y.index)
		})
		b.ranking = b.ranking[:room]
	}

	encoded := b.uniforms.lights[:0]
	for _, i := range shadowed {
		encoded = append(encoded, encodeLight(&lights[i]))
	}
	for _, ranked := range b.ranking {
		encoded = append(encoded, encodeLight(&lights[ranked.index]))
	}
	if len(encoded) == 0 { // shaders read at least one, so there is a black one
		encoded = append(encoded, lightUniforms{position: mgl32.Vec4{1}})
	}
	b.uniforms.lightCount = int32(len(encoded))
}

// relevance is about how much a light matters near the eye. It is above 0 for
// any light that shines.
func relevance(l *scene.PlacedLight, eye mgl32.Vec3) float32 {
	power := l.Intensity * max(l.Color[0], l.Color[1], l.Color[2])
	if l.Kind == scene.Directional {
		return power * 1e6
	}
	return power / (1 + l.Position.Sub(eye).LenSqr())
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
