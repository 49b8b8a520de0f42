package execgraph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A Builder changes one definition. It belongs to the function it was handed
// to. Its methods return no errors: the first misuse is remembered and fails
// the [Def.Edit] or the pass.
type Builder struct {
	*Topology

	populating *Node // while a populate pass runs, the one node it may change
	added      []*Node
	err        error
	closed     bool
}

func newBuilder(from *Topology) *Builder { return &Builder{Topology: from.clone()} }

// Add adds a node that runs after the given ones.
func (b *Builder) Add(spec Spec, after ...*Node) *Node {
	spec.Kind = cmp.Or(spec.Kind, spec.Name)
	n := &Node{name: spec.Name, kind: spec.Kind, payload: spec.Payload}
	switch {
	case !b.mayRestructure():
	case spec.Name == "":
		b.fail(errors.New("a node needs a name"))
	case b.byName[spec.Name] != nil:
		b.fail(fmt.Errorf("two nodes are named %q", spec.Name))
	case b.validBody(spec):
		b.nodes = append(b.nodes, n)
		b.byName[n.name] = &entry{node: n, spec: spec}
		b.added = append(b.added, n)
		b.stamp++
		for _, from := range after {
			b.Connect(from, n)
		}
	}
	return n
}

// Remove removes n and its edges.
func (b *Builder) Remove(n *Node) {
	if !b.mayRestructure(n) {
		return
	}
	for _, from := range b.Predecessors(n) {
		b.Disconnect(from, n)
	}
	for _, to := range b.Successors(n) {
		b.Disconnect(n, to)
	}
	b.nodes = without(b.nodes, n)
	delete(b.byName, n.name)
	b.stamp++
}

// Replace puts one new node in the place of several. It inherits their edges
// to and from the rest of the definition, and may reuse one of their names.
func (b *Builder) Replace(nodes []*Node, spec Spec) *Node {
	if !b.mayRestructure(nodes...) || len(nodes) == 0 {
		return b.Add(spec)
	}
	replaced := func(n *Node) bool { return slices.Contains(nodes, n) }
	place := slices.IndexFunc(b.nodes, replaced)
	var before, after []*Node
	for _, n := range nodes {
		if b.entry(n) != nil { // it may be listed twice
			before = append(before, slices.DeleteFunc(b.Predecessors(n), replaced)...)
			after = append(after, slices.DeleteFunc(b.Successors(n), replaced)...)
			b.Remove(n)
		}
	}
	fused := b.Add(spec, before...)
	for _, to := range after {
		b.Connect(fused, to)
	}
	if b.err == nil {
		b.nodes = slices.Insert(without(b.nodes, fused), place, fused)
	}
	return fused
}

// Connect makes to run after from, and only if from succeeded. For a node
// with a nested definition, that holds for every node inside.
func (b *Builder) Connect(from, to *Node) {
	if !b.mayRestructure(from, to) {
		return
	}
	if f, t := b.entry(from), b.entry(to); !slices.Contains(f.after, to) {
		f.after, t.before = append(f.after, to), append(t.before, from)
		b.stamp++
	}
}

// Disconnect removes the edge from one node to another, if there is one.
func (b *Builder) Disconnect(from, to *Node) {
	if !b.mayRestructure(from, to) {
		return
	}
	if f, t := b.entry(from), b.entry(to); slices.Contains(f.after, to) {
		f.after, t.before = without(f.after, to), without(t.before, from)
		b.stamp++
	}
}

// SetRun makes n run a function, in place of whatever it did.
func (b *Builder) SetRun(n *Node, hints Hint, run func(*Context) error) {
	b.setBody(n, hints, run, nil)
}

// SetDef makes n stand for a definition, in place of whatever it did.
func (b *Builder) SetDef(n *Node, def *Def) {
	if spec := b.Spec(n); def == nil || spec.Def != def {
		b.setBody(n, spec.Hints, nil, def)
	}
}

// Expand makes n stand for a new definition, which fill builds.
func (b *Builder) Expand(n *Node, defName string, fill func(*Builder)) {
	def := NewDef(defName)
	if err := def.Edit(fill); err != nil {
		b.fail(err)
		return
	}
	b.SetDef(n, def)
}

// SetExecutor makes the definition run its own nodes. Nil restores the default.
func (b *Builder) SetExecutor(executor Executor) {
	if b.mayRestructure() {
		b.executor = executor
		b.stamp++
	}
}

// Declare gives every instance of the definition its own value of each port.
// These values start again from zero when the graph is rebuilt.
func (b *Builder) Declare(ports ...AnyPort) {
	for _, port := range ports {
		if b.mayRestructure() && !slices.Contains(b.locals, port) {
			b.locals = append(b.locals, port)
			b.stamp++
		}
	}
}

func (b *Builder) setBody(n *Node, hints Hint, run func(*Context) error, def *Def) {
	if !b.mayChange(n) {
		return
	}
	if b.populating != nil && b.populating != n {
		b.fail(errPopulateScope)
		return
	}
	spec := b.Spec(n)
	spec.Hints, spec.Run, spec.Def = hints, run, def
	if !b.validBody(spec) {
		return
	}
	if own := b.siblings.own; own != nil {
		own.spec = spec
		own.changes++
	} else {
		b.entry(n).spec = spec
	}
	b.stamp++
}

func (b *Builder) validBody(spec Spec) bool {
	switch {
	case spec.Run != nil && spec.Def != nil:
		b.fail(fmt.Errorf("node %q has both Run and Def", spec.Name))
	case spec.Hints&^deferredWrite != 0:
		b.fail(fmt.Errorf("node %q has unknown hints %#x", spec.Name, uint8(spec.Hints)))
	}
	return b.err == nil
}

var errPopulateScope = errors.New("a populate pass may only set what its own node runs or stands for")

func (b *Builder) mayRestructure(nodes ...*Node) bool {
	if b.mayChange(nodes...) && b.populating != nil {
		b.fail(errPopulateScope)
	}
	return b.err == nil
}

func (b *Builder) mayChange(nodes ...*Node) bool {
	if b.closed {
		panic("execgraph: Builder used after the function it was handed to returned")
	}
	for _, n := range nodes {
		if n == nil {
			b.fail(errors.New("nil node"))
		} else if b.entry(n) == nil {
			b.fail(fmt.Errorf("node %q is not in this definition", n.name))
		}
	}
	return b.err == nil
}

func (b *Builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

func (b *Builder) close() { b.closed = true }

// check returns the first misuse, or else a cycle.
func (b *Builder) check() error {
	if b.err != nil {
		return b.err
	}
	if cycle := findCycle(b.nodes, func(n *Node) []*Node { return b.entry(n).after }); cycle != nil {
		return newCycleError(cycle, (*Node).Name)
	}
	return nil
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
