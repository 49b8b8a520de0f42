package schedule

import (
	"context"
	"slices"
	"time"

	"github.com/kiln-render/kiln/internal/clock"
)

const (
	// loadMemory bounds the loads that are being decoded or await upload. A larger one goes alone.
	loadMemory = 384 << 20
	// lightDecoders is few, since they compete with the render thread for Go's processors.
	lightDecoders = 4
)

// Load brings something to the device. It may be used again once it is done.
type Load struct {
	// Decode, unless nil, runs first, on another goroutine.
	Decode func()
	// Upload takes one short step on the render thread. An error ends the load.
	Upload func() (done bool, err error)
	// Memory is what the load holds from the start of Decode until it ends.
	Memory int
	// Light marks a Decode that is too short to need a core of its own.
	Light bool

	// stage is nil unless the load is on its way.
	stage *stage
	rank  Rank
	// ranked and started are the frames of the latest rank, and of Decode's start.
	ranked, started uint64
	held            int
	cancelled       bool
}

// stage is the loads that have come equally far.
type stage struct {
	loads    []*Load
	unsorted bool
}

// loads go from waiting through decoding to uploading. The first two have a stage
// for heavy loads and one for light ones.
type loads struct {
	waiting, decoding [2]stage
	uploading         stage
	memory            int
	// decoded is signalled when a decoder ends.
	decoded chan struct{}
}

const heavy, light = 0, 1

func (l *Load) weight() int {
	if l.Light {
		return light
	}
	return heavy
}

// moveTo accepts nil, for no stage.
func (l *Load) moveTo(next *stage) {
	if from := l.stage; from != nil {
		if i := slices.Index(from.loads, l); i == 0 {
			from.loads[0], from.loads = nil, from.loads[1:]
		} else {
			from.loads = slices.Delete(from.loads, i, i+1)
		}
	}
	if l.stage = next; next != nil {
		next.unsorted = next.unsorted || len(next.loads) > 0 && l.rank.Compare(next.loads[len(next.loads)-1].rank) > 0
		next.loads = append(next.loads, l)
	}
}

// best returns the load that goes first, or nil.
func (s *stage) best() *Load {
	if len(s.loads) == 0 {
		return nil
	}
	if s.unsorted {
		s.unsorted = false
		slices.SortStableFunc(s.loads, func(a, b *Load) int { return b.rank.Compare(a.rank) })
	}
	return s.loads[0]
}

func (ls *loads) stages() [5]*stage {
	return [...]*stage{&ls.waiting[heavy], &ls.waiting[light], &ls.decoding[heavy], &ls.decoding[light], &ls.uploading}
}

func (ls *loads) lapse(frame uint64) {
	for _, s := range ls.stages() {
		for _, l := range s.loads {
			if l.ranked != frame && l.rank.Class > Predicted {
				l.rank, s.unsorted = Rank{Class: Predicted}, true
			}
		}
	}
}

// startable returns the next load of a weight, if there is memory for it.
func (ls *loads) startable(weight int) *Load {
	if l := ls.waiting[weight].best(); l != nil && (ls.memory == 0 || ls.memory+l.Memory <= loadMemory) {
		return l
	}
	return nil
}

func (ls *loads) end(l *Load) {
	l.moveTo(nil)
	ls.memory, l.held = ls.memory-l.held, 0
}

// Load queues a load, or moves one that is on its way. Within a frame, its best rank counts.
func (s *Scheduler) Load(l *Load, rank Rank) {
	s.hold()
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.stage != nil && l.ranked == s.frame && l.rank.Compare(rank) > 0 {
		rank = l.rank
	}
	moved := rank != l.rank
	l.rank, l.ranked, l.cancelled = rank, s.frame, false
	switch {
	case l.stage != nil:
		l.stage.unsorted = l.stage.unsorted || moved
	case l.Decode == nil:
		l.moveTo(&s.loads.uploading)
	default:
		l.moveTo(&s.loads.waiting[l.weight()])
	}
}

// Cancel ends a load. A Decode that is running goes on alone, and its result is
// used after all if the load is asked for again meanwhile.
func (s *Scheduler) Cancel(l *Load) {
	s.reshare(func() {
		if l.cancelled = l.stage == &s.loads.decoding[heavy] || l.stage == &s.loads.decoding[light]; !l.cancelled {
			s.loads.end(l)
		}
	})
}

// Loads counts those on their way.
func (s *Scheduler) Loads() (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stage := range s.loads.stages() {
		count += len(stage.loads)
	}
	return count
}

// startDecoders fills a weight's lanes. It needs the lock.
func (s *Scheduler) startDecoders(weight, lanes int) {
	for decoding := &s.loads.decoding[weight]; len(decoding.loads) < lanes; {
		l := s.loads.startable(weight)
		if l == nil {
			return
		}
		l.moveTo(decoding)
		l.held, l.started = l.Memory, l.ranked
		s.loads.memory += l.held
		go s.decode(l, l.Decode)
	}
}

func (s *Scheduler) decode(l *Load, run func()) {
	// Deferred, in case it ends the goroutine.
	defer s.reshare(func() {
		if l.cancelled {
			s.loads.end(l)
		} else {
			l.moveTo(&s.loads.uploading)
		}
		select {
		case s.loads.decoded <- struct{}{}:
		default:
		}
	})
	run()
}

func (s *Scheduler) decoding() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.loads.decoding[heavy].loads)+len(s.loads.decoding[light].loads) > 0
}

func (s *Scheduler) awaitDecoder(ctx context.Context) error {
	select {
	case <-s.loads.decoded:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// uploadStep takes a step of the best upload, if there is any.
func (s *Scheduler) uploadStep() (stepped bool, err error) {
	s.mu.Lock()
	l := s.loads.uploading.best()
	s.mu.Unlock()
	if l == nil {
		return false, nil
	}
	done, err := l.Upload()
	if done || err != nil {
		s.reshare(func() { s.loads.end(l) })
	}
	return true, err
}

// Upload takes steps, best first, for what is left of the frame's budget. It spends
// that on waiting, too, for a light load that this frame has brought into view: a
// label that changes at every frame would otherwise never be seen.
func (s *Scheduler) Upload() error {
	s.Dispatch()
	start := clock.Now()
	defer func() { s.budget.uploads -= clock.Since(start) }()
	for deadline := start.Add(s.budget.uploads); clock.Now().Before(deadline); {
		imminent := s.imminent()
		stepped, err := s.uploadStep()
		if err != nil || !stepped && !imminent {
			return err
		}
		if !stepped {
			select {
			case <-s.loads.decoded:
			case <-time.After(clock.Until(deadline)):
			}
		}
	}
	return nil
}

func (s *Scheduler) imminent() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.loads.decoding[light].loads, func(l *Load) bool {
		return l.started == s.frame && l.rank.Class >= Appears
	})
}

// AwaitLoads loads on every core and with no budget, until done or until nothing
// is left. done may ask for more.
func (s *Scheduler) AwaitLoads(ctx context.Context, done func() bool) error {
	s.reshare(func() { s.cores.blocked = true })
	defer s.reshare(func() { s.cores.blocked = false })
	for !done() {
		s.Dispatch()
		decoding := s.decoding()
		stepped, err := s.uploadStep()
		switch {
		case err != nil:
			return err
		case stepped:
			err = ctx.Err()
		case decoding:
			err = s.awaitDecoder(ctx)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}
