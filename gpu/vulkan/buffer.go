package vulkan

// #include "vk.h"
import "C"

import (
	"fmt"

	"github.com/kiln-render/kiln/gpu"
)

var bufferUsages = [...]C.VkBufferUsageFlags{
	gpu.VertexBuffer:  C.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | C.VK_BUFFER_USAGE_TRANSFER_DST_BIT,
	gpu.IndexBuffer:   C.VK_BUFFER_USAGE_INDEX_BUFFER_BIT | C.VK_BUFFER_USAGE_TRANSFER_DST_BIT,
	gpu.UniformBuffer: C.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | C.VK_BUFFER_USAGE_TRANSFER_DST_BIT,
}

// maxBufferSize is what a 32-bit size holds, as it must in some drivers.
const maxBufferSize = 1<<31 - 256

type buffer struct {
	device *device
	handle C.VkBuffer
	memory allocation
	usage  C.VkBufferUsageFlags
	// size leaves out the padding, which comes first.
	size, padding int
	released      bool

	// written covers the writes of the run with this number; see hazards.
	written span
	run     uint64
}

func (d *device) NewBuffer(kind gpu.BufferKind, size int) (gpu.Buffer, error) {
	switch {
	case d.lost != nil:
		return nil, d.lost
	case int(kind) >= len(bufferUsages):
		return nil, fmt.Errorf("vulkan: there is no buffer kind %d", kind)
	case size <= 0 || size > maxBufferSize:
		return nil, fmt.Errorf("vulkan: a buffer holds from 1 to %d bytes, not %d", maxBufferSize, size)
	}
	b, err := d.newBuffer(bufferUsages[kind], size, bufferMemory)
	if err != nil {
		return nil, err
	}
	d.resident.buffers.Add(1)
	return b, nil
}

// newBuffer makes a buffer that Resident does not count.
func (d *device) newBuffer(usage C.VkBufferUsageFlags, size int, use memoryUse) (*buffer, error) {
	b := &buffer{device: d, usage: usage, size: size}
	if usage == bufferUsages[gpu.UniformBuffer] {
		b.padding = d.adapter.blockPadding
	}
	err := check("creating a buffer", C.CreateBuffer(d.api, &C.VkBufferCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, size: C.VkDeviceSize(b.padding + size), usage: usage,
	}, &b.handle))
	if err != nil {
		return nil, err
	}
	if b.memory, err = d.allocator.allocate(C.GetBufferMemoryRequirements(d.api, b.handle), use); err == nil {
		err = check("creating a buffer", C.BindBufferMemory(d.api, b.handle, b.memory.block.handle, C.VkDeviceSize(b.memory.offset)))
	}
	if err != nil {
		b.destroy()
		return nil, err
	}
	d.objects.add(b)
	return b, nil
}

// buffer returns ours if it is live and of this kind, or else nil, with an error kept.
func (d *device) buffer(given gpu.Buffer, kind gpu.BufferKind, role string) *buffer {
	b, ok := given.(*buffer)
	if !ok || b.device != d || b.released || b.usage != bufferUsages[kind] {
		d.misuse("the %s buffer is missing, released, another device's or of the wrong kind", role)
		return nil
	}
	return b
}

func (b *buffer) Write(offset int, data []byte) {
	d := b.device
	switch {
	case d.fail(d.betweenPasses("Buffer.Write")):
		return
	case b.released:
		d.misuse("a write to a released buffer")
		return
	case offset < 0 || offset > b.size-len(data):
		d.misuse("a write of %d bytes at %d to a buffer of %d", len(data), offset, b.size)
		return
	}
	offset += b.padding
	for len(data) > 0 {
		room, staging, at, err := d.stage(len(data), 1)
		if d.fail(err) {
			return
		}
		n := copy(room, data)
		d.beforeWrite(b, span{offset, offset + n})
		C.CmdCopyBuffer(d.api, d.cmd, staging, b.handle, C.VkBufferCopy{srcOffset: at, dstOffset: C.VkDeviceSize(offset), size: C.VkDeviceSize(n)})
		data, offset = data[n:], offset+n
	}
}

func (b *buffer) Release() {
	if b.released = true; b.device.objects.retire(b) {
		b.device.resident.buffers.Add(-1)
	}
}

func (b *buffer) destroy() {
	C.DestroyBuffer(b.device.api, b.handle)
	b.device.allocator.free(b.memory)
}
