package compose

import (
	"slices"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
)

// shadowPass draws the casters into an atlas of shadow maps, for the camera of
// the scene pass that asked for it.
type shadowPass struct {
	owner *scenePass
	// pass has the atlas as its depth.
	pass     *pass
	plan     shading.ShadowPlan
	contents atlasContents
	// hiddenLights are those that every pass which reads the maps hides.
	hiddenLights uint32

	bindings *renderqueue.Pass
	views    []*shadowView
	// viewNodes are what the executor in progress runs for each view.
	viewNodes []*execgraph.Instance
	in        shading.PassInput
	block     shading.PassBlock
}

// shadowsFor returns the shadow pass that a scene pass reads, and adds it if it is new.
func (b *instantiator) shadowsFor(n *node, s *scenePass, planned *script.PlanPass) *shadowPass {
	if s.pass.warmUp || s.pass.numInitial > 0 {
		return b.addShadowPass(n, s, planned) // they run at other times than the rest
	}
	declared := &planned.Scene
	name := declared.ShadowNode.Name
	if latest := b.shadows[name]; latest == nil || declared.ShadowUpdate == script.ShadowsRecalculate ||
		declared.ShadowUpdate == script.ShadowsFirst && !latest.owner.camera.sameAs(&s.camera) {
		b.shadows[name] = b.addShadowPass(n, s, planned)
	}
	b.shadows[name].hiddenLights &= s.hiddenLights
	return b.shadows[name]
}

func (b *instantiator) addShadowPass(n *node, owner *scenePass, planned *script.PlanPass) *shadowPass {
	layout, casters := b.compositor.shadowsOf(planned)
	side := script.Size{Pixels: layout.AtlasSize}
	atlas := b.addTarget("shadow maps", shape{width: side, height: side, format: gpu.Depth32F, samples: 1})
	p := owner.pass.helper("shadows of "+owner.pass.name, attachments{depth: atlas})
	s := &shadowPass{owner: owner, pass: p, plan: shading.ShadowPlan{Layout: layout}, hiddenLights: owner.hiddenLights}
	s.bindings = b.compositor.stage.NewPass(casters)
	s.bindings.Desc = hlms.Pass{Name: n.label(p), Target: p.state(), Caster: true}
	p.work, p.load = s, load{depth: gpu.Clear, clearDepth: 1}

	// Ahead of the passes on the owner's target, so that those can still be fused.
	at := len(n.passes)
	for at > 0 && n.passes[at-1].attachments == owner.pass.attachments {
		at--
	}
	n.passes = slices.Insert(n.passes, at, b.finish(p, script.Collect))
	return s
}

func (s *shadowPass) slot() gpu.TextureSlot {
	slot := s.pass.depth.slot("shadowMap", gpu.Linear)
	slot.Sampler.Min, slot.Sampler.Mag, slot.Sampler.Compare = gpu.Linear, gpu.Linear, true
	return slot
}

// inUse returns the view of each map in the plan.
func (s *shadowPass) inUse() []*shadowView { return s.views[:len(s.plan.Maps)] }

func (s *shadowPass) prepare(frame *Frame) error {
	c := s.owner.compositor
	view := s.owner.look()
	in := shading.PassInput{
		View: &view, Lights: c.Scene.LightsFrom(view.Origin), HiddenLights: s.hiddenLights,
		Environment: frame.Environment, EnvironmentRotation: frame.EnvironmentRotation, Exposure: frame.Exposure, PreExposure: frame.PreExposure,
	}
	s.plan.Fit(&in, c.Scene.BoundsFrom(view.Origin), frame.ShadowDistance)
	for len(s.views) < len(s.plan.Maps) {
		s.views = append(s.views, s.newView(len(s.views)))
	}
	items := tier.Of(s.bindings)
	items.Width, items.Height = 0, 0
	for _, m := range s.plan.Maps {
		items.Width, items.Height = max(items.Width, m.Size), max(items.Height, m.Size)
	}
	if frame.ForceFallback { // casters have no general shader, and the last rung's shadow is solid
		return s.bindings.Prepare(renderqueue.Wait)
	}
	return s.bindings.Prepare(s.pass.policy(s.owner.policy, frame.Policy))
}

func (s *shadowPass) items() *renderqueue.Pass { return s.bindings }

func (s *shadowPass) resolve() {
	for _, q := range s.inUse() {
		q.Resolve()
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
		if err := q.Upload(s.block.Set(&s.in)); err != nil {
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
	s.contents.drawn = !c.resources.Counts().Unsettled
	return nil
}

func (s *shadowPass) collect(cover coverage, visit func(renderqueue.Use)) {
	s.bindings.Collect(s.owner.usesFallbacks(cover), visit)
}

func (s *shadowPass) release() {
	for _, q := range s.views {
		q.Release()
	}
	s.bindings.Release()
}
