package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"slices"

	"github.com/kiln-render/kiln/gpu"
)

const framesInFlight = 2

// object is something of the driver's that commands may use.
type object interface{ free() }

// batch is one submission, and what must last until it completes.
type batch struct {
	pool     C.VkCommandPool
	commands C.VkCommandBuffer
	done     C.VkFence
	// acquired is signalled when the swapchain image that this batch fills is free.
	acquired C.VkSemaphore
	// number counts submissions from 1, and is 0 once this one is known to be complete.
	number uint64

	staging     *store
	staged      int
	descriptors descriptorPools
	garbage     []object
}

// ring is the batches, which are recorded in turn.
type ring struct {
	batches []batch
	current int
	// submitted and completed count batches.
	submitted, completed uint64
	// cmd is the current batch's command buffer, or nil if it is not recording, as
	// after the device is lost. Commands to nil are dropped.
	cmd         C.VkCommandBuffer
	stagingSize int
	readback    *store
}

func (r *ring) batch() *batch { return &r.batches[r.current] }

func (q *queue) createBatches(count int) error {
	q.stagingSize = minStaging
	for range count {
		var (
			pool     C.VkCommandPool
			commands C.VkCommandBuffer
			done     C.VkFence
			acquired C.VkSemaphore
		)
		r := C.CreateCommandPool(q.api, &C.VkCommandPoolCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
			flags: C.VK_COMMAND_POOL_CREATE_TRANSIENT_BIT, queueFamilyIndex: q.port.family,
		}, &pool)
		if r == C.VK_SUCCESS {
			r = C.AllocateCommandBuffers(q.api, &C.VkCommandBufferAllocateInfo{
				sType: C.VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, commandPool: pool, commandBufferCount: 1,
			}, &commands)
		}
		if r == C.VK_SUCCESS {
			r = C.CreateFence(q.api, &C.VkFenceCreateInfo{sType: C.VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, &done)
		}
		if r == C.VK_SUCCESS {
			acquired, r = createSemaphore(q.api)
		}
		q.batches = append(q.batches, batch{pool: pool, commands: commands, done: done, acquired: acquired})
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

func (q *queue) destroyBatches() {
	for i := range q.batches {
		b := &q.batches[i]
		b.freeGarbage()
		b.staging.free()
		b.descriptors.destroy(q.api)
		C.DestroySemaphore(q.api, b.acquired)
		C.DestroyFence(q.api, b.done)
		C.DestroyCommandPool(q.api, b.pool)
	}
	q.readback.free()
}

// beginBatch waits for the oldest batch and records into it.
func (q *queue) beginBatch() error {
	if q.lost != nil {
		return q.lost
	}
	b := q.batch()
	if err := q.wait(b); err != nil {
		return err
	}
	b.staged = 0
	b.descriptors.reset(q.api)
	if err := q.check("starting a batch", C.BeginCommands(q.api, b.pool, b.commands)); err != nil {
		return err
	}
	q.cmd = b.commands
	return nil
}

// submitBatch ends the current batch. The semaphores may be null.
func (q *queue) submitBatch(wait, signal C.VkSemaphore) error {
	recording := q.cmd != nil
	q.cmd = nil
	if !recording || q.lost != nil {
		return q.lost
	}
	b := q.batch()
	q.port.Lock()
	r := C.SubmitCommands(q.api, q.port.handle, b.commands, wait, signal, b.done)
	q.port.Unlock()
	if err := q.check("submitting", r); err != nil {
		return q.lose(err)
	}
	q.submitted++
	b.number = q.submitted
	q.current = (q.current + 1) % len(q.batches)
	return nil
}

// flush submits what has been recorded and goes on in the next batch.
func (q *queue) flush() error {
	if err := q.submitBatch(0, 0); err != nil {
		return err
	}
	if err := q.beginBatch(); err != nil {
		return q.lose(err)
	}
	return nil
}

// lose gives up, for what we know of each image's layout is wrong once commands are dropped.
func (q *queue) lose(err error) error {
	if q.lost == nil {
		q.lost = errors.Join(err, gpu.ErrDeviceLost)
	}
	return q.lost
}

func (q *queue) wait(b *batch) error {
	if b.number == 0 {
		return nil
	}
	if err := q.check("waiting for the device", C.WaitForFence(q.api, b.done)); err != nil {
		return err
	}
	q.completed, b.number = max(q.completed, b.number), 0
	b.freeGarbage()
	return nil
}

func (b *batch) freeGarbage() {
	for _, x := range b.garbage {
		x.free()
	}
	clear(b.garbage)
	b.garbage = b.garbage[:0]
}

// retire frees x after the last batch that can have used it.
func (q *queue) retire(x object) {
	last := q.batch()
	if q.cmd == nil {
		if last = &q.batches[(q.current+len(q.batches)-1)%len(q.batches)]; last.number == 0 {
			x.free()
			return
		}
	}
	last.garbage = append(last.garbage, x)
}

// reclaimed reports whether err is a lack of memory, and some has been freed since.
func (q *queue) reclaimed(err error) bool {
	if !errors.Is(err, gpu.ErrOutOfMemory) || !slices.ContainsFunc(q.batches, func(b batch) bool { return len(b.garbage) > 0 }) {
		return false
	}
	if q.inPass {
		return !q.fail(q.waitForAll())
	}
	return !q.fail(q.drain())
}

// waitForAll waits for every batch that has been submitted.
func (q *queue) waitForAll() error {
	for i := range q.batches {
		if err := q.wait(&q.batches[(q.current+i)%len(q.batches)]); err != nil {
			return err
		}
	}
	return q.lost
}

// drain flushes, and waits until all that was recorded is complete.
func (q *queue) drain() error {
	if err := q.flush(); err != nil {
		return err
	}
	return q.waitForAll()
}
