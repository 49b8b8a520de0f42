package device

import (
	"cmp"
	"image"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

const (
	// No sampled stand-in has this size, so none is read and drawn to at once.
	primingTargetSide = 5
	primingDepth      = 0.5
	primingStencil    = 1
	// A shader's first work group is taken to stay within this much of each buffer.
	primingStorageSize = 256 << 10
)

var identityRows = gpu.Instance{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}

// standIn describes a tiny texture of the given shape.
func (d *Device) standIn(shape gpu.TextureShape, storage bool) gpu.TextureDesc {
	desc := gpu.TextureDesc{
		Format: shape.Format, Kind: shape.Kind, Width: 3, Height: 3, Samples: int(shape.Samples),
		Target: shape.Format.Info().Stencil, Storage: storage,
	}
	if shape.PowerOfTwoWidth {
		desc.Width = 4
	}
	if shape.PowerOfTwoHeight {
		desc.Height = 4
	}
	if shape.Mipmapped {
		desc.Levels = 2
	}
	return d.withDefaults(desc)
}

func (d *Device) standInTarget(format gpu.Format, samples uint8) gpu.TextureDesc {
	return d.withDefaults(gpu.TextureDesc{Format: format, Width: primingTargetSide, Height: primingTargetSide, Samples: int(samples), Target: true})
}

// primer makes a compiler's priming draws, through the same calls as a frame's,
// which is what makes them alike to the driver. It keeps its stand-ins, and
// makes each when first asked.
type primer struct {
	queue    hal.Queue
	buffers  map[standInBuffer]hal.Buffer
	textures map[standInTexture]hal.Texture
	// exact, unless zero, describes the sampled stand-in. Its texels are left undefined.
	exact gpu.TextureDesc
	// err is the first failure to make a stand-in, in this run.
	err error
}

// standInTexture has an index, since one that is written to cannot be bound twice.
type standInTexture struct {
	desc  gpu.TextureDesc
	index int
}

type standInBuffer uint8

const (
	vertices standInBuffer = iota
	extras
	skin
	indices
	instance
	passBlock
	otherBlocks
	storage
)

func (r *primer) destroy() {
	for _, b := range r.buffers {
		b.Destroy()
	}
	for _, t := range r.textures {
		t.Destroy()
	}
	*r = primer{}
}

// run draws or dispatches with twin, which stands for p on the queue.
func (r *primer) run(queue hal.Queue, p *pipeline, twin hal.Pipeline) error {
	if r.queue == nil {
		*r = primer{queue: queue, exact: r.exact, buffers: map[standInBuffer]hal.Buffer{}, textures: map[standInTexture]hal.Texture{}}
	}
	r.err = nil
	bound := r.bindings(p)
	bound.Pipeline = twin
	if !p.state.Compute {
		r.draw(p, bound)
	} else if r.err == nil {
		queue.Dispatch(bound)
	}
	return r.err
}

// bindings has a stand-in for each slot that the program uses.
func (r *primer) bindings(p *pipeline) *hal.Dispatch {
	d, s := p.device, &p.state
	bound := &hal.Dispatch{Name: "priming", Groups: [3]int{1, 1, 1}}
	uses := func(kind hal.Resource, slot int) bool { return p.usage.Slots[kind]>>slot&1 != 0 }
	for block := range bound.Uniforms {
		bound.Uniforms[block] = r.buffer(otherBlocks)
	}
	bound.Uniforms[gpu.PassBlock] = r.buffer(passBlock)
	for i, slot := range s.Textures {
		if desc := cmp.Or(r.exact, d.standIn(slot.Shape, false)); uses(hal.Sampler, i) {
			bound.Textures[i], bound.Samplers[i] = r.texture(desc, 0), d.filteringOf(desc).apply(slot.Sampler)
		}
	}
	for i, slot := range s.Images {
		if uses(hal.Image, i) {
			bound.Images[i].Texture = r.texture(d.standIn(slot.Shape, true), i)
		}
	}
	if p.usage.Slots[hal.StorageBlock] != 0 {
		zeros := r.buffer(storage)
		if zeros != nil { // An earlier dispatch may have left a number that this shader loops to.
			r.queue.WriteBuffer(zeros, 0, make([]byte, primingStorageSize))
		}
		for i := range s.Buffers {
			bound.Buffers[i] = zeros
		}
	}
	return bound
}

func (r *primer) draw(p *pipeline, bound *hal.Dispatch) {
	pass := r.pass(p)
	mesh := &hal.Mesh{Streams: [...]hal.Buffer{r.buffer(vertices), r.buffer(extras), r.buffer(skin)}, Indices: r.buffer(indices), IndexCount: 3}
	if p.state.Topology == gpu.Lines {
		mesh.IndexCount = 2
	}
	instances := r.buffer(instance)
	if r.err != nil {
		return
	}
	q := r.queue
	q.BeginPass(pass)
	q.SetViewport(image.Rectangle{Max: pass.Size})
	q.SetRaster(gpu.Raster{Cull: gpu.CullNone})
	q.BindPipeline(bound.Pipeline)
	for block, b := range bound.Uniforms {
		q.BindUniforms(gpu.Block(block), b)
	}
	for slot, t := range bound.Textures {
		if t != nil {
			q.BindTexture(slot, t, bound.Samplers[slot])
		}
	}
	for slot, b := range bound.Buffers {
		if b != nil {
			q.BindStorage(slot, b)
		}
	}
	q.BindMesh(mesh)
	q.Draw(instances, 0, 1)
	q.EndPass()
}

// pass clears depth and stencil to values that let the draw pass their tests.
func (r *primer) pass(p *pipeline) *hal.Pass {
	s := &p.state
	attachment := func(format gpu.Format, index int, value float32) hal.Attachment {
		t := r.texture(p.device.standInTarget(format, s.Target.Samples), index)
		return hal.Attachment{Level: hal.Level{Texture: t}, Load: gpu.Clear, Clear: [4]float32{value}}
	}
	pass := &hal.Pass{Name: "priming", Size: image.Pt(primingTargetSide, primingTargetSide), StencilReference: primingStencil}
	for i, format := range hal.Colors(s.Target) {
		pass.Colors = append(pass.Colors, attachment(format, i, 0))
	}
	if format := s.Target.Depth; format != gpu.NoFormat {
		pass.Depth = attachment(format, 0, passedBy(s.Depth.Compare, primingDepth))
		if format.Info().Stencil {
			pass.Stencil = attachment(format, 0, passedBy(s.Stencil.Front.Compare, primingStencil))
		}
	}
	return pass
}

// passedBy returns a stored value against which a positive one passes the test.
func passedBy(test gpu.Compare, value float32) float32 {
	switch test {
	case gpu.Equal:
		return value
	case gpu.Greater, gpu.GreaterEqual:
		return 0
	}
	return 2 * value
}

func (r *primer) texture(desc gpu.TextureDesc, index int) hal.Texture {
	key := standInTexture{desc, index}
	if t := r.textures[key]; t != nil || r.err != nil {
		return t
	}
	var t hal.Texture
	if t, r.err = r.queue.NewTexture(desc); r.err != nil {
		return nil
	}
	r.textures[key] = t
	if desc.Target || desc == r.exact || desc.Format.Info().Depth {
		return t
	}
	for level := range desc.Levels {
		texels := make([]byte, hal.LevelBytes(desc, level)/desc.Layers)
		if desc.Format == gpu.RGBA32F {
			copy(texels, gpu.Bytes(identityRows[:])) // joint 0 of a skin
		}
		for layer := range desc.Layers {
			r.queue.WriteTexture(hal.Level{Texture: t, Level: level, Layer: layer}, 0, texels)
		}
	}
	return t
}

func (r *primer) buffer(which standInBuffer) hal.Buffer {
	if b := r.buffers[which]; b != nil || r.err != nil {
		return b
	}
	kind, data := which.contents()
	var b hal.Buffer
	if b, r.err = r.queue.NewBuffer(hal.BufferDesc{Kind: kind, Size: len(data)}); r.err != nil {
		return nil
	}
	r.queue.WriteBuffer(b, 0, data)
	r.buffers[which] = b
	return b
}

func (which standInBuffer) contents() (gpu.BufferKind, []byte) {
	switch which {
	case vertices:
		// The corners lie inside the target, so that lines and points cover pixels too.
		var all []gpu.Vertex
		for _, corner := range []mgl32.Vec2{{-0.8, -0.8}, {0.8, -0.8}, {0, 0.8}} {
			all = append(all, gpu.Vertex{Position: corner.Vec3(primingDepth), Normal: mgl32.Vec3{0, 0, 1}, Tangent: mgl32.Vec4{1, 0, 0, 1}, UV: corner})
		}
		return gpu.VertexBuffer, gpu.Bytes(all)
	case extras:
		return gpu.VertexBuffer, gpu.Bytes(make([]gpu.VertexExtra, 3))
	case skin:
		onFirstJoint := gpu.VertexSkin{Weights: mgl32.Vec4{1}}
		return gpu.VertexBuffer, gpu.Bytes([]gpu.VertexSkin{onFirstJoint, onFirstJoint, onFirstJoint})
	case indices:
		return gpu.IndexBuffer, gpu.Bytes([]uint32{0, 1, 2})
	case instance:
		return gpu.VertexBuffer, gpu.Bytes([]gpu.Instance{identityRows})
	case storage:
		return gpu.StorageBuffer, make([]byte, primingStorageSize)
	}
	block := make([]byte, gpu.MaxBlockSize)
	if viewProjection := mgl32.Ident4(); which == passBlock {
		copy(block, gpu.Bytes(viewProjection[:]))
	}
	return gpu.UniformBuffer, block
}
