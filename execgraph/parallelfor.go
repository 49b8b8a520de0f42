package execgraph

import (
	"sync"
	"sync/atomic"
)

// A loop is a ParallelFor in progress. Each Context owns one and reuses it.
type loop struct {
	body      func(worker, start, end int)
	n, chunk  int
	chunks    int64
	active    atomic.Bool
	nextChunk atomic.Int64
	failure   atomic.Pointer[PanicError]
	spawner   *worker // nil unless the chunks are tasks

	helping atomic.Int32 // mirrors helpers, which cannot be polled
	helpers sync.WaitGroup
}

// ParallelFor calls body for each range [start, end) of at most chunk indices
// in [0, n), and returns when all are done. The node's own worker takes part,
// and so does every idle one; no two calls with the same worker index overlap.
// A chunk should take some tens of microseconds or more.
//
// body must not use c. Its panic fails the node. ParallelFor allocates nothing
// for a function value that is kept between frames.
func (c *Context) ParallelFor(n, chunk int, body func(worker, start, end int)) {
	if n > 0 {
		c.runLoop(n, chunk, body, false)
	}
}

func (c *Context) runLoop(n, chunk int, body func(worker, start, end int), spawning bool) {
	l, p := &c.loop, c.pool
	if !l.active.CompareAndSwap(false, true) {
		panic("execgraph: ParallelFor called from its own body")
	}
	l.body, l.n, l.chunk = body, n, max(chunk, 1)
	l.chunks = int64((n-1)/l.chunk + 1)
	l.nextChunk.Store(0)
	l.failure.Store(nil)
	if l.spawner = nil; spawning {
		l.spawner = p.workers[c.worker]
	}

	if l.chunks > 1 {
		p.mu.Lock()
		p.loops = append(p.loops, l)
		p.wake(int(l.chunks - 1))
		p.mu.Unlock()
	}
	defer p.endLoop(l)
	start := now()
	l.work(c.worker)
	p.workers[c.worker].linger = min((now()-start)/2, lingerTime)
}

func (p *pool) endLoop(l *loop) {
	defer l.end() // even if a task that it helps with ends the goroutine
	if l.chunks > 1 {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.loops = without(p.loops, l)
		if l.spawner != nil {
			p.helpUntilDone(l.spawner, l)
		}
	}
}

// end waits for the helpers and passes on the first panic.
func (l *loop) end() {
	spinUntil(lingerTime, func() bool { return l.helping.Load() == 0 })
	l.helpers.Wait()
	l.body = nil
	l.active.Store(false)
	if failure := l.failure.Load(); failure != nil {
		panic(failure)
	}
}

// join helps with another worker's loop. It is called with mu held, and
// holds it again however it ends.
func (p *pool) join(w *worker, l *loop) {
	l.helping.Add(1)
	l.helpers.Add(1)
	p.mu.Unlock()

	returned := false
	defer func() {
		if !returned {
			l.fail(asPanicError(errGoexit))
		}
		p.mu.Lock()
		p.loops = without(p.loops, l) // it has no chunks left
		if l.spawner != nil && l.spawner.asleep {
			p.rouse(l.spawner)
		}
		l.helping.Add(-1)
		l.helpers.Done()
	}()
	start := now()
	l.work(w.context.worker)
	w.linger = min((now()-start)/2, lingerTime)
	returned = true
}

func (l *loop) work(worker int) {
	defer func() {
		if value := recover(); value != nil {
			l.fail(asPanicError(value))
		}
	}()
	for i := l.nextChunk.Add(1) - 1; i < l.chunks; i = l.nextChunk.Add(1) - 1 {
		start := int(i) * l.chunk
		l.body(worker, start, start+min(l.chunk, l.n-start))
	}
}

func (l *loop) fail(err *PanicError) {
	l.failure.CompareAndSwap(nil, err)
	l.nextChunk.Store(l.chunks)
}
