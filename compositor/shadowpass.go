package compositor

import (
	"slices"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// shadowPass draws the casters into an atlas of shadow maps, for the camera of
// the scene pass that asked for it.
type shadowPass struct {
	owner *scenePass
	atlas *target
	plan  shading.ShadowPlan

	bindings *renderqueue.Pass
	queues   [shading.MaxShadowMaps]*renderqueue.Queue
	in       shading.PassInput
}

func (b *instantiator) addShadows(n *node, s *scenePass, planned *script.PlanPass) {
	if b.shadows == nil || planned.Scene.ShadowUpdate == script.ShadowsRecalculate || b.shadows.owner.pass.warmUp ||
		b.shadows.owner.pass.numInitial != planned.NumInitial {
		b.shadows = b.addShadowPass(n, s, planned)
	}
	s.shadows = b.shadows
	s.pass.reads = append(s.pass.reads, b.shadows.atlas)
}

func (b *instantiator) addShadowPass(n *node, owner *scenePass, planned *script.PlanPass) *shadowPass {
	side := script.Size{Pixels: shading.ShadowAtlasSize}
	atlas := b.addTarget("shadow maps", shape{width: side, height: side, format: gpu.Depth32F, samples: 1})
	p := &pass{
		name: "shadows of " + owner.pass.name, attachments: attachments{depth: atlas},
		load: load{depth: gpu.Clear, clearDepth: 1}, numInitial: planned.NumInitial, warmUp: owner.pass.warmUp,
	}
	s := &shadowPass{owner: owner, atlas: atlas}
	s.bindings = b.compositor.stage.NewPass(scene.Filter{Mask: planned.Scene.Mask(), Casters: true})
	s.bindings.Desc = hlms.Pass{Name: n.name + "/" + p.name, Target: p.state(), Caster: true}
	for i := range s.queues {
		s.queues[i] = s.bindings.NewQueue()
	}
	p.work = s
	if p.warmUp {
		p.work = &warmUpPass{work: s, instance: b.instance, mode: script.Collect}
	}

	// Ahead of the passes on the owner's target, so that those can still be fused.
	at := len(n.passes)
	for at > 0 && n.passes[at-1].attachments == owner.pass.attachments {
		at--
	}
	n.passes = slices.Insert(n.passes, at, p)
	return s
}

func (s *shadowPass) slot() gpu.TextureSlot {
	slot := s.atlas.slot("shadowMap", gpu.Linear)
	slot.Sampler.Compare = true
	return slot
}

// inUse returns the queue of each map in the plan.
func (s *shadowPass) inUse() []*renderqueue.Queue { return s.queues[:len(s.plan.Maps)] }

func (s *shadowPass) prepare(frame *Frame) error {
	c := s.owner.compositor
	s.owner.view = s.owner.camera.view(c, s.owner.pass.color.desc)
	s.plan.Fit(&s.owner.view, c.Scene.Lights(), c.Scene.Bounds())
	return s.bindings.Prepare(s.owner.pass.policy(frame, s.owner.policy))
}

func (s *shadowPass) items() *renderqueue.Pass { return s.bindings }

func (s *shadowPass) cull(parallel scene.Parallel) {
	for i, q := range s.inUse() {
		q.Cull(&s.plan.Maps[i].View, parallel)
	}
}

func (s *shadowPass) resolve() {
	for _, q := range s.inUse() {
		q.Resolve()
	}
}

func (s *shadowPass) sort() {
	for _, q := range s.inUse() {
		q.Sort()
	}
}

func (s *shadowPass) record(parallel scene.Parallel) {
	for _, q := range s.inUse() {
		q.Record(parallel)
	}
}

func (s *shadowPass) gate() error {
	for _, q := range s.inUse() {
		if err := q.WaitForHlmsJobs(); err != nil {
			return err
		}
	}
	return nil
}

func (s *shadowPass) upload() error {
	for i, q := range s.inUse() {
		m := &s.plan.Maps[i]
		s.in = shading.PassInput{View: &m.View, Width: m.Size, Height: m.Size, Time: float32(s.owner.compositor.frame.Time)}
		if err := q.Upload(&s.in); err != nil {
			return err
		}
	}
	return nil
}

func (s *shadowPass) draw(c *canvas) error {
	for i, q := range s.inUse() {
		m := &s.plan.Maps[i]
		c.device.SetViewport(m.X, m.Y, m.Size, m.Size)
		q.Execute(0, q.Len())
	}
	return nil
}

func (s *shadowPass) collect(cover coverage, visit func(renderqueue.Use)) {
	s.bindings.Collect(s.owner.usesFallbacks(cover), visit)
}

func (s *shadowPass) release() {
	for _, q := range s.queues {
		q.Release()
	}
	s.bindings.Release()
}
