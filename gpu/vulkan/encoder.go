package vulkan

// #include "vk.h"
import "C"

import (
	"image"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

var (
	loads = [...]C.VkAttachmentLoadOp{
		gpu.Keep: C.VK_ATTACHMENT_LOAD_OP_LOAD, gpu.Clear: C.VK_ATTACHMENT_LOAD_OP_CLEAR, gpu.DontCare: C.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
	}
	culls = [...]C.VkCullModeFlags{
		gpu.CullBack: C.VK_CULL_MODE_BACK_BIT, gpu.CullNone: C.VK_CULL_MODE_NONE, gpu.CullFront: C.VK_CULL_MODE_FRONT_BIT,
	}
)

// encoder is the state of the open pass or dispatch. The zero value is outside any.
type encoder struct {
	inPass, labelled bool
	size             image.Point
	targets          C.Targets
	pipeline         *pipeline
	// mesh has the streams, then the indices.
	mesh    [gpu.InstanceStream + 1]*buffer
	indices int
	blocks  [gpu.Blocks]*buffer

	descriptors C.Descriptors
	// changed has a bit for each binding that is new since descriptors were last
	// sent, for the layout sentFor.
	changed uint32
	sentFor *layout
}

func (q *queue) BeginPass(pass *hal.Pass) {
	q.inPass, q.size = true, pass.Size
	q.beginLabel(pass.Name)
	q.beforePass()
	for _, read := range pass.Reads {
		q.transition(read.(*texture), sampled)
	}
	t := &q.targets
	t.size, t.colorCount = C.VkExtent2D{width: C.uint32_t(pass.Size.X), height: C.uint32_t(pass.Size.Y)}, C.uint32_t(len(pass.Colors))
	for i := range pass.Colors {
		t.colors[i] = q.attach(&pass.Colors[i], colorTarget)
	}
	t.depth, t.stencil = q.attach(&pass.Depth, depthTarget), q.attach(&pass.Stencil, depthTarget)
	q.imageBarrier()
	C.CmdBeginRendering(q.api, q.cmd, t, C.uint32_t(pass.StencilReference))
}

func (q *queue) attach(a *hal.Attachment, use C.Use) C.Attachment {
	t, ok := a.Texture.(*texture)
	if !ok {
		return C.Attachment{}
	}
	q.transition(t, use)
	attachment := C.Attachment{view: t.viewOf(part{a.Level.Level, a.Layer}), load: loads[a.Load], store: C.VK_ATTACHMENT_STORE_OP_STORE}
	if a.Discard {
		attachment.store = C.VK_ATTACHMENT_STORE_OP_DONT_CARE
	}
	for i, value := range a.Clear {
		attachment.clear[i] = C.float(value)
	}
	return attachment
}

func (q *queue) EndPass() {
	C.CmdEndRendering(q.api, q.cmd)
	q.endLabel()
	q.encoder = encoder{}
}

func (q *queue) SetViewport(v image.Rectangle) {
	scissor := v.Intersect(image.Rectangle{Max: q.size})
	C.CmdSetViewport(q.api, q.cmd,
		C.VkViewport{x: C.float(v.Min.X), y: C.float(v.Min.Y), width: C.float(v.Dx()), height: C.float(v.Dy()), maxDepth: 1},
		C.VkRect2D{
			offset: C.VkOffset2D{x: C.int32_t(scissor.Min.X), y: C.int32_t(scissor.Min.Y)},
			extent: C.VkExtent2D{width: C.uint32_t(scissor.Dx()), height: C.uint32_t(scissor.Dy())},
		})
}

func (q *queue) SetRaster(raster gpu.Raster) {
	var front C.VkFrontFace = C.VK_FRONT_FACE_COUNTER_CLOCKWISE
	if raster.Mirrored {
		front = C.VK_FRONT_FACE_CLOCKWISE
	}
	C.CmdSetRaster(q.api, q.cmd, culls[raster.Cull], front)
}

// BindPipeline gets different pipelines, which may yet share a VkPipeline or a depth state.
func (q *queue) BindPipeline(given hal.Pipeline) {
	p, previous := given.(*pipeline), q.pipeline
	if previous == nil || previous.compiled != p.compiled {
		C.CmdBindPipeline(q.api, q.cmd, C.VK_PIPELINE_BIND_POINT_GRAPHICS, p.handle)
	}
	if previous == nil || previous.depth != p.depth {
		C.CmdSetDepth(q.api, q.cmd, compares[p.depth.Compare], boolean(!p.depth.ReadOnly))
	}
	q.pipeline = p
}

func (q *queue) BindUniforms(block gpu.Block, given hal.Buffer) {
	b := given.(*buffer)
	q.blocks[block] = b
	q.descriptors.blocks[block] = b.upTo(q.adapter.properties.limits.maxUniformBufferRange)
	q.changed |= 1 << block
}

func (q *queue) BindStorage(slot int, given hal.Buffer) {
	q.descriptors.buffers[slot] = given.(*buffer).upTo(q.adapter.properties.limits.maxStorageBufferRange)
	q.changed |= 1 << (firstBinding[hal.StorageBlock] + slot)
}

func (b *buffer) upTo(limit C.uint32_t) C.VkDescriptorBufferInfo {
	return C.VkDescriptorBufferInfo{buffer: b.handle, _range: C.VkDeviceSize(min(b.size, int(limit)))}
}

func (q *queue) BindTexture(slot int, given hal.Texture, sampler gpu.Sampler) {
	q.descriptors.textures[slot] = C.VkDescriptorImageInfo{sampler: q.sampler(sampler), imageView: given.(*texture).view, imageLayout: sampled.layout}
	q.changed |= 1 << (firstBinding[hal.Sampler] + slot)
}

func (q *queue) BindMesh(mesh *hal.Mesh) {
	for stream, given := range mesh.Streams {
		b, ok := given.(*buffer)
		if !ok { // Vulkan wants a buffer even for a stream that is not read.
			b = q.mesh[gpu.VertexStream]
		}
		q.mesh[stream] = b
	}
	q.mesh[len(mesh.Streams)], q.indices = mesh.Indices.(*buffer), mesh.IndexCount
	var indexType C.VkIndexType = C.VK_INDEX_TYPE_UINT32
	if mesh.ShortIndices {
		indexType = C.VK_INDEX_TYPE_UINT16
	}
	C.CmdBindMesh(q.api, q.cmd, q.mesh[0].handle, q.mesh[1].handle, q.mesh[2].handle, q.mesh[3].handle, indexType)
}

func (q *queue) Draw(instances hal.Buffer, first, count int) {
	if !q.sendDescriptors(C.VK_PIPELINE_BIND_POINT_GRAPHICS, q.pipeline.layout) {
		return
	}
	b := instances.(*buffer)
	q.noteRead(b)
	for _, stream := range q.mesh {
		q.noteRead(stream)
	}
	C.CmdDraw(q.api, q.cmd, C.uint32_t(q.indices), b.handle, C.VkDeviceSize(first*gpu.InstanceStream.Stride()), C.uint32_t(count))
}

func (q *queue) Dispatch(d *hal.Dispatch) {
	p := d.Pipeline.(*pipeline)
	q.beginLabel(d.Name)
	slots := p.program.usage.Slots
	for block := range eachBit(slots[hal.UniformBlock]) {
		q.BindUniforms(gpu.Block(block), d.Uniforms[block])
	}
	for slot := range eachBit(slots[hal.StorageBlock]) {
		q.BindStorage(slot, d.Buffers[slot])
	}
	for slot := range eachBit(slots[hal.Sampler]) {
		q.BindTexture(slot, d.Textures[slot], d.Samplers[slot])
	}
	for _, given := range d.Textures { // Even one that is not read must be left ready for a pass.
		if t, ok := given.(*texture); ok {
			q.transition(t, sampled)
		}
	}
	for slot, level := range d.Images {
		if t, ok := level.Texture.(*texture); ok {
			q.borrow(t, stored)
			q.descriptors.images[slot] = C.VkDescriptorImageInfo{imageView: t.viewOf(part{level.Level, allLayers}), imageLayout: stored.layout}
		}
	}
	q.imageBarrier()
	stores := slots[hal.StorageBlock] != 0
	if stores || q.buffersWritten {
		C.CmdMemoryBarrier(q.api, q.cmd, anyBufferUse, anyBufferUse)
		q.buffersWritten = false
	}
	C.CmdBindPipeline(q.api, q.cmd, C.VK_PIPELINE_BIND_POINT_COMPUTE, p.handle)
	if q.sendDescriptors(C.VK_PIPELINE_BIND_POINT_COMPUTE, p.layout) {
		C.CmdDispatch(q.api, q.cmd, C.uint32_t(d.Groups[0]), C.uint32_t(d.Groups[1]), C.uint32_t(d.Groups[2]))
	}
	if stores {
		C.CmdMemoryBarrier(q.api, q.cmd, anyBufferUse, anyBufferUse)
	}
	q.endLabel()
	q.encoder = encoder{}
}

// sendDescriptors reports whether the pipeline has all that it reads. After any
// error it may not: a sampler or a view may be missing.
func (q *queue) sendDescriptors(point C.VkPipelineBindPoint, l *layout) bool {
	if q.err != nil {
		return false
	}
	if l.mask == 0 || l == q.sentFor && q.changed&l.mask == 0 {
		return true
	}
	for block, b := range q.blocks {
		if l.mask>>block&1 != 0 {
			q.noteRead(b)
		}
	}
	var pool C.VkDescriptorPool
	if !q.adapter.pushDescriptors {
		var err error
		if pool, err = q.batch().descriptors.next(q.api); q.fail(err) {
			return false
		}
	}
	q.sentFor, q.changed = l, 0
	return !q.fail(check("binding descriptors", C.CmdBindDescriptors(q.api, q.cmd, point, pool, l.set, l.pipeline, C.uint32_t(l.mask), &q.descriptors)))
}
