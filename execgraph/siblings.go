package execgraph

// A sibling is a node whose populate pass may run beside those of the others in
// its definition.
type sibling struct {
	index     int
	spec      Spec
	changes   uint64
	populated chan struct{}
	err       error
}

// A siblingView shows one populate pass its definition as a sequential build would.
type siblingView struct {
	own *sibling
	all map[*Node]*sibling
}

// spec returns what n's pass made of it, if that comes no later than the viewer's own.
// Only a pass that looks at an earlier sibling waits for it.
func (v siblingView) spec(n *Node) (Spec, bool) {
	s := v.all[n]
	if s == nil || s.index > v.own.index {
		return Spec{}, false
	}
	if s != v.own {
		<-s.populated
	}
	return s.spec, true
}

// forSibling returns a builder that can change only n, and leaves b as it is.
func (b *Builder) forSibling(n *Node, all map[*Node]*sibling) *Builder {
	view := *b.Topology
	view.siblings = siblingView{all[n], all}
	return &Builder{Topology: &view, populating: n}
}
