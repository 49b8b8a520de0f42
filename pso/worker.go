package pso

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/kiln-render/kiln/gpu"
)

// errAllHung fails the queue while no worker is left to build it.
var errAllHung = fmt.Errorf("no worker is left: on each of them, %w", ErrHung)

// worker is a locked thread, which keeps its tid and its compiler for life.
type worker struct {
	*Pool
	tid      int
	compiler gpu.Compiler
}

func (p *Pool) startWorkers() error {
	// WGL may refuse to share with contexts that are in use, so all are made before any is.
	var workers []worker
	var errs []error
	for tid := range p.options.Workers {
		compiler, err := p.device.NewCompiler()
		if err != nil {
			errs = append(errs, err)
			break
		}
		workers = append(workers, worker{p, tid, compiler})
	}
	p.mu.Lock()
	p.running += len(workers)
	p.mu.Unlock()
	attached := make(chan error, len(workers))
	for _, w := range workers {
		go w.live(p.generator, attached)
	}
	for range workers {
		errs = append(errs, <-attached)
	}
	return errors.Join(errs...)
}

func (w worker) live(generator Generator, attached chan<- error) {
	// Never unlocked: the thread ends with the goroutine, and takes the driver's
	// thread-local state with it.
	runtime.LockOSThread()
	defer w.detach()
	err := guard(func() error {
		generator.Attach(w.tid)
		return w.compiler.Attach()
	})
	if attached <- err; err == nil {
		w.serve()
	}
}

// serve builds until the pool is closed.
func (w worker) serve() {
	closed := false
	defer func() {
		// A listener called runtime.Goexit, as t.Fatal does. That cannot be stopped,
		// but it can be put off, and only this thread can use the compiler.
		if !closed {
			w.serve()
		}
	}()
	for h, j := w.next(); h != nil; h, j = w.next() {
		w.build(h, j)
	}
	closed = true
}

// next waits for a job. It returns nil once the pool is closed.
func (w worker) next() (*Handle, *job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for !w.closed {
		if h := w.startable(); h != nil {
			j := w.take(h)
			w.dispatch()
			return h, j
		}
		w.jobs.Wait()
	}
	return nil, nil
}

// build runs a job. If that takes too long, the handle fails and the pool does
// without this worker until it comes back.
func (w worker) build(h *Handle, j *job) {
	j.tid, j.compiler = w.tid, w.compiler
	j.dog = startWatchdog(w.options.BuildTimeout, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.finish(h, &outcome{err: fmt.Errorf("%w: no result after %v", ErrHung, w.options.BuildTimeout)})
		w.countHung(1)
	})
	j.run(func(o *outcome) {
		inTime := j.dog.stop()
		w.mu.Lock()
		defer w.mu.Unlock()
		if inTime {
			w.finish(h, o)
		} else {
			w.builder.discard(o)
			w.countHung(-1)
		}
	})
}

// detach is watched too, since it waits for a GPU that another build may have hung.
func (w worker) detach() {
	dog := startWatchdog(w.options.BuildTimeout, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.countHung(1)
	})
	w.compiler.Detach()
	inTime := dog.stop()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !inTime {
		w.countHung(-1)
	}
	w.running--
	w.stopped.Signal()
}

// countHung writes a worker off, or takes it back.
func (p *Pool) countHung(delta int) {
	p.hung += delta
	p.running -= delta
	p.dispatch()
	p.stopped.Signal()
}
