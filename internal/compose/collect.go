package compose

import (
	"errors"

	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// coverage says how far a warm-up looks beyond the present settings.
type coverage struct {
	fallbacks, anySize bool
}

// Collect is the warm-up's collector. It visits every PSO that the workspace
// could draw the scene with, wherever the camera is, and queues none. A thorough
// one adds those of the Fallback policy, the sky and outputs of other sizes.
func (c *Compositor) Collect(frame *Frame, thorough bool, visit func(renderqueue.Use)) error {
	if c.next != nil {
		c.swap()
		c.swappedEarly = true
	}
	c.Scene.ApplyQueued()
	c.Overlay.ApplyQueued()
	return c.collect(c.current, frame, coverage{fallbacks: thorough || frame.Policy == renderqueue.Fallback, anySize: thorough}, visit)
}

func (c *Compositor) collect(in *instance, frame *Frame, cover coverage, visit func(renderqueue.Use)) error {
	c.frame = *frame
	c.frame.Predict, c.frame.Policy = false, renderqueue.Wait
	c.Scene.Update(nil)
	c.Overlay.Update(nil)
	if err := c.sync(in); err != nil {
		return err
	}
	for _, p := range in.passes {
		if err := p.prepare(&c.frame); err != nil {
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
		if q, ok := p.work.(*quadPass); ok && q.quad.Owns(h) {
			return q.material.explain(h.Err())
		}
	}
	return h.Err()
}

// Await starts on all that a surface needs in every pass, and reports whether it is done.
func (c *Compositor) Await(surface *scene.Surface) (done bool, err error) {
	done = true
	for _, p := range c.current.passes {
		if queued := p.queuePass(); queued != nil && p.due() && !p.overlay {
			passDone, passErr := queued.Await(surface)
			done, err = done && passDone, errors.Join(err, passErr)
		}
	}
	return done, err
}
