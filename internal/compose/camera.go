package compose

import (
	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/scene"
)

// camera is a pass's point of view: the renderer's, or by name the program's or the scene's.
type camera struct {
	name   string
	turn   turn
	warned bool
}

// place returns the lens and its world matrix. That is not ok for one that frames the scene.
func (cam *camera) place(c *Compositor) (lens scene.Camera, world mgl64.Mat4, ok bool) {
	given, isGiven := c.cameras[cam.name]
	if given.World != (mgl32.Mat4{}) {
		return given.Lens, widened(given.World, mgl64.Vec3{}), true
	}
	if cam.name != "" && !isGiven {
		if placed, ok := c.Scene.Camera(cam.name); ok {
			world, err := c.Scene.WorldMatrix64(placed.Node)
			return placed.Camera, world, err == nil
		}
		if !cam.warned && !c.Scene.Bounds().Empty() { // an empty scene may still be loading
			cam.warned = true
			c.Logger.Warn("the scene lacks a camera that the workspace names, so the default one is used", "camera", cam.name)
		}
	}
	return c.frame.Camera, widened(c.frame.CameraWorld, c.frame.CameraOrigin), c.frame.CameraWorld != mgl32.Mat4{}
}

// view is relative to the scene's origin.
func (cam *camera) view(c *Compositor, aspect float32, depth *target) scene.View {
	origin := c.Scene.Origin()
	bounds := c.Scene.BoundsFrom(origin)
	lens, place, ok := cam.place(c)
	given, isGiven := c.cameras[cam.name]
	if isGiven && given.World == (mgl32.Mat4{}) && !cam.turn.square {
		aspect = float32(c.frame.Width) / float32(c.frame.Height)
	}
	world := relative(place, origin)
	if !ok {
		world = scene.FrameAll(bounds, lens.FOV, aspect).World()
	}
	lens, world = cam.turn.apply(lens, world)
	if given.Mirror == (mgl32.Vec4{}) {
		v := c.viewOf(lens, world, aspect, bounds, depth)
		v.Origin = origin
		return v
	}
	m := mirrorFrom(given.Mirror, origin)
	v := lens.View(m.reflect(world), aspect, bounds)
	v.Origin = origin
	m.clip(&v)
	return v
}

// sameAs reports that two cameras see alike.
func (cam *camera) sameAs(other *camera) bool {
	return cam.name == other.name && cam.turn == other.turn
}
