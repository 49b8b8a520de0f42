package window

import (
	"cmp"
	"math"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/scene"
)

const (
	// degreesPerHeight is the turn of a drag from the picture's top to its bottom.
	degreesPerHeight = 240
	zoomPerNotch     = 0.87
	// The distance from the target, in radii of the scene.
	nearest, farthest = 2e-3, 1e3
	// flightSpeed is in radii of the scene a second.
	flightSpeed = 0.6
	// glide is the time in which the camera covers most of the way to its goal.
	glide = 50 * time.Millisecond
)

// camera is a shot that the user can take over. All its distances are relative to
// the scene's size, so a model in millimetres handles like one in kilometres.
type camera struct {
	// Shot is what frames are drawn with. Its orbit glides towards goal.
	app.Shot
	goal   scene.Orbit
	bounds scene.Box
	// touched says that the user has moved it.
	touched bool
	flying  bool
	// pace is the flying speed, in wheel notches above the usual.
	pace float32
}

func (c *camera) cutTo(shot app.Shot) {
	c.Shot, c.goal, c.touched = shot, shot.Orbit, false
}

func (c *camera) moving() bool { return c.Placed == nil && c.Orbit != c.goal }

func (c *camera) size() float32 { return cmp.Or(c.bounds.Radius(), 1) }

// takeOver turns a scripted or placed camera into an orbit with the same view.
func (c *camera) takeOver() {
	if c.Placed != nil {
		view := c.Lens.View(c.Placed.World, 1, c.bounds)
		back := view.View.Row(2).Vec3()
		radius := max(view.Eye.Sub(c.bounds.Center()).Dot(back), c.size()/10)
		c.Orbit = scene.Orbit{
			// From the right-hand axis, which looking straight down does not blur.
			Theta:  degrees(math.Atan2(float64(-view.View.At(0, 2)), float64(view.View.At(0, 0)))),
			Phi:    degrees(math.Acos(float64(mgl32.Clamp(back.Y(), -1, 1)))),
			Radius: radius, Target: view.Eye.Sub(back.Mul(radius)),
		}
		c.goal = c.Orbit
	}
	c.Lens.Near, c.Lens.Far = 0, 0 // they suited only the place that it is leaving
	c.Placed, c.Scripted, c.touched = nil, false, true
}

func degrees(radians float64) float32 { return float32(radians * 180 / math.Pi) }

func eyeOf(o scene.Orbit) mgl32.Vec3 { return o.World().Col(3).Vec3() }

// turn orbits the target, or in flight looks around. The drag is in heights of the picture.
func (c *camera) turn(drag mgl32.Vec2) {
	c.takeOver()
	eye := eyeOf(c.goal)
	if c.flying {
		drag = drag.Mul(0.5)
	}
	c.goal.Theta -= drag.X() * degreesPerHeight
	c.goal.Phi = mgl32.Clamp(c.goal.Phi-drag.Y()*degreesPerHeight, 0, 180)
	if c.flying {
		c.goal.Target = c.goal.Target.Add(eye.Sub(eyeOf(c.goal)))
		c.Orbit = c.goal // a glide would swing the eye
	}
}

func (c *camera) halfTangent() float32 {
	return float32(math.Tan(float64(cmp.Or(c.Lens.FOV, math.Pi/4)) / 2))
}

// pan keeps what is at the target's distance under the pointer.
func (c *camera) pan(drag mgl32.Vec2) {
	c.takeOver()
	height := 2 * cmp.Or(c.Lens.OrthoHeight, c.limit(c.goal.Radius)*c.halfTangent())
	c.shift(mgl32.Vec3{-drag.X(), drag.Y(), 0}.Mul(height))
}

// shift moves the goal along its own axes.
func (c *camera) shift(by mgl32.Vec3) {
	c.goal.Target = c.goal.Target.Add(c.goal.World().Mat3().Mul3x1(by))
}

func (c *camera) limit(distance float32) float32 {
	return mgl32.Clamp(distance, nearest*c.size(), farthest*c.size())
}

func zoomFactor(notches float32) float32 { return float32(math.Pow(zoomPerNotch, float64(notches))) }

// wheel zooms, or in flight changes the speed.
func (c *camera) wheel(notches float32) {
	c.takeOver()
	switch {
	case c.flying:
		c.pace = mgl32.Clamp(c.pace+notches, -40, 20)
	case c.Lens.OrthoHeight != 0:
		c.Lens.OrthoHeight = c.limit(c.Lens.OrthoHeight * zoomFactor(notches))
	default:
		c.goal.Radius = c.limit(c.goal.Radius * zoomFactor(notches))
	}
}

// frame fits the scene into the picture, from the present direction.
func (c *camera) frame(aspect float32) {
	const margin = 1.05
	c.takeOver()
	c.Lens.OrthoHeight, c.goal.Target, c.goal.Radius = 0, c.bounds.Center(), 0
	toView, half := c.goal.World().Mat3().Transpose(), c.bounds.Max.Sub(c.bounds.Center())
	for i := 0; i < 8 && !c.bounds.Empty(); i++ {
		corner := half
		for axis := range corner {
			corner[axis] *= float32(1 - 2*(i>>axis&1))
		}
		p := toView.Mul3x1(corner)
		c.goal.Radius = max(c.goal.Radius, p.Z()+margin*max(mgl32.Abs(p.X())/aspect, mgl32.Abs(p.Y()))/c.halfTangent())
	}
	c.goal.Radius = c.limit(cmp.Or(c.goal.Radius, c.size()))
}

// advance flies where the thrust pushes, and glides.
func (c *camera) advance(elapsed time.Duration, thrust mgl32.Vec3) {
	if c.flying && thrust != (mgl32.Vec3{}) {
		c.takeOver()
		c.shift(thrust.Mul(flightSpeed * c.size() * float32(elapsed.Seconds()) / zoomFactor(c.pace)))
	}
	// What is left of the way. It ends, so that the window can idle.
	left := float32(math.Exp(-elapsed.Seconds() / glide.Seconds()))
	from, to := c.Orbit, c.goal
	c.Orbit = scene.Orbit{
		Theta: to.Theta + (from.Theta-to.Theta)*left, Phi: to.Phi + (from.Phi-to.Phi)*left,
		Radius: to.Radius + (from.Radius-to.Radius)*left, Target: to.Target.Add(from.Target.Sub(to.Target).Mul(left)),
	}
	const unseen = 1e-3 // of the distance, which is about a pixel
	turn := mgl32.DegToRad(mgl32.Abs(c.Orbit.Theta-to.Theta) + mgl32.Abs(c.Orbit.Phi-to.Phi))
	way := mgl32.Abs(c.Orbit.Radius-to.Radius) + c.Orbit.Target.Sub(to.Target).Len()
	if c.Orbit == from || turn < unseen && way <= unseen*to.Radius {
		c.Orbit = to
	}
}
