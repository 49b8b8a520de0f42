package compositor

import (
	"errors"
	"maps"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/renderqueue"
)

var inputNames = [gpu.MaxTextures]string{
	"input0", "input1", "input2", "input3", "input4", "input5", "input6", "input7",
	"input8", "input9", "input10", "input11", "input12", "input13", "input14", "input15",
}

// quadPass is a render_quad, or one of the engine's own full-screen draws.
type quadPass struct {
	compositor *Compositor
	material   *quadMaterial
	quad       *renderqueue.Quad
	attachments
	inputs []*target
	in     shading.PassInput
}

func (b *instantiator) setQuad(p *pass, material *quadMaterial, label string) {
	p.work = b.compositor.newQuadPass(material, label, p.attachments, p.reads...)
	if p.load.color == gpu.Keep && material.datablock.Blendblock == (hlms.Blendblock{}) && material.file == "" {
		p.load.color = gpu.DontCare // the engine's own shaders write every pixel
	}
}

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
	for i, t := range inputs {
		if t.resizes() {
			q.quad.Resizing |= 1 << i
		}
	}
	return q
}

func (q *quadPass) prepare(*Frame) error {
	for i, t := range q.inputs {
		q.quad.Desc.Textures[i] = t.slot(inputNames[i], q.material.filter)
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
		Exposure: frame.Exposure, ToneMap: frame.ToneMap, Background: frame.Background, Debug: frame.Debug,
	}
	for i, t := range q.inputs {
		q.quad.Inputs[i] = t.texture()
	}
	if len(q.inputs) > 0 {
		q.in.Samples = q.compositor.Device.Caps().Samples(q.inputs[0].samples)
	}
	return q.quad.Upload(&q.in)
}

func (q *quadPass) draw(*canvas) error {
	q.quad.Draw()
	return nil
}

func (q *quadPass) collect(cover coverage, visit func(renderqueue.Use)) {
	q.quad.Collect(cover.anySize, visit)
}

func (q *quadPass) release() { q.quad.Release() }
