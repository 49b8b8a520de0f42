package compose

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

// A depth buffer that only the engine sees is reversed, since floats are densest near 0,
// where perspective needs them. Any other keeps the values that its camera's planes give it.

// showsDepth reports that a pass depends on the values in its target's depth buffer.
func showsDepth(p *script.PlanPass) bool {
	_, cleared := p.Load.ClearValues()
	return p.Kind == script.Custom && p.Hint != script.Threadsafe || p.Load.Depth == script.LoadClear && cleared != 1
}

// reversed accepts nil.
func (t *target) reversed() bool { return t != nil && t.private }

// stored returns what a depth buffer holds for a depth.
func (t *target) stored(depth float32) float32 {
	if t.reversed() {
		return 1 - depth
	}
	return depth
}

// describe returns what the attachments add to the PSOs of a pass.
func (a attachments) describe(label string) hlms.Pass {
	return hlms.Pass{Name: label, Target: a.state(), ReversedDepth: a.depth.reversed()}
}

const (
	// exactNear is a fitted near plane's least share of the far one under exact, reversed
	// depth, and roundedNear where depth has 24 bits.
	exactNear, roundedNear = 1e-9, 1e-4
	// leeway keeps a plane that is moved clear of what pieces displace.
	leeway = 2
)

// viewOf places a camera, with the planes that make the best of a depth buffer.
func (c *Compositor) viewOf(camera scene.Camera, world mgl32.Mat4, aspect float32, bounds scene.Box, depth *target) scene.View {
	v := camera.View(world, aspect, bounds)
	v.Origin = c.Scene.Origin()
	if !depth.reversed() || bounds.Empty() || !v.Ortho && v.Near > v.Far*roundedNear {
		return v
	}
	fitted, hasNear := camera, camera.Near > 0
	fitted.Near, fitted.Far = 0, 0
	tight := fitted.View(world, aspect, bounds)
	camera.Near, camera.Far = v.Near, v.Far
	// Users' vertex stages and devices without the feature round depth.
	switch exact := c.StockShaders && c.Device.Caps().Features.Has(gpu.ExactDepth); {
	case v.Ortho:
		span := tight.Far - tight.Near
		camera.Near, camera.Far = max(v.Near, tight.Near-leeway*span), min(v.Far, tight.Far+leeway*span)
	case exact && !hasNear:
		camera.Near = v.Far * exactNear
	case exact:
	case hasNear:
		camera.Near = max(v.Near, c.Scene.Clearance(&v, 0)/leeway)
	default:
		camera.Near = max(c.Scene.Clearance(&v, v.Near*leeway)/leeway, v.Far*exactNear)
	}
	if camera.Near >= camera.Far {
		return v // nothing is within the camera's reach
	}
	return camera.View(world, aspect, bounds)
}
