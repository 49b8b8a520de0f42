// Package schedule owns the order of work: which build, decode or upload gets a
// core next. Nothing else queues a build.
//
// What a frame asks for is held back until [Scheduler.Dispatch], so that the first
// to ask does not take the workers from the most urgent. A rank above [Predicted]
// holds for one frame; work that the next does not ask for again drops to that.
package schedule

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// Class is why work is wanted.
type Class uint8

// The classes, lowest first.
const (
	// Replay is for a cache's requests, and for what only other settings need.
	Replay Class = iota
	// Predicted is for what is not in view.
	Predicted
	// Improves is for an item's own PSO, and the finer levels of its textures.
	Improves
	// Appears is for meshes in view, and the smallest levels of textures in view.
	Appears
	// StandsIn is for a shader that serves several pending items.
	StandsIn
	// Blocks is for what the render thread will wait for.
	Blocks
)

// Rank is a place in the order of work.
type Rank struct {
	Class Class
	// Worth orders a class: the pixels that the work improves, for the time that it takes.
	Worth float32
}

// Compare is positive if r goes before other.
func (r Rank) Compare(other Rank) int {
	return cmp.Or(cmp.Compare(r.Class, other.Class), cmp.Compare(r.Worth, other.Worth))
}

// Scheduler shares the cores out. Its methods belong to the render thread.
type Scheduler struct {
	// Eager holds nothing back, for a caller that may wait for work without a Dispatch.
	Eager bool

	pool  *pso.Pool
	frame uint64
	// asks are this frame's builds above Predicted, and lapsing the last one's.
	asks, lapsing map[*pso.Handle]Rank
	// undispatched says that something has been asked for since Dispatch.
	undispatched bool
	budget       budget

	// mu guards the rest, which decoders and the timer of turns use too.
	mu    sync.Mutex
	loads loads
	cores cores
}

// New returns the scheduler of a pool.
func New(pool *pso.Pool) *Scheduler {
	s := &Scheduler{pool: pool, asks: map[*pso.Handle]Rank{}, lapsing: map[*pso.Handle]Rank{}}
	s.loads.decoded = make(chan struct{}, 1)
	s.budget.renew(0)
	return s
}

// StartFrame renews the render thread's budgets. lastFrame is how long the frame
// before took. From the first call on, a core is left to the frames.
func (s *Scheduler) StartFrame(lastFrame time.Duration) {
	s.budget.renew(lastFrame)
	s.Resume()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cores.drawing = true
}

// hold keeps new work from starting until Dispatch.
func (s *Scheduler) hold() {
	if !s.undispatched {
		s.undispatched = true
		s.reshare(func() { s.cores.held = !s.Eager })
	}
}

// Dispatch starts what has been asked for, best first.
func (s *Scheduler) Dispatch() { s.dispatch(nil) }

func (s *Scheduler) dispatch(blocking []*pso.Handle) {
	if !s.undispatched {
		return
	}
	s.undispatched = false
	best := s.placeBuilds(blocking)
	s.reshare(func() { s.cores.held, s.cores.bestBuild = false, best })
}

// FinishFrame lets the ranks lapse that this frame has not renewed. With no
// workers, it builds one PSO, so the device must be between Begin and End.
func (s *Scheduler) FinishFrame() {
	s.lapseBuilds()
	s.Dispatch()
	s.reshare(func() { s.loads.lapse(s.frame) })
	s.frame++
	s.asks, s.lapsing = s.lapsing, s.asks
	clear(s.asks)
	s.pool.Step()
}

// Close starts no more loads, and waits for the decoders until ctx ends. Closing
// again does nothing.
func (s *Scheduler) Close(ctx context.Context) {
	var again bool
	s.reshare(func() { again, s.cores.closed = s.cores.closed, true })
	for !again && s.decoding() && s.awaitDecoder(ctx) == nil {
	}
}

// reshare makes a change under the lock, and shares the cores out again.
func (s *Scheduler) reshare(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.share()
}
