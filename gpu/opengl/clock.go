package opengl

import (
	"time"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// clock is a hal.Clock. It makes each query when first asked.
type clock struct {
	queries [hal.Timestamps]uint32
	// flushes is for llvmpipe, which would put a timestamp among the work that follows.
	flushes bool
	// What is passed to cgo by pointer would be allocated on each call.
	available  int32
	start, end uint64
}

func (c *clock) Stamp(index int) {
	if c.queries[index] == 0 {
		gl.GenQueries(1, &c.queries[index])
	}
	gl.QueryCounter(c.queries[index], gl.TIMESTAMP)
	if c.flushes {
		gl.Flush()
	}
}

func (c *clock) Read(index int) (start, took time.Duration, complete bool) {
	// Queries of one kind complete in order.
	if gl.GetQueryObjectiv(c.queries[index+1], gl.QUERY_RESULT_AVAILABLE, &c.available); c.available == gl.FALSE {
		return 0, 0, false
	}
	gl.GetQueryObjectui64v(c.queries[index], gl.QUERY_RESULT, &c.start)
	gl.GetQueryObjectui64v(c.queries[index+1], gl.QUERY_RESULT, &c.end)
	return time.Duration(c.start), max(time.Duration(c.end-c.start), 0), true
}

func (c *clock) Hidden(draw func()) {
	gl.Scissor(0, 0, 0, 0)
	gl.Enable(gl.SCISSOR_TEST)
	draw()
	gl.Disable(gl.SCISSOR_TEST)
}

func (c *clock) delete() { gl.DeleteQueries(hal.Timestamps, &c.queries[0]) }
