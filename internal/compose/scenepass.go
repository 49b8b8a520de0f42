package compose

import (
	"errors"
	"image"
	"slices"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// scenePass is a render_scene.
type scenePass struct {
	compositor *Compositor
	pass       *pass
	policy     script.Policy
	camera     camera
	view       scene.View

	bindings *renderqueue.Pass
	queue    *renderqueue.Queue
	in       shading.PassInput
	block    shading.PassBlock
	lights   lightMap
	// exposed are read by users' pieces, under the names of exposedAs.
	exposed      []*target
	exposedAs    []script.Ref
	exposedFlags []string
	// hiddenLights is the inverse of light_visibility_mask.
	hiddenLights uint32

	// Each of these may be nil.
	shadows    *shadowPass
	sky        *sky
	refraction *refraction
	veils      *veils

	// split is where the opaque draws end, and refracts says that later ones read them.
	split    int
	refracts bool
	steps    []renderqueue.Step
}

func filterOf(s *script.Scene) scene.Filter {
	first, last := s.Queues()
	if s.Mask() == 0 || last <= 1 {
		// To a filter, zeros mean everything. Only an empty range means nothing.
		return scene.Filter{FirstQueue: 2, LastQueue: 1}
	}
	return scene.Filter{Mask: s.Mask(), FirstQueue: uint8(first), LastQueue: uint8(last - 1)}
}

func (c *Compositor) newScenePass(p *pass, bindings *renderqueue.Pass, label string) *scenePass {
	bindings.Desc = p.describe(label)
	bindings.Desc.Internal = p.overlay
	return &scenePass{compositor: c, pass: p, bindings: bindings, queue: bindings.NewQueue()}
}

func (b *instantiator) addScenePass(n *node, p *pass, planned *script.PlanPass) {
	c := b.compositor
	s := c.newScenePass(p, c.stage.NewPass(filterOf(&planned.Scene)), n.label(p))
	s.policy, s.camera, p.work = planned.Scene.Policy, camera{name: planned.Scene.Camera.Name, turn: b.turnOf(planned)}, s
	s.exposed, s.exposedAs = b.expose(n, p, planned), planned.Expose
	for _, ref := range planned.Expose {
		s.exposedFlags = append(s.exposedFlags, "exposed_"+ref.Name)
	}
	b.showExternals(p)

	if key := (skyKey{p.color, p.viewport}); !b.skies[key] {
		b.skies[key] = !p.warmUp
		s.sky = c.newSky(p.describe(n.label(p)))
	}
	s.hiddenLights = ^planned.Scene.Lights()
	if b.config.Shadows && planned.Scene.ShadowNode.Name != "" {
		s.shadows = b.shadowsFor(n, s, planned)
		p.reads = append(p.reads, s.shadows.pass.depth)
	}
}

// showExternals lets a pass's materials read the external targets that it does not draw.
func (b *instantiator) showExternals(p *pass) {
	for _, t := range b.sampled {
		if !p.holds(t) {
			p.reads = append(p.reads, t)
		}
	}
}

func (s *scenePass) look() scene.View {
	return s.camera.view(s.compositor, s.pass.color.aspectOf(s.pass.viewport), s.pass.depth)
}

func (s *scenePass) prepare(frame *Frame) error {
	c, size := s.compositor, s.pass.size()
	s.view = s.look()
	s.in = shading.PassInput{
		View: &s.view, Width: size.Width, Height: size.Height, Lights: c.Scene.LightsFrom(s.view.Origin), Environment: frame.Environment,
		ToneMap: shading.Linear, Time: float32(frame.Time), Debug: frame.Debug, TintFallbacks: frame.TintFallbacks,
		Samples: c.Device.Caps().Samples(size.Samples), MipBias: frame.MipBias, HiddenLights: s.hiddenLights,
		Corner: s.pass.color.area(s.pass.viewport).Min, EnvironmentRotation: frame.EnvironmentRotation,
	}
	if s.pass.color.isHDR() {
		s.in.Exposure, s.in.PreExposure, s.in.ToneMap = frame.Exposure, frame.PreExposure, frame.ToneMap
		s.in.Background = frame.Background
	}

	items, desc := tier.Of(s.bindings), &s.bindings.Desc
	items.Width, items.Height, items.KeepsInputs = size.Width, size.Height, true
	items.Curved = s.pass.takesVeils() && !c.NoVeils
	desc.Flags, desc.Textures = append(desc.Flags[:0], lightMapFlag), append(desc.Textures[:0], lightMapSlot)
	for i, t := range s.exposed {
		desc.Flags = append(desc.Flags, s.exposedFlags[i])
		desc.Textures = append(desc.Textures, t.slot(s.exposedAs[i].Name, gpu.Linear))
	}
	if frame.Environment != nil {
		desc.Flags = append(desc.Flags, "hlms_environment")
		desc.Textures = appendSlots(desc.Textures, frame.Environment.Lighting...)
	}
	if s.shadows != nil {
		desc.Flags = append(desc.Flags, "hlms_shadows")
		desc.Textures = append(desc.Textures, s.shadows.slot())
		s.in.Shadows = &s.shadows.plan
	}
	items.Inspecting = s.inspect(desc, frame.Debug != shading.DebugOff, frame.Wireframe)
	if err := s.bindings.Prepare(s.currentPolicy()); err != nil {
		return err
	}

	if s.mayRefract() {
		if s.refraction == nil {
			s.refraction = c.newRefraction(desc.Name, s.pass.color, s.pass.viewport)
		}
		if err := s.refraction.prepare(frame); err != nil {
			return err
		}
	}
	if err := s.prepareVeils(frame); err != nil {
		return err
	}
	return s.sky.prepare(frame, s.currentPolicy())
}

// mayRefract counts the last frame's looks, which items may keep.
func (s *scenePass) mayRefract() bool { return s.bindings.Refracts() || s.refracts }

const debugFlag = "hlms_debug_view"

// inspect sets a view in a description. It reports whether general shaders should draw
// it, so that a few PSOs serve every material: users' own code may tell them apart.
func (s *scenePass) inspect(desc *hlms.Pass, debug, wireframe bool) bool {
	desc.Wireframe, desc.Flags = wireframe, slices.DeleteFunc(desc.Flags, func(flag string) bool { return flag == debugFlag })
	if debug {
		desc.Flags = append(desc.Flags, debugFlag)
	}
	return (debug || wireframe) && s.compositor.StockShaders
}

// views yields the pass's description in each view, with what inspect says of it.
func (s *scenePass) views(yield func(*hlms.Pass, bool) bool) {
	for view := range 4 {
		desc := s.bindings.Desc
		desc.Flags, desc.Uniforms = slices.Clone(desc.Flags), nil
		if !yield(&desc, s.inspect(&desc, view&1 != 0, view&2 != 0)) {
			return
		}
	}
}

func (s *scenePass) items() *renderqueue.Pass       { return s.bindings }
func (s *scenePass) sort()                          { s.queue.Sort() }
func (s *scenePass) record(parallel scene.Parallel) { s.queue.Record(parallel) }

func (s *scenePass) cull(parallel scene.Parallel) {
	s.queue.Cull(&s.view, parallel)
	if !s.pass.overlay {
		s.lights.wanted = gpu.Bytes(s.block.SetLights(&s.in))
	}
}

func (s *scenePass) resolve() {
	s.bindings.RefractionPending = s.defersRefraction()
	s.queue.Resolve()
	s.sky.resolve()
	s.veils.resolve()
	if s.mayRefract() {
		s.refraction.resolve(!tier.Of(s.bindings).Patient())
	}
}

// defersRefraction has the capture follow the policy, as a part of those items' material.
func (s *scenePass) defersRefraction() bool {
	return s.mayRefract() && !tier.Of(s.bindings).Patient() && s.refraction.pending()
}

func (s *scenePass) gate() error {
	if s.bindings.RefractionPending = s.defersRefraction(); s.mayRefract() && !s.bindings.RefractionPending {
		if err := s.refraction.gate(); err != nil {
			return err
		}
	}
	if err := s.queue.WaitForHlmsJobs(); err != nil {
		return err
	}
	s.split, s.refracts = s.queue.Split()
	s.steps = s.queue.Steps()
	return errors.Join(s.veils.gate(), s.sky.gate())
}

func (s *scenePass) upload() error {
	c := s.compositor
	if err := s.lights.upload(c.tiers.Residency); err != nil {
		return err
	}
	s.bindings.Inputs = append(s.bindings.Inputs[:0], s.lights.Texture)
	for _, t := range s.exposed {
		s.bindings.Inputs = append(s.bindings.Inputs, t.texture())
	}
	if s.in.Environment != nil {
		var err error
		if s.bindings.Inputs, err = c.environment.shown.appendLighting(s.bindings.Inputs); err != nil {
			return err
		}
	}
	if s.shadows != nil {
		s.bindings.Inputs = append(s.bindings.Inputs, s.shadows.pass.depth.texture())
	}
	block := s.block.Set(&s.in)
	if err := s.sky.upload(s.currentPolicy(), block); err != nil {
		return err
	}
	if err := s.queue.Upload(block); err != nil || !slices.ContainsFunc(s.steps, s.veils.takes) {
		return err
	}
	return s.veils.upload()
}

// pauses returns how often draw will leave the device's pass.
func (s *scenePass) pauses() (count int) {
	for _, step := range s.steps {
		if step.Refracts || s.veils.takes(step) {
			count++
		}
	}
	return count
}

func (s *scenePass) draw(c *canvas) error {
	if s.pass.depth == nil {
		s.sky.draw() // with no depth test it would cover the items
	}
	s.queue.Execute(0, s.split)
	if s.pass.depth != nil {
		s.sky.draw()
	}
	for _, step := range s.steps {
		if s.veils.takes(step) {
			s.veils.draw(c, step)
			continue
		}
		if step.Refracts {
			c.pause()
			captured, err := s.refraction.capture(s.drawn())
			c.reads(captured)
			c.resume()
			if err != nil {
				return err
			}
			s.bindings.Refraction = captured
		}
		s.queue.Execute(step.First, step.End)
	}
	return nil
}

// drawn holds what the target shows once the pass has run.
func (s *scenePass) drawn() image.Rectangle {
	if s.pass.viewport != (script.Viewport{}) {
		return s.pass.color.bounds()
	}
	return s.compositor.drawnArea(s.pass.color, s.pass.index+1)
}

func (s *scenePass) currentPolicy() renderqueue.Policy {
	return s.pass.policy(s.policy, s.compositor.frame.Policy)
}

// usesFallbacks reports whether some frame could draw the pass, or the one that a
// warm-up stands for, with a fallback.
func (s *scenePass) usesFallbacks(cover coverage) bool {
	renderers := renderqueue.Wait
	if cover.fallbacks {
		renderers = renderqueue.Fallback
	}
	return (s.pass.numInitial == 0 || s.pass.warmUp) && policyOf(s.policy, renderers) == renderqueue.Fallback
}

func (s *scenePass) collect(cover coverage, visit func(renderqueue.Use)) {
	s.bindings.Collect(s.usesFallbacks(cover), visit)
	if cover.thorough && !s.pass.overlay && s.pass.numInitial == 0 {
		tier.Of(s.bindings).CollectViews(s.views, func(use tier.Use) { visit(renderqueue.Use(use)) })
	}
	s.veils.collect(cover, visit)
	s.sky.collect(&s.compositor.frame, cover, visit)
	if s.bindings.Refracts() {
		s.refraction.collect(cover, visit)
	}
}

func (s *scenePass) release() {
	s.queue.Release()
	s.bindings.Release()
	s.lights.Release()
	s.sky.release()
	s.refraction.release()
	s.veils.release()
}
