package execgraph

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// A Pipeline says which passes build a graph. The zero value has none.
type Pipeline struct {
	// Registry holds passes that several pipelines may share.
	Registry *Registry
	// Private holds passes that only this pipeline knows. They run after the
	// shared ones, or in place of one with the same name.
	Private *Registry
	// Sequential runs all passes on the goroutine that builds the graph.
	// Otherwise populate passes, and passes for different definitions, may run at the same time.
	Sequential bool
}

// These limits stop passes that expand without end.
const (
	maxDepth     = 64
	maxInstances = 1 << 18
)

var errTooLarge = fmt.Errorf("the graph nests deeper than %d or has more than %d nodes", maxDepth, maxInstances)

// A construction is one run of the pipeline.
type construction struct {
	passes *passSet
	slots  chan struct{} // limits the goroutines; nil when sequential
	nodes  atomic.Int64  // populated so far; above maxInstances everything stops

	mu       sync.Mutex
	sources  map[*Def]*Topology // every definition seen, as it was then
	built    map[*Def]*builtDef
	contains map[*Def][]*Def
}

type builtDef struct {
	once     sync.Once
	topology *Topology
	err      error
}

func newConstruction(passes *passSet, sequential bool) *construction {
	c := &construction{
		passes:   passes,
		sources:  make(map[*Def]*Topology),
		built:    make(map[*Def]*builtDef),
		contains: make(map[*Def][]*Def),
	}
	if !sequential {
		c.slots = make(chan struct{}, runtime.GOMAXPROCS(0))
	}
	return c
}

// transform runs every pass and returns the plan, not yet scheduled.
func (c *construction) transform(top *Def, ports *store) (*Plan, error) {
	if err := c.populateOnce(top, 0); errors.Is(err, errTooLarge) {
		return nil, errTooLarge // without the long trail that led there
	} else if err != nil {
		return nil, err
	}
	plan, err := newPlan(top, ports, func(d *Def) *Topology { return c.built[d].topology })
	if err != nil {
		return nil, err
	}
	for _, global := range c.passes.global {
		b := &PlanBuilder{Plan: plan}
		err := guard(func() error { return global.newPass()(b) })
		b.closed = true
		if err := cmp.Or(b.err, err); err != nil {
			return nil, fmt.Errorf("global pass %q: %w", global.name, err)
		}
	}
	return plan, nil
}

// populateOnce processes def, or waits for the goroutine that already does.
func (c *construction) populateOnce(def *Def, depth int) error {
	c.mu.Lock()
	result := c.built[def]
	if result == nil {
		result = new(builtDef)
		c.built[def] = result
	}
	c.mu.Unlock()

	result.once.Do(func() {
		b := newBuilder(c.source(def))
		defer b.close()
		result.topology = b.Topology
		result.err = errGoexit // stands if a pass ends its goroutine
		if err := c.populate(def, b, depth); err != nil {
			result.err = fmt.Errorf("definition %q: %w", b.name, err)
		} else {
			result.err = nil
		}
	})
	return result.err
}

func (c *construction) populate(def *Def, b *Builder, depth int) error {
	stamp := b.stamp
	if err := c.populateNodes(def, b, b.depthFirst(), depth); err != nil || b.stamp == stamp {
		return err
	}
	if err := c.partition(b); err != nil {
		return err
	}
	return c.populateNodes(def, b, b.added, depth)
}

func (c *construction) partition(b *Builder) error {
	var running string // names the culprit of an error or a panic
	err := guard(func() error {
		var names []string
		var passes []PartitionPass
		for _, p := range c.passes.partition {
			running = p.name
			if pass := p.newPass(); pass.Init(b.Topology) {
				names, passes = append(names, p.name), append(passes, pass)
			}
		}
		for _, n := range b.depthFirst() {
			for i, pass := range passes {
				running = names[i]
				pass.Run(n)
			}
		}
		for i, pass := range passes {
			running = names[i]
			if err := cmp.Or(pass.Commit(b), b.check()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("partition pass %q: %w", running, err)
	}
	return nil
}

// populateNodes runs each node's pass and then processes its nested definition,
// on another goroutine if one is free. It returns the error that a sequential
// run would meet first.
func (c *construction) populateNodes(def *Def, b *Builder, nodes []*Node, depth int) error {
	// One partition pass may have added a node that the next replaced.
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return b.entry(n) == nil })
	siblings := make(map[*Node]*sibling, len(nodes))
	for i, n := range nodes {
		siblings[n] = &sibling{index: i, spec: b.Spec(n), populated: make(chan struct{})}
	}
	var elsewhere sync.WaitGroup
	for _, n := range nodes {
		s, newPass := siblings[n], c.match(b.Spec(n))
		process := func() {
			s.err = errGoexit
			s.err = c.populateNode(def, b.forSibling(n, siblings), newPass, depth)
		}
		if (newPass != nil || s.spec.Def != nil) && c.takeSlot() {
			elsewhere.Go(func() {
				defer func() { <-c.slots }()
				process()
			})
		} else if process(); s.err != nil {
			break
		}
	}
	elsewhere.Wait()
	for _, n := range nodes {
		s := siblings[n]
		if s.err != nil {
			return s.err
		}
		b.entry(n).spec = s.spec
		b.stamp += s.changes
	}
	return nil
}

func (c *construction) takeSlot() bool {
	select {
	case c.slots <- struct{}{}:
		return true
	default:
		return false
	}
}

// populateNode processes the one node that b may change.
func (c *construction) populateNode(def *Def, b *Builder, newPass func() PopulatePass, depth int) error {
	if err := c.runPopulatePass(b, newPass, depth); err != nil {
		return err
	}
	nested := b.siblings.own.spec.Def
	if nested == nil {
		return nil
	}
	if err := c.nest(def, nested); err != nil {
		return err
	}
	return c.populateOnce(nested, depth+1)
}

func (c *construction) runPopulatePass(b *Builder, newPass func() PopulatePass, depth int) error {
	defer close(b.siblings.own.populated)
	defer b.close()
	if depth > maxDepth {
		c.nodes.Add(maxInstances)
	}
	if c.nodes.Add(1) > maxInstances {
		return errTooLarge
	}
	if newPass == nil {
		return nil
	}
	err := guard(func() error { return newPass()(b, b.populating) })
	if err := cmp.Or(b.err, err); err != nil {
		return fmt.Errorf("populating node %q: %w", b.populating.name, err)
	}
	return nil
}

// match finds the populate pass for a node: by its kind, or else by its definition.
func (c *construction) match(spec Spec) func() PopulatePass {
	var source *Topology
	if spec.Def != nil {
		source = c.source(spec.Def) // watched even if the pass swaps it for another
	}
	if i := c.passes.byKind.index(spec.Kind); i >= 0 {
		return c.passes.byKind[i].newPass
	}
	if source != nil {
		if i := c.passes.byDef.index(source.name); i >= 0 {
			return c.passes.byDef[i].newPass
		}
	}
	return nil
}

// source returns def as this construction first saw it.
func (c *construction) source(def *Def) *Topology {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sources[def] == nil {
		c.sources[def] = def.Topology()
	}
	return c.sources[def]
}

// nest records that outer contains inner. It refuses a cycle, on which
// populateOnce would wait for itself.
func (c *construction) nest(outer, inner *Def) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	cycle := findCycle([]*Def{outer}, func(d *Def) []*Def {
		if d == outer {
			return []*Def{inner}
		}
		return c.contains[d]
	})
	if cycle != nil {
		return newCycleError(cycle, func(d *Def) string { return d.Topology().name })
	}
	c.contains[outer] = append(c.contains[outer], inner)
	return nil
}
