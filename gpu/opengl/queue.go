package opengl

import (
	"image"
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// queue turns commands into GL calls on one context.
type queue struct {
	backend *backend
	state   state
	// err is the batch's first error.
	err error

	// Vertex arrays and framebuffers cannot be shared between contexts.
	vertices     vertexArray
	framebuffers map[attachments]uint32
	samplers     map[gpu.Sampler]uint32

	// The pass in progress. If the driver refused its target, skip drops its draws.
	skip, grouped, readsStorage bool
	discards                    []uint32
	pipeline                    *pipeline
	mesh                        hal.Mesh

	// Whatever is passed to cgo by pointer would be allocated on each call.
	scratch struct {
		floats  [4]float32
		integer int32
		bytes   []byte
	}
}

// newQueue needs its context to be current.
func newQueue(b *backend) *queue {
	if b.logsErrors() {
		enableDebugLog()
	}
	return &queue{backend: b, vertices: newVertexArray(), framebuffers: map[attachments]uint32{}, samplers: map[gpu.Sampler]uint32{}}
}

// deleteUnshared deletes what the queue made for its own context.
func (q *queue) deleteUnshared() {
	for key := range q.framebuffers {
		q.deleteFramebuffer(key)
	}
	for _, name := range q.samplers {
		deleteName(gl.DeleteSamplers, name)
	}
	deleteName(gl.DeleteVertexArrays, q.vertices.name)
}

func (q *queue) BeginPass(pass *hal.Pass) {
	q.beginGroup(pass.Name)
	q.readsStorage = false
	target := attachments{depth: surfaceOf(pass.Depth.Level)}
	for i, color := range pass.Colors {
		target.colors[i] = surfaceOf(color.Level)
	}
	if q.skip = !q.bindFramebuffer(target); q.skip {
		return
	}
	q.state.stencilReference = pass.StencilReference
	q.state.setStencil(gpu.StencilState{}) // the write masks apply to clears

	for i := range pass.Colors {
		if q.load(&pass.Colors[i], gl.COLOR_ATTACHMENT0+uint32(i)) {
			gl.ClearBufferfv(gl.COLOR, int32(i), &q.scratch.floats[0])
		}
	}
	if q.load(&pass.Depth, gl.DEPTH_ATTACHMENT) {
		q.state.setDepth(gpu.Depth{Compare: q.state.depth.Compare})
		gl.ClearBufferfv(gl.DEPTH, 0, &q.scratch.floats[0])
	}
	if q.load(&pass.Stencil, gl.STENCIL_ATTACHMENT) {
		q.scratch.integer = int32(pass.Stencil.Clear[0])
		gl.ClearBufferiv(gl.STENCIL, 0, &q.scratch.integer)
	}
}

// load notes a discard, and reports whether to clear to what it leaves in scratch.
func (q *queue) load(a *hal.Attachment, point uint32) bool {
	if a.Discard {
		q.discards = append(q.discards, point)
	}
	q.scratch.floats = a.Clear
	return a.Load == gpu.Clear
}

func (q *queue) EndPass() {
	if len(q.discards) > 0 && q.backend.extensions.invalidate {
		gl.InvalidateFramebuffer(gl.FRAMEBUFFER, int32(len(q.discards)), &q.discards[0])
	}
	if q.readsStorage && q.backend.workarounds&finishStoragePasses != 0 {
		gl.Finish()
	}
	q.discards, q.pipeline, q.mesh = q.discards[:0], nil, hal.Mesh{}
	q.endGroup()
}

// SetViewport needs no flip, since GL's row 0 is the top of Kiln's picture.
func (q *queue) SetViewport(viewport image.Rectangle) {
	gl.Viewport(int32(viewport.Min.X), int32(viewport.Min.Y), int32(viewport.Dx()), int32(viewport.Dy()))
}

func (q *queue) SetRaster(raster gpu.Raster) { q.state.setRaster(raster) }

func (q *queue) BindPipeline(bound hal.Pipeline) {
	p := bound.(*pipeline)
	q.pipeline = p
	q.state.setProgram(p.program)
	q.state.setBlend(p.state.Blend)
	q.state.setDepth(p.state.Depth)
	q.state.setStencil(p.state.Stencil)
	q.state.setWireframe(p.state.Wireframe)
}

func (q *queue) BindUniforms(block gpu.Block, bound hal.Buffer) {
	gl.BindBufferBase(gl.UNIFORM_BUFFER, uint32(block), use(bound).name)
}

func (q *queue) BindStorage(slot int, bound hal.Buffer) {
	q.readsStorage = true
	gl.BindBufferBase(gl.SHADER_STORAGE_BUFFER, uint32(slot), use(bound).name)
}

// BindTexture sets only the half that changed.
func (q *queue) BindTexture(slot int, bound hal.Texture, sampler gpu.Sampler) {
	t, unit := bound.(*texture), &q.state.units[slot]
	if unit.texture == nil || sampler != unit.sampler {
		gl.BindSampler(uint32(slot), q.sampler(sampler))
	}
	if t != unit.texture {
		q.state.setActiveUnit(slot)
		gl.BindTexture(t.target, t.name)
	}
	unit.texture, unit.sampler = t, sampler
}

// BindMesh waits for Draw, which knows the streams that the pipeline reads.
func (q *queue) BindMesh(mesh *hal.Mesh) { q.mesh = *mesh }

func (q *queue) Draw(instances hal.Buffer, first, count int) {
	if q.skip {
		return
	}
	state := q.pipeline.state
	streams := [streamCount]*store{gpu.VertexStream: use(q.mesh.Streams[gpu.VertexStream]), gpu.InstanceStream: use(instances)}
	if state.Layout&gpu.WithExtra != 0 {
		streams[gpu.ExtraStream] = use(q.mesh.Streams[gpu.ExtraStream])
	}
	if state.Layout&gpu.WithSkin != 0 {
		streams[gpu.SkinStream] = use(q.mesh.Streams[gpu.SkinStream])
	}
	mode, indexCount, indexType := topologies[state.Topology], int32(q.mesh.IndexCount), uint32(gl.UNSIGNED_INT)
	if q.mesh.ShortIndices {
		indexType = gl.UNSIGNED_SHORT
	}
	if q.backend.extensions.baseInstance {
		q.vertices.point(&streams, use(q.mesh.Indices), 0)
		gl.DrawElementsInstancedBaseInstance(mode, indexCount, indexType, nil, int32(count), uint32(first))
	} else {
		q.vertices.point(&streams, use(q.mesh.Indices), first)
		gl.DrawElementsInstanced(mode, indexCount, indexType, nil, int32(count))
	}
}

func (q *queue) Dispatch(d *hal.Dispatch) {
	q.beginGroup(d.Name)
	defer q.endGroup()
	q.state.setProgram(d.Pipeline.(*pipeline).program)
	for block, b := range d.Uniforms {
		if b != nil {
			q.BindUniforms(gpu.Block(block), b)
		}
	}
	for slot, b := range d.Buffers {
		if b != nil {
			q.BindStorage(slot, b)
		}
	}
	for slot, t := range d.Textures {
		if t != nil {
			q.BindTexture(slot, t, d.Samplers[slot])
		}
	}
	for slot, level := range d.Images {
		if t, _ := level.Texture.(*texture); t != nil {
			gl.BindImageTexture(uint32(slot), t.name, int32(level.Level), t.desc.Kind != gpu.Texture2D, 0, gl.READ_WRITE, formats[t.desc.Format].internal)
		}
	}
	gl.DispatchCompute(uint32(d.Groups[0]), uint32(d.Groups[1]), uint32(d.Groups[2]))
	gl.MemoryBarrier(gl.ALL_BARRIER_BITS)
}

// maxLabel is what every driver with KHR_debug takes.
const maxLabel = 255

func label(text string) (length int32, start *uint8) {
	return int32(min(len(text), maxLabel)), unsafe.StringData(text)
}

func (b *backend) label(kind, name uint32, text string) {
	if b.extensions.debug && text != "" {
		length, start := label(text)
		gl.ObjectLabel(kind, name, length, start)
	}
}

func (q *queue) beginGroup(text string) {
	if q.grouped = q.backend.extensions.debug && text != ""; q.grouped {
		length, start := label(text)
		gl.PushDebugGroup(gl.DEBUG_SOURCE_APPLICATION, 0, length, start)
	}
}

func (q *queue) endGroup() {
	if q.grouped {
		gl.PopDebugGroup()
	}
}
