package execgraph

import (
	"errors"
	"fmt"
	"slices"
)

// tasks is the state of a Spawn in progress. Each Context owns one and reuses it.
type tasks struct {
	run  func(*Context) error
	body func(worker, start, end int)
	errs []error
}

// Spawn generates n tasks, for work whose amount is known only as the frame runs,
// and returns when all are done. The node's own worker and every idle one take
// them. The result joins their errors, in order.
//
// Each task has a Context of its own, whose Task method says which it is. With it,
// it may Spawn, use ParallelFor and, under an [Executor], Run threadsafe nodes. It
// may not Defer: the node does that afterwards. Spawn allocates nothing for a
// function value that is kept between frames.
func (c *Context) Spawn(n int, task func(*Context) error) error {
	if n <= 0 {
		return nil
	}
	t := &c.tasks
	if t.body == nil {
		t.body = c.runTask
	}
	t.run, t.errs = task, slices.Grow(t.errs[:0], n)[:n]
	clear(t.errs)
	c.runLoop(n, 1, t.body, true)
	t.run = nil
	return errors.Join(t.errs...)
}

// Task returns the index of the task of [Context.Spawn] that is running, or 0 outside one.
func (c *Context) Task() int { return c.task }

func (c *Context) runTask(worker, index, _ int) {
	w := c.pool.workers[worker]
	if w.depth == len(w.spawned) {
		w.spawned = append(w.spawned, &Context{pool: c.pool, worker: worker})
	}
	own := w.spawned[w.depth]
	own.instance, own.task = c.instance, index
	w.depth++
	defer func() { w.depth-- }()
	c.tasks.errs[index] = c.tasks.run(own)
}

// spawned reports a task's Context. It has no step, whose writes are not for several goroutines.
func (c *Context) spawned() bool { return c.step == nil }

// mayRunInTask refuses a node that could not run beside itself.
func (in *Instance) mayRunInTask() error {
	if in.hasWork() && in.hints != Threadsafe {
		return fmt.Errorf("execgraph: a task may run only threadsafe nodes, and %s is %s", in.path, in.hints)
	}
	for _, child := range in.children {
		if err := child.mayRunInTask(); err != nil {
			return err
		}
	}
	return nil
}

// helpUntilDone keeps a spawner busy with other loops, its own tasks' among them,
// until its last task ends. It is called with mu held.
func (p *pool) helpUntilDone(w *worker, l *loop) {
	for l.helping.Load() > 0 {
		if len(p.loops) > 0 {
			p.join(w, p.loops[0])
		} else {
			p.sleep(w)
		}
	}
}
