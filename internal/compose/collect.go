package compose

import (
	"cmp"
	"errors"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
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

// wanted passes on the PSOs that a warm-up should build.
func (c *Compositor) wanted(cover coverage, visit func(renderqueue.Use)) func(renderqueue.Use) {
	return func(use renderqueue.Use) {
		if required(use) || cover.thorough || c.frame.ForceFallback {
			visit(use)
		}
	}
}

// Collect gathers what a warm_up pass in place of each of the workspace's would, and
// queues none. A thorough one adds the PSOs of the Fallback policy and of other settings,
// and one for a cache those of other devices. It looks at a workspace that is on its
// way, and leaves what frames draw meanwhile as it is.
func (c *Compositor) Collect(frame *Frame, thorough, forCache bool, into *Collection) error {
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
	cover := coverage{fallbacks: thorough || frame.Policy == renderqueue.Fallback, thorough: thorough}
	visit := c.wanted(cover, into.add)
	if !forCache || !in.choosesCompute() {
		return in.collectSized(cover, visit)
	}
	if in.portable == nil {
		var err error
		if in.portable, err = c.instantiateFor(in.config, false); err != nil {
			return err
		}
	}
	// A cache that was warmed on a device without compute is complete.
	return errors.Join(in.portable.collectSized(cover, visit), in.collectSized(cover, func(use renderqueue.Use) {
		use.Optional, use.Essential = true, required(use)
		visit(use)
	}))
}

// choosesCompute reports that a device without compute would run other passes.
func (in *instance) choosesCompute() bool {
	for p := range in.config.Workspace.Plan().Passes {
		if p.OnlyIf == script.WithoutCompute {
			return gpu.FeaturesOf(in.compositor.Device).Has(gpu.Compute)
		}
	}
	return false
}

func (in *instance) collectSized(cover coverage, visit func(renderqueue.Use)) error {
	for _, t := range in.targets {
		t.resize(size{in.compositor.frame.Width, in.compositor.frame.Height})
	}
	return in.collect(cover, visit)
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
			if s, ok := p.work.(*scenePass); ok && !s.awaitQuads(surface.Datablock) {
				passDone = false
			}
			done, err = done && passDone, errors.Join(err, passErr)
		}
	}
	return done, err
}

// awaitQuads starts on the quads that draw a datablock as it should be, and reports whether they are built.
func (s *scenePass) awaitQuads(d *hlms.Datablock) (done bool) {
	var quads []*quadPass
	if d.Refracts && s.refraction != nil {
		quads = []*quadPass{s.refraction.first, s.refraction.rest}
	} else if shading.Veils(d) {
		quads = s.veils.quads()
	}
	done = true
	for _, q := range quads {
		if q.quad.Pending() {
			s.compositor.tiers.Scheduler.Build(tier.Of(q.quad).Use().Handle, schedule.Rank{Class: schedule.Predicted})
			done = false
		}
	}
	return done
}
