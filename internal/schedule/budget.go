package schedule

import (
	"slices"
	"time"

	"github.com/kiln-render/kiln/pso"
)

const (
	uploadBudget = 2 * time.Millisecond

	// Even with a primed PSO the first draw costs a millisecond or two, and a cache
	// can deliver dozens at once.
	firstDrawBudget  = 4 * time.Millisecond
	usualFirstDraw   = 2 * time.Millisecond
	mostFirstDraws   = 16
	firstDrawInertia = 4
)

// budget is the render thread's time for work that a later frame could do instead.
type budget struct {
	uploads time.Duration
	// firstDraw is a moving average of what one costs.
	firstDraw time.Duration
	// granted are this frame's first draws, of which there may be allowance.
	granted   []*pso.Handle
	allowance int
}

// renew lets each kind add a tenth to frames that are slow anyway.
func (b *budget) renew(lastFrame time.Duration) {
	if b.firstDraw == 0 {
		b.firstDraw = usualFirstDraw
	}
	b.uploads = max(uploadBudget, lastFrame/10)
	clear(b.granted)
	b.granted, b.allowance = b.granted[:0], min(max(int(max(firstDrawBudget, lastFrame/10)/b.firstDraw), 1), mostFirstDraws)
}

// MayDraw reports whether this frame can afford to draw with a PSO that is ready.
func (s *Scheduler) MayDraw(h *pso.Handle) bool {
	b := &s.budget
	if h.Drawn() || slices.Contains(b.granted, h) {
		return true
	}
	if len(b.granted) == b.allowance {
		return false
	}
	b.granted = append(b.granted, h)
	return true
}

// DrewFirst records what a PSO's first draw has cost.
func (s *Scheduler) DrewFirst(took time.Duration) {
	b := &s.budget
	b.firstDraw = max(b.firstDraw+(min(took, firstDrawBudget)-b.firstDraw)/firstDrawInertia, time.Microsecond)
}
