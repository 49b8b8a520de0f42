package execgraph

import (
	"cmp"
	"errors"
	"fmt"
)

// A Context is a running node's link to the executor. Only the goroutine that
// runs the node may use it, and only until the node returns.
type Context struct {
	pool     *pool
	worker   int
	step     *step
	instance *Instance
	loop     loop
	tasks    tasks
	task     int
}

// An Executor runs the nodes of a definition its own way: in another order,
// several times, side by side, or not at all. It gets them in an order that
// respects their edges, and must not change the slice. It runs each with
// [Context.Run], and generates and schedules work with [Context.Spawn].
//
// The definition is then scheduled as one node. That node is scene-write if
// any node inside is, threadsafe if it and all inside are, and otherwise serial.
type Executor func(c *Context, nodes []*Instance) error

// An Observer sees nodes start and end, on the worker that runs them. Calls
// from different workers overlap.
type Observer interface {
	NodeStarted(in *Instance, worker int)
	NodeEnded(in *Instance, worker int, err error)
}

// Instance returns the running node.
func (c *Context) Instance() *Instance { return c.instance }

// Worker returns the index of the worker that runs the node, below
// [Graph.Workers]. The goroutine that called Execute is worker 0.
func (c *Context) Worker() int { return c.worker }

func (c *Context) scope() *Instance { return c.instance }

// Defer queues a scene write, and panics in a node without the SceneWrite hint.
// The write runs on the calling goroutine with nothing else in flight, before
// any node that depends on this one. Writes run in the same order every frame,
// and those of a node that fails are discarded.
//
// Defer allocates nothing for a function value that is kept between frames.
func (c *Context) Defer(write func() error) { c.queue(deferred{plain: write}) }

// DeferWork is [Context.Defer] for a write that is large enough to share out. It gets
// a Context, with which it may use ParallelFor and Spawn, but not defer more.
func (c *Context) DeferWork(write func(*Context) error) { c.queue(deferred{work: write}) }

// deferred is a write of either form.
type deferred struct {
	plain func() error
	work  func(*Context) error
}

func (c *Context) queue(write deferred) {
	if c.instance.hints&SceneWrite == 0 {
		panic("execgraph: Defer needs the SceneWrite hint")
	}
	if c.spawned() {
		panic("execgraph: Defer called from a task or a deferred write")
	}
	c.step.writes = append(c.step.writes, write)
}

// Run is for an [Executor]: it runs one of its nodes to the end, on this
// goroutine. A nested definition stops at its first error.
func (c *Context) Run(node *Instance) error {
	if node == nil || node.parent != c.instance {
		return fmt.Errorf("execgraph: Run was given a node that is not a child of %s", c.instance.path)
	}
	if c.spawned() {
		if err := node.mayRunInTask(); err != nil {
			return err
		}
	}
	return c.runInstance(node)
}

func (c *Context) runStep(s *step) error {
	c.step = s
	if s.instance != nil {
		s.discardWrites() // left over if an earlier frame was abandoned
		return c.runInstance(s.instance)
	}
	// A write-back. Nothing else is in flight, so it may touch other steps.
	var errs []error
	for _, writer := range s.writers {
		if writer.failed {
			continue
		}
		if err := c.applyWrites(writer); err != nil {
			writer.failed = true
			errs = append(errs, writer.instance.blame(err))
		}
	}
	return errors.Join(errs...)
}

func (c *Context) runInstance(in *Instance) error {
	outer := c.instance
	c.instance = in
	observer := c.pool.observer
	err := in.blame(guard(func() error {
		if observer != nil {
			observer.NodeStarted(in, c.worker)
		}
		return c.runBody(in)
	}))
	switch {
	case c.spawned():
	case err != nil:
		c.step.discardWrites()
	case c.step.lane == isolated:
		err = in.blame(c.applyWrites(c.step))
	}
	if observer != nil {
		panicked := guard(func() error { observer.NodeEnded(in, c.worker, err); return nil })
		if err == nil {
			err = in.blame(panicked)
		}
	}
	c.instance = outer
	return err
}

func (c *Context) runBody(in *Instance) error {
	if in.run != nil {
		return in.run(c)
	}
	children := c.pool.schedule.inner[in]
	if in.hasExecutor() {
		return in.topology.executor(c, children)
	}
	for _, child := range children {
		if err := c.runInstance(child); err != nil {
			return err
		}
	}
	return nil
}

func (c *Context) applyWrites(s *step) error {
	step, instance := c.step, c.instance
	c.step, c.instance = nil, cmp.Or(instance, s.instance) // as in a task
	defer func() {
		c.step, c.instance = step, instance
		s.discardWrites()
	}()
	for _, write := range s.writes {
		err := guard(func() error {
			if write.work != nil {
				return write.work(c)
			}
			return write.plain()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *step) discardWrites() {
	clear(s.writes)
	s.writes = s.writes[:0]
}

// blame gives err the instance's path, unless it comes from a node inside.
func (in *Instance) blame(err error) error {
	if err == nil {
		return nil
	}
	if _, inner := errors.AsType[*NodeError](err); inner && in.topology != nil {
		return err
	}
	return &NodeError{Path: in.path, Err: err}
}
