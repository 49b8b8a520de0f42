package shading

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

const (
	// However far the view, the first cascade ends within this many metres of a camera
	// that is in the scene, and each but the last is at most so many times as long.
	firstCascade  = 15
	cascadeGrowth = 4
	// A cascade holds casters up to this many of its radii away. Further, depth would be coarser than a texel.
	cascadeReach = 1024
)

// addCascades splits the view by depth. Each cascade covers its slice's bounding
// sphere, which keeps its size as the camera turns.
func (p *ShadowPlan) addCascades(s *shadow, camera *scene.View, toward mgl32.Vec3, bounds scene.Box) {
	rotation := lookAlong(mgl32.Vec3{}, toward)
	casters := transformBox(rotation, bounds)
	sceneRadius := max(casters.Max[0]-casters.Min[0], casters.Max[1]-casters.Min[1], bounds.Radius()/100) / 2
	toLight := rotation.Mul4(camera.View.Inv())
	near, far := depthRange(camera, bounds)
	limit, count := far, len(s.slot.Sizes)
	if s.slot.fitted {
		if !camera.Ortho {
			limit = max(near*cascadeGrowth, firstCascade)
		}
		if far <= 1.5*limit*cascadeGrowth*cascadeGrowth {
			count--
		}
	}
	lambda := s.slot.Lambda
	if camera.Ortho {
		lambda = 0
	}

	start := near
	for cascade := range count {
		end, last := far, cascade == count-1
		if !last {
			end = min(splitDepth(near, far, float64(cascade+1)/float64(count), lambda), limit)
		}
		centre, radius := sliceSphere(camera, start, end)
		centre = mgl32.TransformCoordinate(centre, toLight)
		if !(radius > 0 && radius < sceneRadius) { // a further cascade would be the same
			centre, radius, last = casters.Center(), sceneRadius, true
		}
		p.add(s, cascadeView(rotation, centre, radius, casters), s.slot.Sizes[cascade], 1/float32(1+cascade))
		if last {
			return
		}
		s.ends[cascade], start, limit = end, end, limit*cascadeGrowth
	}
}

// depthRange returns the depths between which the camera may see something.
func depthRange(camera *scene.View, bounds scene.Box) (near, far float32) {
	seen := transformBox(camera.View, bounds)
	near = max(camera.Near, -seen.Max[2], min(-seen.Min[2]*1e-4, 1)) // the camera's own may be next to nothing
	if !camera.Ortho {
		corner := cornerOf(camera)
		near = max(near, gaps(camera.Eye, bounds).Len()/sqrt(1+corner*corner))
	}
	return near, max(min(camera.Far, -seen.Min[2]), near)
}

// gaps returns how far a point is outside a box along each axis.
func gaps(point mgl32.Vec3, box scene.Box) (gaps mgl32.Vec3) {
	for axis, v := range point {
		gaps[axis] = max(box.Min[axis]-v, v-box.Max[axis], 0)
	}
	return gaps
}

// splitDepth blends an even split with a geometric one, which suits perspective.
func splitDepth(near, far float32, t float64, lambda float32) float32 {
	even := near + (far-near)*float32(t)
	if far <= 0 {
		return even
	}
	from := max(near, far/200)
	return (1-lambda)*even + lambda*from*float32(math.Pow(float64(far/from), t))
}

// cornerOf returns how far the picture's corners are from its centre, at depth 1.
func cornerOf(camera *scene.View) float32 {
	return mgl32.Vec2{1 / camera.Projection[0], 1 / camera.Projection[5]}.Len()
}

// sliceSphere bounds, in view space, what the camera sees between two depths.
func sliceSphere(camera *scene.View, near, far float32) (centre mgl32.Vec3, radius float32) {
	corner := cornerOf(camera)
	depth, farCorner := (near+far)/2, corner
	if !camera.Ortho {
		depth, farCorner = min(depth*(1+corner*corner), far), corner*far
	}
	return mgl32.Vec3{0, 0, -depth}, mgl32.Vec2{farCorner, far - depth}.Len()
}

// cascadeView looks at a circle in the light's space, and is deep enough for the casters.
func cascadeView(rotation mgl32.Mat4, centre mgl32.Vec3, radius float32, casters scene.Box) scene.View {
	radius = float32(math.Exp2(math.Ceil(8*math.Log2(float64(radius))) / 8)) // it grows in steps
	middle, reach := mgl32.Clamp(centre[2], casters.Min[2], casters.Max[2]), cascadeReach*radius
	top, bottom := min(casters.Max[2], middle+reach), max(casters.Min[2], middle-reach)
	margin := 0.02 * min(casters.Radius(), reach)
	depth := top - bottom + 2*margin
	return scene.View{
		View:       mgl32.Translate3D(-centre[0], -centre[1], -top-margin).Mul4(rotation),
		Projection: mgl32.Diag4(mgl32.Vec4{1 / radius, 1 / radius, -1 / depth, 1}),
		Far:        depth,
		Ortho:      true,
	}
}

// addCube gives a map to each face that has some of the bounds before it.
func (p *ShadowPlan) addCube(s *shadow, l *scene.PlacedLight, bounds scene.Box, exposure float32) {
	aside := gaps(l.Position, bounds)
	for face := range 6 {
		var toward mgl32.Vec3
		axis := face / 2
		toward[axis] = float32(1 - 2*(face%2))
		ahead := max(bounds.Min.Sub(l.Position).Dot(toward), bounds.Max.Sub(l.Position).Dot(toward))
		if ahead > 0 && ahead >= max(aside[(axis+1)%3], aside[(axis+2)%3]) {
			p.add(s, lightView(l, toward, math.Pi/4, bounds, exposure), s.slot.Sizes[0]/2, 0.5)
		} else {
			s.maps[face], s.count = -1, face+1
		}
	}
}

// lightView looks from a point or spot light, up to an angle from a direction.
func lightView(l *scene.PlacedLight, toward mgl32.Vec3, angle float64, bounds scene.Box, exposure float32) scene.View {
	view := lookAlong(l.Position, toward)
	seen := transformBox(view, bounds)
	// A far plane that is further than the light shows would only push the near one out.
	far := min(max(-seen.Min[2], bounds.Radius()/100)*1.01, reach(l, 1e-3/exposure))
	if l.Range > 0 {
		far = min(far, l.Range)
	}
	near := min(max(-0.9*seen.Max[2], far/2000), far/2)
	focal := float32(1 / math.Tan(angle))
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
