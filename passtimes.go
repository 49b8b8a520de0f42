package kiln

import (
	"cmp"
	"slices"
	"time"

	"github.com/kiln-render/kiln/gpu"
)

// PassTime adds up the device's time for the passes and dispatches of one name.
type PassTime struct {
	Name         string
	Runs         int
	Total, Worst time.Duration
}

// PassTimes returns what Options.TimePasses has measured, in the order first drawn.
// Without Settings.Finish it lacks the frames that the device is still working on.
func (r *Renderer) PassTimes() []PassTime { return slices.Clone(r.passTimer.passes) }

// passTimer gathers the reports of a [gpu.Profiler].
type passTimer struct {
	// start is nil unless passes are timed. It comes inside each frame's batch.
	start  func()
	passes []PassTime
	// unclaimed is the time reported since the last frame ended.
	unclaimed time.Duration
}

func (r *Renderer) startPassTimer() {
	if !r.options.TimePasses && !r.options.Trace || !gpu.FeaturesOf(r.device).Has(gpu.Profiling) {
		return
	}
	profiler := r.device.(gpu.Profiler)
	report := func(p gpu.PassTime) {
		p.Name = cmp.Or(p.Name, "unnamed")
		r.passTimer.add(p)
		r.trace.pass(p)
	}
	r.passTimer.start = func() { profiler.TimePasses(report) }
}

func (t *passTimer) add(p gpu.PassTime) {
	i := slices.IndexFunc(t.passes, func(known PassTime) bool { return known.Name == p.Name })
	if i < 0 {
		i, t.passes = len(t.passes), append(t.passes, PassTime{Name: p.Name})
	}
	sum := &t.passes[i]
	sum.Runs, sum.Total, sum.Worst = sum.Runs+1, sum.Total+p.Took, max(sum.Worst, p.Took)
	t.unclaimed += p.Took
}

func (t *passTimer) startFrame() {
	if t.start != nil {
		t.start()
	}
}

func (t *passTimer) endFrame() (took time.Duration) {
	took, t.unclaimed = t.unclaimed, 0
	return took
}
