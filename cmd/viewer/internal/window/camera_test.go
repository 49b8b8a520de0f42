package window

import (
	"testing"

	"github.com/go-gl/glfw/v3.3/glfw"
	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/scene"
)

var primary = buttonChange{primary: true}

func worldOf(s kiln.Settings) mgl32.Mat4 {
	return mgl32.Translate3D(float32(s.CameraOrigin[0]), float32(s.CameraOrigin[1]), float32(s.CameraOrigin[2])).Mul4(s.CameraWorld)
}

// project returns the pixel at which a point was last drawn, and its depth.
func (r *rig) project(point mgl32.Vec3) mgl32.Vec3 {
	s := r.current
	view := s.Settings.Camera.View(worldOf(s.Settings), s.aspect(), s.Scene().Bounds())
	p := mgl32.TransformCoordinate(point, view.Projection.Mul4(view.View))
	return mgl32.Vec3{(1 + p.X()) / 2 * float32(r.fake.width), (1 - p.Y()) / 2 * float32(r.fake.height), p.Z()}
}

func TestControlsFeelTheSameAtEveryScale(t *testing.T) {
	var want mgl32.Vec3
	for i, size := range []float32{1, 1e-3, 1e4} {
		r := open(t, card(size).Write(t, "card.glb"))
		r.drag(primary, pointerMove{400, 300}, pointerMove{450, 280})
		r.drag(buttonChange{}, pointerMove{400, 300}, pointerMove{430, 340})
		r.send(wheel(-2))
		r.settle()
		got := r.project(mgl32.Vec3{size, size, 0})
		if i == 0 {
			want = got
		} else if got.Sub(want).Len() > 0.5 {
			t.Errorf("at size %g the corner is at %v, and at size 1 at %v", size, got, want)
		}

		for _, notches := range []wheel{1000, -1000} {
			r.send(notches)
			r.settle()
			at := r.current.camera.Goal.Target
			if depth := r.project(mgl32.Vec3{float32(at[0]), float32(at[1]), float32(at[2])}).Z(); !(depth >= 0 && depth <= 1) && notches > 0 {
				t.Errorf("size %g: zooming in clips the target, at depth %g", size, depth)
			}
			r.press("F")
			r.settle()
			corner := r.project(mgl32.Vec3{size, size, 0})
			if corner.X() < 500 || corner.X() > 1000 || corner.Y() < 0 || corner.Y() > 200 {
				t.Errorf("size %g: after %g notches, F puts the top right corner at %v", size, notches, corner)
			}
		}
	}
}

func TestPanKeepsTheTargetUnderThePointer(t *testing.T) {
	for _, button := range []buttonChange{{}, {primary: true, shift: true}} {
		r := open(t, card(1).Write(t, "card.glb"))
		r.drag(button, pointerMove{500, 300}, pointerMove{380, 350})
		r.settle()
		if got := r.project(mgl32.Vec3{}).Vec2(); got.Sub(mgl32.Vec2{380, 350}).Len() > 0.5 {
			t.Errorf("%+v: the centre is at %v", button, got)
		}
		r.press("Home")
		r.settle()
		if got := r.project(mgl32.Vec3{}).Vec2(); got.Sub(mgl32.Vec2{500, 300}).Len() > 0.5 {
			t.Errorf("after Home the centre is at %v", got)
		}
	}
}

func TestTakingOverKeepsTheView(t *testing.T) {
	for _, orbit := range []scene.Orbit{{Theta: 130, Phi: 40, Radius: 5}, {Theta: -70, Radius: 3}, {Phi: 180, Radius: 9, Target: mgl32.Vec3{1, 2, 3}}} {
		c := viewpoint{bounds: scene.Box{Min: mgl32.Vec3{-1, -1, -1}, Max: mgl32.Vec3{1, 1, 1}}}
		c.cutTo(app.Shot{Placed: &scene.PlacedCamera{World: orbit.World()}})
		c.takeOver()
		near := func(a, b float32) bool { return mgl32.Abs(a-b) < 1e-2 }
		var s kiln.Settings
		if c.Aim(&s); c.shot.Placed != nil || !worldOf(s).ApproxFuncEqual(orbit.World(), near) {
			t.Errorf("%+v became %+v", orbit, c.Pose)
		}
	}
}

func TestFlight(t *testing.T) {
	r := open(t, card(1).Write(t, "card.glb"), "--orbit", "0,90,5")
	r.press("G")
	r.drag(primary, pointerMove{400, 300}, pointerMove{475, 300})
	r.settle()
	c := &r.current.camera
	if eye := c.Pose.Eye(); eye.Sub(mgl64.Vec3{0, 0, 5}).Len() > 1e-3 || c.Pose.Target.X() <= 0 {
		t.Fatalf("a drag to the right should look right from the same place: eye %v, target %v", eye, c.Pose.Target)
	}

	r.send(keyChange{glfw.KeyW, true}, keystroke{name: "W", key: glfw.KeyW}, keyChange{glfw.KeyW, false})
	r.settle()
	if eye := c.Pose.Eye(); eye.Z() >= 5 || eye.X() <= 0 {
		t.Errorf("a tap of W should go where it looks: eye %v", eye)
	}
	if r.current.Settings.Wireframe {
		t.Error("W switched the wireframe in flight")
	}
	if r.press("Esc"); c.flying || r.quit {
		t.Errorf("after Esc: flying %t, quit %t", c.flying, r.quit)
	}
}
