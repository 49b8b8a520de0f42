package compose

import (
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
)

// quadPass is a render_quad, or one of the engine's own full-screen draws.
type quadPass struct {
	compositor *Compositor
	material   *quadMaterial
	quad       *renderqueue.Quad
	attachments
	inputs []*target
	in     shading.PassInput
	block  shading.PassBlock
}

func (b *instantiator) addQuadPass(n *node, p *pass, planned *script.PlanPass) {
	material := b.materialOf(planned)
	for slot, input := range planned.Inputs {
		source := b.views[input].color
		if source.samples > 1 && !material.multisampled {
			source = b.addResolve(n, p, slot, source)
		}
		p.reads = append(p.reads, source)
	}
	b.setQuad(n, p, material)
}

// addResolve averages a multisampled target for a shader that cannot read samples.
func (b *instantiator) addResolve(n *node, reader *pass, slot int, source *target) *target {
	s := source.shape
	s.samples = 1
	p := reader.helper(fmt.Sprintf("resolve %s of %s", inputName(slot), reader.name), attachments{color: b.addTarget("resolved "+source.name, s)})
	p.reads = []*target{source}
	b.setQuad(n, p, &quadMaterial{datablock: shading.ResolveQuad()})
	n.passes = append(n.passes, b.finish(p, script.Collect))
	return p.color
}

func (b *instantiator) setQuad(n *node, p *pass, material *quadMaterial) {
	p.work = b.compositor.newQuadPass(material, n.label(p), p.attachments, p.reads...)
	if !material.partial {
		p.load.color = gpu.DontCare
	}
}

func inputName(slot int) string { return "input" + strconv.Itoa(slot) }

func (c *Compositor) newQuadPass(material *quadMaterial, label string, to attachments, inputs ...*target) *quadPass {
	d := *material.datablock
	d.Properties = maps.Clone(d.Properties)
	d.SetProperty("quad_inputs", int32(len(inputs)))
	if len(inputs) > 0 && inputs[0].samples > 1 {
		d.SetProperty("quad_multisampled", 1)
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
		slot := &q.quad.Desc.Textures[i]
		*slot = t.slot(slot.Name, q.material.filter)
	}
	return q.quad.Prepare()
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

func (q *quadPass) upload() error {
	frame := &q.compositor.frame
	q.in = shading.PassInput{
		Width: q.color.desc.Width, Height: q.color.desc.Height, Time: float32(frame.Time),
		Exposure: frame.Exposure, PreExposure: frame.PreExposure, ToneMap: frame.ToneMap, Background: frame.Background, Debug: frame.Debug,
	}
	for i, t := range q.inputs {
		q.quad.Inputs[i] = t.texture()
	}
	if len(q.inputs) > 0 {
		q.in.Samples = q.compositor.Device.Caps().Samples(q.inputs[0].samples)
	}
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
	for slots := range q.everyShape() {
		if use := tier.Of(q.quad).Expect(slots); use.Handle != nil {
			visit(renderqueue.Use(use))
		}
	}
}

func (q *quadPass) release() { q.quad.Release() }
