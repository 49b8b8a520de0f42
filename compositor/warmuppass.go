package compositor

import (
	"github.com/kiln-render/kiln/compositor/script"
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

// prepare does the gathering, so that passes collect and trigger in the script's order.
func (w *warmUpPass) prepare(frame *Frame) error {
	if err := w.work.prepare(frame); err != nil {
		return err
	}
	in := w.instance
	if w.mode != script.Trigger {
		w.collect(coverage{}, func(use renderqueue.Use) { in.collected = append(in.collected, use) })
	}
	w.triggered = w.triggered[:0]
	if w.mode != script.Collect {
		for _, use := range in.collected {
			w.triggered = append(w.triggered, use.Handle)
		}
		in.collected = in.collected[:0]
	}
	return nil
}

func (w *warmUpPass) resolve() {
	for _, h := range w.triggered {
		w.instance.compositor.Pool.Queue(h, pso.Predicted)
	}
}

func (w *warmUpPass) gate() error {
	return w.instance.compositor.Resources.Wait(w.triggered...)
}
