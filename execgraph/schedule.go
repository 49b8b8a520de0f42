package execgraph

import (
	"container/heap"
	"fmt"
	"time"
)

// A lane says who runs a step.
type lane uint8

const (
	junction lane = iota // no work: the start or end of a nested definition, or an empty node
	parallel             // any worker
	serial               // the caller
	isolated             // the caller, alone
)

// A step is a vertex of the flattened plan.
type step struct {
	instance *Instance // nil for a write-back
	lane     lane
	rank     int     // breaks ties: the order in which nodes were added
	needs    []*step // these must have succeeded
	unblocks []*step // those that need this one, and those that only wait for it
	blockers int
	writers  []*step // for a write-back, the steps whose writes it applies

	cost time.Duration // a running estimate, to judge whether waking a worker pays

	// The state of the current frame.
	waitingFor int
	failed     bool // or skipped
	err        error
	writes     []deferred
}

// A schedule is a plan flattened for execution.
type schedule struct {
	steps  []*step // in an order that respects every edge
	caller []*step // the serial and isolated ones, in that order
	// inner lists the children of each instance that runs under an Executor.
	inner map[*Instance][]*Instance
}

// A span is the first and last step of an instance.
type span struct{ first, last *step }

type flattener struct {
	steps []*step
	spans map[*Instance]span
	inner map[*Instance][]*Instance
}

func newSchedule(plan *Plan) (*schedule, error) {
	f := flattener{spans: make(map[*Instance]span), inner: make(map[*Instance][]*Instance)}
	if err := f.add(plan.root); err != nil {
		return nil, err
	}
	for _, from := range plan.Instances() {
		for _, to := range from.after {
			a, b := f.spans[from].last, f.spans[to].first
			if a != b || !a.instance.hasExecutor() || from == a.instance && to == from {
				require(a, b)
			} else if from.parent != to.parent {
				return nil, fmt.Errorf("cannot order %s before %s: the executor of %s runs both", from.path, to.path, a.instance.path)
			}
		}
	}
	if cycle := findCycle(f.steps, func(s *step) []*step { return s.unblocks }); cycle != nil {
		return nil, newCycleError(cycle, func(s *step) string { return s.instance.path })
	}
	s := &schedule{steps: linearize(f.steps), inner: f.inner}
	s.fenceIsolatedSteps()
	for _, st := range s.steps {
		if st.lane >= serial {
			s.caller = append(s.caller, st)
		}
	}
	return s, nil
}

func (f *flattener) add(in *Instance) error {
	first := f.newStep(in)
	if in.hasWork() {
		first.lane = laneFor(in.Hints())
		return f.addUnit(in, first)
	}
	for _, child := range in.children {
		if err := f.add(child); err != nil {
			return err
		}
	}
	last := first
	if len(in.children) > 0 {
		last = f.newStep(in)
	}
	for _, child := range in.children {
		require(first, f.spans[child].first)
		require(f.spans[child].last, last)
	}
	f.spans[in] = span{first, last}
	return nil
}

// addUnit maps in and all it contains to one step.
func (f *flattener) addUnit(unit *Instance, s *step) error {
	for _, in := range unit.appendDescendants([]*Instance{unit}) {
		f.spans[in] = span{s, s}
		if len(in.children) == 0 {
			continue
		}
		children, err := sortSiblings(in.children)
		if err != nil {
			return err
		}
		f.inner[in] = children
	}
	return nil
}

func (f *flattener) newStep(in *Instance) *step {
	s := &step{instance: in, rank: len(f.steps), cost: unknownCost}
	f.steps = append(f.steps, s)
	return s
}

func laneFor(hints Hint) lane {
	switch {
	case hints&Threadsafe != 0:
		return parallel
	case hints&SceneWrite != 0:
		return isolated
	}
	return serial
}

func require(from, to *step) {
	to.needs = append(to.needs, from)
	await(from, to)
}

func await(from, to *step) {
	from.unblocks = append(from.unblocks, to)
	to.blockers++
}

// linearize fixes the order of the steps. It takes every serial step that is
// ready before the next wave of parallel ones, so that the caller releases as
// much parallel work as it can before it has to wait for any. A wave that
// defers writes is followed by their write-back.
func linearize(steps []*step) []*step {
	var order []*step
	var ready, nextWave byRank
	enqueue := func(s *step) {
		if s.lane == parallel {
			heap.Push(&nextWave, s)
		} else {
			heap.Push(&ready, s)
		}
	}
	for _, s := range steps {
		if s.waitingFor = s.blockers; s.blockers == 0 {
			enqueue(s)
		}
	}
	for len(ready)+len(nextWave) > 0 {
		start := len(order)
		if len(ready) > 0 {
			order = append(order, heap.Pop(&ready).(*step))
		} else {
			var writers []*step
			for len(nextWave) > 0 {
				s := heap.Pop(&nextWave).(*step)
				order = append(order, s)
				if s.instance.Hints() == deferredWrite {
					writers = append(writers, s)
				}
			}
			if writers != nil {
				order = append(order, &step{lane: isolated, writers: writers})
			}
		}
		for _, s := range order[start:] {
			for _, next := range s.unblocks {
				if next.waitingFor--; next.waitingFor == 0 {
					enqueue(next)
				}
			}
		}
	}
	return order
}

// fenceIsolatedSteps makes each isolated step wait for all steps before it and
// hold back all after it. Besides isolating it, this puts every other node on
// the same side of a scene write in every frame.
func (s *schedule) fenceIsolatedSteps() {
	var fence *step
	var sinceFence []*step
	for _, st := range s.steps {
		switch st.lane {
		case isolated:
			for _, earlier := range sinceFence {
				await(earlier, st)
			}
			fence, sinceFence = st, sinceFence[:0]
		case parallel, junction:
			if fence != nil {
				await(fence, st)
			}
			sinceFence = append(sinceFence, st)
		case serial: // the caller runs these in order anyway
		}
	}
}

// sortSiblings puts each instance after the siblings it depends on.
func sortSiblings(siblings []*Instance) ([]*Instance, error) {
	steps := make([]*step, len(siblings))
	stepOf := make(map[*Instance]*step, len(siblings))
	for i, in := range siblings {
		steps[i] = &step{instance: in, rank: i}
		stepOf[in] = steps[i]
	}
	for _, s := range steps {
		for _, to := range s.instance.after {
			if stepOf[to] != nil {
				await(s, stepOf[to])
			}
		}
	}
	if cycle := findCycle(steps, func(s *step) []*step { return s.unblocks }); cycle != nil {
		return nil, newCycleError(cycle, func(s *step) string { return s.instance.path })
	}
	sorted := make([]*Instance, 0, len(steps))
	for _, s := range linearize(steps) {
		sorted = append(sorted, s.instance)
	}
	return sorted, nil
}

// byRank is a heap of steps.
type byRank []*step

func (h byRank) Len() int           { return len(h) }
func (h byRank) Less(i, j int) bool { return h[i].rank < h[j].rank }
func (h byRank) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byRank) Push(s any)        { *h = append(*h, s.(*step)) }
func (h *byRank) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
