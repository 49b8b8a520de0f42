package execgraph

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// A Def is a graph definition. Any goroutine may use it at any time; graphs
// pick up an edit at their next Execute.
type Def struct {
	editing sync.Mutex
	current atomic.Pointer[Topology]
}

// NewDef returns an empty definition. Populate passes can match its name.
func NewDef(name string) *Def {
	d := new(Def)
	d.current.Store(&Topology{name: name})
	return d
}

// Topology returns the definition as it is now. Later edits do not affect it.
func (d *Def) Topology() *Topology {
	if t := d.current.Load(); t != nil {
		return t
	}
	return &emptyTopology
}

var emptyTopology Topology

// Edit applies all of change, or none of it if the builder was misused or a
// cycle would result. change must not call Edit on the same Def.
func (d *Def) Edit(change func(*Builder)) error {
	d.editing.Lock()
	defer d.editing.Unlock()

	before := d.Topology()
	b := newBuilder(before)
	defer b.close()
	change(b)
	if err := b.check(); err != nil {
		return fmt.Errorf("definition %q: %w", before.name, err)
	}
	if b.stamp != before.stamp {
		d.current.Store(b.Topology)
	}
	return nil
}

// A Topology is a read-only view of a definition's nodes and edges.
type Topology struct {
	name     string
	stamp    uint64
	nodes    []*Node
	byName   map[string]*entry
	locals   []AnyPort
	executor Executor
	siblings siblingView // only in the topology that a populate pass sees
}

// entry is the part of a node that a builder can change.
type entry struct {
	node          *Node
	spec          Spec
	before, after []*Node
}

// Name returns the definition's name.
func (t *Topology) Name() string { return t.name }

// Stamp returns the construction stamp, which grows with every change.
func (t *Topology) Stamp() uint64 { return t.stamp }

// Nodes returns the nodes in the order they were added.
func (t *Topology) Nodes() []*Node { return slices.Clone(t.nodes) }

// Node returns the node with the given name, or nil.
func (t *Topology) Node(name string) *Node {
	if e := t.byName[name]; e != nil {
		return e.node
	}
	return nil
}

// Spec returns n's current description, or the zero Spec if n is not here.
func (t *Topology) Spec(n *Node) Spec {
	if spec, ok := t.siblings.spec(n); ok {
		return spec
	}
	if e := t.entry(n); e != nil {
		return e.spec
	}
	return Spec{}
}

// Predecessors returns the nodes with an edge to n.
func (t *Topology) Predecessors(n *Node) []*Node {
	if e := t.entry(n); e != nil {
		return slices.Clone(e.before)
	}
	return nil
}

// Successors returns the nodes with an edge from n.
func (t *Topology) Successors(n *Node) []*Node {
	if e := t.entry(n); e != nil {
		return slices.Clone(e.after)
	}
	return nil
}

func (t *Topology) entry(n *Node) *entry {
	if n == nil {
		return nil
	}
	if e := t.byName[n.name]; e != nil && e.node == n {
		return e
	}
	return nil
}

func (t *Topology) clone() *Topology {
	c := *t
	c.nodes = slices.Clone(t.nodes)
	c.locals = slices.Clone(t.locals)
	c.byName = make(map[string]*entry, len(t.nodes))
	for name, e := range t.byName {
		c.byName[name] = &entry{e.node, e.spec, slices.Clone(e.before), slices.Clone(e.after)}
	}
	return &c
}

// depthFirst lists the nodes in pre-order from an implied root, whose children
// are the nodes without predecessors.
func (t *Topology) depthFirst() []*Node {
	order := make([]*Node, 0, len(t.nodes))
	seen := make(map[*Node]bool, len(t.nodes))
	var visit func(*Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		order = append(order, n)
		for _, next := range t.entry(n).after {
			visit(next)
		}
	}
	for _, n := range t.nodes {
		if len(t.entry(n).before) == 0 {
			visit(n)
		}
	}
	return order
}
