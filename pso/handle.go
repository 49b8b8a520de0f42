package pso

import (
	"container/list"
	"sync/atomic"
	"time"

	"github.com/kiln-render/kiln/gpu"
)

// Priority orders the queue. It also tells a request's origin.
type Priority uint8

// The priorities, lowest first.
const (
	// Replay is for a disk cache that is being applied.
	Replay Priority = iota
	// Predicted is for warm-ups, and for what a later frame may draw.
	Predicted
	// Urgent is for what this frame draws.
	Urgent
	// awaited is for what the render thread is blocked on.
	awaited

	priorities
)

// state is where a handle is in its life:
//
//	dormant -> queued -> building -> ready or failed
//
// A queued handle that is cancelled, or a ready one that is evicted, is dormant again.
type state uint8

const (
	dormant state = iota
	queued
	building
	ready
	failed
)

// Handle stands for a PSO that may not exist yet. Any goroutine may use it,
// except where noted.
type Handle struct {
	key     Key
	request *Request
	outcome atomic.Pointer[outcome]

	// These belong to the render thread. shownUntil is the frame after the last that drew with it.
	lastUsed, shownUntil uint64

	// The rest is guarded by the pool's mutex.
	state    state
	users    int
	pinned   bool
	priority Priority
	// order and then ticket rank it within its priority, and index is its place in that queue.
	order  float64
	ticket uint64
	index  int
	// predicted records that something other than a frame asked first, and
	// stalled that a frame has since found it pending.
	predicted, stalled bool
	// outdated marks a build that was running when a reload took effect, and stale
	// an outcome that the reload has yet to replace.
	outdated, stale bool
	queuedAt        time.Time
	// element is its place among the resident.
	element *list.Element
	// done is closed when the handle stops being queued or building.
	done chan struct{}
	// reload is set on the replacement that a reload builds for a handle.
	reload *reload
}

// outcome is how a build ended. It keeps its sub-builds alive.
type outcome struct {
	err      error
	took     time.Duration
	source   *shared[source]
	pipeline *shared[pipeline]
}

// Key returns the request's key.
func (h *Handle) Key() Key { return h.key }

// Request returns the request, which must not be changed.
func (h *Handle) Request() *Request { return h.request }

// Pipeline returns the pipeline, or nil while it is pending or if it failed. It
// takes no lock. The result is good until the next Pool.Trim or Pool.FinishReload.
func (h *Handle) Pipeline() gpu.Pipeline {
	if o := h.outcome.Load(); o != nil && o.err == nil {
		return o.pipeline.value.Pipeline
	}
	return nil
}

// Pending reports that the PSO is neither ready nor failed.
func (h *Handle) Pending() bool { return h.outcome.Load() == nil }

// Err returns why the build failed, or nil.
func (h *Handle) Err() error {
	if o := h.outcome.Load(); o != nil {
		return o.err
	}
	return nil
}

// Took returns how long a worker spent on the PSO, or 0 unless it is ready.
func (h *Handle) Took() time.Duration {
	if o := h.outcome.Load(); o != nil {
		return o.took
	}
	return 0
}

// Drawn reports that the render thread has drawn with the pipeline. Priming makes
// that first draw cheap but not free, so frames ration them. Render thread only.
func (h *Handle) Drawn() bool {
	o := h.outcome.Load()
	return o != nil && o.err == nil && o.pipeline.value.drawn
}

// SetDrawn records a draw with a PSO that is ready. Render thread only.
func (h *Handle) SetDrawn() { h.outcome.Load().pipeline.value.drawn = true }
