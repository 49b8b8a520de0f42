package vulkan

// #include "vk.h"
import "C"

const (
	computeStage = C.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
	copyStage    = C.VK_PIPELINE_STAGE_TRANSFER_BIT
	shaderStages = C.VK_PIPELINE_STAGE_VERTEX_SHADER_BIT | C.VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT | computeStage
	readStages   = C.VK_PIPELINE_STAGE_VERTEX_INPUT_BIT | shaderStages

	bufferReads = C.VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT | C.VK_ACCESS_INDEX_READ_BIT | C.VK_ACCESS_UNIFORM_READ_BIT | C.VK_ACCESS_SHADER_READ_BIT
)

// The uses of memory. An image remembers its last, and a barrier leads from
// that to the next.
var (
	sampled  = C.Use{shaderStages, C.VK_ACCESS_SHADER_READ_BIT, C.VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}
	stored   = C.Use{computeStage, C.VK_ACCESS_SHADER_READ_BIT | C.VK_ACCESS_SHADER_WRITE_BIT, C.VK_IMAGE_LAYOUT_GENERAL}
	copyFrom = C.Use{copyStage, C.VK_ACCESS_TRANSFER_READ_BIT, C.VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL}
	copyTo   = C.Use{copyStage, C.VK_ACCESS_TRANSFER_WRITE_BIT, C.VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL}
	// handedOver is sampled, in words that a queue with no shaders knows.
	handedOver = C.Use{C.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, C.VK_ACCESS_MEMORY_READ_BIT, sampled.layout}

	colorTarget = C.Use{
		C.VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
		C.VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | C.VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
		C.VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
	}
	depthTarget = C.Use{
		C.VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT | C.VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT,
		C.VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT | C.VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT,
		C.VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
	}

	// acquired has the stage at which a batch waits for the swapchain's semaphore.
	acquired  = C.Use{stages: copyStage}
	presented = C.Use{stages: C.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, layout: C.VK_IMAGE_LAYOUT_PRESENT_SRC_KHR}

	drawnFrom     = C.Use{stages: readStages, access: bufferReads}
	copiedOrDrawn = C.Use{stages: copyStage | readStages, access: C.VK_ACCESS_TRANSFER_WRITE_BIT}
	anyBufferUse  = C.Use{stages: copyStage | readStages, access: bufferReads | C.VK_ACCESS_SHADER_WRITE_BIT | C.VK_ACCESS_TRANSFER_WRITE_BIT}
	readByHost    = C.Use{stages: C.VK_PIPELINE_STAGE_HOST_BIT, access: C.VK_ACCESS_HOST_READ_BIT}
)

// hazards is what the next barrier must cover. It lasts across batches, as
// barriers do.
//
// Buffers are tracked together: a run of writes gets one barrier before it, and
// one before the next pass. A texture is tracked as a whole.
type hazards struct {
	// run numbers the runs of buffer writes with no barrier among them.
	run            uint64
	buffersWritten bool
	// borrowed are the textures that any pass may sample unannounced, and that
	// are not in the layout for it.
	borrowed []*texture
	// moving are the textures in the next imageBarrier.
	moving []*texture
	images []C.VkImageMemoryBarrier2
}

// tracked is a texture's part of hazards.
type tracked struct {
	// before is the use that a moving texture leaves.
	use, before                     C.Use
	isBorrowed, isMoving, destroyed bool
}

// beforeWrite orders a write to a buffer after earlier draws and writes.
func (q *queue) beforeWrite(b *buffer, s span) {
	overlaps := b.run == q.run && s.start < b.written.end && b.written.start < s.end
	if !q.buffersWritten || overlaps {
		C.CmdMemoryBarrier(q.api, q.cmd, copiedOrDrawn, copyTo)
		q.run++
		q.buffersWritten = true
	}
	if b.run == q.run {
		s = span{min(s.start, b.written.start), max(s.end, b.written.end)}
	}
	b.run, b.written = q.run, s
}

// beforePass makes all uploads visible to draws, from the next imageBarrier.
func (q *queue) beforePass() {
	if q.buffersWritten {
		C.CmdMemoryBarrier(q.api, q.cmd, copyTo, drawnFrom)
		q.buffersWritten = false
	}
	for _, t := range q.borrowed {
		if t.isBorrowed = false; !t.destroyed {
			q.transition(t, sampled)
		}
	}
	clear(q.borrowed)
	q.borrowed = q.borrowed[:0]
}

// borrow is transition, until the next pass.
func (q *queue) borrow(t *texture, to C.Use) {
	q.transition(t, to)
	q.sampleLater(t)
}

// sampleLater makes t ready to be sampled at the start of the next pass.
func (q *queue) sampleLater(t *texture) {
	if !t.isBorrowed {
		t.isBorrowed = true
		q.borrowed = append(q.borrowed, t)
	}
}

// transition says what the next imageBarrier leads a texture to. The last call counts.
func (q *queue) transition(t *texture, to C.Use) {
	if !t.isMoving {
		t.isMoving, t.before = true, t.use
		q.moving = append(q.moving, t)
	}
	t.use = to
}

func (q *queue) transitionImage(image C.VkImage, aspects C.VkImageAspectFlags, from, to C.Use) {
	q.images = append(q.images, C.VkImageMemoryBarrier2{
		sType:        C.VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
		srcStageMask: C.VkPipelineStageFlags2(from.stages), srcAccessMask: C.VkAccessFlags2(from.access), oldLayout: from.layout,
		dstStageMask: C.VkPipelineStageFlags2(to.stages), dstAccessMask: C.VkAccessFlags2(to.access), newLayout: to.layout,
		srcQueueFamilyIndex: C.VK_QUEUE_FAMILY_IGNORED, dstQueueFamilyIndex: C.VK_QUEUE_FAMILY_IGNORED,
		image: image,
		subresourceRange: C.VkImageSubresourceRange{
			aspectMask: aspects, levelCount: C.VK_REMAINING_MIP_LEVELS, layerCount: C.VK_REMAINING_ARRAY_LAYERS,
		},
	})
}

// imageBarrier records the transitions so far as one barrier, but for reading that follows reading.
func (q *queue) imageBarrier() {
	for _, t := range q.moving {
		if t.isMoving = false; t.before != t.use || t.use != sampled && t.use != copyFrom {
			q.transitionImage(t.image, t.aspects, t.before, t.use)
		}
	}
	clear(q.moving)
	q.moving = q.moving[:0]
	if len(q.images) > 0 {
		C.CmdImageBarriers(q.api, q.cmd, C.uint32_t(len(q.images)), &q.images[0])
		q.images = q.images[:0]
	}
}
