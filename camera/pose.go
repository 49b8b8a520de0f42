package camera

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/scene"
)

// Pose is a [scene.Orbit] in double precision: an eye on a sphere around Target, looking at it.
type Pose struct {
	// Theta turns about +Y from +Z towards +X, and Phi tilts down from +Y. Both are in degrees.
	Theta, Phi float64
	Radius     float64
	Target     mgl64.Vec3
}

// FromOrbit widens an orbit.
func FromOrbit(o scene.Orbit) Pose {
	return Pose{float64(o.Theta), float64(o.Phi), float64(o.Radius), widen(o.Target)}
}

// FromView returns the pose that sees what a view does, but for any roll, with its
// target a distance ahead.
func FromView(v scene.View, distance float64) Pose {
	right, back := widen(v.View.Row(0).Vec3()), widen(v.View.Row(2).Vec3())
	return Pose{
		// From the right-hand axis, which looking straight down does not blur.
		Theta:  mgl64.RadToDeg(math.Atan2(-right.Z(), right.X())),
		Phi:    mgl64.RadToDeg(math.Atan2(math.Hypot(back.X(), back.Z()), back.Y())),
		Radius: distance, Target: v.Origin.Add(widen(v.Eye)).Sub(back.Mul(distance)),
	}
}

// Axes has the camera's right, up and back as its columns.
func (p Pose) Axes() mgl64.Mat3 {
	return mgl64.Rotate3DY(mgl64.DegToRad(p.Theta)).Mul3(mgl64.Rotate3DX(mgl64.DegToRad(p.Phi - 90)))
}

// Eye returns where the camera is.
func (p Pose) Eye() mgl64.Vec3 { return p.Target.Add(p.Axes().Col(2).Mul(p.Radius)) }

func widen(v [3]float32) mgl64.Vec3 { return mgl64.Vec3{float64(v[0]), float64(v[1]), float64(v[2])} }
