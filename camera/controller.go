// Package camera orbits, pans, zooms and flies a camera. It knows no window: give a
// [Controller] the pointer's and the keys' movements, and then in each frame
//
//	controller.Advance(elapsed)
//	controller.Aim(&r.Settings)
//
// It works in double precision, and so is as steady far from the origin as near it.
package camera

import (
	"cmp"
	"math"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/scene"
)

const (
	// degreesPerHeight is the turn of a drag from the picture's top to its bottom.
	degreesPerHeight = 240
	zoomPerNotch     = 0.87
	// glide is the time in which the camera covers most of the way to its goal.
	glide = 50 * time.Millisecond
)

// Controller is a camera that glides to where it is sent. Places and drags on the
// picture are in heights of it, to the right and down, so they feel the same at any size.
type Controller struct {
	Lens scene.Camera
	// Pose is where the camera is, and Goal where it is going. To follow a
	// character, set Goal.Target.
	Pose, Goal Pose
	// Nearest and Farthest, unless 0, limit how far it zooms from its target.
	Nearest, Farthest float64
}

// Cut jumps to a pose.
func (c *Controller) Cut(p Pose) { c.Pose, c.Goal = p, p }

// Orbit goes round the target, as if the drag turned the scene.
func (c *Controller) Orbit(dx, dy float64) {
	c.Goal.Theta -= dx * degreesPerHeight
	c.Goal.Phi = mgl64.Clamp(c.Goal.Phi-dy*degreesPerHeight, 0, 180)
}

// Look turns towards a drag, and stays in its place. With Move, it flies the camera.
func (c *Controller) Look(dx, dy float64) {
	eye := c.Goal.Eye()
	c.Orbit(dx/2, dy/2)
	c.Goal.Target = c.Goal.Target.Add(eye.Sub(c.Goal.Eye()))
	c.Pose = c.Goal // a glide would swing the eye
}

// Move goes along the camera's own axes: right, up and back.
func (c *Controller) Move(by mgl64.Vec3) { c.Goal.Target = c.Goal.Target.Add(c.Goal.Axes().Mul3x1(by)) }

// Pan keeps what is at the target's distance under the pointer.
func (c *Controller) Pan(dx, dy float64) { c.Goal.Target = c.PointAt(-dx, -dy) }

// PointAt returns what lies at the target's distance, at a place from the picture's centre.
func (c *Controller) PointAt(x, y float64) mgl64.Vec3 {
	height := 2 * cmp.Or(math.Abs(float64(c.Lens.OrthoHeight)), c.limit(c.Goal.Radius)*c.halfTangent())
	return c.Goal.Target.Add(c.Goal.Axes().Mul3x1(mgl64.Vec3{x * height, -y * height, 0}))
}

func (c *Controller) halfTangent() float64 {
	return math.Tan(float64(cmp.Or(c.Lens.FOV, math.Pi/4)) / 2)
}

// limit keeps a distance well within what float32 can square, whatever the limits.
func (c *Controller) limit(distance float64) float64 {
	return mgl64.Clamp(distance, cmp.Or(c.Nearest, 1e-12), cmp.Or(c.Farthest, 1e12))
}

// Zoom goes nearer to the target, by notches of a wheel.
func (c *Controller) Zoom(notches float64) { c.ZoomAt(c.Goal.Target, notches) }

// ZoomAt goes nearer to a point, which keeps its place in the picture.
func (c *Controller) ZoomAt(point mgl64.Vec3, notches float64) {
	before := c.limit(cmp.Or(math.Abs(float64(c.Lens.OrthoHeight)), c.Goal.Radius))
	after := c.limit(before * math.Pow(zoomPerNotch, notches))
	c.Goal.Target = point.Add(c.Goal.Target.Sub(point).Mul(after / before))
	if c.Lens.OrthoHeight == 0 {
		c.Goal.Radius = after
	} else {
		c.Lens.OrthoHeight, c.Pose = float32(after), c.Goal // a lens does not glide
	}
}

// Pivot makes a point the target and brings it to the picture's centre, at the depth that it has.
func (c *Controller) Pivot(point mgl64.Vec3) {
	c.Goal.Radius, c.Goal.Target = c.limit(c.Goal.Eye().Sub(point).Dot(c.Goal.Axes().Col(2))), point
}

// Frame fits a box, which is relative to origin, into the picture from the present
// direction. The aspect is width over height.
func (c *Controller) Frame(box scene.Box, origin mgl64.Vec3, aspect float64) {
	const margin = 1.05
	if box.Empty() || !(aspect > 0) {
		return
	}
	toView, half := c.Goal.Axes().Transpose(), widen(box.Max).Sub(widen(box.Min)).Mul(0.5)
	var radius, height float64
	for i := range 8 {
		corner := half
		for axis := range corner {
			corner[axis] *= float64(1 - 2*(i>>axis&1))
		}
		p := toView.Mul3x1(corner)
		reach := margin * max(math.Abs(p.X())/aspect, math.Abs(p.Y()))
		radius, height = max(radius, p.Z()+reach/c.halfTangent()), max(height, reach)
	}
	c.Goal.Radius, c.Goal.Target = c.limit(cmp.Or(radius, c.Goal.Radius)), origin.Add(widen(box.Min)).Add(half)
	if c.Lens.OrthoHeight != 0 && height > 0 {
		c.Lens.OrthoHeight = float32(height)
	}
}

// Moving reports that the camera has yet to reach its goal. It does, so a window can idle.
func (c *Controller) Moving() bool { return c.Pose != c.Goal }

// Advance glides for a time.
func (c *Controller) Advance(elapsed time.Duration) {
	if elapsed <= 0 {
		return
	}
	left := math.Exp(-elapsed.Seconds() / glide.Seconds())
	from, to := c.Pose, c.Goal
	c.Pose = Pose{
		Theta: to.Theta + (from.Theta-to.Theta)*left, Phi: to.Phi + (from.Phi-to.Phi)*left,
		Radius: to.Radius + (from.Radius-to.Radius)*left, Target: to.Target.Add(from.Target.Sub(to.Target).Mul(left)),
	}
	const unseen = 1e-3 // of the distance, which is about a pixel
	turn := mgl64.DegToRad(math.Abs(c.Pose.Theta-to.Theta) + math.Abs(c.Pose.Phi-to.Phi))
	way := math.Abs(c.Pose.Radius-to.Radius) + c.Pose.Target.Sub(to.Target).Len()
	if c.Pose == from || turn < unseen && way <= unseen*c.limit(to.Radius) {
		c.Pose = to
	}
}

// Aim sets a renderer's camera.
func (c *Controller) Aim(s *kiln.Settings) {
	eye := c.Pose.Eye()
	at := [3]float32{float32(eye[0]), float32(eye[1]), float32(eye[2])}
	s.Camera, s.CameraWorld = c.Lens, scene.Orbit{Theta: float32(math.Mod(c.Pose.Theta, 360)), Phi: float32(c.Pose.Phi), Target: at}.World()
	s.CameraOrigin = eye.Sub(widen(at)) // only what rounding lost, so that CameraWorld means what it seems to
}
