package pso

import (
	"context"
	"slices"
	"time"

	"github.com/kiln-render/kiln/internal/clock"
)

// Wait returns once none of the handles is queued or building, or when ctx ends.
// It puts them ahead of all others, so that it waits for nothing else, and lifts the limit of
// LimitBusy meanwhile. With no workers it builds the handles itself, at least one
// before it heeds ctx, so the device must be between Begin and End.
func (p *Pool) Wait(ctx context.Context, handles ...*Handle) error {
	if !slices.ContainsFunc(handles, (*Handle).Pending) {
		return nil
	}
	p.hurry(handles, awaited)
	p.addWaiter(1)
	defer p.addWaiter(-1)
	return p.wait(ctx, handles)
}

// WaitOnly is a Wait that lifts the limit of LimitBusy for these handles alone.
func (p *Pool) WaitOnly(ctx context.Context, handles ...*Handle) error {
	p.hurry(handles, awaited)
	return p.wait(ctx, handles)
}

// WaitUntil is a Wait that gives up, with no error, at the deadline. It only
// makes them Urgent, and keeps the limit of LimitBusy, since a build that starts
// now would outlast the wait.
func (p *Pool) WaitUntil(ctx context.Context, deadline time.Time, handles ...*Handle) error {
	p.hurry(handles, Urgent)
	limited, cancel := context.WithTimeout(ctx, clock.Until(deadline))
	defer cancel()
	if p.wait(limited, handles) != nil {
		return ctx.Err()
	}
	return nil
}

func (p *Pool) hurry(handles []*Handle, priority Priority) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, h := range handles {
		p.promote(h, priority)
	}
}

func (p *Pool) wait(ctx context.Context, handles []*Handle) error {
	for _, h := range handles {
		if p.options.Workers == 0 && p.buildHere(h) && ctx.Err() != nil {
			return ctx.Err()
		}
		// Only the render thread sets done, so it may read it with no lock.
		if h.done == nil || !h.Pending() || isClosed(h.done) {
			continue
		}
		select {
		case <-h.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (p *Pool) addWaiter(delta int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiters += delta
	p.dispatch()
}

// LimitBusy lets only n workers, perhaps none, start jobs while nobody is in
// Wait, which leaves a core to the frames. Thread priorities would do, but only
// root can undo them.
func (p *Pool) LimitBusy(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busyLimit = max(n, 0)
	p.dispatch()
}

// Step lets a pool with no workers make progress: it builds one predicted PSO,
// so the device must be between Begin and End. Cache replay is not worth a
// stall, and stays queued. With workers, Step does nothing.
func (p *Pool) Step() {
	if p.options.Workers > 0 {
		return
	}
	p.mu.Lock()
	h := p.first(Predicted)
	p.mu.Unlock()
	if h != nil {
		p.buildHere(h)
	}
}

// buildHere builds a handle on the render thread, if it is queued.
func (p *Pool) buildHere(h *Handle) (built bool) {
	p.mu.Lock()
	if h.state != queued {
		p.mu.Unlock()
		return false
	}
	j := p.take(h)
	p.mu.Unlock()

	j.compiler = p.device.SerialCompiler()
	j.run(func(o *outcome) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.finish(h, o)
	})
	return true
}
