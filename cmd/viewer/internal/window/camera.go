package window

import (
	"cmp"
	"math"
	"time"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/camera"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/scene"
)

const (
	// The distance from the target, in radii of the scene.
	nearest, farthest = 2e-3, 1e3
	// flightSpeed is in radii of the scene a second, and rises by pacePerNotch.
	flightSpeed, pacePerNotch = 0.6, 1.15
)

// viewpoint is a shot that the user can take over. All its distances are relative to
// the scene's size, so a model in millimetres handles like one in kilometres.
type viewpoint struct {
	camera.Controller
	// shot has the say while it is placed or scripted.
	shot app.Shot
	// bounds are the scene's, relative to origin.
	bounds scene.Box
	origin mgl64.Vec3
	// touched says that the user has moved it.
	touched bool
	flying  bool
	// pace is the flying speed, in wheel notches above the usual.
	pace float64
}

func (c *viewpoint) cutTo(shot app.Shot) {
	c.shot, c.Lens, c.touched = shot, shot.Lens, false
	pose := camera.FromOrbit(shot.Orbit)
	pose.Target = pose.Target.Add(shot.Origin)
	c.Cut(pose)
}

func (c *viewpoint) measure(s *scene.Scene) {
	c.origin, c.bounds = s.Origin(), s.BoundsFrom(s.Origin())
}

func (c *viewpoint) size() float64 { return float64(cmp.Or(c.bounds.Radius(), 1)) }

// takeOver turns a scripted or placed camera into an orbit with the same view.
func (c *viewpoint) takeOver() *camera.Controller {
	if placed := c.shot.Placed; placed != nil {
		view := c.shot.Lens.View(placed.World, 1, c.bounds)
		view.Origin = c.shot.Origin
		x, y, z := c.shot.Origin.Sub(c.origin).Elem()
		ahead := view.Eye.Add(mgl32.Vec3{float32(x), float32(y), float32(z)}).Sub(c.bounds.Center()).Dot(view.View.Row(2).Vec3())
		c.Lens = c.shot.Lens
		c.Cut(camera.FromView(view, max(float64(ahead), c.size()/10)))
	}
	c.Lens.Near, c.Lens.Far = 0, 0 // they suited only the place that it is leaving
	c.Nearest, c.Farthest = nearest*c.size(), farthest*c.size()
	c.shot, c.touched = app.Shot{}, true
	return &c.Controller
}

// turn orbits the target, or in flight looks around.
func (c *viewpoint) turn(dx, dy float64) {
	if c.flying {
		c.takeOver().Look(dx, dy)
	} else {
		c.takeOver().Orbit(dx, dy)
	}
}

// wheel zooms towards a place, in heights of the picture from its centre. In flight it changes the speed.
func (c *viewpoint) wheel(notches, x, y float64) {
	if c.flying {
		c.pace = mgl64.Clamp(c.pace+notches, -40, 20)
	} else {
		c.takeOver()
		c.ZoomAt(c.PointAt(x, y), notches)
	}
}

// frame fits a box, which is relative to origin, into the picture, in perspective.
func (c *viewpoint) frame(box scene.Box, aspect float32) {
	c.takeOver().Lens.OrthoHeight = 0
	c.Frame(box, c.origin, float64(aspect))
}

// advance flies where the thrust pushes, and glides.
func (c *viewpoint) advance(elapsed time.Duration, thrust mgl64.Vec3) {
	if c.flying && thrust != (mgl64.Vec3{}) {
		c.takeOver().Move(thrust.Mul(flightSpeed * c.size() * elapsed.Seconds() * math.Pow(pacePerNotch, c.pace)))
	}
	c.Advance(elapsed)
}

func (c *viewpoint) aim(r *kiln.Renderer) {
	if c.shot.Placed != nil {
		c.shot.Aim(r)
	} else {
		c.Aim(&r.Settings)
	}
}
