package execgraph

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Plan is a built graph: a tree of instances and the edges between them.
// Once built it does not change, and any goroutine may read it.
type Plan struct {
	root *Instance
}

// An Instance is a node at one place in a Plan. A node of a shared definition
// has an instance for each node that stands for that definition.
type Instance struct {
	node          *Node
	path          string
	parent        *Instance
	children      []*Instance
	before, after []*Instance
	dropped       bool

	reads, writes []AnyPort

	hints    Hint
	run      func(*Context) error
	topology *Topology // of the nested definition, if any
	locals   map[AnyPort]any
	ports    *store
}

func newPlan(top *Def, ports *store, built func(*Def) *Topology) (*Plan, error) {
	count := 0
	var expand func(*Instance, *Def) error
	expand = func(parent *Instance, def *Def) error {
		t := built(def)
		if count += len(t.nodes); count > maxInstances {
			return errTooLarge
		}
		parent.topology, parent.locals = t, newCells(t.locals)
		instances := make(map[*Node]*Instance, len(t.nodes))
		for _, n := range t.nodes {
			spec := t.Spec(n)
			child := &Instance{
				node: n, path: parent.path + "/" + pathElement(n.name), parent: parent,
				hints: spec.Hints, run: spec.Run, ports: ports, reads: spec.Reads, writes: spec.Writes,
			}
			instances[n] = child
			parent.children = append(parent.children, child)
			if spec.Def != nil {
				if err := expand(child, spec.Def); err != nil {
					return err
				}
			}
		}
		for _, n := range t.nodes {
			for _, next := range t.entry(n).after {
				connect(instances[n], instances[next])
			}
		}
		return nil
	}
	name := built(top).name
	root := &Instance{node: &Node{name: name, kind: name}, ports: ports}
	err := expand(root, top)
	root.path = "/"
	return &Plan{root}, err
}

// pathElement quotes a name that would make a path ambiguous or unprintable.
func pathElement(name string) string {
	if quoted := strconv.Quote(name); strings.Contains(name, "/") || len(quoted) != len(name)+2 {
		return quoted
	}
	return name
}

// Root returns the instance of the top definition.
func (p *Plan) Root() *Instance { return p.root }

// Instances returns every instance below the root, each before its children.
func (p *Plan) Instances() []*Instance { return p.root.appendDescendants(nil) }

func (in *Instance) appendDescendants(list []*Instance) []*Instance {
	for _, child := range in.children {
		list = child.appendDescendants(append(list, child))
	}
	return list
}

// Node returns the node that this is an instance of.
func (in *Instance) Node() *Node { return in.node }

// Path returns the names from the root down, such as "/workspace/main/cull".
// A name with a slash, a quote or a control character in it is quoted.
func (in *Instance) Path() string { return in.path }

// Parent returns the instance that contains this one, or nil for the root.
func (in *Instance) Parent() *Instance { return in.parent }

// Children returns the instances of the nested definition's nodes.
func (in *Instance) Children() []*Instance { return slices.Clone(in.children) }

// Find follows node names down from in. It returns nil if one is missing.
func (in *Instance) Find(names ...string) *Instance {
	for _, name := range names {
		i := slices.IndexFunc(in.children, func(c *Instance) bool { return c.node.name == name })
		if i < 0 {
			return nil
		}
		in = in.children[i]
	}
	return in
}

// Predecessors returns the instances with an edge to this one.
func (in *Instance) Predecessors() []*Instance { return slices.Clone(in.before) }

// Successors returns the instances with an edge from this one.
func (in *Instance) Successors() []*Instance { return slices.Clone(in.after) }

// Hints returns how the instance is scheduled. See [Executor] for a definition
// that has one; other nested definitions are not scheduled themselves.
func (in *Instance) Hints() Hint {
	if in.topology == nil {
		return in.hints
	}
	if in.topology.executor == nil {
		return 0
	}
	hints := in.hints
	for _, inner := range in.appendDescendants(nil) {
		if inner.hasWork() {
			hints = hints&inner.hints&Threadsafe | (hints|inner.hints)&SceneWrite
		}
	}
	if hints&SceneWrite != 0 {
		return SceneWrite // so that a later node inside sees an earlier one's writes
	}
	return hints
}

func (in *Instance) hasExecutor() bool { return in.topology != nil && in.topology.executor != nil }
func (in *Instance) hasWork() bool     { return in.run != nil || in.hasExecutor() }

func connect(from, to *Instance) {
	if !slices.Contains(from.after, to) {
		from.after, to.before = append(from.after, to), append(to.before, from)
	}
}

func disconnect(from, to *Instance) {
	from.after, to.before = without(from.after, to), without(to.before, from)
}

// A PlanBuilder is how a global pass changes a Plan. It belongs to that pass,
// which fails on the first misuse.
type PlanBuilder struct {
	*Plan

	err    error
	closed bool
}

// Connect makes to run after from, and only if from succeeded. The two may be
// in different definitions.
//
// An edge between nested definitions orders everything in them. To interleave
// two, Disconnect them and connect the nodes inside that need it.
func (b *PlanBuilder) Connect(from, to *Instance) {
	if b.mayChange(from, to) {
		connect(from, to)
	}
}

// Disconnect removes the edge from one instance to another, if there is one.
func (b *PlanBuilder) Disconnect(from, to *Instance) {
	if b.mayChange(from, to) {
		disconnect(from, to)
	}
}

// Drop removes an instance with all it contains. Each one's predecessors are
// connected to its successors. Dropping an instance twice does no harm.
func (b *PlanBuilder) Drop(in *Instance) {
	if in != nil && in.dropped || !b.mayChange(in) {
		return
	}
	for _, gone := range in.appendDescendants([]*Instance{in}) {
		before, after := gone.Predecessors(), gone.Successors()
		for _, to := range after {
			disconnect(gone, to)
		}
		for _, from := range before {
			disconnect(from, gone)
			for _, to := range after {
				if from != gone && to != gone {
					connect(from, to)
				}
			}
		}
		gone.dropped = true
	}
	in.parent.children = without(in.parent.children, in)
}

func (b *PlanBuilder) mayChange(instances ...*Instance) bool {
	if b.closed {
		panic("execgraph: PlanBuilder used after its pass returned")
	}
	for _, in := range instances {
		switch {
		case b.err != nil:
		case in == nil:
			b.err = errors.New("nil instance")
		case in.dropped || !b.root.encloses(in):
			b.err = fmt.Errorf("node %s is not below this plan's root", in.path)
		}
	}
	return b.err == nil
}

func (in *Instance) encloses(inner *Instance) bool {
	for outer := inner.parent; outer != nil; outer = outer.parent {
		if outer == in {
			return true
		}
	}
	return false
}
