package vulkan

import (
	"errors"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
	"github.com/kiln-render/kiln/gpu/internal/priming"
)

// primeHere draws on the render thread's own device.
func (c *compiler) primeHere(p *pipeline) (err error) {
	d := c.device
	if err := d.betweenPasses("Prime"); err != nil {
		return err
	}
	// The frame's error and this call's are kept apart.
	frameErr := d.err
	d.err = nil
	defer func() { d.err = frameErr }()
	if c.primer == nil {
		c.primer = &primer{device: d}
	}
	if err := c.primer.draw(p); err != nil {
		return err
	}
	return d.drain()
}

// primeAside draws a twin of the pipeline on the worker's own device, so that
// the frame's queue never waits for the compiler.
func (c *compiler) primeAside(p *pipeline) error {
	if c.primer == nil {
		d, err := newDevice(c.device.adapter, false)
		if err != nil {
			return err
		}
		d.caps = c.device.caps
		c.primer = &primer{device: d}
	}
	d := c.primer.device
	twin := &pipeline{compiled: &compiled{key: p.key}, device: d, depth: p.depth, streams: p.streams, textures: p.textures}
	var err error
	if twin.layout, twin.handle, err = d.createPipeline(p.program, p.key); err != nil {
		return err
	}
	defer d.destroyPipeline(twin.handle)
	if err := d.beginBatch(); err != nil {
		return err
	}
	d.err = nil
	if err := errors.Join(c.primer.draw(twin), d.submitBatch(0, 0), d.waitForAll()); err != nil {
		return err
	}
	mesa.AwaitCacheWrites()
	return nil
}

// primer holds the stand-ins that a priming draw binds. They last as long as its device.
type primer struct {
	device                         *device
	mesh                           gpu.Mesh
	instance, passBlock, zeroBlock *buffer
	textures                       map[gpu.TextureDesc]*texture
}

// draw records a draw with all the state that the pipeline's real ones will have.
func (p *primer) draw(pipeline *pipeline) error {
	d := p.device
	if p.textures == nil {
		if p.createBuffers(); d.err != nil {
			return d.err
		}
		p.textures = map[gpu.TextureDesc]*texture{}
	}
	pass := gpu.Pass{LoadColor: gpu.Clear, LoadDepth: gpu.Clear, ClearDepth: 0.5}
	target := pipeline.key.target
	attachment := func(format gpu.Format) gpu.Texture {
		if format == gpu.NoFormat {
			return nil
		}
		// No stand-in for a sampled texture has this size, so none is drawn to.
		return p.texture(gpu.TextureDesc{Format: format, Width: 2, Height: 2, Samples: int(target.Samples), Target: true})
	}
	pass.Color, pass.Depth = attachment(target.Color), attachment(target.Depth)
	var textures [gpu.MaxTextures]gpu.Texture
	for slot := range textures {
		if pipeline.layout.mask>>(firstTextureBinding+slot)&1 != 0 {
			textures[slot] = p.texture(priming.StandIn(pipeline.textures[slot].Shape))
		}
	}
	if d.err != nil {
		return d.err
	}

	d.BeginPass(&pass)
	d.SetRaster(gpu.Raster{Cull: gpu.CullNone})
	d.BindPipeline(pipeline)
	for block := range gpu.Blocks {
		d.BindUniforms(block, p.zeroBlock)
	}
	d.BindUniforms(gpu.PassBlock, p.passBlock)
	for slot, t := range textures {
		if t != nil {
			d.BindTexture(slot, t, pipeline.textures[slot].Sampler)
		}
	}
	p.mesh.IndexCount = [...]int{gpu.Triangles: 3, gpu.Lines: 4, gpu.Points: 4}[pipeline.key.topology]
	d.BindMesh(&p.mesh)
	d.Draw(p.instance, 0, 1)
	d.EndPass()
	return d.err
}

var identity = gpu.Instance{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}

// createBuffers makes a triangle that covers the target, and a point inside it.
func (p *primer) createBuffers() {
	var (
		vertices [4]gpu.Vertex
		skin     [4]gpu.VertexSkin
	)
	for i, corner := range [4]mgl32.Vec2{{-1, -1}, {3, -1}, {-1, 3}, {0.5, -0.5}} {
		vertices[i] = gpu.Vertex{Position: corner.Vec3(0.5), Normal: mgl32.Vec3{0, 0, 1}, Tangent: mgl32.Vec4{1, 0, 0, 1}, UV: corner}
		skin[i].Weights[0] = 1
	}
	p.mesh = gpu.Mesh{
		Vertices: p.buffer(gpu.VertexBuffer, gpu.Bytes(vertices[:])),
		Extras:   p.buffer(gpu.VertexBuffer, gpu.Bytes(make([]gpu.VertexExtra, len(vertices)))),
		Skin:     p.buffer(gpu.VertexBuffer, gpu.Bytes(skin[:])),
		Indices:  p.buffer(gpu.IndexBuffer, gpu.Bytes([]uint32{0, 1, 2, 3})),
	}
	p.instance = p.buffer(gpu.VertexBuffer, gpu.Bytes([]gpu.Instance{identity}))
	block, matrix := make([]byte, gpu.MaxBlockSize), mgl32.Ident4()
	p.zeroBlock = p.buffer(gpu.UniformBuffer, block)
	copy(block, gpu.Bytes(matrix[:]))
	p.passBlock = p.buffer(gpu.UniformBuffer, block)
}

// buffer keeps any error in the device, as texture does.
func (p *primer) buffer(kind gpu.BufferKind, data []byte) *buffer {
	b, err := p.device.newBuffer(bufferUsages[kind], len(data), bufferMemory)
	if !p.device.fail(err) {
		b.Write(0, data)
	}
	return b
}

func (p *primer) texture(desc gpu.TextureDesc) *texture {
	if t, ok := p.textures[desc]; ok {
		return t
	}
	t, err := p.device.newTexture(desc)
	if p.device.fail(err) {
		return nil
	}
	if !t.desc.Target {
		for level := range t.desc.Levels {
			extent := t.extent(level)
			texels := make([]byte, int(extent.width*extent.height)*desc.Format.TexelSize())
			if desc.Format == gpu.RGBA32F {
				copy(texels, gpu.Bytes(identity[:]))
			}
			t.Write(level, 0, texels)
		}
	}
	p.textures[desc] = t
	return t
}
