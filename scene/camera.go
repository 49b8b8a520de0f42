package scene

import (
	"math"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// View is a camera ready to draw with. Clip space has +Y up and depth from 0 to 1.
type View struct {
	View, Projection mgl32.Mat4
	Eye              mgl32.Vec3
	Near, Far        float32
	Ortho            bool
	// Origin is the point of the world that View and Eye are relative to.
	Origin mgl64.Vec3
}

const (
	// nearestFit is the least that a fitted Near may be, as a share of Far. The
	// depth buffer still resolves a thousandth of Far at the far plane.
	nearestFit = 1e-4
	// emptyFar is the fitted Far when there is nothing ahead to fit.
	emptyFar = 1000
)

// View places the camera by a world matrix, whose scale it ignores. The aspect
// is width over height. A Near or Far of 0 is fitted to bounds.
func (c Camera) View(world mgl32.Mat4, aspect float32, bounds Box) View {
	m := toAffine(world)
	right, up, back := axesOf(&m)
	v := View{Eye: column(&m, 3), Ortho: c.OrthoHeight != 0}
	v.View = toMat4(&affine{right.Vec4(-right.Dot(v.Eye)), up.Vec4(-up.Dot(v.Eye)), back.Vec4(-back.Dot(v.Eye))})
	v.Near, v.Far = c.clipPlanes(v.Eye, back, bounds)

	aspect = usableAspect(aspect)
	depth, zoom := v.Near-v.Far, aspect/max(aspect, c.Aspect)
	if v.Ortho {
		y := zoom / abs(c.OrthoHeight)
		v.Projection = mgl32.Mat4{0: y / aspect, 5: y, 10: 1 / depth, 14: v.Near / depth, 15: 1}
	} else {
		y := zoom / halfTangent(c.FOV)
		v.Projection = mgl32.Mat4{0: y / aspect, 5: y, 10: v.Far / depth, 11: -1, 14: v.Far / depth * v.Near}
	}
	return v
}

func (c Camera) clipPlanes(eye, back mgl32.Vec3, bounds Box) (near, far float32) {
	e := bounds.extent()
	middle := eye.Sub(e.center).Dot(back)
	reach := abs(back[0])*e.half[0] + abs(back[1])*e.half[1] + abs(back[2])*e.half[2]
	reach += (abs(middle) + reach) / 100 // so that nothing lies on a plane
	nearest, farthest := middle-reach, middle+reach
	if bounds.Empty() || farthest <= 0 || !finite(farthest) {
		nearest, farthest = 0, emptyFar
	}

	ortho := c.OrthoHeight != 0
	near, far = c.Near, c.Far
	if !ortho {
		near = max(near, 0)
	}
	if far <= max(near, 0) {
		far = max(farthest, 2*near)
	}
	if near == 0 {
		if nearest > 0 && nearest < far {
			near = nearest
		}
		if !ortho {
			near = max(near, far*nearestFit)
		}
	}
	return near, far
}

// axesOf returns the right-handed unit axes of m, keeping the direction of Z and
// as much of Y as it can.
func axesOf(m *affine) (right, up, back mgl32.Vec3) {
	back, ok := unit(column(m, 2))
	if !ok {
		if back, ok = unit(column(m, 0).Cross(column(m, 1))); !ok {
			back = mgl32.Vec3{0, 0, 1}
		}
	}
	for _, hint := range [...]mgl32.Vec3{column(m, 1), back.Cross(column(m, 0)), {0, 1, 0}, {0, 0, -1}} {
		if right, ok = unit(hint.Cross(back)); ok {
			break
		}
	}
	return right, back.Cross(right), back
}

// halfTangent returns the tangent of half of a Camera.FOV.
func halfTangent(fov float32) float32 {
	const widest = math.Pi * 179 / 180
	if fov <= 0 || !finite(fov) {
		fov = math.Pi / 4
	}
	return float32(math.Tan(min(float64(fov), widest) / 2))
}

// usableAspect survives a window with no area.
func usableAspect(aspect float32) float32 {
	if aspect <= 0 || !finite(aspect) {
		return 1
	}
	return aspect
}

// Orbit places a camera on a sphere around Target, looking at it.
type Orbit struct {
	// Theta turns about +Y from +Z towards +X, and Phi tilts down from +Y. Both are in degrees.
	Theta, Phi float32
	// Radius of 0 puts the eye on the target.
	Radius float32
	Target mgl32.Vec3
}

// World returns the camera's world matrix.
func (o Orbit) World() mgl32.Mat4 {
	right, up, back := o.axes()
	eye := o.Target.Add(back.Mul(o.Radius))
	return mgl32.Mat4FromCols(right.Vec4(0), up.Vec4(0), back.Vec4(0), eye.Vec4(1))
}

func (o Orbit) axes() (right, up, back mgl32.Vec3) {
	sinTheta, cosTheta := math.Sincos(float64(o.Theta) * math.Pi / 180)
	sinPhi, cosPhi := math.Sincos(float64(o.Phi) * math.Pi / 180)
	back = mgl32.Vec3{float32(sinPhi * sinTheta), float32(cosPhi), float32(sinPhi * cosTheta)}
	right = mgl32.Vec3{float32(cosTheta), 0, float32(-sinTheta)}
	return right, back.Cross(right), back
}

// FrameAll returns a three-quarter view that just holds bounds. The field of
// view is as in [Camera].
func FrameAll(bounds Box, fov, aspect float32) Orbit {
	return Orbit{Theta: 30, Phi: 70, Target: bounds.Center()}.Fit(bounds, fov, aspect)
}

// Fit returns the orbit with the radius that just holds bounds.
func (o Orbit) Fit(bounds Box, fov, aspect float32) Orbit {
	const margin = 1.05
	e := bounds.extent()
	o.Radius = 0
	right, up, back := o.axes()
	tanY := halfTangent(fov) / margin
	tanX := tanY * usableAspect(aspect)
	for i := range 8 {
		corner := e.half
		for axis := range corner {
			if i>>axis&1 != 0 {
				corner[axis] = -corner[axis]
			}
		}
		corner = corner.Add(e.center.Sub(o.Target))
		clearance := max(abs(corner.Dot(right))/tanX, abs(corner.Dot(up))/tanY)
		o.Radius = max(o.Radius, corner.Dot(back)+clearance)
	}
	if o.Radius == 0 {
		o.Radius = 1
	}
	return o
}
