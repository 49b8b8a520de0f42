package compose

import (
	"slices"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// Collection is the PSOs that a warm-up has gathered, whether a script's warm_up passes
// run it or the renderer does. The zero value is empty.
type Collection struct {
	uses  []renderqueue.Use
	index map[*pso.Handle]int
}

// add keeps each PSO once, under its most pressing use.
func (c *Collection) add(use renderqueue.Use) {
	if i, known := c.index[use.Handle]; !known {
		if c.index == nil {
			c.index = map[*pso.Handle]int{}
		}
		c.index[use.Handle], c.uses = len(c.uses), append(c.uses, use)
	} else if urgency(use) > urgency(c.uses[i]) {
		c.uses[i] = use
	}
}

func urgency(use renderqueue.Use) int {
	switch {
	case !use.Optional:
		return 3
	case use.Essential:
		return 2
	case !use.Spare:
		return 1
	}
	return 0
}

// Take empties the collection. The PSOs that the scene cannot do without come first.
func (c *Collection) Take() []renderqueue.Use {
	uses := c.uses
	*c = Collection{}
	slices.SortStableFunc(uses, func(a, b renderqueue.Use) int { return urgency(b) - urgency(a) })
	return uses
}

// Trigger queues the builds of a warm-up. In the background, optional ones come last of all.
func (c *Compositor) Trigger(uses []renderqueue.Use, background bool) {
	for _, use := range uses {
		class := schedule.Predicted
		if background && use.Optional {
			class = schedule.Replay
		}
		c.tiers.Scheduler.Build(use.Handle, schedule.Rank{Class: class})
	}
}

// Adopt makes the first draw of a PSO that a warm-up has built, if frames will need it.
func (c *Compositor) Adopt(use renderqueue.Use) error {
	if !required(use) {
		return nil
	}
	return c.tiers.Pool.Adopt(use.Handle)
}

// warmUpPass is a warm_up. It asks for the PSOs of the scene pass, quad or job that it
// wraps, for every item whether in view or not, and draws nothing.
type warmUpPass struct {
	work
	instance *instance
	mode     script.WarmUpMode
	// triggered is what this frame's gate waits for.
	triggered []renderqueue.Use
}

// resolve collects and triggers, since resolves run in the script's order.
func (w *warmUpPass) resolve() {
	in, c := w.instance, w.instance.compositor
	if w.mode != script.Trigger {
		cover := coverage{fallbacks: c.frame.Policy == renderqueue.Fallback}
		w.collect(cover, c.wanted(cover, in.collected.add))
	}
	if w.mode != script.Collect {
		w.triggered = in.collected.Take()
		c.Trigger(w.triggered, false)
	}
}

// gate leaves a PSO that failed for the pass that draws with it to report.
func (w *warmUpPass) gate() error {
	c := w.instance.compositor
	for _, use := range w.triggered {
		if err := c.Resources.Wait(use.Handle); err != nil {
			return err
		}
		if err := c.Adopt(use); err != nil {
			return err
		}
	}
	return nil
}
