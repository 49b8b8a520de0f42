package shading

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

const (
	maxCascades = 3
	maxSpotMaps = 4

	// MaxShadowMaps is the most maps in a plan.
	MaxShadowMaps = maxCascades + maxSpotMaps
	// ShadowAtlasSize is the width and height of the Depth32F texture that holds them.
	ShadowAtlasSize = 2048

	quadrant = ShadowAtlasSize / 2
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

	// lights are the indices of those that have maps. Only the first can have several.
	lights []int
	// cascadeEnds holds the view depth at which each cascade gives way to the next.
	cascadeEnds mgl32.Vec3
}

// Fit plans cascades for the first directional light that casts shadows, and one
// map for each of the first four spot lights that do. Steady use allocates nothing.
func (p *ShadowPlan) Fit(camera *scene.View, lights []scene.PlacedLight, bounds scene.Box) {
	p.Maps, p.lights, p.cascadeEnds = p.Maps[:0], p.lights[:0], mgl32.Vec3{}
	if bounds.Empty() || bounds.Radius() == 0 {
		return
	}
	for i := range lights {
		if castsShadows(&lights[i], scene.Directional) {
			p.lights = append(p.lights, i)
			p.fitCascades(camera, direction(&lights[i]), bounds)
			break
		}
	}
	cascades := len(p.Maps)
	for i := range lights {
		if castsShadows(&lights[i], scene.Spot) && len(p.Maps) < cascades+maxSpotMaps {
			p.lights = append(p.lights, i)
			p.Maps = append(p.Maps, ShadowMap{View: spotView(&lights[i], bounds)})
		}
	}
	p.place(cascades)
}

func castsShadows(l *scene.PlacedLight, kind scene.LightKind) bool {
	return l.Kind == kind && !l.NoShadows && relevance(l, l.Position) > 0
}

// place gives each map a quadrant. If they are too few, the spot lights share the last.
func (p *ShadowPlan) place(cascades int) {
	for i := range p.Maps {
		m := &p.Maps[i]
		m.X, m.Y, m.Size = i%2*quadrant, i/2*quadrant, quadrant
		if spot := i - cascades; spot >= 0 && len(p.Maps) > 4 {
			m.X, m.Y, m.Size = quadrant+spot%2*quadrant/2, quadrant+spot/2*quadrant/2, quadrant/2
		}
	}
}

// fitCascades splits the view by depth. Each cascade covers its slice's bounding
// sphere and moves by whole texels, so that shadows do not shimmer as the camera turns.
func (p *ShadowPlan) fitCascades(camera *scene.View, toward mgl32.Vec3, bounds scene.Box) {
	rotation := lookAlong(mgl32.Vec3{}, toward)
	casters, seen := transformBox(rotation, bounds), transformBox(camera.View, bounds)
	sceneRadius := max(casters.Max[0]-casters.Min[0], casters.Max[1]-casters.Min[1], bounds.Radius()/100) / 2
	near := max(camera.Near, -seen.Max[2], -seen.Min[2]*1e-4) // the camera's own may be next to nothing
	far := max(min(camera.Far, -seen.Min[2]), near)
	toLight := rotation.Mul4(camera.View.Inv())

	start := near
	for cascade := range maxCascades {
		end := splitDepth(near, far, float64(cascade+1)/maxCascades, camera.Ortho)
		centre, radius := sliceSphere(camera, start, end)
		centre = mgl32.TransformCoordinate(centre, toLight)
		whole := !(radius > 0 && radius < sceneRadius)
		if whole {
			centre, radius = casters.Center(), sceneRadius
		}
		p.Maps = append(p.Maps, ShadowMap{View: cascadeView(rotation, centre, radius, casters)})
		p.cascadeEnds[cascade] = end
		if whole { // a further cascade would be the same
			return
		}
		start = end
	}
}

// splitDepth blends an even split with a geometric one, which suits perspective.
func splitDepth(near, far float32, t float64, ortho bool) float32 {
	even := near + (far-near)*float32(t)
	if ortho || far <= 0 {
		return even
	}
	from := max(near, far/200)
	return 0.2*even + 0.8*from*float32(math.Pow(float64(far/from), t))
}

// sliceSphere bounds, in view space, what the camera sees between two depths.
func sliceSphere(camera *scene.View, near, far float32) (centre mgl32.Vec3, radius float32) {
	corner := mgl32.Vec2{1 / camera.Projection[0], 1 / camera.Projection[5]}.Len()
	depth, farCorner := (near+far)/2, corner
	if !camera.Ortho {
		depth, farCorner = min(depth*(1+corner*corner), far), corner*far
	}
	return mgl32.Vec3{0, 0, -depth}, mgl32.Vec2{farCorner, far - depth}.Len()
}

// cascadeView looks at a circle in the light's space, and is deep enough for every caster.
func cascadeView(rotation mgl32.Mat4, centre mgl32.Vec3, radius float32, casters scene.Box) scene.View {
	// The radius grows in steps, and leaves a border for the filter and the snapping.
	radius = float32(math.Exp2(math.Ceil(8*math.Log2(float64(radius)*1.02)) / 8))
	texel := 2 * radius / quadrant
	snap := func(v float32) float32 { return float32(math.Round(float64(v/texel))) * texel }
	margin := 0.02 * casters.Radius()
	eye := mgl32.Vec3{snap(centre[0]), snap(centre[1]), casters.Max[2] + margin}
	depth := eye[2] - casters.Min[2] + margin
	return scene.View{
		View:       mgl32.Translate3D(-eye[0], -eye[1], -eye[2]).Mul4(rotation),
		Projection: mgl32.Diag4(mgl32.Vec4{1 / radius, 1 / radius, -1 / depth, 1}),
		Eye:        mgl32.TransformCoordinate(eye, rotation.Transpose()),
		Far:        depth,
		Ortho:      true,
	}
}

func spotView(l *scene.PlacedLight, bounds scene.Box) scene.View {
	view := lookAlong(l.Position, direction(l))
	seen := transformBox(view, bounds)
	far := max(-seen.Min[2], bounds.Radius()/100) * 1.01
	if l.Range > 0 {
		far = min(far, l.Range)
	}
	near := min(max(-0.9*seen.Max[2], far/500), far/2)
	const widest = 80 * math.Pi / 180 // beyond it, too few texels are left for the middle
	focal := float32(1 / (1.02 * math.Tan(min(outerCone(l), widest))))
	return scene.View{
		View:       view,
		Projection: mgl32.Mat4{0: focal, 5: focal, 10: far / (near - far), 11: -1, 14: near * far / (near - far)},
		Eye:        l.Position,
		Near:       near,
		Far:        far,
	}
}

func lookAlong(eye, toward mgl32.Vec3) mgl32.Mat4 {
	up := mgl32.Vec3{0, 1, 0}
	if mgl32.Abs(toward[1]) > 0.99 {
		up = mgl32.Vec3{0, 0, -1}
	}
	return mgl32.LookAtV(mgl32.Vec3{}, toward, up).Mul4(mgl32.Translate3D(-eye[0], -eye[1], -eye[2]))
}

func transformBox(m mgl32.Mat4, box scene.Box) scene.Box {
	centre := mgl32.TransformCoordinate(box.Center(), m)
	extent := m.Mat3().Abs().Mul3x1(box.Max.Sub(box.Min).Mul(0.5))
	return scene.Box{Min: centre.Sub(extent), Max: centre.Add(extent)}
}

// shadowUniforms is a shadow map as Common/Lights_piece_ps.glsl reads it.
type shadowUniforms struct {
	fromWorld   mgl32.Mat4
	area, texel mgl32.Vec4
}

func (u *passUniforms) setShadows(plan *ShadowPlan) {
	if plan == nil {
		plan = &ShadowPlan{}
	}
	u.cascadeEnds, u.shadowMaps = plan.cascadeEnds.Vec2(), [MaxShadowMaps]shadowUniforms{}
	u.lastCascade, u.shadowedLights = int32(len(plan.Maps)-len(plan.lights)), int32(len(plan.lights))
	for i := range plan.Maps {
		u.shadowMaps[i] = plan.Maps[i].uniforms()
	}
}

func (m *ShadowMap) uniforms() shadowUniforms {
	const texel, border = 1.0 / ShadowAtlasSize, 1.5 / ShadowAtlasSize
	x, y, size := float32(m.X)*texel, float32(m.Y)*texel, float32(m.Size)*texel
	toAtlas := mgl32.Translate3D(x+size/2, y+size/2, 0).Mul4(mgl32.Scale3D(size/2, -size/2, 1))
	u := shadowUniforms{
		fromWorld: toAtlas.Mul4(m.View.Projection).Mul4(m.View.View),
		area:      mgl32.Vec4{x + border, y + border, x + size - border, y + size - border},
		texel:     mgl32.Vec4{1: 2 / (m.View.Projection[0] * float32(m.Size)), 2: texel},
	}
	if m.View.Ortho {
		u.texel[0], u.texel[1] = u.texel[1], 0
	}
	return u
}
