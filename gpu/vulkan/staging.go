package vulkan

// #include "vk.h"
import "C"

// A batch's staging buffer grows between these sizes. The least holds a row of
// any texture. An upload that overflows it is submitted in parts.
const (
	minStaging = 1 << 20
	maxStaging = 16 << 20
)

// stage finds room in the current batch's staging buffer for up to size bytes,
// in whole units and for at least one. It may start a new batch.
func (q *queue) stage(size, unit int) (room []byte, from C.VkBuffer, offset C.VkDeviceSize, err error) {
	b := q.batch()
	if b.staged > 0 && b.staged+unit > b.staging.size {
		q.stagingSize = min(4*q.stagingSize, maxStaging)
		if err := q.flush(); err != nil {
			return nil, 0, 0, err
		}
		b = q.batch()
	}
	if b.staged == 0 && (b.staging == nil || b.staging.size < q.stagingSize) {
		larger, err := q.newStore(C.VK_BUFFER_USAGE_TRANSFER_SRC_BIT, q.stagingSize, uploadMemory)
		if err != nil && b.staging == nil {
			larger, err = q.newStore(C.VK_BUFFER_USAGE_TRANSFER_SRC_BIT, minStaging, uploadMemory)
		}
		if err == nil {
			b.staging.free()
			b.staging = larger
		} else if b.staging == nil { // A small one is only slower.
			return nil, 0, 0, err
		}
	}
	start := b.staged
	size = min(size, (b.staging.size-start)/unit*unit)
	b.staged = alignUp(start+size, 16) // the largest texel or block
	return b.staging.memory.bytes()[start : start+size], b.staging.handle, C.VkDeviceSize(start), nil
}

// readBack returns the size bytes that record copies to a buffer, valid until the next call.
func (q *queue) readBack(size int, record func(to C.VkBuffer)) ([]byte, error) {
	if q.readback == nil || q.readback.size < size {
		larger, err := q.newStore(C.VK_BUFFER_USAGE_TRANSFER_DST_BIT, size, readbackMemory)
		if err != nil {
			return nil, err
		}
		q.readback.free()
		q.readback = larger
	}
	record(q.readback.handle)
	C.CmdMemoryBarrier(q.api, q.cmd, copyTo, readByHost)
	return q.readback.memory.bytes()[:size], q.drain()
}
