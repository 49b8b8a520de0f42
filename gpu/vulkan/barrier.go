package vulkan

// #include "vk.h"
import "C"

const (
	shaderStages = C.VK_PIPELINE_STAGE_VERTEX_SHADER_BIT | C.VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT
	drawStages   = C.VK_PIPELINE_STAGE_VERTEX_INPUT_BIT | shaderStages
	copyStage    = C.VK_PIPELINE_STAGE_TRANSFER_BIT
)

// The uses of memory. An image remembers its last, and a barrier leads from
// that to the next.
var (
	sampled  = C.Use{shaderStages, C.VK_ACCESS_SHADER_READ_BIT, C.VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}
	copyFrom = C.Use{copyStage, C.VK_ACCESS_TRANSFER_READ_BIT, C.VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL}
	copyTo   = C.Use{copyStage, C.VK_ACCESS_TRANSFER_WRITE_BIT, C.VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL}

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

	drawnFrom = C.Use{
		stages: drawStages,
		access: C.VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT | C.VK_ACCESS_INDEX_READ_BIT | C.VK_ACCESS_UNIFORM_READ_BIT,
	}
	copiedOrDrawn = C.Use{stages: copyStage | drawStages, access: C.VK_ACCESS_TRANSFER_WRITE_BIT}
	readByHost    = C.Use{stages: C.VK_PIPELINE_STAGE_HOST_BIT, access: C.VK_ACCESS_HOST_READ_BIT}
)

// hazards is what the next barrier must cover. It lasts across batches, as
// barriers do.
//
// Buffers are tracked together: a run of writes gets one barrier before it, and
// one before the next pass.
type hazards struct {
	// run numbers the runs of buffer writes with no barrier among them.
	run            uint64
	buffersWritten bool
	// uploads are the textures that any pass may sample unannounced, and that
	// are not in the layout for it.
	uploads []*texture
	images  []C.VkImageMemoryBarrier2
}

// beforeWrite orders a write to a buffer after earlier draws and writes.
func (d *device) beforeWrite(b *buffer, s span) {
	overlaps := b.run == d.run && s.start < b.written.end && b.written.start < s.end
	if !d.buffersWritten || overlaps {
		C.CmdMemoryBarrier(d.api, d.cmd, copiedOrDrawn, copyTo)
		d.run++
		d.buffersWritten = true
	}
	if b.run == d.run {
		s = span{min(s.start, b.written.start), max(s.end, b.written.end)}
	}
	b.run, b.written = d.run, s
}

// beforePass makes all uploads visible to draws.
func (d *device) beforePass(color, depth *texture) {
	if d.buffersWritten {
		C.CmdMemoryBarrier(d.api, d.cmd, copyTo, drawnFrom)
		d.buffersWritten = false
	}
	for _, t := range d.uploads {
		if t.uploading = false; !t.released && t != color && t != depth {
			d.transition(t, sampled)
		}
	}
	clear(d.uploads)
	d.uploads = d.uploads[:0]
}

// sampleLater makes t ready to be sampled at the start of the next pass.
func (d *device) sampleLater(t *texture) {
	if !t.uploading {
		t.uploading = true
		d.uploads = append(d.uploads, t)
	}
}

// transition adds a texture to the next imageBarrier, unless reading follows reading.
func (d *device) transition(t *texture, to C.Use) {
	if t.use == to && (to == sampled || to == copyFrom) {
		return
	}
	d.transitionImage(t.image, t.aspect, t.use, to)
	t.use = to
}

func (d *device) transitionImage(image C.VkImage, aspect C.VkImageAspectFlags, from, to C.Use) {
	d.images = append(d.images, C.VkImageMemoryBarrier2{
		sType:        C.VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
		srcStageMask: C.VkPipelineStageFlags2(from.stages), srcAccessMask: C.VkAccessFlags2(from.access), oldLayout: from.layout,
		dstStageMask: C.VkPipelineStageFlags2(to.stages), dstAccessMask: C.VkAccessFlags2(to.access), newLayout: to.layout,
		srcQueueFamilyIndex: C.VK_QUEUE_FAMILY_IGNORED, dstQueueFamilyIndex: C.VK_QUEUE_FAMILY_IGNORED,
		image:            image,
		subresourceRange: C.VkImageSubresourceRange{aspectMask: aspect, levelCount: C.VK_REMAINING_MIP_LEVELS, layerCount: 1},
	})
}

// imageBarrier records the transitions so far, as one barrier.
func (d *device) imageBarrier() {
	if len(d.images) > 0 {
		C.CmdImageBarriers(d.api, d.cmd, C.uint32_t(len(d.images)), &d.images[0])
		d.images = d.images[:0]
	}
}
