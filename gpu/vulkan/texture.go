package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
)

type texture struct {
	device *device
	// desc has its defaults filled in.
	desc   gpu.TextureDesc
	image  C.VkImage
	aspect C.VkImageAspectFlags
	memory allocation
	// view has every level, and targetView the first alone.
	view, targetView C.VkImageView

	use                 C.Use
	uploading, released bool
}

func (d *device) NewTexture(desc gpu.TextureDesc) (gpu.Texture, error) {
	if d.lost != nil {
		return nil, d.lost
	}
	t, err := d.newTexture(desc)
	if err != nil {
		return nil, err
	}
	d.resident.textures.Add(1)
	return t, nil
}

// newTexture makes a texture that Resident does not count.
func (d *device) newTexture(desc gpu.TextureDesc) (*texture, error) {
	desc.Levels, desc.Samples = max(desc.Levels, 1), d.caps.Samples(desc.Samples)
	desc.Target = desc.Target || desc.Samples > 1
	switch side := max(desc.Width, desc.Height); {
	case desc.Format.TexelSize() == 0:
		return nil, fmt.Errorf("vulkan: there is no texture format %d", desc.Format)
	case min(desc.Width, desc.Height) < 1 || side > d.caps.MaxTextureSize:
		return nil, fmt.Errorf("vulkan: a texture's sides are from 1 to %d, not %dx%d", d.caps.MaxTextureSize, desc.Width, desc.Height)
	case desc.Levels > bits.Len(uint(side)) || desc.Levels > 1 && desc.Samples > 1:
		return nil, fmt.Errorf("vulkan: a %dx%d texture with %d samples cannot have %d levels", desc.Width, desc.Height, desc.Samples, desc.Levels)
	case desc.Target && desc.Format == gpu.RGBA32F:
		return nil, errors.New("vulkan: an RGBA32F texture cannot be a target")
	}
	t := &texture{device: d, desc: desc, aspect: C.VK_IMAGE_ASPECT_COLOR_BIT}
	if err := t.create(); err != nil {
		t.destroy()
		return nil, err
	}
	d.objects.add(t)
	d.sampleLater(t)
	return t, nil
}

func (t *texture) create() (err error) {
	const doing = "creating a texture"
	d := t.device
	info := C.VkImageCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, imageType: C.VK_IMAGE_TYPE_2D,
		format: formats[t.desc.Format], extent: t.extent(0),
		mipLevels: C.uint32_t(t.desc.Levels), arrayLayers: 1, samples: C.VkSampleCountFlagBits(t.desc.Samples),
		usage: C.VK_IMAGE_USAGE_SAMPLED_BIT | C.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
	}
	var attachment C.VkImageUsageFlags = C.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
	if t.desc.Format == gpu.Depth32F {
		t.aspect, attachment = C.VK_IMAGE_ASPECT_DEPTH_BIT, C.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
	}
	if t.desc.Target {
		info.usage |= attachment | C.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
	}
	if err := check(doing, C.CreateImage(d.api, &info, &t.image)); err != nil {
		return err
	}
	if t.memory, err = d.allocator.allocate(C.GetImageMemoryRequirements(d.api, t.image), imageMemory); err != nil {
		return err
	}
	if err := check(doing, C.BindImageMemory(d.api, t.image, t.memory.block.handle, C.VkDeviceSize(t.memory.offset))); err != nil {
		return err
	}
	view := C.VkImageViewCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, image: t.image, viewType: C.VK_IMAGE_VIEW_TYPE_2D, format: info.format,
		subresourceRange: C.VkImageSubresourceRange{aspectMask: t.aspect, levelCount: info.mipLevels, layerCount: 1},
	}
	if err := check(doing, C.CreateImageView(d.api, &view, &t.view)); err != nil || !t.desc.Target {
		return err
	}
	view.subresourceRange.levelCount = 1
	return check(doing, C.CreateImageView(d.api, &view, &t.targetView))
}

// texture returns ours if it is live, or else nil, with an error kept.
func (d *device) texture(given gpu.Texture, role string) *texture {
	t, ok := given.(*texture)
	if !ok || t.device != d || t.released {
		d.misuse("the %s texture is missing, released or another device's", role)
		return nil
	}
	return t
}

func (t *texture) extent(level int) C.VkExtent3D {
	return C.VkExtent3D{width: C.uint32_t(max(t.desc.Width>>level, 1)), height: C.uint32_t(max(t.desc.Height>>level, 1)), depth: 1}
}

func (t *texture) level(level int) C.VkImageSubresourceLayers {
	return C.VkImageSubresourceLayers{aspectMask: t.aspect, mipLevel: C.uint32_t(level), layerCount: 1}
}

// hasLevel reports whether a copy can write to the level.
func (t *texture) hasLevel(level int) bool {
	return level >= 0 && level < t.desc.Levels && t.desc.Samples == 1 && !t.released
}

// copiable reports whether a copy can read the texture.
func (t *texture) copiable() bool { return t.desc.Target && t.hasLevel(0) }

// rows describes a copy between count rows of a level and a place in a buffer.
func (t *texture) rows(level, first, count int, at C.VkDeviceSize) C.VkBufferImageCopy {
	extent := t.extent(level)
	extent.height = C.uint32_t(count)
	return C.VkBufferImageCopy{
		bufferOffset: at, imageSubresource: t.level(level), imageOffset: C.VkOffset3D{y: C.int32_t(first)}, imageExtent: extent,
	}
}

func (t *texture) Write(level, firstRow int, rows []byte) {
	d := t.device
	if d.fail(d.betweenPasses("Texture.Write")) {
		return
	}
	if !t.hasLevel(level) {
		d.misuse("a write to level %d of a texture that lacks it, is multisampled or is released", level)
		return
	}
	extent := t.extent(level)
	rowSize := int(extent.width) * t.desc.Format.TexelSize()
	if len(rows)%rowSize != 0 || firstRow < 0 || firstRow > int(extent.height)-len(rows)/rowSize {
		d.misuse("a write of %d bytes at row %d is not whole rows of a %dx%d level", len(rows), firstRow, extent.width, extent.height)
		return
	}
	for len(rows) > 0 {
		room, staging, at, err := d.stage(len(rows), rowSize)
		if d.fail(err) {
			return
		}
		copyTexels(t.desc.Format, room, rows)
		d.transition(t, copyTo)
		d.imageBarrier()
		C.CmdCopyBufferToImage(d.api, d.cmd, staging, t.image, t.rows(level, firstRow, len(room)/rowSize, at))
		rows, firstRow = rows[len(room):], firstRow+len(room)/rowSize
	}
	d.sampleLater(t)
}

func (t *texture) Read(dst []byte) error {
	d := t.device
	if err := d.betweenPasses("Texture.Read"); err != nil {
		return err
	}
	rowSize := t.desc.Width * t.desc.Format.TexelSize()
	size := rowSize * t.desc.Height
	switch {
	case !t.copiable() || t.desc.Format == gpu.Depth32F:
		return errors.New("vulkan: only a live, single-sampled colour target can be read")
	case len(dst) < size:
		return fmt.Errorf("vulkan: reading a texture of %d bytes into %d", size, len(dst))
	}
	readback, err := d.readbackBuffer(size)
	if err != nil {
		return err
	}
	d.transition(t, copyFrom)
	d.imageBarrier()
	d.sampleLater(t)
	for row := 0; row < t.desc.Height; {
		count := min(t.desc.Height-row, readback.size/rowSize)
		C.CmdCopyImageToBuffer(d.api, d.cmd, t.image, readback.handle, t.rows(0, row, count, 0))
		C.CmdMemoryBarrier(d.api, d.cmd, copyTo, readByHost)
		if err := d.drain(); err != nil {
			return err
		}
		copyTexels(t.desc.Format, dst[row*rowSize:][:count*rowSize], readback.memory.bytes())
		row += count
	}
	return nil
}

func (d *device) CopyTexture(dst gpu.Texture, level int, src gpu.Texture) {
	to, from := d.texture(dst, "destination"), d.texture(src, "source")
	if d.fail(d.betweenPasses("CopyTexture")) || to == nil || from == nil {
		return
	}
	if to == from || !from.copiable() || !to.hasLevel(level) || to.desc.Format != from.desc.Format || to.extent(level) != from.extent(0) {
		d.misuse("cannot copy %+v to level %d of %+v", from.desc, level, to.desc)
		return
	}
	d.transition(from, copyFrom)
	d.transition(to, copyTo)
	d.imageBarrier()
	C.CmdCopyImage(d.api, d.cmd, from.image, to.image, C.VkImageCopy{
		srcSubresource: from.level(0), dstSubresource: to.level(level), extent: from.extent(0),
	})
	d.sampleLater(to)
}

func (t *texture) Release() {
	if t.released = true; t.device.objects.retire(t) {
		t.device.resident.textures.Add(-1)
	}
}

func (t *texture) destroy() {
	d := t.device
	C.DestroyImageView(d.api, t.targetView)
	C.DestroyImageView(d.api, t.view)
	C.DestroyImage(d.api, t.image)
	d.allocator.free(t.memory)
}
