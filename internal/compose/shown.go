package compose

import (
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/scene"
)

// shownView is a view of the last frame, with the corner and size of its place there, in pixels.
type shownView struct {
	scene.View
	corner, size mgl32.Vec2
}

// rememberViews keeps those of the main camera, and of a split screen's parts.
func (c *Compositor) rememberViews() {
	c.shown = c.shown[:0]
	main, width, height := c.current.mainCamera().name, float32(c.frame.Width), float32(c.frame.Height)
	for _, p := range c.current.passes {
		s, ok := p.work.(*scenePass)
		switch v := p.viewport; {
		case !ok || p.warmUp || s.camera.turn.square || s.view.Projection == mgl32.Mat4{}:
		case v != script.Viewport{}:
			c.shown = append(c.shown, shownView{s.view, mgl32.Vec2{v.Left * width, v.Top * height}, mgl32.Vec2{v.Width * width, v.Height * height}})
		case s.camera.name == main && (p.active || len(c.shown) == 0):
			c.shown = append(c.shown[:0], shownView{View: s.view, size: mgl32.Vec2{width, height}})
		}
	}
}

// ViewAt returns the view that the last frame shows at a pixel, or else its first,
// and the pixel in that view's clip space. It is not ok before the first frame.
func (c *Compositor) ViewAt(x, y float32) (view scene.View, clip mgl32.Vec2, ok bool) {
	for i, v := range slices.Backward(c.shown) {
		clip = mgl32.Vec2{2*(x-v.corner[0])/v.size[0] - 1, 1 - 2*(y-v.corner[1])/v.size[1]}
		if i == 0 || mgl32.Abs(clip[0]) <= 1 && mgl32.Abs(clip[1]) <= 1 {
			return v.View, clip, true
		}
	}
	return scene.View{}, clip, false
}
