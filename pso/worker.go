package pso

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/kiln-render/kiln/gpu"
)

func (p *Pool) startWorkers() error {
	attached := make(chan error, p.options.Workers)
	var errs []error
	started := 0
	for tid := range p.options.Workers {
		compiler, err := p.device.NewCompiler()
		if err != nil {
			errs = append(errs, err)
			break
		}
		p.mu.Lock()
		p.running++
		p.mu.Unlock()
		started++
		go p.work(tid, compiler, p.generator, attached)
	}
	for range started {
		errs = append(errs, <-attached)
	}
	return errors.Join(errs...)
}

func (p *Pool) work(tid int, compiler gpu.Compiler, generator Generator, attached chan<- error) {
	// Never unlocked: the thread ends with the goroutine, and takes the driver's
	// thread-local state with it.
	runtime.LockOSThread()
	generator.Attach(tid)
	err := compiler.Attach()
	attached <- err
	hung := false
	for err == nil && !hung {
		h, generator := p.next()
		if h == nil {
			break
		}
		hung = p.buildWatched(tid, compiler, generator, h)
	}
	compiler.Detach()

	p.mu.Lock()
	defer p.mu.Unlock()
	if hung {
		p.hung--
		// With no worker left, the pool must go on failing what is queued.
		if p.running == 0 && !p.closed {
			p.hung++
		}
	} else {
		p.running--
	}
	p.changed.Broadcast()
}

// next waits for a job. It returns nil once the pool is closed.
func (p *Pool) next() (*Handle, Generator) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.closed {
		if h := p.first(Replay); h != nil && (p.busy < p.busyLimit || p.waiters > 0) {
			return h, p.take(h)
		}
		p.changed.Wait()
	}
	return nil, nil
}

// first returns the head of the queue, if its priority is at least lowest.
func (p *Pool) first(lowest Priority) *Handle {
	for priority := priorities; priority > lowest; priority-- {
		if front := p.queues[priority-1].Front(); front != nil {
			return front.Value.(*Handle)
		}
	}
	return nil
}

// take moves a queued handle to building, and returns its generator.
func (p *Pool) take(h *Handle) Generator {
	p.queues[h.priority].Remove(h.element)
	h.state, h.element = building, nil
	p.busy++
	if h.reload != nil {
		return h.reload.generator
	}
	return p.generator
}

// buildWatched builds under a watchdog. A driver call cannot be interrupted, so
// the watchdog fails the handle and writes the worker off.
func (p *Pool) buildWatched(tid int, compiler gpu.Compiler, generator Generator, h *Handle) (hung bool) {
	barked := make(chan struct{})
	watchdog := time.AfterFunc(p.options.BuildTimeout, func() {
		defer close(barked)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.running--
		p.hung++
		p.finish(h, &outcome{err: fmt.Errorf("%w: no result after %v", ErrHung, p.options.BuildTimeout)})
		if p.running == 0 {
			p.failQueued(ErrHung)
		}
	})
	o := p.build(tid, compiler, generator, h)
	if !watchdog.Stop() {
		<-barked
		p.builder.discard(o)
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.finish(h, o)
	return false
}

func (p *Pool) build(tid int, compiler gpu.Compiler, generator Generator, h *Handle) *outcome {
	event := Event{Phase: Queued, Tid: tid, Key: h.key, Request: h.request, Start: h.queuedAt, End: time.Now()}
	p.builder.observe(event)
	j := job{builder: p.builder, tid: tid, compiler: compiler, generator: generator, key: h.key, request: h.request}
	o := j.run()
	event.Phase, event.Start, event.End, event.Err = Done, event.End, time.Now(), o.err
	p.builder.observe(event)
	return o
}

// finish publishes the outcome of a handle that was building.
func (p *Pool) finish(h *Handle, o *outcome) {
	p.busy--
	p.stats.Pending--
	h.state = ready
	if o.err != nil {
		h.state = failed
	}
	h.outcome.Store(o)
	close(h.done)
	p.changed.Broadcast()

	switch {
	case h.reload != nil:
		if h.reload != p.reload {
			p.builder.discard(h.outcome.Swap(nil))
		}
	case o.err != nil:
		p.stats.Failed++
		p.forgetIfUnused(h)
	case o.pipeline.value.program.value.restored:
		p.stats.Restored++
		p.stats.Resident++
	default:
		p.stats.Built++
		p.stats.Resident++
	}
}

func (p *Pool) failQueued(err error) {
	for h := p.first(Replay); h != nil; h = p.first(Replay) {
		p.take(h)
		p.finish(h, &outcome{err: err})
	}
}

// buildHere builds a handle on the render thread, if it is queued.
func (p *Pool) buildHere(h *Handle) (built bool) {
	p.mu.Lock()
	if h.state != queued {
		p.mu.Unlock()
		return false
	}
	generator := p.take(h)
	p.mu.Unlock()

	o := p.build(0, p.device.SerialCompiler(), generator, h)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.finish(h, o)
	return true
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
