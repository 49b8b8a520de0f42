package compose

import (
	"slices"

	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// Configure changes the workspace. Once frames are being drawn, the old one goes
// on until Advance finds the new one's PSOs ready.
func (c *Compositor) Configure(config Config) error {
	next, err := c.instantiate(config)
	if err != nil {
		return err
	}
	c.next.release()
	c.next, c.swappedEarly = next, false
	if !c.drawn {
		c.swap()
	}
	return nil
}

// Configuring reports that a new workspace has yet to take over.
func (c *Compositor) Configuring() bool { return c.next != nil }

// Advance moves a change of workspace along, before a frame. It reports true once,
// when the change has ended: with an error and the old workspace kept if a PSO of
// the new one's quads failed.
func (c *Compositor) Advance(frame *Frame) (ended bool, err error) {
	if c.next == nil {
		ended, c.swappedEarly = c.swappedEarly, false
		return ended, nil
	}
	var needed []*pso.Handle
	err = c.collect(c.next, frame, coverage{fallbacks: frame.Policy == renderqueue.Fallback}, func(use renderqueue.Use) {
		if required(use) {
			c.Pool.Queue(use.Handle, pso.Predicted)
			needed = append(needed, use.Handle)
		}
	})
	if err != nil {
		return true, c.refuse(err)
	}

	patient := frame.Policy == renderqueue.Wait
	if patient {
		if err := c.Pool.Wait(frame.Context, needed...); err != nil {
			return false, err
		}
	}
	if err := c.next.quadFailure(); err != nil {
		return true, c.refuse(err)
	}
	if slices.ContainsFunc(needed, (*pso.Handle).Pending) {
		return false, nil
	}
	// One first draw a frame, as for any other PSO that arrives.
	if i := slices.IndexFunc(needed, undrawn); i >= 0 && !patient {
		return false, c.Pool.Adopt(needed[i])
	}
	c.swap()
	return true, nil
}

// required reports that a frame would wait for the PSO, or look worse without it.
func required(use renderqueue.Use) bool { return !use.Optional || use.Essential }

func undrawn(h *pso.Handle) bool { return h.Pipeline() != nil && !h.Drawn() }

func (c *Compositor) refuse(cause error) error {
	c.next.release()
	c.next = nil
	return cause
}

func (c *Compositor) swap() {
	// The output lives on, so that there is always a picture to show. A workspace
	// that draws to it must not find the old one's picture there.
	output := c.next.output
	output.memory, c.current.output.memory = c.current.output.memory, nil
	output.soiled = slices.ContainsFunc(c.next.passes, func(p *pass) bool { return p.color == output && !p.warmUp && !p.overlay })
	c.current.release()
	c.current, c.next = c.next, nil
	c.graph.Invalidate()
}
