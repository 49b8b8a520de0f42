package compose

import (
	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/scene"
)

// update brings the scenes up to date, with the origin near the camera.
func (c *Compositor) update(in *instance, parallel scene.Parallel) {
	c.Scene.Update(parallel)
	_, world, ok := in.mainCamera().place(c)
	eye := world.Col(3).Vec3()
	if !ok {
		origin := c.Scene.Origin()
		x, y, z := c.Scene.BoundsFrom(origin).Center().Elem()
		eye = origin.Add(mgl64.Vec3{float64(x), float64(y), float64(z)})
	}
	c.Scene.Follow(eye)
	c.Scene.Update(parallel)
	c.Overlay.Update(nil)
}

// unnamed is the renderer's camera, which has nothing to warn of.
var unnamed camera

// mainCamera is the renderer's, unless every scene pass names one. Then it is the last's.
func (in *instance) mainCamera() *camera {
	main := &unnamed
	for _, p := range in.passes {
		if s, ok := p.work.(*scenePass); ok {
			if main = &s.camera; main.name == "" {
				break
			}
		}
	}
	return main
}

func widened(m mgl32.Mat4, origin mgl64.Vec3) (wide mgl64.Mat4) {
	for i, x := range m {
		wide[i] = float64(x)
	}
	wide.SetCol(3, wide.Col(3).Add(origin.Vec4(0)))
	return wide
}

func relative(m mgl64.Mat4, origin mgl64.Vec3) (narrow mgl32.Mat4) {
	m.SetCol(3, m.Col(3).Sub(origin.Vec4(0)))
	for i, x := range m {
		narrow[i] = float32(x)
	}
	return narrow
}
