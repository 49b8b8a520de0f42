package compose

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// quadPass is a render_quad, or one of the engine's own full-screen draws.
type quadPass struct {
	compositor *Compositor
	material   *quadMaterial
	quad       *renderqueue.Quad
	attachments
	viewport script.Viewport
	// images are a job's.
	inputs, images []*target
	camera         camera
	view           scene.View
	in             shading.PassInput
	block          shading.PassBlock
}

func (q *quadPass) shader() *quadPass { return q }

func (b *instantiator) addQuadPass(n *node, p *pass, planned *script.PlanPass) {
	depthOnly := p.color == b.unseen[p.depth]
	var material *quadMaterial
	if planned.Material == nil {
		material = b.builtIn(planned, p, depthOnly)
		b.inputsOf(n, p, planned, material.multisampled)
	} else {
		inputs := b.inputsOf(n, p, planned, false)
		b.expose(n, p, planned)
		material = scriptMaterial(planned, inputs, p.reads[len(inputs):], depthOnly)
	}
	if depthOnly {
		material.datablock.Macroblock.Depth.ReadOnly = false
	}
	q := b.setQuad(n, p, material)
	q.camera = camera{name: planned.Quad.Camera.Name, turn: b.turnOf(planned)}
	if planned.Material == nil && planned.Quad.Material.Name == toneMapMaterial && p.load.color == gpu.DontCare && p.more[0] == nil {
		p.work = toneMapPass{q, p}
	}
	for i := range q.inputs[len(planned.Inputs):] {
		q.quad.Desc.Textures[len(planned.Inputs)+i].Name = planned.Expose[i].Name
	}
}

// inputsOf has a pass read its inputs, and returns them.
func (b *instantiator) inputsOf(n *node, p *pass, planned *script.PlanPass, takesSamples bool) []*target {
	for slot, input := range planned.Inputs {
		t := b.textures[input]
		p.reads = append(p.reads, b.readable(n, p, inputName(slot), t, takesSamples || t.explicit && (planned.Material != nil || planned.Job != nil)))
	}
	return slices.Clone(p.reads)
}

// expose has a pass read what is exposed to it, and returns that.
func (b *instantiator) expose(n *node, p *pass, planned *script.PlanPass) (exposed []*target) {
	for i, index := range planned.Exposed {
		exposed = append(exposed, b.readable(n, p, planned.Expose[i].Name, b.textures[index], b.textures[index].explicit))
	}
	p.reads = append(p.reads, exposed...)
	return exposed
}

func (b *instantiator) setQuad(n *node, p *pass, material *quadMaterial) *quadPass {
	q := b.compositor.newQuadPass(material, n.label(p), p.attachments, p.reads...)
	p.work, q.viewport, q.quad.Desc.Stencil = q, p.viewport, p.stencil.test
	q.quad.Desc.ReversedDepth = material.checksDepth() && p.depth.reversed()
	if !material.partial && p.viewport == (script.Viewport{}) && p.stencil == (stencil{}) {
		p.load.replaceColors(p.attachments)
	}
	return q
}

func inputName(slot int) string { return "input" + strconv.Itoa(slot) }

func (c *Compositor) newQuadPass(material *quadMaterial, label string, to attachments, inputs ...*target) *quadPass {
	d := *material.datablock
	d.Properties = maps.Clone(d.Properties)
	if !material.declaresInputs {
		d.SetProperty("quad_inputs", int32(len(inputs)))
		if len(inputs) > 0 && inputs[0].samples > 1 {
			d.SetProperty("quad_multisampled", 1)
		}
	}
	q := &quadPass{compositor: c, material: material, quad: c.Resources.NewQuad(&d), attachments: to, inputs: inputs}
	q.quad.Desc = hlms.Pass{Name: label, Target: to.state(), Textures: make([]gpu.TextureSlot, len(inputs))}
	q.quad.Inputs = make([]gpu.Texture, len(inputs))
	for i := range inputs {
		q.quad.Desc.Textures[i].Name = inputName(i)
	}
	return q
}

func (q *quadPass) prepare(*Frame) error {
	for i, t := range q.inputs {
		q.quad.Desc.Textures[i] = q.slot(i, t)
	}
	for i, t := range q.images {
		q.quad.Desc.Images[i].Shape = t.desc.Shape()
	}
	return q.quad.Prepare()
}

func (q *quadPass) slot(i int, t *target) gpu.TextureSlot {
	return t.slot(q.quad.Desc.Textures[i].Name, q.material.filter)
}

// depthRead returns the first depth buffer among the inputs, or nil.
func (q *quadPass) depthRead() *target {
	for _, t := range q.inputs {
		if t = cmp.Or(t.original, t); t.isDepth() {
			return t
		}
	}
	return nil
}

// aspect is that of the depth that the shader reads, which a camera drew, or else its target's.
func (q *quadPass) aspect() float32 {
	if depth := q.depthRead(); depth != nil && q.viewport == (script.Viewport{}) {
		return depth.aspect
	}
	return q.color.aspectOf(q.viewport)
}

func (q *quadPass) resolve() { q.quad.Resolve() }

func (q *quadPass) gate() error {
	err := q.quad.WaitForHlmsJobs()
	if err == nil {
		return nil
	}
	var failure *renderqueue.Failure
	if errors.As(err, &failure) {
		failure.Err = q.material.explain(failure.Err)
	}
	return err
}

func (q *quadPass) upload() error { return q.uploadOver(q.compositor.frame.Background) }

func (q *quadPass) uploadOver(background mgl32.Vec4) error {
	frame, area := &q.compositor.frame, q.color.area(q.viewport)
	q.in = shading.PassInput{
		Width: area.Dx(), Height: area.Dy(), Time: float32(frame.Time),
		Exposure: frame.Exposure, PreExposure: frame.PreExposure, ToneMap: frame.ToneMap, Background: background, Debug: frame.Debug,
	}
	for i, t := range q.inputs {
		q.quad.Inputs[i] = t.texture()
	}
	if len(q.inputs) > 0 {
		q.in.Samples = q.compositor.Device.Caps().Samples(q.inputs[0].samples)
	}
	if q.material.readsEngine {
		q.view = q.camera.view(q.compositor, q.aspect(), q.depthRead())
		q.in.View = &q.view
	}
	q.setUniforms()
	return q.quad.Upload(q.block.Set(&q.in))
}

func (q *quadPass) draw(*canvas) error {
	q.quad.Draw()
	return nil
}

func (q *quadPass) collect(cover coverage, visit func(renderqueue.Use)) {
	q.quad.Collect(false, visit)
	if !cover.thorough {
		return
	}
	for output := range q.everySize {
		if use := q.expect(output); use.Handle != nil {
			visit(renderqueue.Use(use))
		}
	}
}

func (q *quadPass) release() { q.quad.Release() }
