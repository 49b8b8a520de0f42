package vulkan

// #include "vk.h"
import "C"

import (
	"time"

	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// clock is a hal.Clock.
type clock struct {
	queue *queue
	pool  C.VkQueryPool
	// batches has the number of the batch that each timestamp is in.
	batches [hal.Timestamps]uint64
	// ticks is what is passed to cgo by pointer.
	ticks [4]C.uint64_t
}

// A timestamp takes two queries. lavapipe puts one among the work that follows,
// unless another comes after it.
const queriesPerStamp = 2

// newClock returns nil if the queue has no timestamps, or no room for them.
func newClock(q *queue) *clock {
	const count = queriesPerStamp * hal.Timestamps
	var pool C.VkQueryPool
	if q.adapter.timestampBits == 0 || C.CreateQueryPool(q.api, &C.VkQueryPoolCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, queryType: C.VK_QUERY_TYPE_TIMESTAMP, queryCount: count,
	}, &pool) != C.VK_SUCCESS {
		return nil
	}
	return &clock{queue: q, pool: pool}
}

func (c *clock) Stamp(index int) {
	q, first := c.queue, C.uint32_t(queriesPerStamp*index)
	c.batches[index] = q.submitted + 1
	C.ResetQueryPool(q.api, c.pool, first, queriesPerStamp)
	for i := range C.uint32_t(queriesPerStamp) {
		C.CmdWriteTimestamp(q.api, q.cmd, c.pool, first+i)
	}
}

// Read goes by the batch's fence: a query may be reset only once its batch is complete.
func (c *clock) Read(index int) (start, took time.Duration, complete bool) {
	q := c.queue
	if c.batches[index+1] > q.completed ||
		C.GetTimestamps(q.api, c.pool, C.uint32_t(queriesPerStamp*index), queriesPerStamp+1, &c.ticks[0]) != C.VK_SUCCESS {
		return 0, 0, false
	}
	// Only the low bits count, and they wrap.
	unused := 64 - q.adapter.timestampBits
	elapsed := int64(c.ticks[queriesPerStamp]-c.ticks[0]) << unused >> unused
	period := float64(q.adapter.properties.limits.timestampPeriod)
	return time.Duration(float64(c.ticks[0]) * period), time.Duration(float64(max(elapsed, 0)) * period), true
}

func (c *clock) Hidden(draw func()) {
	C.CmdSetScissor(c.queue.api, c.queue.cmd, C.VkRect2D{})
	draw()
}

// destroy accepts nil.
func (c *clock) destroy() {
	if c != nil {
		C.DestroyQueryPool(c.queue.api, c.pool)
	}
}
