package vulkan

// #include "vk.h"
import "C"

import (
	"errors"

	"github.com/kiln-render/kiln/gpu"
)

const framesInFlight = 2

// A batch's staging buffer grows between these sizes. The least holds a row of
// any texture. An upload that overflows it is submitted in parts.
const (
	minStaging = 1 << 20
	maxStaging = 16 << 20
)

// batch is one submission, and what must last until it completes.
type batch struct {
	pool     C.VkCommandPool
	commands C.VkCommandBuffer
	done     C.VkFence
	// acquired is signalled when the swapchain image that this batch fills is free.
	acquired C.VkSemaphore
	pending  bool

	staging     *buffer
	staged      int
	descriptors descriptorPools
	garbage     []object
}

// ring is the batches, which are recorded in turn.
type ring struct {
	batches []batch
	current int
	// cmd is the current batch's command buffer, or nil if it is not recording.
	cmd         C.VkCommandBuffer
	stagingSize int
	readback    *buffer
}

func (r *ring) batch() *batch { return &r.batches[r.current] }

func (d *device) createBatches(count int) error {
	d.stagingSize = minStaging
	for range count {
		var (
			pool     C.VkCommandPool
			commands C.VkCommandBuffer
			done     C.VkFence
			acquired C.VkSemaphore
		)
		r := C.CreateCommandPool(d.api, &C.VkCommandPoolCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
			flags: C.VK_COMMAND_POOL_CREATE_TRANSIENT_BIT, queueFamilyIndex: d.adapter.family,
		}, &pool)
		if r == C.VK_SUCCESS {
			r = C.AllocateCommandBuffers(d.api, &C.VkCommandBufferAllocateInfo{
				sType: C.VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, commandPool: pool, commandBufferCount: 1,
			}, &commands)
		}
		if r == C.VK_SUCCESS {
			r = C.CreateFence(d.api, &C.VkFenceCreateInfo{sType: C.VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, &done)
		}
		if r == C.VK_SUCCESS {
			acquired, r = createSemaphore(d.api)
		}
		d.batches = append(d.batches, batch{pool: pool, commands: commands, done: done, acquired: acquired})
		if r != C.VK_SUCCESS {
			return check("creating a command buffer", r)
		}
	}
	return nil
}

func createSemaphore(api *C.Api) (semaphore C.VkSemaphore, r C.VkResult) {
	r = C.CreateSemaphore(api, &C.VkSemaphoreCreateInfo{sType: C.VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO}, &semaphore)
	return semaphore, r
}

func (d *device) destroyBatches() {
	for i := range d.batches {
		b := &d.batches[i]
		destroyEach(b.garbage)
		b.descriptors.destroy(d.api)
		C.DestroySemaphore(d.api, b.acquired)
		C.DestroyFence(d.api, b.done)
		C.DestroyCommandPool(d.api, b.pool)
	}
	d.batches = nil
}

// beginBatch waits for the oldest batch and records into it.
func (d *device) beginBatch() error {
	if d.lost != nil {
		return d.lost
	}
	b := d.batch()
	if err := d.wait(b); err != nil {
		return err
	}
	b.staged = 0
	b.descriptors.reset(d.api)
	if err := d.check("starting a batch", C.BeginCommands(d.api, b.pool, b.commands)); err != nil {
		return err
	}
	d.cmd = b.commands
	return nil
}

// submitBatch ends the current batch. The semaphores may be null.
func (d *device) submitBatch(wait, signal C.VkSemaphore) error {
	recording := d.cmd != nil
	d.cmd = nil
	if !recording || d.lost != nil {
		return d.lost
	}
	b := d.batch()
	if err := d.check("submitting", C.SubmitCommands(d.api, b.commands, wait, signal, b.done)); err != nil {
		// What we know of each image's layout is now wrong, so there is no going on.
		if d.lost == nil {
			d.lost = errors.Join(err, gpu.ErrDeviceLost)
		}
		return d.lost
	}
	b.pending = true
	b.garbage = d.objects.drain(b.garbage)
	d.current = (d.current + 1) % len(d.batches)
	return nil
}

// flush submits what has been recorded and goes on in the next batch.
func (d *device) flush() error {
	if err := d.submitBatch(0, 0); err != nil {
		return err
	}
	return d.beginBatch()
}

func (d *device) wait(b *batch) error {
	if !b.pending {
		return nil
	}
	if err := d.check("waiting for the device", C.WaitForFence(d.api, b.done)); err != nil {
		return err
	}
	b.pending = false
	b.garbage = destroyEach(b.garbage)
	return nil
}

// waitForAll waits for every batch that has been submitted.
func (d *device) waitForAll() error {
	for i := range d.batches {
		if err := d.wait(&d.batches[(d.current+i)%len(d.batches)]); err != nil {
			return err
		}
	}
	return nil
}

// stage finds room in the current batch's staging buffer for up to size bytes,
// in whole units and for at least one. It may start a new batch.
func (d *device) stage(size, unit int) (room []byte, from C.VkBuffer, offset C.VkDeviceSize, err error) {
	b := d.batch()
	if b.staged > 0 && b.staged+unit > b.staging.size {
		d.stagingSize = min(4*d.stagingSize, maxStaging)
		if err := d.flush(); err != nil {
			return nil, 0, 0, err
		}
		b = d.batch()
	}
	if b.staged == 0 && (b.staging == nil || b.staging.size < d.stagingSize) {
		larger, err := d.newBuffer(C.VK_BUFFER_USAGE_TRANSFER_SRC_BIT, d.stagingSize, uploadMemory)
		if err != nil {
			return nil, 0, 0, err
		}
		if b.staging != nil {
			d.objects.retire(b.staging)
		}
		b.staging = larger
	}
	start := b.staged
	size = min(size, (b.staging.size-start)/unit*unit)
	b.staged = alignUp(start+size, 16) // the largest texel
	return b.staging.memory.bytes()[start : start+size], b.staging.handle, C.VkDeviceSize(start), nil
}

// readbackBuffer returns memory that the host can read, of size bytes or the
// staging limit. No batch is using it.
func (d *device) readbackBuffer(size int) (*buffer, error) {
	size = min(size, maxStaging)
	if d.readback == nil || d.readback.size < size {
		larger, err := d.newBuffer(C.VK_BUFFER_USAGE_TRANSFER_DST_BIT, size, readbackMemory)
		if err != nil {
			return nil, err
		}
		if d.readback != nil {
			d.objects.retire(d.readback)
		}
		d.readback = larger
	}
	return d.readback, nil
}

// drain flushes, and waits until all that was recorded is complete.
func (d *device) drain() error {
	if err := d.flush(); err != nil {
		return err
	}
	return d.waitForAll()
}
