package opengl

import (
	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

// encoder turns commands into GL calls on one context. Frames and priming draws
// both go through it, which is what makes them alike to the driver.
type encoder struct {
	device *device
	state  state
	// err is the batch's first error.
	err             error
	inBatch, inPass bool

	// Vertex arrays and framebuffers cannot be shared between contexts.
	vertices     vertexArray
	framebuffers map[attachments]uint32
	samplers     samplerCache

	// The pass in progress. If it failed to begin, skip drops its draws.
	skip     bool
	discards []uint32
	pipeline *pipeline
	mesh     gpu.Mesh

	// Whatever is passed to cgo by pointer would be allocated on each call.
	scratch struct {
		floats  [4]float32
		integer int32
		bytes   []byte
	}
}

// newEncoder needs its context to be current.
func newEncoder(d *device) *encoder {
	if d.features.debug {
		enableDebugLog()
	}
	return &encoder{device: d, vertices: newVertexArray(), framebuffers: map[attachments]uint32{}}
}

// deleteUnshared deletes what the encoder made for its own context.
func (e *encoder) deleteUnshared() {
	for key := range e.framebuffers {
		e.deleteFramebuffer(key)
	}
	e.samplers.delete()
	e.vertices.delete()
}

// outsidePass reports whether a call that stands between passes may go ahead.
func (e *encoder) outsidePass(call string) bool {
	if !e.inBatch || e.inPass {
		e.failf("%s belongs between Begin and End, outside passes", call)
		return false
	}
	return true
}

// insidePass reports whether a call that belongs in a pass may go ahead.
func (e *encoder) insidePass(call string) bool {
	if !e.inPass {
		e.failf("%s outside a pass", call)
	}
	return e.inPass && !e.skip
}

func (e *encoder) BeginPass(pass *gpu.Pass) {
	if !e.outsidePass("BeginPass") {
		return
	}
	e.inPass, e.skip = true, true
	var target attachments
	target.color, _ = pass.Color.(*texture)
	target.depth, _ = pass.Depth.(*texture)
	if !e.bindFramebuffer(target) {
		return
	}
	e.skip = false
	size := target.either().desc
	gl.Viewport(0, 0, int32(size.Width), int32(size.Height))
	e.state.setRaster(gpu.Raster{})

	if target.color != nil && pass.LoadColor == gpu.Clear {
		e.scratch.floats = pass.ClearColor
		gl.ClearBufferfv(gl.COLOR, 0, &e.scratch.floats[0])
	}
	if target.depth != nil && pass.LoadDepth == gpu.Clear {
		e.state.setDepth(gpu.Depth{Compare: e.state.depth.Compare}) // the write mask applies to clears
		e.scratch.floats[0] = pass.ClearDepth
		gl.ClearBufferfv(gl.DEPTH, 0, &e.scratch.floats[0])
	}
	if target.color != nil && pass.DiscardColor {
		e.discards = append(e.discards, gl.COLOR_ATTACHMENT0)
	}
	if target.depth != nil && pass.DiscardDepth {
		e.discards = append(e.discards, gl.DEPTH_ATTACHMENT)
	}
}

func (e *encoder) EndPass() {
	if e.insidePass("EndPass") && len(e.discards) > 0 && e.device.features.invalidate {
		gl.InvalidateFramebuffer(gl.FRAMEBUFFER, int32(len(e.discards)), &e.discards[0])
	}
	e.inPass, e.discards, e.pipeline, e.mesh = false, e.discards[:0], nil, gpu.Mesh{}
}

// SetViewport needs no flip, since GL's row 0 is the top of Kiln's picture.
func (e *encoder) SetViewport(x, y, width, height int) {
	if e.insidePass("SetViewport") {
		gl.Viewport(int32(x), int32(y), int32(width), int32(height))
	}
}

func (e *encoder) SetRaster(raster gpu.Raster) {
	if e.insidePass("SetRaster") {
		e.state.setRaster(raster)
	}
}

func (e *encoder) BindPipeline(bound gpu.Pipeline) {
	if !e.insidePass("BindPipeline") {
		return
	}
	p, _ := bound.(*pipeline)
	if p == nil || p.program.device != e.device || p.program.name == 0 {
		e.failf("BindPipeline needs a live pipeline of this device")
		e.pipeline = nil
		return
	}
	e.pipeline = p
	e.state.setProgram(p.program)
	e.state.setBlend(p.state.Blend)
	e.state.setDepth(p.state.Depth)
	e.state.setWireframe(p.state.Wireframe)
}

func (e *encoder) BindUniforms(block gpu.Block, bound gpu.Buffer) {
	if !e.insidePass("BindUniforms") {
		return
	}
	b := e.liveBuffer(bound)
	switch {
	case b == nil || block >= gpu.Blocks:
		e.failf("BindUniforms needs a known block and a live buffer of this device")
	case b != e.state.uniforms[block]:
		gl.BindBufferBase(gl.UNIFORM_BUFFER, uint32(block), b.name)
		e.state.uniforms[block] = b
	}
}

func (e *encoder) BindTexture(slot int, bound gpu.Texture, sampler gpu.Sampler) {
	if !e.insidePass("BindTexture") {
		return
	}
	t := e.liveTexture(bound)
	if t == nil || slot < 0 || slot >= gpu.MaxTextures || !validSampler(sampler) {
		e.failf("BindTexture(%d) needs a slot under %d, a valid sampler and a live texture of this device", slot, gpu.MaxTextures)
		return
	}
	if t != e.state.textures[slot] {
		e.state.setActiveUnit(slot)
		gl.BindTexture(t.target, t.name)
		e.state.textures[slot] = t
	}
	if name := e.samplers.get(effectiveSampler(sampler, &t.desc)); name != e.state.samplers[slot] {
		gl.BindSampler(uint32(slot), name)
		e.state.samplers[slot] = name
	}
}

// BindMesh waits for Draw, which knows the streams that the pipeline reads.
func (e *encoder) BindMesh(mesh *gpu.Mesh) {
	if e.insidePass("BindMesh") {
		e.mesh = *mesh
	}
}

func (e *encoder) Draw(instances gpu.Buffer, first, count int) {
	if !e.insidePass("Draw") || count == 0 {
		return
	}
	if e.pipeline == nil {
		e.failf("Draw with no pipeline")
		return
	}
	streams := [...]*buffer{
		gpu.VertexStream:   e.liveBuffer(e.mesh.Vertices),
		gpu.ExtraStream:    e.liveBuffer(e.mesh.Extras),
		gpu.SkinStream:     e.liveBuffer(e.mesh.Skin),
		gpu.InstanceStream: e.liveBuffer(instances),
	}
	indices, layout := e.liveBuffer(e.mesh.Indices), e.pipeline.state.Layout
	for stream, b := range streams {
		if !reads(layout, gpu.Stream(stream)) {
			streams[stream] = nil
		} else if b == nil {
			e.failf("Draw with no live buffer for vertex stream %d", stream)
			return
		}
	}
	// GL does not check these, and a driver may crash on them.
	if indices == nil || uint(e.mesh.IndexCount) > uint(indices.size/4) {
		e.failf("Draw of %d indices needs a live index buffer that holds them", e.mesh.IndexCount)
		return
	}
	if held := streams[gpu.InstanceStream].size / instanceSize; first < 0 || count < 0 || count > held-first {
		e.failf("Draw of %d instances from %d, in a buffer of %d", count, first, held)
		return
	}

	mode, indexCount := topologies[e.pipeline.state.Topology], int32(e.mesh.IndexCount)
	if e.device.features.baseInstance {
		e.vertices.point(&streams, indices, 0)
		gl.DrawElementsInstancedBaseInstance(mode, indexCount, gl.UNSIGNED_INT, nil, int32(count), uint32(first))
	} else {
		e.vertices.point(&streams, indices, first)
		gl.DrawElementsInstanced(mode, indexCount, gl.UNSIGNED_INT, nil, int32(count))
	}
}

func (e *encoder) CopyTexture(dst gpu.Texture, level int, src gpu.Texture) {
	if !e.outsidePass("CopyTexture") {
		return
	}
	to, from := e.liveTexture(dst), e.liveTexture(src)
	if to == nil || from == nil || !to.hasLevel(level) || from.desc.Samples > 1 {
		e.failf("CopyTexture needs two live, single-sampled textures, and a level %d", level)
		return
	}
	width, height := to.levelSize(level)
	if width != from.desc.Width || height != from.desc.Height || to.desc.Format != from.desc.Format {
		e.failf("CopyTexture from %+v to level %d of %+v", from.desc, level, to.desc)
		return
	}
	source := attachments{color: from}
	if from.desc.Format == gpu.Depth32F {
		source = attachments{depth: from}
	}
	if e.bindFramebuffer(source) {
		to.bindForEdit()
		gl.Disable(gl.FRAMEBUFFER_SRGB) // copy the bytes as they are
		gl.CopyTexSubImage2D(gl.TEXTURE_2D, int32(level), 0, 0, 0, 0, int32(width), int32(height))
		gl.Enable(gl.FRAMEBUFFER_SRGB)
	}
}
