package execgraph

import (
	"errors"
	"runtime"
	"sync/atomic"
)

// Options configure a Graph. The zero value is ready to use.
type Options struct {
	Pipeline Pipeline
	// Workers is how many nodes may run at once, counting the goroutine that
	// calls Execute. It defaults to GOMAXPROCS.
	Workers int
	// Eager wakes a worker for every ready threadsafe node. Normally nodes that
	// have been quicker than a wake-up are left to whoever is awake.
	Eager bool
}

// A Graph builds and runs a top definition. Except where noted, its methods
// are for one goroutine at a time (the render thread), and not for its nodes
// or passes.
type Graph struct {
	top      *Def
	pipeline Pipeline
	pool     *pool
	ports    store
	busy     atomic.Bool
	invalid  atomic.Bool
	closed   bool

	// The last build, and what it was made from.
	plan            *Plan
	schedule        *schedule
	buildErr        error
	sources         []source
	shared, private *passSet
}

type source struct {
	def      *Def
	topology *Topology
}

var errBusy = errors.New("execgraph: the graph is already building or executing")

// New returns a graph and starts its workers. Close stops them.
func New(top *Def, opts Options) *Graph {
	if opts.Workers <= 0 {
		opts.Workers = runtime.GOMAXPROCS(0)
	}
	if top == nil {
		top = new(Def)
	}
	return &Graph{top: top, pipeline: opts.Pipeline, pool: newPool(opts.Workers, opts.Eager)}
}

// Build returns the plan, running the passes only if something has changed
// since the last build. A failed build, too, stands until something changes.
func (g *Graph) Build() (*Plan, error) {
	if !g.busy.CompareAndSwap(false, true) {
		return nil, errBusy
	}
	defer g.busy.Store(false)
	if err := g.refresh(); err != nil {
		return nil, err
	}
	return g.plan, nil
}

// Execute builds the graph if it must, and runs every node once. A node that
// fails or panics stops the nodes that depend on it and no others; the result
// joins a [NodeError] for each. A steady frame allocates nothing.
func (g *Graph) Execute() error {
	if !g.busy.CompareAndSwap(false, true) {
		return errBusy
	}
	defer g.busy.Store(false)
	if err := g.refresh(); err != nil {
		return err
	}
	return g.pool.execute(g.schedule)
}

// Invalidate forces a rebuild, for when something that the passes read has
// changed. Any goroutine may call it at any time.
func (g *Graph) Invalidate() { g.invalid.Store(true) }

// Workers returns the number of workers. Any goroutine may call it at any time.
func (g *Graph) Workers() int { return len(g.pool.workers) }

// SetObserver sets who sees the nodes of later frames run. Nil means nobody.
func (g *Graph) SetObserver(o Observer) { g.pool.observer = o }

// Close stops the workers and waits for them. It may be called again.
func (g *Graph) Close() {
	if g.busy.Load() {
		panic("execgraph: Close while the graph is building or executing")
	}
	g.closed = true
	g.pool.close()
}

func (g *Graph) refresh() error {
	if g.closed {
		return ErrClosed
	}
	if g.needsConstruction() {
		g.construct()
	}
	return g.buildErr
}

func (g *Graph) needsConstruction() bool {
	if g.invalid.Load() || g.shared != g.pipeline.Registry.snapshot() || g.private != g.pipeline.Private.snapshot() {
		return true
	}
	for _, s := range g.sources {
		if s.def.Topology() != s.topology {
			return true
		}
	}
	return false
}

func (g *Graph) construct() {
	g.invalid.Store(false)
	g.shared, g.private = g.pipeline.Registry.snapshot(), g.pipeline.Private.snapshot()
	g.buildErr = errGoexit // stands if a pass ends this goroutine

	c := newConstruction(g.shared.overlay(g.private), g.pipeline.Sequential)
	if g.plan, g.buildErr = c.transform(g.top, &g.ports); g.buildErr == nil {
		g.schedule, g.buildErr = newSchedule(g.plan)
	}
	g.sources = nil
	for def, topology := range c.sources {
		g.sources = append(g.sources, source{def, topology})
	}
}
