package execgraph

import (
	"slices"
	"sync"
	"sync/atomic"
)

// A PopulatePass decides what one node does, with [Builder.Expand],
// [Builder.SetDef] or [Builder.SetRun]. It may change nothing else.
type PopulatePass func(b *Builder, n *Node) error

// A PartitionPass regroups the nodes of a definition that population changed.
type PartitionPass interface {
	// Init reports whether the pass applies to the definition.
	Init(*Topology) bool
	// Run sees each node, in depth-first order.
	Run(*Node)
	// Commit makes the changes. Passes that commit earlier may have replaced
	// nodes that this one saw. The nodes it adds are populated afterwards.
	Commit(*Builder) error
}

// A GlobalPass adjusts the whole graph, after every other pass.
type GlobalPass func(*PlanBuilder) error

// A Registry holds functions that make passes: every run gets a new pass.
// Registering under a name in use replaces that pass, and registering nil
// removes it.
//
// The zero value is empty. Any goroutine may use it at any time; graphs pick
// up a change at their next Execute.
type Registry struct {
	mu     sync.Mutex
	passes atomic.Pointer[passSet] // replaced whole, so it doubles as a stamp
}

// PopulateNode registers the populate pass for nodes of a kind.
func (r *Registry) PopulateNode(kind string, newPass func() PopulatePass) {
	r.update(func(s *passSet) { s.byKind = s.byKind.with(kind, newPass) })
}

// PopulateDef registers the populate pass for nodes that stand for a
// definition of the given name and whose kind has no pass.
func (r *Registry) PopulateDef(defName string, newPass func() PopulatePass) {
	r.update(func(s *passSet) { s.byDef = s.byDef.with(defName, newPass) })
}

// Partition registers a partition pass. They run in the order registered.
func (r *Registry) Partition(name string, newPass func() PartitionPass) {
	r.update(func(s *passSet) { s.partition = s.partition.with(name, newPass) })
}

// Global registers a global pass. They run in the order registered.
func (r *Registry) Global(name string, newPass func() GlobalPass) {
	r.update(func(s *passSet) { s.global = s.global.with(name, newPass) })
}

func (r *Registry) update(change func(*passSet)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := *r.snapshot()
	change(&next)
	r.passes.Store(&next)
}

func (r *Registry) snapshot() *passSet {
	if r != nil {
		if s := r.passes.Load(); s != nil {
			return s
		}
	}
	return &noPasses
}

var noPasses passSet

type passSet struct {
	byKind, byDef passList[PopulatePass]
	partition     passList[PartitionPass]
	global        passList[GlobalPass]
}

// overlay returns s with the passes of top registered after its own.
func (s *passSet) overlay(top *passSet) *passSet {
	return &passSet{
		byKind:    s.byKind.overlay(top.byKind),
		byDef:     s.byDef.overlay(top.byDef),
		partition: s.partition.overlay(top.partition),
		global:    s.global.overlay(top.global),
	}
}

type namedPass[P any] struct {
	name    string
	newPass func() P
}

// A passList is never changed in place.
type passList[P any] []namedPass[P]

func (l passList[P]) index(name string) int {
	return slices.IndexFunc(l, func(p namedPass[P]) bool { return p.name == name })
}

func (l passList[P]) with(name string, newPass func() P) passList[P] {
	l = slices.Clone(l)
	if i := l.index(name); i >= 0 {
		l[i].newPass = newPass
	} else {
		l = append(l, namedPass[P]{name, newPass})
	}
	return slices.DeleteFunc(l, func(p namedPass[P]) bool { return p.newPass == nil })
}

func (l passList[P]) overlay(top passList[P]) passList[P] {
	for _, p := range top {
		l = l.with(p.name, p.newPass)
	}
	return l
}
