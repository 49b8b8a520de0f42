package vulkan

// #include "vk.h"
import "C"

import (
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
)

var (
	loads = [...]C.VkAttachmentLoadOp{
		gpu.Keep: C.VK_ATTACHMENT_LOAD_OP_LOAD, gpu.Clear: C.VK_ATTACHMENT_LOAD_OP_CLEAR, gpu.DontCare: C.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
	}
	culls = [...]C.VkCullModeFlags{
		gpu.CullBack: C.VK_CULL_MODE_BACK_BIT, gpu.CullNone: C.VK_CULL_MODE_NONE, gpu.CullFront: C.VK_CULL_MODE_FRONT_BIT,
	}
	compares = [...]C.VkCompareOp{
		gpu.LessEqual: C.VK_COMPARE_OP_LESS_OR_EQUAL, gpu.Less: C.VK_COMPARE_OP_LESS, gpu.Equal: C.VK_COMPARE_OP_EQUAL,
		gpu.GreaterEqual: C.VK_COMPARE_OP_GREATER_OR_EQUAL, gpu.Greater: C.VK_COMPARE_OP_GREATER, gpu.Always: C.VK_COMPARE_OP_ALWAYS,
	}
)

// encoder is the state of the open pass. The zero value is outside any.
type encoder struct {
	inPass bool
	target gpu.Target
	size   C.VkExtent2D
	// hidden is set by a viewport with no pixel in the target.
	hidden bool

	pipeline *pipeline
	streams  gpu.Layout
	indices  int
	hasMesh  bool

	descriptors C.Descriptors
	// filled and changed have a bit for each binding; changed is since the
	// descriptors were last sent, for the layout sentFor.
	filled, changed uint32
	sentFor         *layout
}

func (d *device) BeginPass(pass *gpu.Pass) {
	if d.fail(d.betweenPasses("BeginPass")) {
		return
	}
	color, depth, ok := d.attachments(pass)
	if !ok {
		return
	}
	d.beforePass(color, depth)
	for _, read := range pass.Reads {
		if t := d.texture(read, "sampled"); t != nil && t != color && t != depth {
			d.transition(t, sampled)
		}
	}
	d.encoder = encoder{inPass: true}
	var colorInfo, depthInfo C.Attachment
	if color != nil {
		colorInfo = d.attach(color, colorTarget, pass.LoadColor, pass.DiscardColor, pass.ClearColor)
		d.target.Color = color.desc.Format
	}
	if depth != nil {
		depthInfo = d.attach(depth, depthTarget, pass.LoadDepth, pass.DiscardDepth, [4]float32{min(max(pass.ClearDepth, 0), 1)})
		d.target.Depth = depth.desc.Format
	}
	d.imageBarrier()
	C.CmdBeginRendering(d.api, d.cmd, d.size, colorInfo, depthInfo)
	d.SetViewport(0, 0, int(d.size.width), int(d.size.height))
	d.SetRaster(gpu.Raster{})
}

// attachments returns a pass's targets, of which one may be nil, if they fit together.
func (d *device) attachments(pass *gpu.Pass) (color, depth *texture, ok bool) {
	if pass.Color != nil {
		color = d.texture(pass.Color, "colour")
	}
	if pass.Depth != nil {
		depth = d.texture(pass.Depth, "depth")
	}
	switch {
	case color == nil && depth == nil:
		d.misuse("a pass has no attachment")
	case color != nil && (!color.desc.Target || color.desc.Format == gpu.Depth32F):
		d.misuse("%+v is not a colour target", color.desc)
	case depth != nil && (!depth.desc.Target || depth.desc.Format != gpu.Depth32F):
		d.misuse("%+v is not a depth target", depth.desc)
	case color != nil && depth != nil && (color.extent(0) != depth.extent(0) || color.desc.Samples != depth.desc.Samples):
		d.misuse("the targets %+v and %+v differ in size or samples", color.desc, depth.desc)
	case max(pass.LoadColor, pass.LoadDepth) > gpu.DontCare:
		d.misuse("there is no load action %d", max(pass.LoadColor, pass.LoadDepth))
	default:
		return color, depth, true
	}
	return nil, nil, false
}

func (d *device) attach(t *texture, use C.Use, load gpu.Load, discard bool, clear [4]float32) C.Attachment {
	d.transition(t, use)
	d.size = C.VkExtent2D{width: C.uint32_t(t.desc.Width), height: C.uint32_t(t.desc.Height)}
	d.target.Samples = uint8(t.desc.Samples)
	attachment := C.Attachment{view: t.targetView, load: loads[load], store: C.VK_ATTACHMENT_STORE_OP_STORE}
	if discard {
		attachment.store = C.VK_ATTACHMENT_STORE_OP_DONT_CARE
	}
	for i, value := range clear {
		attachment.clear[i] = C.float(value)
	}
	return attachment
}

// drawing reports whether a pass is open, and keeps an error if not.
func (d *device) drawing(call string) bool {
	if !d.inPass {
		d.misuse("%s came outside a pass", call)
	}
	return d.inPass
}

func (d *device) EndPass() {
	if d.drawing("EndPass") {
		C.CmdEndRendering(d.api, d.cmd)
		d.encoder = encoder{}
	}
}

func (d *device) SetViewport(x, y, width, height int) {
	if !d.drawing("SetViewport") {
		return
	}
	left, top := max(x, 0), max(y, 0)
	right, bottom := min(x+width, int(d.size.width)), min(y+height, int(d.size.height))
	if d.hidden = left >= right || top >= bottom; d.hidden {
		return
	}
	C.CmdSetViewport(d.api, d.cmd,
		C.VkViewport{x: C.float(x), y: C.float(y), width: C.float(width), height: C.float(height), maxDepth: 1},
		C.VkRect2D{
			offset: C.VkOffset2D{x: C.int32_t(left), y: C.int32_t(top)},
			extent: C.VkExtent2D{width: C.uint32_t(right - left), height: C.uint32_t(bottom - top)},
		})
}

func (d *device) SetRaster(raster gpu.Raster) {
	if !d.drawing("SetRaster") {
		return
	}
	if int(raster.Cull) >= len(culls) {
		d.misuse("there is no cull mode %d", raster.Cull)
		return
	}
	var front C.VkFrontFace = C.VK_FRONT_FACE_COUNTER_CLOCKWISE
	if raster.Mirrored {
		front = C.VK_FRONT_FACE_CLOCKWISE
	}
	C.CmdSetRaster(d.api, d.cmd, culls[raster.Cull], front)
}

func (d *device) BindPipeline(given gpu.Pipeline) {
	if !d.drawing("BindPipeline") {
		return
	}
	previous := d.pipeline
	d.pipeline = nil
	p, ok := given.(*pipeline)
	switch {
	case !ok || p.device != d || p.released.Load():
		d.misuse("the pipeline is missing, released or another device's")
		return
	case p.key.target != d.target:
		d.misuse("a pipeline for %+v was bound in a pass with %+v", p.key.target, d.target)
		return
	}
	if previous == nil || previous.compiled != p.compiled {
		C.CmdBindPipeline(d.api, d.cmd, p.handle)
	}
	if previous == nil || previous.depth != p.depth {
		C.CmdSetDepth(d.api, d.cmd, compares[p.depth.Compare], boolean(!p.depth.ReadOnly))
	}
	d.pipeline = p
}

func (d *device) BindUniforms(block gpu.Block, given gpu.Buffer) {
	b := d.buffer(given, gpu.UniformBuffer, "uniform")
	if !d.drawing("BindUniforms") || b == nil {
		return
	}
	if block >= gpu.Blocks {
		d.misuse("there is no block %d", uint8(block))
		return
	}
	size := min(b.padding+b.size, int(d.adapter.properties.limits.maxUniformBufferRange))
	info := C.VkDescriptorBufferInfo{buffer: b.handle, _range: C.VkDeviceSize(size)}
	if d.descriptors.blocks[block] != info {
		d.descriptors.blocks[block] = info
		d.touch(int(block))
	}
}

func (d *device) BindTexture(slot int, given gpu.Texture, sampler gpu.Sampler) {
	t := d.texture(given, "sampled")
	switch {
	case !d.drawing("BindTexture") || t == nil:
		return
	case slot < 0 || slot >= gpu.MaxTextures:
		d.misuse("there is no texture slot %d", slot)
		return
	case t.use != sampled:
		d.misuse("the texture in slot %d is the pass's own target, or is missing from Pass.Reads", slot)
		return
	}
	handle, err := d.sampler(t, sampler)
	if d.fail(err) {
		return
	}
	info := C.VkDescriptorImageInfo{sampler: handle, imageView: t.view, imageLayout: sampled.layout}
	if d.descriptors.textures[slot] != info {
		d.descriptors.textures[slot] = info
		d.touch(firstTextureBinding + slot)
	}
}

func (e *encoder) touch(binding int) {
	e.filled |= 1 << binding
	e.changed |= 1 << binding
}

func (d *device) BindMesh(mesh *gpu.Mesh) {
	if !d.drawing("BindMesh") {
		return
	}
	d.hasMesh, d.streams = false, 0
	vertices, indices := d.buffer(mesh.Vertices, gpu.VertexBuffer, "vertex"), d.buffer(mesh.Indices, gpu.IndexBuffer, "index")
	// Vulkan wants a buffer even for a stream that is not read.
	extras, skin := vertices, vertices
	if mesh.Extras != nil {
		extras = d.buffer(mesh.Extras, gpu.VertexBuffer, "extras")
		d.streams |= gpu.WithExtra
	}
	if mesh.Skin != nil {
		skin = d.buffer(mesh.Skin, gpu.VertexBuffer, "skin")
		d.streams |= gpu.WithSkin
	}
	switch {
	case vertices == nil || indices == nil || extras == nil || skin == nil:
	case mesh.IndexCount < 0 || mesh.IndexCount > indices.size/4:
		d.misuse("a mesh has %d indices in a buffer of %d bytes", mesh.IndexCount, indices.size)
	default:
		C.CmdBindMesh(d.api, d.cmd, vertices.handle, extras.handle, skin.handle, indices.handle)
		d.hasMesh, d.indices = true, mesh.IndexCount
	}
}

func (d *device) Draw(instances gpu.Buffer, first, count int) {
	b, stride := d.buffer(instances, gpu.VertexBuffer, "instance"), gpu.InstanceStream.Stride()
	switch {
	case !d.drawing("Draw") || b == nil:
	case d.pipeline == nil || !d.hasMesh:
		d.misuse("a draw has no pipeline or no mesh")
	case d.pipeline.streams&^d.streams != 0:
		d.misuse("the pipeline reads a vertex stream that the mesh lacks")
	case first < 0 || count < 0 || first > b.size/stride-count:
		d.misuse("a draw of %d instances from %d, in a buffer of %d", count, first, b.size/stride)
	case count > 0 && !d.hidden && d.sendDescriptors():
		C.CmdDraw(d.api, d.cmd, C.uint32_t(d.indices), b.handle, C.VkDeviceSize(first*stride), C.uint32_t(count))
	}
}

// sendDescriptors reports whether the pipeline now has all that it reads.
func (d *device) sendDescriptors() bool {
	l := d.pipeline.layout
	if l.mask == 0 || l == d.sentFor && d.changed&l.mask == 0 {
		return true
	}
	if missing := l.mask &^ d.filled; missing != 0 {
		if binding := bits.TrailingZeros32(missing); binding < firstTextureBinding {
			d.misuse("a draw reads %v, and no buffer is bound to it", gpu.Block(binding))
		} else {
			d.misuse("a draw reads texture slot %d, and nothing is bound to it", binding-firstTextureBinding)
		}
		return false
	}
	var pool C.VkDescriptorPool
	if !d.adapter.pushDescriptors {
		var err error
		if pool, err = d.batch().descriptors.next(d.api); d.fail(err) {
			return false
		}
	}
	if d.fail(check("binding descriptors", C.CmdBindDescriptors(d.api, d.cmd, pool, l.set, l.pipeline, C.uint32_t(l.mask), &d.descriptors))) {
		return false
	}
	d.sentFor, d.changed = l, 0
	return true
}
