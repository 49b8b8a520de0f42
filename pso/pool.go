// Package pso builds pipeline state objects beside the render thread.
//
// [Pool.Request] returns a [Handle] at once. A worker, locked to an OS thread and
// known by its tid, then generates the source, compiles and links it, and draws
// with it once. [Pool.Wait] is the gate. Frames, warm-ups and disk caches all
// feed the one queue; they differ only in [Priority].
//
// The package knows no materials: a [Generator] turns a [Request] into text.
package pso

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/kiln-render/kiln/gpu"
)

// ErrClosed fails the handles that were pending when their pool was closed.
var ErrClosed = errors.New("the PSO pool is closed")

// ErrHung reports a build that ran past Options.BuildTimeout.
var ErrHung = errors.New("the build hung")

// Options configures a pool.
type Options struct {
	// Workers is the number of threads. With 0, the render thread builds inside
	// Wait and Step, as tid 0.
	Workers int
	// Store keeps records between runs. It may be nil.
	Store Store
	// MaxResident is how many ready PSOs Trim keeps. The default is 1024.
	MaxResident int
	// BuildTimeout is how long a worker may spend on one PSO before it is given
	// up for hung. The default is two minutes. With no workers there is no limit,
	// since nothing can take the render thread back from a driver.
	BuildTimeout time.Duration
	// Observe is called on the building thread, so calls overlap. A panic in it
	// fails the PSO at hand.
	Observe func(Event)
}

// Pool is the queue, the workers and the PSOs that they have built. Its methods
// belong to the render thread, except where noted.
type Pool struct {
	options Options
	builder *builder
	device  gpu.Device

	// frame and evictable belong to the render thread.
	frame     uint64
	evictable []*Handle

	mu sync.Mutex
	// jobs wakes idle workers, and stopped wakes Close.
	jobs, stopped sync.Cond
	generator     Generator
	handles       map[Key]*Handle
	// A queued handle is in one of the queues, and a ready one in resident.
	queues   [priorities]queue
	tickets  uint64
	resident list.List
	reload   *reload
	// broken is ReloadStatus.Broken.
	broken error
	stats  Stats
	// running excludes the workers that are hung; busy counts those with a job.
	running, hung, busy int
	busyLimit, waiters  int
	closed              bool
}

// New starts the workers. It fails if the device cannot give each a compiler.
func New(device gpu.Device, generator Generator, options Options) (*Pool, error) {
	if options.MaxResident <= 0 {
		options.MaxResident = 1024
	}
	if options.BuildTimeout <= 0 {
		options.BuildTimeout = 2 * time.Minute
	}
	p := &Pool{
		options: options, device: device, generator: generator, handles: map[Key]*Handle{},
		builder: newBuilder(device.Caps(), options.Store, options.Observe), busyLimit: options.Workers,
	}
	p.jobs.L, p.stopped.L = &p.mu, &p.mu
	if options.Workers == 0 {
		generator.Attach(0)
	} else if err := p.startWorkers(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Workers returns the number of worker threads. Any goroutine may call it.
func (p *Pool) Workers() int { return p.options.Workers }

// InProgress reports that a PSO is queued or building. One that was evicted is
// pending, but not in progress.
func (p *Pool) InProgress(h *Handle) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return h.state == queued || h.state == building
}

// Check returns an ErrUnavailable if the request cannot be built by this program.
func (p *Pool) Check(r *Request) error {
	p.mu.Lock()
	generator := p.generator
	p.mu.Unlock()
	if r.State.Compute && !gpu.FeaturesOf(p.device).Has(gpu.Compute) {
		return errNoCompute
	}
	_, err := generator.Fingerprint(r)
	return err
}

// Handle returns the handle of a request without queueing it, and counts the
// caller as a user until Release. The handle is not to be used after that.
func (p *Pool) Handle(r *Request) *Handle {
	key := r.Key()
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.handles[key]
	if h == nil {
		h = &Handle{key: key, request: r}
		p.handles[key] = h
	}
	h.users++
	return h
}

// Request is Handle followed by Queue. It never waits for a build.
func (p *Pool) Request(r *Request, priority Priority) *Handle {
	h := p.Handle(r)
	p.Queue(h, priority)
	return h
}

// Queue has the PSO built, or promotes it if it is queued at a lower priority.
// It counts as a prediction, whatever the priority.
func (p *Pool) Queue(h *Handle, priority Priority) {
	p.Touch(h)
	p.mu.Lock()
	defer p.mu.Unlock()
	if h.state == dormant {
		h.predicted = true
	}
	p.enqueue(h, min(priority, Urgent))
}

// Move changes the place of a build that is queued, for better or worse. Within a
// priority, a higher order goes first; all start at 0, in order of arrival.
func (p *Pool) Move(h *Handle, priority Priority, order float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h.state == queued {
		p.unqueue(h)
		h.order = order
		p.push(h, min(priority, Urgent))
	}
}

// Stall says why a frame found a PSO pending.
type Stall uint8

// The kinds of stall.
const (
	// NoStall is for a PSO that is ready, has failed, or has been reported before.
	NoStall Stall = iota
	Missed
	Late
)

// Need says that this frame draws with the PSO. On a hit it takes no lock.
func (p *Pool) Need(h *Handle) Stall {
	p.Touch(h)
	p.Show(h)
	if !h.Pending() {
		return NoStall
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.enqueue(h, Urgent)
	if h.stalled || !h.Pending() {
		return NoStall
	}
	h.stalled = true
	if h.predicted {
		p.stats.Late++
		return Late
	}
	p.stats.Missed++
	return Missed
}

// Release ends one use of a handle. When nobody wants it, a queued build is
// cancelled; a finished one stays until Trim needs the room.
func (p *Pool) Release(h *Handle) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h.users = max(h.users-1, 0); h.users > 0 {
		return
	}
	h.pinned = false
	p.cancel(h)
	p.forgetIfUnused(h)
}

func (p *Pool) forgetIfUnused(h *Handle) {
	if h.users == 0 && (h.state == dormant || h.state == failed) && p.handles[h.key] == h {
		delete(p.handles, h.key)
	}
}

// Stats returns the counts so far. Any goroutine may call it.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	stats := p.stats
	stats.Background, stats.Building = p.queues[Replay].Len(), p.busy
	stats.Resident = p.resident.Len()
	stats.Expanded = int(p.builder.expanded.Load())
	stats.StagesCompiled = int(p.builder.stagesCompiled.Load())
	return stats
}

// Close fails what is queued, waits for what is building and frees every PSO.
// If it returns ErrHung, a thread is still in the driver: leave the device open.
func (p *Pool) Close() error { return p.Shutdown(context.Background()) }

// Shutdown is a Close that, once ctx has ended, takes a running build for hung.
func (p *Pool) Shutdown(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stopped.Signal()
	})()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.abandonReload()
	p.failQueued(ErrClosed)
	p.jobs.Broadcast()
	for p.running > 0 && (p.busy == 0 || ctx.Err() == nil) {
		p.stopped.Wait()
	}
	for p.resident.Len() > 0 {
		p.evict(p.resident.Front().Value.(*Handle))
	}
	if p.hung+p.running > 0 {
		return ErrHung
	}
	return nil
}
