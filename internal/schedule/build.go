package schedule

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// Build has a PSO built ahead of need. Within a frame, the worth of all who ask adds up.
func (s *Scheduler) Build(h *pso.Handle, rank Rank) {
	if !h.Pending() {
		s.pool.Touch(h)
		return
	}
	s.ask(h, rank)
	s.pool.Queue(h, min(rank.Class.priority(), pso.Predicted))
}

// Need is Build for a PSO that this frame would draw with, and says why it cannot.
func (s *Scheduler) Need(h *pso.Handle, rank Rank) pso.Stall {
	if h.Pending() {
		s.ask(h, rank)
	}
	return s.pool.Need(h)
}

func (s *Scheduler) ask(h *pso.Handle, rank Rank) {
	s.hold()
	switch before := s.asks[h]; {
	case rank.Class <= Predicted || rank.Class < before.Class:
	case rank.Class == before.Class:
		s.asks[h] = Rank{rank.Class, before.Worth + rank.Worth}
	default:
		s.asks[h] = rank
	}
}

func (c Class) priority() pso.Priority {
	switch c {
	case Replay:
		return pso.Replay
	case Predicted:
		return pso.Predicted
	default:
		return pso.Urgent
	}
}

// order flattens a rank, keeping each class's worths below the next class.
func (r Rank) order() float64 {
	worth := float64(r.Worth)
	if !(worth > 0) {
		worth = 0
	}
	return float64(r.Class) - 1/(2+worth)
}

// placeBuilds returns the best class of the builds that it has placed.
func (s *Scheduler) placeBuilds(blocking []*pso.Handle) Class {
	best := Predicted
	for h, rank := range s.asks {
		s.pool.Move(h, rank.Class.priority(), rank.order())
		best = max(best, rank.Class)
	}
	for _, h := range blocking {
		if s.asks[h].Class < Blocks {
			s.pool.Move(h, Blocks.priority(), Rank{Class: Blocks}.order())
		}
	}
	return best
}

func (s *Scheduler) lapseBuilds() {
	for h := range s.lapsing {
		if _, renewed := s.asks[h]; !renewed {
			s.hold()
			s.pool.Move(h, pso.Predicted, 0)
		}
	}
}

// Await returns once none of the PSOs is queued or building. They go first, on every core.
func (s *Scheduler) Await(ctx context.Context, handles ...*pso.Handle) error {
	s.dispatch(handles)
	return s.pool.Wait(ctx, handles...)
}

// AwaitFirst is Await for what the first frame cannot do without. Until Resume, other
// work has only the cores that these leave, so that the picture comes soonest.
func (s *Scheduler) AwaitFirst(ctx context.Context, handles ...*pso.Handle) error {
	s.reshare(func() { s.cores.reserved = len(handles) })
	s.dispatch(handles)
	return s.pool.WaitOnly(ctx, handles...)
}

// Resume ends what AwaitFirst has reserved. StartFrame does so too.
func (s *Scheduler) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cores.reserved > 0 {
		s.cores.reserved = 0
		s.share()
	}
}

// AwaitUntil waits for PSOs until a deadline, and changes no rank. With no
// workers it builds at least one PSO, the best that the frame has asked for.
func (s *Scheduler) AwaitUntil(ctx context.Context, deadline time.Time, handles ...*pso.Handle) error {
	s.Dispatch()
	s.Resume()
	if s.pool.Workers() == 0 {
		handles = append(s.ranked(), handles...)
	}
	return s.pool.WaitUntil(ctx, deadline, handles...)
}

// ranked returns this frame's pending builds, best first.
func (s *Scheduler) ranked() []*pso.Handle {
	handles := slices.SortedFunc(maps.Keys(s.asks), func(a, b *pso.Handle) int {
		if order := s.asks[b].Compare(s.asks[a]); order != 0 {
			return order
		}
		first, second := a.Key(), b.Key()
		return slices.Compare(first[:], second[:])
	})
	return slices.DeleteFunc(handles, func(h *pso.Handle) bool { return !h.Pending() })
}
