package vulkan

// #include "vk.h"
import "C"

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

var bufferUsages = [...]C.VkBufferUsageFlags{
	gpu.VertexBuffer:  C.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT,
	gpu.IndexBuffer:   C.VK_BUFFER_USAGE_INDEX_BUFFER_BIT,
	gpu.UniformBuffer: C.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT,
	gpu.StorageBuffer: C.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | C.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | C.VK_BUFFER_USAGE_TRANSFER_SRC_BIT,
}

// maxSpares bounds a per-frame buffer's ring. Beyond it, writes are staged like any other's.
const maxSpares = 7

// store is a VkBuffer with its memory.
type store struct {
	device *logical
	handle C.VkBuffer
	memory allocation
	size   int
	// lastBatch is the number of the last batch that uses a per-frame buffer's store.
	lastBatch uint64
}

func (q *queue) newStore(usage C.VkBufferUsageFlags, size int, use memoryUse) (*store, error) {
	var p pins
	defer p.Unpin()
	s := &store{device: q.logical, size: size}
	info := C.VkBufferCreateInfo{sType: C.VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, size: C.VkDeviceSize(size), usage: usage}
	info.sharingMode, info.queueFamilyIndexCount, info.pQueueFamilyIndices = q.sharing(&p)
	err := check("creating a buffer", C.CreateBuffer(q.api, &info, &s.handle))
	if err != nil {
		return nil, err
	}
	if s.memory, err = q.allocator.allocate(C.GetBufferMemoryRequirements(q.api, s.handle), use); err == nil {
		err = check("creating a buffer", C.BindBufferMemory(q.api, s.handle, s.memory.block.handle, C.VkDeviceSize(s.memory.offset)))
	}
	if err != nil {
		s.free()
		return nil, err
	}
	return s, nil
}

func (s *store) free() {
	if s != nil {
		C.DestroyBuffer(s.device.api, s.handle)
		s.device.allocator.free(s.memory)
	}
}

type buffer struct {
	*store
	queue *queue
	desc  hal.BufferDesc
	name  string
	// padding comes before the caller's bytes.
	padding int

	// spares are the rest of a per-frame buffer's ring, oldest first.
	spares []*store
	// read says that a command has read it since the last write.
	read bool

	// written covers the writes of the run with this number; see hazards.
	written span
	run     uint64
}

func (q *queue) NewBuffer(desc hal.BufferDesc) (hal.Buffer, error) {
	b, err := q.newBuffer(desc)
	if q.reclaimed(err) {
		b, err = q.newBuffer(desc)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (q *queue) newBuffer(desc hal.BufferDesc) (b *buffer, err error) {
	b = &buffer{queue: q, desc: desc}
	if desc.Kind == gpu.UniformBuffer {
		b.padding = q.adapter.blockPadding
	}
	b.store, err = b.newStore()
	return b, err
}

func (b *buffer) newStore() (*store, error) {
	use := bufferMemory
	if b.desc.PerFrame {
		use = perFrameMemory
	}
	return b.queue.newStore(bufferUsages[b.desc.Kind]|C.VK_BUFFER_USAGE_TRANSFER_DST_BIT, b.padding+b.desc.Size, use)
}

// noteRead is for each draw or dispatch that reads the buffer, which may be nil.
func (q *queue) noteRead(b *buffer) {
	if b != nil {
		b.read, b.lastBatch = true, q.submitted+1
	}
}

func (q *queue) WriteBuffer(given hal.Buffer, offset int, data []byte) {
	b := given.(*buffer)
	offset += b.padding
	if b.desc.PerFrame && b.read && b.lastBatch > q.completed {
		b.turnRing()
	}
	if b.read = false; b.desc.PerFrame && b.lastBatch <= q.completed {
		copy(b.memory.bytes()[offset:], data)
		return
	}
	q.beforeWrite(b, span{offset, offset + len(data)})
	q.copyBytes(b.store, offset, data)
	b.lastBatch = q.submitted + 1
}

// turnRing moves to a store that no batch uses, if one can be had.
func (b *buffer) turnRing() {
	if len(b.spares) > 0 && b.spares[0].lastBatch <= b.queue.completed {
		oldest := b.spares[0]
		b.spares[copy(b.spares, b.spares[1:])] = b.store
		b.store = oldest
	} else if len(b.spares) < maxSpares {
		if fresh, err := b.newStore(); err == nil {
			b.spares, b.store = append(b.spares, b.store), fresh
			b.queue.name(C.VK_OBJECT_TYPE_BUFFER, fresh.handle, b.name)
		}
	}
}

// copyBytes records an upload, with no barrier.
func (q *queue) copyBytes(to *store, offset int, data []byte) {
	for len(data) > 0 {
		room, staging, at, err := q.stage(len(data), 1)
		if q.fail(err) {
			return
		}
		n := copy(room, data)
		C.CmdCopyBuffer(q.api, q.cmd, staging, to.handle, C.VkBufferCopy{srcOffset: at, dstOffset: C.VkDeviceSize(offset), size: C.VkDeviceSize(n)})
		data, offset = data[n:], offset+n
	}
}

func (q *queue) ReadBuffer(given hal.Buffer, offset int, dst []byte) error {
	C.CmdMemoryBarrier(q.api, q.cmd, anyBufferUse, copyFrom)
	for len(dst) > 0 {
		n := min(len(dst), maxStaging)
		data, err := q.readBack(n, func(to C.VkBuffer) {
			C.CmdCopyBuffer(q.api, q.cmd, given.(*buffer).handle, to, C.VkBufferCopy{srcOffset: C.VkDeviceSize(offset), size: C.VkDeviceSize(n)})
		})
		if err != nil {
			return err
		}
		copy(dst, data)
		dst, offset = dst[n:], offset+n
	}
	return nil
}

func (b *buffer) Destroy() { b.queue.retire(b) }

func (b *buffer) free() {
	for _, s := range append(b.spares, b.store) {
		s.free()
	}
}
