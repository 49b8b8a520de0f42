package compose

import (
	"slices"

	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// change is a workspace on its way to take over.
type change struct {
	// next draws once it is ready, unless err refuses it.
	next  *instance
	ready bool
	err   error
	// readyFor is what next was last prepared for, and postponed counts the frames that
	// have found that out of date.
	readyFor  circumstances
	postponed int
	// swappedEarly says that a warm-up made it take over, and Advance has yet to tell.
	swappedEarly bool
}

// circumstances is all that selects PSOs, but for the contents of datablocks.
type circumstances struct {
	surfaces, overlay             uint64
	size                          size
	mode                          tier.Mode
	environment, debug, wireframe bool
}

func (c *Compositor) circumstances(f *Frame) circumstances {
	return circumstances{
		c.Scene.SurfacesVersion(), c.Overlay.SurfacesVersion(), size{f.Width, f.Height}, c.tiers.Mode,
		f.Environment != nil, f.Debug != shading.DebugOff, f.Wireframe,
	}
}

// mostPostponed keeps a scene that changes at every frame from putting a workspace off for ever.
const mostPostponed = 10

// Configure changes the workspace. Once frames are being drawn, the old one goes
// on until the new one's PSOs are ready.
func (c *Compositor) Configure(config Config) error {
	next, err := c.instantiate(config)
	if err != nil {
		return err
	}
	c.next.release()
	c.change = change{next: next}
	if !c.drawn {
		c.swap()
	}
	return nil
}

// TakeOver ends a change of workspace at once, for a warm-up that will wait for its PSOs.
func (c *Compositor) TakeOver() {
	if c.next != nil {
		c.swap()
		c.swappedEarly = true
	}
}

// Settled reports that the last frame drew all that it was asked to, at the right size.
func (c *Compositor) Settled() bool {
	return c.next == nil && !c.deferred && !c.edited && c.Resources.Settled()
}

// Adapting reports that auto exposure has yet to catch up with the picture.
func (c *Compositor) Adapting() bool { return c.adapting > 0 }

// Advance ends a change of workspace if it can, before a frame. It reports true once,
// when the change has ended: with an error and the old workspace kept if a PSO of
// the new one's quads failed.
func (c *Compositor) Advance(frame *Frame) (ended bool, err error) {
	if c.next == nil {
		ended, c.swappedEarly = c.swappedEarly, false
		return ended, nil
	}
	if frame.Policy == renderqueue.Wait && c.err == nil {
		// The frame's own gates wait for the items, but only a quad can refuse the change.
		if err := c.awaitQuads(frame); err != nil {
			return false, err
		}
	}
	switch err := c.err; {
	case err != nil:
		c.next.release()
		c.change = change{}
		return true, err
	case !c.ready:
		return false, nil
	case frame.Policy != renderqueue.Wait && c.postponed < mostPostponed && (c.readyFor != c.circumstances(frame) || c.tiers.Outdated()):
		// Only the old workspace can show an item as it was before this change.
		c.postponed++
		return false, nil
	}
	c.swap()
	return true, nil
}

func (c *Compositor) awaitQuads(frame *Frame) error {
	c.next.resize(size{frame.Width, frame.Height}, true)
	var handles []*pso.Handle
	for _, p := range c.next.passes {
		if q := p.shader(); q != nil {
			if c.err = q.prepare(frame); c.err != nil {
				return nil
			}
			handles = append(handles, tier.Of(q.quad).Use().Handle)
			c.tiers.Scheduler.Build(handles[len(handles)-1], schedule.Rank{Class: schedule.Blocks})
		}
	}
	if err := c.tiers.Scheduler.Await(frame.Context, handles...); err != nil {
		return err
	}
	c.ready, c.err = true, c.next.quadFailure()
	return nil
}

// prepareNext asks, inside a frame, for all that the next workspace needs to look as good.
func (c *Compositor) prepareNext() error {
	if c.next == nil {
		return nil
	}
	c.next.resize(size{c.frame.Width, c.frame.Height}, true)
	c.ready, c.readyFor = true, c.circumstances(&c.frame)
	var undrawn *pso.Handle
	c.err = c.next.collect(coverage{fallbacks: c.frame.Policy == renderqueue.Fallback}, func(use renderqueue.Use) {
		if h := use.Handle; required(use) {
			c.tiers.Scheduler.Build(h, schedule.Rank{Class: schedule.Improves})
			if c.ready = c.ready && !h.Pending(); h.Pipeline() != nil && !h.Drawn() {
				undrawn = h
			}
		}
	})
	if c.err != nil {
		return nil
	}
	for _, p := range c.next.passes {
		if items := p.queuePass(); items != nil {
			c.ready = tier.Of(items).Inherit() && c.ready
		}
	}
	if c.err = c.next.quadFailure(); undrawn == nil {
		return nil
	}
	// One first draw a frame, as for any other PSO that arrives.
	c.ready = false
	return c.tiers.Pool.Adopt(undrawn)
}

// required reports that a frame would wait for the PSO, or look worse without it.
func required(use renderqueue.Use) bool { return !use.Optional || use.Essential }

func (c *Compositor) swap() {
	// The output lives on, so that there is always a picture to show. A workspace
	// that draws to it must not find the old one's picture there.
	output := c.next.output
	output.memory, c.current.output.memory = c.current.output.memory, nil
	output.soiled = slices.ContainsFunc(c.next.passes, func(p *pass) bool { return p.changes(output) && !p.warmUp && !p.overlay })
	for _, t := range c.next.sampled {
		t.takeOver(c.current.sampled)
	}
	c.current.release()
	c.current, c.change = c.next, change{}
	c.graph.Invalidate()
}
