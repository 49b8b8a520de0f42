package opengl

import (
	"cmp"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/priming"
)

// primer makes a context's priming draws. It keeps a tiny stand-in for each
// kind of texture and target that it has been asked for.
type primer struct {
	encoder *encoder

	// The buffers are made for the first draw.
	buffers                []*buffer
	mesh                   gpu.Mesh
	instance, pass, others gpu.Buffer

	textures map[gpu.TextureDesc]*texture
}

func newPrimer(e *encoder) *primer {
	return &primer{encoder: e, textures: map[gpu.TextureDesc]*texture{}}
}

func (p *primer) delete() {
	for _, b := range p.buffers {
		b.delete()
	}
	for _, t := range p.textures {
		t.delete()
	}
}

const primingDepth = 0.5

var identityRows = gpu.Instance{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}

// draw encodes a draw with the pipeline, and all the state that it declares.
// Errors in encoding go to the encoder.
func (p *primer) draw(pipeline *pipeline) error {
	if err := p.makeBuffers(); err != nil {
		return err
	}
	state := &pipeline.state
	pass, err := p.passFor(state)
	if err != nil {
		return err
	}
	var textures [gpu.MaxTextures]gpu.Texture
	for slot := range state.Textures {
		if textures[slot], err = p.texture(priming.StandIn(state.Textures[slot].Shape)); err != nil {
			return err
		}
	}

	e := p.encoder
	e.BeginPass(pass)
	e.SetRaster(gpu.Raster{Cull: gpu.CullNone})
	e.BindPipeline(pipeline)
	e.BindUniforms(gpu.PassBlock, p.pass)
	for block := gpu.PassBlock + 1; block < gpu.Blocks; block++ {
		e.BindUniforms(block, p.others)
	}
	for slot := range state.Textures {
		e.BindTexture(slot, textures[slot], state.Textures[slot].Sampler)
	}
	e.BindMesh(&p.mesh)
	e.Draw(p.instance, 0, 1)
	e.EndPass()

	// A program in use outlives its deletion, and a worker may now idle for good.
	gl.UseProgram(0)
	e.state.program = nil
	return nil
}

// passFor clears depth to a value that lets the draw pass its test.
func (p *primer) passFor(state *gpu.PipelineState) (*gpu.Pass, error) {
	pass := &gpu.Pass{LoadColor: gpu.Clear, LoadDepth: gpu.Clear, ClearDepth: 1}
	switch state.Depth.Compare {
	case gpu.Equal:
		pass.ClearDepth = primingDepth
	case gpu.Greater, gpu.GreaterEqual:
		pass.ClearDepth = 0
	}
	attachment := func(format gpu.Format) (gpu.Texture, error) {
		if format == gpu.NoFormat {
			return nil, nil
		}
		// No sampled stand-in has this size, so none is read and drawn to at once.
		return p.texture(gpu.TextureDesc{Format: format, Width: 5, Height: 5, Samples: int(state.Target.Samples), Target: true})
	}
	var colorErr, depthErr error
	pass.Color, colorErr = attachment(state.Target.Color)
	pass.Depth, depthErr = attachment(state.Target.Depth)
	return pass, cmp.Or(colorErr, depthErr)
}

func (p *primer) texture(desc gpu.TextureDesc) (gpu.Texture, error) {
	if t := p.textures[desc]; t != nil {
		return t, nil
	}
	t, err := p.encoder.newTexture(desc)
	if err != nil {
		return nil, err
	}
	if desc.Format == gpu.RGBA32F {
		texels := make([]mgl32.Vec4, desc.Width*desc.Height)
		copy(texels, identityRows[:]) // joint 0 of a skin
		t.Write(0, 0, gpu.Bytes(texels))
	}
	p.textures[desc] = t
	return t, nil
}

func (p *primer) makeBuffers() (err error) {
	if p.buffers != nil {
		return nil
	}
	var made []*buffer
	filled := func(data []byte) gpu.Buffer {
		b, failure := p.encoder.newBuffer(len(data))
		if failure != nil {
			err = failure
			return nil
		}
		b.Write(0, data)
		made = append(made, b)
		return b
	}

	// The corners lie inside the target, so that lines and points cover pixels too.
	var vertices []gpu.Vertex
	var skin []gpu.VertexSkin
	for _, corner := range []mgl32.Vec2{{-0.8, -0.8}, {0.8, -0.8}, {0, 0.8}} {
		vertices = append(vertices, gpu.Vertex{
			Position: corner.Vec3(primingDepth), Normal: mgl32.Vec3{0, 0, 1}, Tangent: mgl32.Vec4{1, 0, 0, 1}, UV: corner,
		})
		skin = append(skin, gpu.VertexSkin{Weights: mgl32.Vec4{1, 0, 0, 0}})
	}
	p.mesh = gpu.Mesh{
		Vertices:   filled(gpu.Bytes(vertices)),
		Extras:     filled(gpu.Bytes(make([]gpu.VertexExtra, len(vertices)))),
		Skin:       filled(gpu.Bytes(skin)),
		Indices:    filled(gpu.Bytes([]uint32{0, 1, 2})),
		IndexCount: 3,
	}
	p.instance = filled(gpu.Bytes([]gpu.Instance{identityRows}))

	uniforms := make([]float32, gpu.MaxBlockSize/4)
	p.others = filled(gpu.Bytes(uniforms))
	identity := mgl32.Ident4()
	copy(uniforms, identity[:])
	p.pass = filled(gpu.Bytes(uniforms))

	if err != nil {
		for _, b := range made {
			b.delete()
		}
		return err
	}
	p.buffers = made
	return nil
}
