package compose

import (
	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// warmUpPass is a warm_up. It asks for the PSOs of the pass that it wraps, for
// every item whether in view or not, and draws nothing.
type warmUpPass struct {
	work
	instance *instance
	mode     script.WarmUpMode
	// triggered is what this frame's gate waits for.
	triggered []*pso.Handle
}

// resolve collects and triggers, since resolves run in the script's order.
func (w *warmUpPass) resolve() {
	in, c := w.instance, w.instance.compositor
	if w.mode != script.Trigger {
		w.collect(coverage{fallbacks: c.frame.Policy == renderqueue.Fallback}, func(use renderqueue.Use) {
			if required(use) {
				in.collected = append(in.collected, use.Handle)
			}
		})
	}
	if w.mode == script.Collect {
		return
	}
	w.triggered, in.collected = append(w.triggered[:0], in.collected...), in.collected[:0]
	for _, h := range w.triggered {
		c.tiers.Scheduler.Build(h, schedule.Rank{Class: schedule.Predicted})
	}
}

// gate leaves a PSO that failed for the pass that draws with it to report.
func (w *warmUpPass) gate() error {
	c := w.instance.compositor
	if err := c.Resources.Wait(w.triggered...); err != nil {
		return err
	}
	for _, h := range w.triggered {
		if err := c.tiers.Pool.Adopt(h); err != nil {
			return err
		}
	}
	return nil
}
