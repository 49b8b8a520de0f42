package renderqueue

import (
	"slices"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// rationer spreads first draws over frames. Even with a primed PSO the first
// draw costs a millisecond or two, and a cache can deliver dozens at once.
type rationer struct {
	// cost is a moving average of a first draw's time.
	cost time.Duration
	// granted are this frame's, of which there may be allowance.
	granted   []*pso.Handle
	allowance int
}

const (
	firstDrawBudget  = 4 * time.Millisecond
	mostFirstDraws   = 16
	usualFirstDraw   = 2 * time.Millisecond
	firstDrawInertia = 4
)

// startFrame lets first draws add a tenth to frames that are slow anyway.
func (r *rationer) startFrame(lastFrame time.Duration) {
	if r.cost == 0 {
		r.cost = usualFirstDraw
	}
	clear(r.granted)
	r.granted, r.allowance = r.granted[:0], min(max(int(max(firstDrawBudget, lastFrame/10)/r.cost), 1), mostFirstDraws)
}

func (r *rationer) observe(took time.Duration) {
	r.cost = max(r.cost+(min(took, firstDrawBudget)-r.cost)/firstDrawInertia, time.Microsecond)
}

// allows reports whether this frame can afford to draw with a PSO that is ready.
func (r *rationer) allows(h *pso.Handle) bool {
	if h.Drawn() || slices.Contains(r.granted, h) {
		return true
	}
	if len(r.granted) == r.allowance {
		return false
	}
	r.granted = append(r.granted, h)
	return true
}
