package compose

import (
	"cmp"
	"errors"

	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// coverage says how far a warm-up looks beyond the present settings.
type coverage struct {
	fallbacks bool
	// thorough adds the sky, debug views, wireframe and outputs of any size.
	thorough bool
}

// Collect is the warm-up's collector. It visits every PSO that the workspace
// could draw the scene with, wherever the camera is, and queues none. A thorough
// one adds those of the Fallback policy and of other settings. It looks at a workspace
// that is on its way, and leaves what frames draw meanwhile as it is.
func (c *Compositor) Collect(frame *Frame, thorough bool, visit func(renderqueue.Use)) error {
	c.Scene.ApplyQueued()
	c.Overlay.ApplyQueued()
	c.Scene.Update(nil)
	c.Overlay.Update(nil)
	c.frame = *frame
	c.frame.Predict, c.frame.Policy = false, renderqueue.Wait
	if err := c.sync(); err != nil {
		return err
	}
	in := cmp.Or(c.next, c.current)
	for _, t := range in.targets {
		t.resize(size{frame.Width, frame.Height})
	}
	return in.collect(coverage{fallbacks: thorough || frame.Policy == renderqueue.Fallback, thorough: thorough}, visit)
}

func (in *instance) collect(cover coverage, visit func(renderqueue.Use)) error {
	for _, p := range in.passes {
		if err := p.prepare(&in.compositor.frame); err != nil {
			return err
		}
		p.collect(cover, visit)
	}
	return nil
}

// Preload has the meshes and textures that Collect met uploaded.
func (c *Compositor) Preload() {
	for _, p := range c.current.passes {
		if queued := p.queuePass(); queued != nil {
			queued.Preload()
		}
	}
}

// Explain names the script's file and line in the error of a quad's PSO.
func (c *Compositor) Explain(h *pso.Handle) error {
	for _, p := range c.current.passes {
		if q := p.shader(); q != nil && q.quad.Owns(h) {
			return q.material.explain(h.Err())
		}
	}
	return h.Err()
}

// Await starts on all that a surface of the scene, or of the overlay, needs in every
// pass, and reports whether it is done.
func (c *Compositor) Await(surface *scene.Surface, overlay bool) (done bool, err error) {
	done = true
	for _, p := range c.current.passes {
		if queued := p.queuePass(); queued != nil && p.due() && p.overlay == overlay {
			passDone, passErr := queued.Await(surface)
			done, err = done && passDone, errors.Join(err, passErr)
		}
	}
	return done, err
}
