package app

import (
	"fmt"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/scene"
)

// Shot is a camera: one of the scene's, or else an orbit.
type Shot struct {
	Lens  scene.Camera
	Orbit scene.Orbit
	// Origin is the point of the world that Orbit and Placed are relative to.
	Origin mgl64.Vec3
	// Placed is the scene's camera, if the flags chose one.
	Placed *scene.PlacedCamera
	// Scripted says that the demo's own camera is in use, which moves with time.
	Scripted bool
}

// Shot returns the camera that the flags ask for. The demo may be nil.
func (f *Flags) Shot(s *scene.Scene, d *demo.Demo, aspect float32) (Shot, error) {
	if f.Camera != "" {
		cameras := s.Cameras()
		var names []string
		for _, camera := range cameras {
			names = append(names, camera.Name)
		}
		index, err := pick("camera", f.Camera, names)
		if err != nil {
			return Shot{}, fmt.Errorf("the scene: %w", err)
		}
		return Shot{Lens: cameras[index].Camera, Placed: &cameras[index]}, nil
	}

	shot := f.Overview(s, aspect)
	if d != nil && !f.orbit.given && !f.target.given {
		shot.Orbit, shot.Origin, shot.Scripted = d.Camera(f.Time), mgl64.Vec3{}, true
		if !f.Given("fov") {
			shot.Lens = d.LensFor(aspect)
		}
	}
	if f.orbit.given {
		o := f.orbit.value
		shot.Orbit = scene.Orbit{Theta: float32(o[0]), Phi: float32(o[1]), Radius: float32(o[2]), Target: shot.Orbit.Target}
	}
	if f.target.given {
		shot.Origin, shot.Orbit.Target = f.target.value, mgl32.Vec3{}
		if d == nil {
			shot.Origin = f.Up.ToWorld(shot.Origin)
		}
	}
	if f.orbit.short {
		shot.Orbit = shot.Orbit.Fit(s.BoundsFrom(shot.Origin), shot.Lens.FOV, aspect)
	}
	return shot, nil
}

// Overview returns the camera that frames the whole scene.
func (f *Flags) Overview(s *scene.Scene, aspect float32) Shot {
	x, y, z := s.Bounds().Center().Elem()
	s.Follow(mgl64.Vec3{float64(x), float64(y), float64(z)})
	fov := mgl32.DegToRad(float32(f.FOV))
	return Shot{Lens: scene.Camera{FOV: fov}, Origin: s.Origin(), Orbit: scene.FrameAll(s.BoundsFrom(s.Origin()), fov, aspect)}
}

// Aim points the renderer's camera. A camera of the scene's follows its node.
func (s *Shot) Aim(r *kiln.Renderer) {
	world := s.Orbit.World()
	if s.Placed != nil {
		if precise, err := r.Scene().WorldMatrix64(s.Placed.Node); err == nil {
			s.Origin = precise.Col(3).Vec3()
			for i, x := range precise.Mat3().Mat4() {
				s.Placed.World[i] = float32(x)
			}
		}
		if lens, ok := r.Scene().CameraOf(s.Placed.Node); ok {
			s.Lens = lens
		}
		world = s.Placed.World
	}
	r.Settings.Camera, r.Settings.CameraWorld, r.Settings.CameraOrigin = s.Lens, world, s.Origin
}

// fitAllRound returns a shot's orbit, from far enough to hold the scene as Theta
// turns. It keeps a radius that was asked for.
func (f *Flags) fitAllRound(s *scene.Scene, shot Shot) scene.Orbit {
	orbit := shot.Orbit
	if shot.Scripted || f.orbit.given && !f.orbit.short {
		return orbit
	}
	bounds := s.BoundsFrom(shot.Origin)
	for theta := 0; theta < 360; theta += 5 {
		turned := scene.Orbit{Theta: float32(theta), Phi: orbit.Phi, Target: orbit.Target}
		orbit.Radius = max(orbit.Radius, turned.Fit(bounds, shot.Lens.FOV, f.Size.Aspect()).Radius)
	}
	return orbit
}
