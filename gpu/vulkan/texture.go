package vulkan

// #include "vk.h"
import "C"

import (
	"fmt"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

var viewTypes = [...]C.VkImageViewType{
	gpu.Texture2D: C.VK_IMAGE_VIEW_TYPE_2D, gpu.TextureArray: C.VK_IMAGE_VIEW_TYPE_2D_ARRAY, gpu.TextureCube: C.VK_IMAGE_VIEW_TYPE_CUBE,
}

type texture struct {
	queue   *queue
	desc    gpu.TextureDesc
	image   C.VkImage
	aspects C.VkImageAspectFlags
	memory  allocation
	// view is what shaders sample. Those of parts are made when first wanted.
	view  C.VkImageView
	parts map[part]C.VkImageView
	tracked
}

// part is a level of one layer, as a pass draws to, or of allLayers, as a dispatch stores to.
type part struct{ level, layer int }

const allLayers = -1

func (q *queue) NewTexture(desc gpu.TextureDesc) (hal.Texture, error) {
	t, err := q.newTexture(desc)
	if q.reclaimed(err) {
		t, err = q.newTexture(desc)
	}
	if err != nil {
		return nil, err
	}
	q.sampleLater(t)
	return t, nil
}

func (q *queue) newTexture(desc gpu.TextureDesc) (*texture, error) {
	// A driver need not survive being asked for this.
	if hal.LevelBytes(desc, 0)*desc.Samples > q.adapter.maxAllocation {
		return nil, fmt.Errorf("vulkan: creating a texture: %w", gpu.ErrOutOfMemory)
	}
	t := &texture{queue: q, desc: desc, aspects: aspectsOf(desc.Format)}
	if err := t.create(); err != nil {
		t.free()
		return nil, err
	}
	return t, nil
}

func (t *texture) create() (err error) {
	const doing = "creating a texture"
	var p pins
	defer p.Unpin()
	q, desc := t.queue, t.desc
	info := C.VkImageCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, imageType: C.VK_IMAGE_TYPE_2D,
		format: formats[desc.Format], extent: t.extent(0),
		mipLevels: C.uint32_t(desc.Levels), arrayLayers: C.uint32_t(desc.Layers), samples: C.VkSampleCountFlagBits(desc.Samples),
		usage: C.VK_IMAGE_USAGE_SAMPLED_BIT | C.VK_IMAGE_USAGE_TRANSFER_DST_BIT | C.VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
	}
	info.sharingMode, info.queueFamilyIndexCount, info.pQueueFamilyIndices = q.sharing(&p)
	if desc.Kind == gpu.TextureCube {
		info.flags = C.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT
	}
	if desc.Storage {
		info.usage |= C.VK_IMAGE_USAGE_STORAGE_BIT
	}
	if desc.Target && desc.Format.Info().Depth {
		info.usage |= C.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
	} else if desc.Target {
		info.usage |= C.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
	}
	if err := check(doing, C.CreateImage(q.api, &info, &t.image)); err != nil {
		return err
	}
	if t.memory, err = q.allocator.allocate(C.GetImageMemoryRequirements(q.api, t.image), imageMemory); err != nil {
		return err
	}
	if err := check(doing, C.BindImageMemory(q.api, t.image, t.memory.block.handle, C.VkDeviceSize(t.memory.offset))); err != nil {
		return err
	}
	t.view, err = t.createView(desc.Kind, C.VkImageSubresourceRange{
		aspectMask: t.aspects &^ C.VK_IMAGE_ASPECT_STENCIL_BIT, levelCount: info.mipLevels, layerCount: info.arrayLayers,
	})
	return err
}

func (t *texture) createView(kind gpu.TextureKind, of C.VkImageSubresourceRange) (view C.VkImageView, err error) {
	err = check("creating a view of a texture", C.CreateImageView(t.queue.api, &C.VkImageViewCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
		image: t.image, viewType: viewTypes[kind], format: formats[t.desc.Format], subresourceRange: of,
	}, &view))
	return view, err
}

// viewOf keeps any error in the queue, and then returns null.
func (t *texture) viewOf(p part) C.VkImageView {
	if view, ok := t.parts[p]; ok {
		return view
	}
	kind, first, count := gpu.Texture2D, p.layer, 1
	if p.layer == allLayers {
		kind, first, count = t.desc.Kind, 0, t.desc.Layers
	}
	view, err := t.createView(kind, C.VkImageSubresourceRange{
		aspectMask: t.aspects, baseMipLevel: C.uint32_t(p.level), levelCount: 1, baseArrayLayer: C.uint32_t(first), layerCount: C.uint32_t(count),
	})
	if t.queue.fail(err) {
		return 0
	}
	if t.parts == nil {
		t.parts = map[part]C.VkImageView{}
	}
	t.parts[p] = view
	return view
}

func (t *texture) extent(level int) C.VkExtent3D {
	width, height := t.desc.LevelSize(level)
	return C.VkExtent3D{width: C.uint32_t(width), height: C.uint32_t(height), depth: 1}
}

func (t *texture) layer(level, layer int) C.VkImageSubresourceLayers {
	return C.VkImageSubresourceLayers{aspectMask: t.aspects, mipLevel: C.uint32_t(level), baseArrayLayer: C.uint32_t(layer), layerCount: 1}
}

// rows describes a copy between count rows of blocks and a place in a buffer.
func (t *texture) rows(level, layer, first, count int, at C.VkDeviceSize) C.VkBufferImageCopy {
	side, extent := t.desc.Format.Info().BlockSide, t.extent(level)
	extent.height = C.uint32_t(min(count*side, int(extent.height)-first*side))
	return C.VkBufferImageCopy{
		bufferOffset: at, imageSubresource: t.layer(level, layer), imageOffset: C.VkOffset3D{y: C.int32_t(first * side)}, imageExtent: extent,
	}
}

func (q *queue) WriteTexture(dst hal.Level, firstRow int, rows []byte) {
	t := dst.Texture.(*texture)
	q.borrow(t, copyTo)
	q.imageBarrier()
	q.copyRows(t, dst.Level, dst.Layer, firstRow, rows)
}

// copyRows records an upload, with no barrier.
func (q *queue) copyRows(t *texture, level, layer, firstRow int, rows []byte) {
	_, rowSize := t.desc.Format.Rows(t.desc.LevelSize(level))
	for len(rows) > 0 {
		room, staging, at, err := q.stage(len(rows), rowSize)
		if q.fail(err) {
			return
		}
		copyTexels(t.desc.Format, room, rows)
		C.CmdCopyBufferToImage(q.api, q.cmd, staging, t.image, t.rows(level, layer, firstRow, len(room)/rowSize, at))
		rows, firstRow = rows[len(room):], firstRow+len(room)/rowSize
	}
}

func (q *queue) ReadTexture(given hal.Texture, dst []byte) error {
	t := given.(*texture)
	q.borrow(t, copyFrom)
	q.imageBarrier()
	height, rowSize := t.desc.Format.Rows(t.desc.LevelSize(0))
	for layer := range t.desc.Layers {
		for row := 0; row < height; {
			count := min(height-row, maxStaging/rowSize)
			data, err := q.readBack(count*rowSize, func(to C.VkBuffer) {
				C.CmdCopyImageToBuffer(q.api, q.cmd, t.image, to, t.rows(0, layer, row, count, 0))
			})
			if err != nil {
				return err
			}
			copyTexels(t.desc.Format, dst[:len(data)], data)
			dst, row = dst[len(data):], row+count
		}
	}
	return nil
}

func (q *queue) Copy(dst, src hal.Level) {
	to, from := dst.Texture.(*texture), src.Texture.(*texture)
	q.borrow(from, copyFrom)
	q.borrow(to, copyTo)
	q.imageBarrier()
	C.CmdCopyImage(q.api, q.cmd, from.image, to.image, C.VkImageCopy{
		srcSubresource: from.layer(src.Level, src.Layer), dstSubresource: to.layer(dst.Level, dst.Layer), extent: from.extent(src.Level),
	})
}

func (t *texture) Destroy() {
	t.destroyed = true
	t.queue.retire(t)
}

func (t *texture) free() {
	q := t.queue
	for _, view := range t.parts {
		C.DestroyImageView(q.api, view)
	}
	C.DestroyImageView(q.api, t.view)
	C.DestroyImage(q.api, t.image)
	q.allocator.free(t.memory)
}
