package camera_test

import (
	"math"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/camera"
	"github.com/kiln-render/kiln/scene"
)

// place returns where a point is, in heights of the picture from its centre.
func place(c *camera.Controller, point mgl64.Vec3) mgl64.Vec2 {
	p := c.Pose.Axes().Transpose().Mul3x1(point.Sub(c.Pose.Eye()))
	height := -2 * p.Z() * math.Tan(math.Pi/8)
	if c.Lens.OrthoHeight != 0 {
		height = 2 * float64(c.Lens.OrthoHeight)
	}
	return mgl64.Vec2{p.X(), -p.Y()}.Mul(1 / height)
}

// each runs a test in both projections, at the origin and at the Earth's surface.
func each(t *testing.T, test func(c *camera.Controller, want func(what string, point mgl64.Vec3, x, y float64))) {
	for _, lens := range []scene.Camera{{}, {OrthoHeight: 0.3}} {
		for _, target := range []mgl64.Vec3{{}, {4e6, 3e6, -4e6}} {
			c := &camera.Controller{Lens: lens}
			c.Cut(camera.Pose{Theta: 40, Phi: 60, Radius: 0.5, Target: target})
			test(c, func(what string, point mgl64.Vec3, x, y float64) {
				t.Helper()
				for frames := 0; c.Moving(); frames++ {
					if c.Advance(time.Second / 60); frames > 60 {
						t.Fatalf("%s: the glide does not end", what)
					}
				}
				if got := place(c, point); !(got.Sub(mgl64.Vec2{x, y}).Len() < 1e-5) {
					t.Errorf("%s, %+v at %v: the point is at %v, want %g, %g", what, lens, target, got, x, y)
				}
			})
		}
	}
}

func TestPointsStayUnderThePointer(t *testing.T) {
	each(t, func(c *camera.Controller, want func(string, mgl64.Vec3, float64, float64)) {
		point := c.PointAt(0.3, -0.1)
		want("at first", point, 0.3, -0.1)
		c.Pan(-0.1, 0.3)
		want("after a pan", point, 0.2, 0.2)
		nearer := point.Add(c.Pose.Axes().Col(2).Mul(0.1))
		at := place(c, nearer)
		c.ZoomAt(nearer, 9)
		want("after a zoom", nearer, at.X(), at.Y())
		c.Pivot(point)
		c.Orbit(0.2, -0.1)
		want("after an orbit", point, 0, 0)
	})
}

func TestFlight(t *testing.T) {
	each(t, func(c *camera.Controller, want func(string, mgl64.Vec3, float64, float64)) {
		eye := c.Pose.Eye()
		c.Look(0.2, 0.1)
		ahead := c.Goal.Target
		c.Move(mgl64.Vec3{0, 0, -0.001})
		want("flying ahead", ahead, 0, 0)
		if way := c.Pose.Eye().Sub(eye).Len(); math.Abs(way-0.001) > 1e-7 {
			t.Errorf("a millimetre's flight went %g", way)
		}
	})
}

func TestFrameJustHoldsTheBox(t *testing.T) {
	each(t, func(c *camera.Controller, want func(string, mgl64.Vec3, float64, float64)) {
		origin, reach := c.Pose.Target, 0.0
		c.Frame(scene.Box{Min: mgl32.Vec3{1, 1, 1}, Max: mgl32.Vec3{3, 3, 3}}, origin, 1)
		want("the centre", origin.Add(mgl64.Vec3{2, 2, 2}), 0, 0)
		for i := range 8 {
			at := place(c, origin.Add(mgl64.Vec3{float64(1 + i&1*2), float64(1 + i&2), float64(1 + i&4/2)}))
			reach = max(reach, math.Abs(at.X()), math.Abs(at.Y()))
		}
		if reach < 0.45 || reach > 0.5 {
			t.Errorf("it reaches %g from the centre", reach)
		}
	})
}

func TestZoomKeepsToItsLimits(t *testing.T) {
	c := camera.Controller{Nearest: 1, Farthest: 9}
	for notches, want := range map[float64]float64{1e9: 1, -1e9: 9} {
		if c.Zoom(notches); c.Goal != (camera.Pose{Radius: want}) {
			t.Errorf("%g notches end at %+v", notches, c.Goal)
		}
	}
}
