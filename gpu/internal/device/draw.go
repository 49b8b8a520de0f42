package device

import (
	"fmt"
	"image"
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

var instanceSize = gpu.InstanceStream.Stride()

// bindings is the state of the open pass. A frame has thousands of binds that
// change nothing, so each method looks for that first.
type bindings struct {
	target          gpu.Target
	whole, viewport image.Rectangle
	// hidden is set by a viewport with no pixel in the target.
	hidden bool
	raster gpu.Raster

	pipeline *pipeline
	uniforms [gpu.Blocks]*buffer
	textures [gpu.MaxTextures]*texture
	samplers [gpu.MaxTextures]gpu.Sampler
	storage  [gpu.MaxBuffers]*buffer
	filled   slots
	mesh     mesh
}

// mesh is a gpu.Mesh that has been checked. It is absent if vertices is nil.
type mesh struct {
	vertices, extras, skin, indices *buffer
	indexCount                      int
	shortIndices                    bool
}

// slots has a bit for each slot of each kind of resource, and for each texture
// slot that holds an array or a cube.
type slots struct {
	resources     [hal.Resources]uint32
	arrays, cubes uint32
}

func (s *slots) setTexture(slot int, kind gpu.TextureKind) {
	bit := uint32(1) << slot
	s.resources[hal.Sampler] |= bit
	s.arrays, s.cubes = s.arrays&^bit, s.cubes&^bit
	switch kind {
	case gpu.TextureArray:
		s.arrays |= bit
	case gpu.TextureCube:
		s.cubes |= bit
	}
}

// misfits returns the texture slots that hold another kind than the pipeline declares.
func (s *slots) misfits(p *pipeline) uint32 {
	return (s.arrays ^ p.declared.arrays | s.cubes ^ p.declared.cubes) & s.resources[hal.Sampler] & p.declared.resources[hal.Sampler]
}

// satisfy reports whether the pipeline has all that it reads.
func (s *slots) satisfy(p *pipeline) bool {
	missing := s.misfits(p)
	for kind, used := range &p.usage.Slots {
		missing |= used &^ s.resources[kind]
	}
	return missing == 0
}

// fault says why satisfy was false.
func (s *slots) fault(call string, p *pipeline) error {
	for kind, used := range p.usage.Slots {
		if missing := used &^ s.resources[kind]; missing != 0 {
			names := p.program.bindings[kind]
			if hal.Resource(kind) == hal.StorageBlock {
				names = p.state.Buffers
			}
			name := names[bits.TrailingZeros32(missing)]
			return fmt.Errorf("gpu: %s reads the %v %q, and nothing is bound to it", call, hal.Resource(kind), name)
		}
	}
	slot := p.state.Textures[bits.TrailingZeros32(s.misfits(p))]
	return fmt.Errorf("gpu: %s needs a texture of the kind %v in the slot %q", call, slot.Shape.Kind, slot.Name)
}

// BindPipeline implements gpu.Encoder.
func (d *Device) BindPipeline(given gpu.Pipeline) {
	p, _ := given.(*pipeline)
	if !d.drawing("BindPipeline") || p == d.bound.pipeline && p != nil {
		return
	}
	d.bound.pipeline = nil
	if p == nil || !p.liveOn(d) || p.state.Compute {
		d.failf("BindPipeline needs a live graphics pipeline of this device")
		return
	}
	inner := p.inner
	if p.state.Target != d.bound.target {
		var err error
		if inner, err = p.variant(d.bound.target); d.keep(err) {
			return
		}
	}
	d.bound.pipeline = p
	d.backend.BindPipeline(inner)
}

// BindUniforms implements gpu.Encoder.
func (d *Device) BindUniforms(block gpu.Block, given gpu.Buffer) {
	switch b, _ := given.(*buffer); {
	case !d.drawing("BindUniforms"):
	case block >= gpu.Blocks:
		d.failf("there is no uniform block %d", uint8(block))
	case b == d.bound.uniforms[block] && b != nil:
	case d.liveBuffer(given, gpu.UniformBuffer) == nil:
		d.keep(needsBuffer("BindUniforms", gpu.UniformBuffer))
	default:
		d.bound.uniforms[block] = b
		d.bound.filled.resources[hal.UniformBlock] |= 1 << block
		d.backend.BindUniforms(block, b.inner)
	}
}

// BindStorage implements gpu.Computer.
func (d *Device) BindStorage(slot int, given gpu.Buffer) {
	switch b := d.liveBuffer(given, gpu.StorageBuffer); {
	case !d.drawing("BindStorage"):
	case uint(slot) >= gpu.MaxBuffers:
		d.failf("there is no storage slot %d", slot)
	case b == nil:
		d.keep(needsBuffer("BindStorage", gpu.StorageBuffer))
	case b != d.bound.storage[slot]:
		d.bound.storage[slot] = b
		d.bound.filled.resources[hal.StorageBlock] |= 1 << slot
		d.backend.BindStorage(slot, b.inner)
	}
}

// BindTexture implements gpu.Encoder.
func (d *Device) BindTexture(slot int, given gpu.Texture, sampler gpu.Sampler) {
	switch t, _ := given.(*texture); {
	case !d.drawing("BindTexture"):
	case uint(slot) >= gpu.MaxTextures:
		d.failf("there is no texture slot %d", slot)
	case t == d.bound.textures[slot] && sampler == d.bound.samplers[slot] && t != nil:
	case t == nil || !t.liveOn(d) || !validSampler(sampler):
		d.failf("BindTexture(%d) needs a live texture of this device, and a valid sampler", slot)
	case t.drawn:
		d.failf("the texture in slot %d is the pass's own target, or is missing from Pass.Reads", slot)
	default:
		d.bound.textures[slot], d.bound.samplers[slot] = t, sampler
		d.bound.filled.setTexture(slot, t.desc.Kind)
		d.backend.BindTexture(slot, t.inner, t.filters.apply(sampler))
	}
}

// BindMesh implements gpu.Encoder.
func (d *Device) BindMesh(given *gpu.Mesh) {
	if !d.drawing("BindMesh") {
		return
	}
	if given == nil {
		given = &gpu.Mesh{}
	}
	m := mesh{
		vertices: d.liveBuffer(given.Vertices, gpu.VertexBuffer), indices: d.liveBuffer(given.Indices, gpu.IndexBuffer),
		extras: d.liveBuffer(given.Extras, gpu.VertexBuffer), skin: d.liveBuffer(given.Skin, gpu.VertexBuffer),
		indexCount: given.IndexCount, shortIndices: given.ShortIndices,
	}
	switch {
	case m.vertices == nil || m.extras == nil && given.Extras != nil || m.skin == nil && given.Skin != nil:
		d.keep(needsBuffer("each stream of a mesh", gpu.VertexBuffer))
	case m.indices == nil:
		d.keep(needsBuffer("a mesh", gpu.IndexBuffer))
	case m.indexCount < 0 || m.indexCount > m.room(): // a driver may crash on this
		d.failf("a mesh has %d indices, in a buffer of %d", m.indexCount, m.room())
	case m.equals(&d.bound.mesh):
		return
	default:
		d.bound.mesh = m
		out := &d.scratch.mesh
		out.Streams[gpu.VertexStream], out.Streams[gpu.ExtraStream], out.Streams[gpu.SkinStream] = m.vertices.inner, m.extras.orNil(), m.skin.orNil()
		out.Indices, out.IndexCount, out.ShortIndices = m.indices.inner, m.indexCount, m.shortIndices
		d.backend.BindMesh(out)
		return
	}
	d.bound.mesh = mesh{}
}

// equals is quicker than ==, which calls the runtime.
func (m *mesh) equals(o *mesh) bool {
	return m.vertices == o.vertices && m.indices == o.indices && m.extras == o.extras && m.skin == o.skin &&
		m.indexCount == o.indexCount && m.shortIndices == o.shortIndices
}

// room is the number of indices that the buffer holds.
func (m *mesh) room() int {
	if m.shortIndices {
		return m.indices.size / 2
	}
	return m.indices.size / 4
}

func (m *mesh) feeds(layout gpu.Layout) bool {
	return (layout&gpu.WithExtra == 0 || m.extras != nil) && (layout&gpu.WithSkin == 0 || m.skin != nil)
}

func (b *buffer) orNil() hal.Buffer {
	if b == nil {
		return nil
	}
	return b.inner
}

// Draw implements gpu.Encoder.
func (d *Device) Draw(instances gpu.Buffer, first, count int) {
	if !d.drawing("Draw") || count == 0 {
		return
	}
	if b := d.drawable(instances, first, count); b != nil {
		d.backend.Draw(b.inner, first, count)
	}
}

// drawable returns the instances, unless the draw is a mistake or would show nothing.
func (d *Device) drawable(instances gpu.Buffer, first, count int) *buffer {
	switch b, p := d.liveBuffer(instances, gpu.VertexBuffer), d.bound.pipeline; {
	case p == nil || d.bound.mesh.vertices == nil:
		d.failf("Draw with no pipeline or no mesh")
	case !d.bound.mesh.feeds(p.state.Layout):
		d.failf("Draw with a mesh that lacks a vertex stream of the layout %v", p.state.Layout)
	case b == nil:
		d.keep(needsBuffer("Draw", gpu.VertexBuffer))
	case uint(first)|uint(count) > maxBufferSize || int64(first+count)*int64(instanceSize) > int64(b.size):
		d.failf("Draw of %d instances from %d, in a buffer of %d", count, first, b.size/instanceSize)
	case !d.bound.filled.satisfy(p):
		d.keep(d.bound.filled.fault("Draw", p))
	case !d.bound.hidden && d.bound.mesh.indexCount > 0:
		return b
	}
	return nil
}
