package execgraph

import (
	"errors"
	"sync"
	"time"

	"github.com/kiln-render/kiln/internal/clock"
)

const (
	// wakeCost is about how long a sleeping worker takes to start helping. Less
	// work than that is done sooner by whoever is awake.
	wakeCost = 40 * time.Microsecond
	// unknownCost is assumed of a step until it has been timed.
	unknownCost = time.Millisecond
	// spinTime is how long the caller polls before it sleeps. It is usually
	// locked to its thread, which makes sleeping and waking slow.
	spinTime = 30 * time.Microsecond
	// lingerTime is the most that a worker polls after a loop. Large loops come in runs, with
	// gaps that are hardly longer than waking takes. It never polls for over half as long as it worked.
	lingerTime = 150 * time.Microsecond
)

var errGoexit = errors.New("runtime.Goexit was called")

// A pool runs schedules. Worker 0 is whichever goroutine calls execute.
type pool struct {
	workers  []*worker
	eager    bool
	observer Observer
	exited   sync.WaitGroup

	mu         sync.Mutex
	schedule   *schedule
	cursor     int     // of the next step in schedule.caller
	unfinished int     // steps
	queue      []*step // queue[head:] are the ready parallel steps
	head       int
	queuedCost time.Duration
	loops      []*loop // open to helpers
	waking     int     // workers that were woken and have yet to look for work
	anyFailed  bool
	abandoned  bool // the caller is leaving: skip what has not started
	closed     bool
}

type worker struct {
	context Context
	asleep  bool // guarded by pool.mu
	alarm   chan struct{}
	// linger is how long it will poll before it next sleeps.
	linger time.Duration
	// spawned[:depth] are the contexts of the tasks that it is in.
	spawned []*Context
	depth   int
}

func newPool(workers int, eager bool) *pool {
	p := &pool{eager: eager, loops: make([]*loop, 0, workers)}
	for i := range workers {
		p.workers = append(p.workers, &worker{context: Context{pool: p, worker: i}, alarm: make(chan struct{}, 1)})
	}
	for _, w := range p.workers[1:] {
		p.start(w)
	}
	return p
}

func (p *pool) start(w *worker) {
	p.exited.Go(func() {
		p.mu.Lock()
		for !p.closed {
			if !p.help(w) {
				p.sleep(w)
			}
		}
		p.mu.Unlock()
	})
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.wake(len(p.workers))
	p.mu.Unlock()
	p.exited.Wait()
}

func (p *pool) execute(s *schedule) error {
	p.mu.Lock()
	p.schedule, p.cursor, p.unfinished = s, 0, len(s.steps)
	p.anyFailed, p.abandoned = false, false
	clear(p.queue)
	p.queue, p.head = p.queue[:0], 0
	if cap(p.queue) < len(s.steps) {
		p.queue = make([]*step, 0, len(s.steps))
	}
	for _, st := range s.steps {
		st.waitingFor, st.failed, st.err = st.blockers, false, nil
	}
	p.release(s.steps[0]) // the root, on which all others depend
	p.drive()
	anyFailed := p.anyFailed
	p.mu.Unlock()

	if !anyFailed {
		return nil
	}
	var errs []error
	for _, st := range s.steps {
		errs = append(errs, st.err)
	}
	return errors.Join(errs...)
}

// The methods below are called with mu held. Some release it for a while.

// drive is the caller's part of a frame.
func (p *pool) drive() {
	caller := p.workers[0]
	for p.unfinished > 0 {
		if p.callerStepReady() {
			p.cursor++
			p.run(caller, p.schedule.caller[p.cursor-1])
		} else if !p.help(caller) {
			p.sleep(caller)
		}
	}
}

func (p *pool) callerStepReady() bool {
	return p.cursor < len(p.schedule.caller) && p.schedule.caller[p.cursor].waitingFor == 0
}

// help does one piece of parallel work, if there is any.
func (p *pool) help(w *worker) bool {
	if p.head < len(p.queue) {
		s := p.queue[p.head]
		p.head++
		p.queuedCost -= s.cost
		p.run(w, s)
		return true
	}
	if len(p.loops) == 0 {
		return false
	}
	returned := false
	defer func() {
		if !returned {
			p.outlive(w)
			p.mu.Unlock()
		}
	}()
	p.join(w, p.loops[0])
	returned = true
	return true
}

func (p *pool) run(w *worker, s *step) {
	if p.mustSkip(s) {
		p.finish(s)
		return
	}
	p.recruit(s.cost)
	p.mu.Unlock()

	returned := false
	defer func() {
		if !returned {
			p.mu.Lock()
			s.failed, s.err = true, errGoexit
			if s.instance != nil {
				s.err = s.instance.blame(errGoexit)
			}
			p.finish(s)
			p.outlive(w)
			p.mu.Unlock()
		}
	}()
	start := now()
	err := w.context.runStep(s)
	// Rise at once and fall slowly: a needless wake costs less than a missed one.
	s.cost = max(now()-start, s.cost-s.cost/4)
	returned = true

	p.mu.Lock()
	s.failed, s.err = err != nil, err
	p.finish(s)
}

// outlive keeps the pool working when user code ends w's goroutine, as
// testing.T.Fatal does.
func (p *pool) outlive(w *worker) {
	if w == p.workers[0] {
		p.abandoned = true
		p.drive()
	} else {
		p.start(w)
	}
}

func (p *pool) mustSkip(s *step) bool {
	s.failed = p.abandoned
	if p.anyFailed {
		for _, need := range s.needs {
			s.failed = s.failed || need.failed
		}
	}
	return s.failed
}

func (p *pool) finish(s *step) {
	p.anyFailed = p.anyFailed || s.failed
	p.unfinished--
	for _, next := range s.unblocks {
		if next.waitingFor--; next.waitingFor == 0 {
			p.release(next)
		}
	}
	if caller := p.workers[0]; caller.asleep && (p.unfinished == 0 || p.callerStepReady()) {
		p.rouse(caller)
	}
}

// release handles a step that waits for nothing more.
func (p *pool) release(s *step) {
	switch s.lane {
	case junction:
		p.mustSkip(s)
		p.finish(s)
	case parallel:
		p.queue = append(p.queue, s)
		p.queuedCost += s.cost
	case serial, isolated: // drive finds these
	}
}

// recruit wakes as many workers as the queue is worth, for a worker that is
// about to be busy for a while.
func (p *pool) recruit(busyFor time.Duration) {
	wanted := len(p.queue) - p.head
	if !p.eager {
		wanted = min(wanted, int((p.queuedCost+busyFor)/wakeCost))
	}
	p.wake(wanted - p.waking)
}

func (p *pool) wake(n int) {
	for i := 0; n > 0 && i < len(p.workers); i++ {
		if w := p.workers[i]; w.asleep {
			p.rouse(w)
			n--
		}
	}
}

func (p *pool) rouse(w *worker) {
	w.asleep = false
	p.waking++
	w.alarm <- struct{}{}
}

func (p *pool) sleep(w *worker) {
	w.asleep = true
	p.mu.Unlock()
	if w == p.workers[0] {
		w.linger = max(w.linger, spinTime)
	}
	spinUntil(w.linger, func() bool { return len(w.alarm) > 0 })
	w.linger = 0
	<-w.alarm
	p.mu.Lock()
	p.waking--
}

func spinUntil(limit time.Duration, done func() bool) {
	if done() {
		return
	}
	for deadline := now() + limit; !done() && now() < deadline; {
	}
}

var epoch = clock.Now()

// now reads only the monotonic clock, at half the price of time.Now.
func now() time.Duration { return clock.Since(epoch) }
