package compose

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/scene"
)

// camera is a pass's point of view: the renderer's, or one of the scene's by name.
type camera struct {
	name   string
	warned bool
}

func (cam *camera) view(c *Compositor, aspect float32, depth *target) scene.View {
	bounds := c.Scene.Bounds()
	if cam.name != "" {
		if placed, ok := c.Scene.Camera(cam.name); ok {
			return c.viewOf(placed.Camera, placed.World, aspect, bounds, depth)
		}
		if !cam.warned && !bounds.Empty() { // an empty scene may still be loading
			cam.warned = true
			c.Logger.Warn("the scene lacks a camera that the workspace names, so the default one is used", "camera", cam.name)
		}
	}
	world := c.frame.CameraWorld
	if world == (mgl32.Mat4{}) {
		world = scene.FrameAll(bounds, c.frame.Camera.FOV, aspect).World()
	}
	return c.viewOf(c.frame.Camera, world, aspect, bounds, depth)
}
