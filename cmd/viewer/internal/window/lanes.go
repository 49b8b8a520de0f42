package window

import (
	"slices"
	"sync"
	"time"

	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
	"github.com/kiln-render/kiln/pso"
)

// lanes remembers what each worker has done lately. Any goroutine may use it.
type lanes struct {
	mu    sync.Mutex
	byTid []lane
	// latest is the time of the last event.
	latest time.Time
	// compiling says that the last PSO to show its hand was not in the cache.
	compiling bool
}

type lane struct {
	spans []panels.Span
	// open is the phase that is under way, if it has a start.
	open panels.Span
}

// record is a kiln.Options.OnBuild. A phase is reported only when it ends, so the
// one under way is guessed from the one before.
func (l *lanes) record(e pso.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Phase == pso.Generated {
		return
	}
	for len(l.byTid) <= e.Tid {
		l.byTid = append(l.byTid, lane{})
	}
	lane := &l.byTid[e.Tid]
	l.latest, lane.open = e.End, panels.Span{Phase: pso.Generate, Start: e.End}
	l.compiling = e.Phase == pso.Generate || e.Phase == pso.Glslang || e.Phase == pso.Link || l.compiling && e.Phase != pso.Restore
	switch e.Phase {
	case pso.Queued:
		return
	case pso.Done:
		lane.open = panels.Span{}
		return
	case pso.Restore, pso.Link, pso.Prime:
		lane.open.Phase = pso.Prime
	}
	lane.spans = slices.DeleteFunc(lane.spans, func(s panels.Span) bool { return e.End.Sub(s.End) > panels.LaneTime })
	lane.spans = append(lane.spans, panels.Span{Phase: e.Phase, Start: e.Start, End: e.End})
}

// activity says what the workers are doing about the PSOs that are pending.
func (l *lanes) activity() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.compiling {
		return "Building shaders"
	}
	return "Loading shaders"
}

// snapshot returns the spans of count workers, and the lanes' right edge. That
// stands still once they rest, so that the last builds stay in view.
func (l *lanes) snapshot(count int, now time.Time) (spans [][]panels.Span, edge time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	spans, edge = make([][]panels.Span, count), l.latest
	for tid, lane := range l.byTid[:min(count, len(l.byTid))] {
		spans[tid] = slices.Clone(lane.spans)
		if !lane.open.Start.IsZero() {
			lane.open.End, edge = now, now
			spans[tid] = append(spans[tid], lane.open)
		}
	}
	return spans, edge
}
