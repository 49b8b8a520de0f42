package bench

import (
	"slices"
	"sync"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// buildLog keeps when each job was queued and built. Any thread may use it.
type buildLog struct {
	mu     sync.Mutex
	events []pso.Event
}

// observe is for Options.OnBuild.
func (l *buildLog) observe(e pso.Event) {
	if e.Phase == pso.Queued || e.Phase == pso.Done {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.events = append(l.events, e)
	}
}

func (l *buildLog) of(phase pso.Phase) []pso.Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.events), func(e pso.Event) bool { return e.Phase != phase })
}

// idleShare returns how much of the workers' time they spent idle, while jobs were queued.
func (l *buildLog) idleShare(workers int) float64 {
	type change struct {
		at           time.Time
		queued, busy int
	}
	var changes []change
	for _, e := range l.of(pso.Queued) {
		changes = append(changes, change{at: e.Start, queued: 1}, change{at: e.End, queued: -1})
	}
	for _, e := range l.of(pso.Done) {
		changes = append(changes, change{at: e.Start, busy: 1}, change{at: e.End, busy: -1})
	}
	slices.SortFunc(changes, func(a, b change) int { return a.at.Compare(b.at) })

	var now change
	var idle, total time.Duration
	for _, next := range changes {
		if span := next.at.Sub(now.at); now.queued > 0 {
			idle += span * time.Duration(min(workers-now.busy, now.queued))
			total += span * time.Duration(workers)
		}
		now = change{next.at, now.queued + next.queued, now.busy + next.busy}
	}
	return float64(idle) / float64(max(total, 1))
}
