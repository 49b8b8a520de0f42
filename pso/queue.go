package pso

import (
	"cmp"
	"container/heap"
	"container/list"
	"errors"
	"iter"

	"github.com/kiln-render/kiln/internal/clock"
)

// This file moves handles from state to state. All of it needs the pool's mutex.

// queue is a heap of the handles of one priority.
type queue []*Handle

func (q queue) Len() int { return len(q) }

func (q queue) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(q[j].order, q[i].order), cmp.Compare(q[i].ticket, q[j].ticket)) < 0
}

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue) Push(h any) {
	h.(*Handle).index = len(*q)
	*q = append(*q, h.(*Handle))
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	h := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return h
}

// enqueue queues a dormant handle, and promotes a queued one.
func (p *Pool) enqueue(h *Handle, priority Priority) {
	if h.state != dormant {
		p.promote(h, priority)
		return
	}
	h.queuedAt, h.done = clock.Now(), make(chan struct{})
	p.tickets++
	h.order, h.ticket = 0, p.tickets
	p.stats.Pending++
	p.push(h, priority)
}

func (p *Pool) promote(h *Handle, priority Priority) {
	if h.state == queued && priority > h.priority {
		p.unqueue(h)
		p.tickets++
		h.ticket = p.tickets
		p.push(h, priority)
	}
}

func (p *Pool) push(h *Handle, priority Priority) {
	h.state, h.priority = queued, priority
	heap.Push(&p.queues[priority], h)
	p.dispatch()
}

func (p *Pool) unqueue(h *Handle) { heap.Remove(&p.queues[h.priority], h.index) }

// dispatch follows any change that may let a job start. It wakes one worker, who
// dispatches again, so none wakes for nothing. If no worker will come, it fails the queue.
func (p *Pool) dispatch() {
	switch {
	case p.closed:
		p.failQueued(ErrClosed)
	case p.hung > 0 && p.running == 0:
		p.failQueued(errAllHung)
	case p.startable() != nil:
		p.jobs.Signal()
	}
}

// startable returns the handle that an idle worker may take, or nil.
func (p *Pool) startable() *Handle {
	if p.busy >= p.busyLimit && p.waiters == 0 {
		return p.first(awaited)
	}
	return p.first(Replay)
}

// first returns the head of the queue, if its priority is at least lowest.
func (p *Pool) first(lowest Priority) *Handle {
	for priority := priorities; priority > lowest; priority-- {
		if q := p.queues[priority-1]; len(q) > 0 {
			return q[0]
		}
	}
	return nil
}

// take moves a queued handle to building, and returns its job.
func (p *Pool) take(h *Handle) *job {
	p.unqueue(h)
	h.state, h.outdated = building, false
	p.busy++
	j := &job{builder: p.builder, generator: p.generator, key: h.key, request: h.request, queuedAt: h.queuedAt}
	if h.reload != nil {
		j.generator = h.reload.generator
	}
	return j
}

func (p *Pool) cancel(h *Handle) {
	if h.state == queued {
		p.unqueue(h)
		h.state = dormant
		p.stats.Pending--
		close(h.done)
	}
}

// finish ends a handle's build. If its text is outdated, it is built again.
func (p *Pool) finish(h *Handle, o *outcome) {
	p.busy--
	if !h.outdated {
		p.publish(h, o)
		return
	}
	p.builder.discard(o)
	h.queuedAt = clock.Now()
	if p.push(h, h.priority); h.users == 0 {
		p.cancel(h)
		p.forgetIfUnused(h)
	}
}

func (p *Pool) publish(h *Handle, o *outcome) {
	p.stats.Pending--
	h.outcome.Store(o)
	close(h.done)
	h.state = ready
	if o.err != nil {
		h.state = failed
	}

	switch {
	case h.reload != nil:
		if h.users == 0 { // the reload has let go of it
			p.builder.discard(h.outcome.Swap(nil))
		}
	case o.err == nil:
		p.admit(h)
	default:
		if !errors.Is(o.err, ErrClosed) {
			p.stats.Failed++
		}
		p.forgetIfUnused(h)
	}
}

func (p *Pool) failQueued(err error) {
	for h := p.first(Replay); h != nil; h = p.first(Replay) {
		p.unqueue(h)
		p.publish(h, &outcome{err: err})
	}
}

// each yields the handles of a list. The one at hand may be removed.
func each(handles *list.List) iter.Seq[*Handle] {
	return func(yield func(*Handle) bool) {
		for element := handles.Front(); element != nil; {
			h := element.Value.(*Handle)
			if element = element.Next(); !yield(h) {
				return
			}
		}
	}
}
