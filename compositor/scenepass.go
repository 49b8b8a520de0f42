package compositor

import (
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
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

	// Each of these may be nil.
	shadows    *shadowPass
	sky        *sky
	refraction *refraction

	// split is where the opaque draws end, and refracts says that later ones read them.
	split    int
	refracts bool
}

// filterOf returns false if the pass can draw nothing, which a filter cannot say.
func filterOf(s *script.Scene) (scene.Filter, bool) {
	first, last := s.Queues()
	return scene.Filter{Mask: s.Mask(), FirstQueue: uint8(first), LastQueue: uint8(last - 1)}, s.Mask() != 0 && last > max(first, 1)
}

func (b *instantiator) addScenePass(n *node, p *pass, planned *script.PlanPass, label string) {
	c := b.compositor
	filter, drawsItems := filterOf(&planned.Scene)
	if !drawsItems {
		filter = scene.Filter{FirstQueue: 2, LastQueue: 1}
	}
	s := &scenePass{
		compositor: c, pass: p, policy: planned.Scene.Policy,
		camera: camera{name: planned.Scene.Camera.Name}, bindings: c.stage.NewPass(filter),
	}
	s.queue = s.bindings.NewQueue()
	s.bindings.Desc = hlms.Pass{Name: label, Target: p.state()}
	p.work, p.warmUp = s, planned.Kind == script.WarmUp

	if !b.skies[p.color] || p.load.color != gpu.Keep {
		b.skies[p.color] = !p.warmUp
		s.sky = c.newSky(label, p.state())
	}
	if b.config.Shadows && planned.Scene.ShadowNode.Name != "" {
		b.addShadows(n, s, planned)
	}
	if p.warmUp {
		p.work = &warmUpPass{work: s, instance: b.instance, mode: planned.Mode}
		p.reads = nil
	}
}

func (b *instantiator) newOverlayPass() *pass {
	c := b.compositor
	p := &pass{name: "render_scene 0", attachments: attachments{color: b.output}, overlay: true}
	s := &scenePass{compositor: c, pass: p, bindings: c.overlay.NewPass(scene.Filter{})}
	s.queue = s.bindings.NewQueue()
	s.bindings.Desc = hlms.Pass{Name: "Kiln/Overlay", Target: p.state(), Internal: true}
	p.work = s
	return p
}

// pixelView looks at the plane z = 0, in pixels from the top left. Greater z is nearer.
func pixelView(width, height int) scene.View {
	const depth = 1000
	projection := mgl32.Mat4{
		2 / float32(width), 0, 0, 0,
		0, -2 / float32(height), 0, 0,
		0, 0, -0.5 / depth, 0,
		-1, 1, 0, 1,
	}
	return scene.View{View: mgl32.Translate3D(0, 0, -depth), Projection: projection, Eye: mgl32.Vec3{0, 0, depth}, Far: 2 * depth, Ortho: true}
}

func (s *scenePass) prepare(frame *Frame) error {
	size := s.pass.color.desc
	if s.pass.overlay {
		s.view = pixelView(size.Width, size.Height)
		s.in = shading.PassInput{View: &s.view, Width: size.Width, Height: size.Height, ToneMap: shading.Linear}
		return s.bindings.Prepare(renderqueue.Wait)
	}

	c := s.compositor
	s.view = s.camera.view(c, size)
	s.in = shading.PassInput{
		View: &s.view, Width: size.Width, Height: size.Height, Lights: c.Scene.Lights(), Environment: frame.Environment,
		ToneMap: shading.Linear, Time: float32(frame.Time), Debug: frame.Debug, TintFallbacks: frame.TintFallbacks,
		Samples: c.Device.Caps().Samples(size.Samples),
	}
	if size.Format == gpu.RGBA16F {
		s.in.Exposure, s.in.ToneMap = frame.Exposure, frame.ToneMap
	}

	desc := &s.bindings.Desc
	desc.Wireframe, desc.Flags, desc.Textures = frame.Wireframe, desc.Flags[:0], desc.Textures[:0]
	if frame.Debug != shading.DebugOff {
		desc.Flags = append(desc.Flags, "hlms_debug_view")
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
	if err := s.bindings.Prepare(s.pass.policy(frame, s.policy)); err != nil {
		return err
	}

	if s.bindings.Refracts() {
		if s.refraction == nil {
			s.refraction = c.newRefraction(desc.Name, s.pass.color)
		}
		if err := s.refraction.prepare(frame); err != nil {
			return err
		}
	}
	return s.sky.prepare(frame)
}

func (s *scenePass) items() *renderqueue.Pass       { return s.bindings }
func (s *scenePass) cull(parallel scene.Parallel)   { s.queue.Cull(&s.view, parallel) }
func (s *scenePass) sort()                          { s.queue.Sort() }
func (s *scenePass) record(parallel scene.Parallel) { s.queue.Record(parallel) }

func (s *scenePass) resolve() {
	s.queue.Resolve()
	s.sky.resolve()
	if s.bindings.Refracts() {
		s.refraction.resolve()
	}
}

func (s *scenePass) gate() error {
	if s.bindings.Refracts() {
		// The capture is a part of those items' material, so it follows their policy.
		patient := s.pass.policy(&s.compositor.frame, s.policy) == renderqueue.Wait
		s.bindings.RefractionPending = !patient && s.refraction.pending()
		if !s.bindings.RefractionPending {
			if err := s.refraction.gate(); err != nil {
				return err
			}
		}
	}
	if err := s.queue.WaitForHlmsJobs(); err != nil {
		return err
	}
	s.split, s.refracts = s.queue.Split()
	return s.sky.gate()
}

func (s *scenePass) upload() error {
	c := s.compositor
	s.bindings.Inputs = s.bindings.Inputs[:0]
	if s.in.Environment != nil {
		lighting, err := c.environment.lightingOf(c.Device, s.in.Environment)
		if err != nil {
			return err
		}
		s.bindings.Inputs = append(s.bindings.Inputs, lighting...)
	}
	if s.shadows != nil {
		s.bindings.Inputs = append(s.bindings.Inputs, s.shadows.atlas.texture())
	}
	if err := s.sky.upload(&s.in); err != nil {
		return err
	}
	return s.queue.Upload(&s.in)
}

func (s *scenePass) draw(c *canvas) error {
	if s.pass.depth == nil {
		s.sky.draw() // with no depth test it would cover the items
	}
	s.queue.Execute(0, s.split)
	if s.pass.depth != nil {
		s.sky.draw()
	}
	if s.refracts {
		c.device.EndPass()
		captured, err := s.refraction.capture()
		if err == nil && !slices.Contains(c.pass.Reads, captured) {
			c.pass.Reads = append(c.pass.Reads, captured)
		}
		c.begin(load{}, false)
		if err != nil {
			return err
		}
		s.bindings.Refraction = captured
	}
	s.queue.Execute(s.split, s.queue.Len())
	return nil
}

func (s *scenePass) usesFallbacks(cover coverage) bool {
	var frame Frame
	if cover.fallbacks {
		frame.Policy = renderqueue.Fallback
	}
	return s.pass.policy(&frame, s.policy) == renderqueue.Fallback
}

func (s *scenePass) collect(cover coverage, visit func(renderqueue.Use)) {
	s.bindings.Collect(s.usesFallbacks(cover), visit)
	s.sky.collect(&s.compositor.frame, cover, visit)
	if s.bindings.Refracts() {
		s.refraction.collect(cover, visit)
	}
}

func (s *scenePass) release() {
	s.queue.Release()
	s.bindings.Release()
	s.sky.release()
	s.refraction.release()
}

// camera is a pass's point of view: the renderer's, or one of the scene's by name.
type camera struct {
	name   string
	warned bool
}

func (cam *camera) view(c *Compositor, size gpu.TextureDesc) scene.View {
	aspect, bounds := float32(size.Width)/float32(size.Height), c.Scene.Bounds()
	if cam.name != "" {
		for _, placed := range c.Scene.Cameras() {
			if placed.Name == cam.name {
				return placed.View(placed.World, aspect, bounds)
			}
		}
		if !cam.warned {
			cam.warned = true
			c.Logger.Warn("the scene lacks a camera that the workspace names, so the default one is used", "camera", cam.name)
		}
	}
	world := c.frame.CameraWorld
	if world == (mgl32.Mat4{}) {
		world = scene.FrameAll(bounds, c.frame.Camera.FOV, aspect).World()
	}
	return c.frame.Camera.View(world, aspect, bounds)
}
