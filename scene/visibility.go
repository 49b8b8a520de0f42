package scene

// veil is what a node's ancestors, and the node itself, hide on it.
type veil uint8

const (
	veilNone veil = iota
	// veilAttached is under a hidden instance. Its own items are hidden one by one,
	// so that SetVisible can show a part.
	veilAttached
	veilAll
)

// veilOf derives a node's veil from its parent's.
func (s *Scene) veilOf(p *nodePage, slot uint32) (v veil) {
	if p.parent[slot] != none {
		parentPage, parentSlot := s.nodeAt(p.parent[slot])
		v = parentPage.veil[parentSlot]
	}
	switch a := p.attachmentAt(slot); {
	case a == nil:
	case a.hidden, a.instance != nil && v != veilNone:
		return veilAll
	case a.instance != nil && a.instance.hidden:
		return veilAttached
	}
	return v
}

// SetNodeVisible shows or hides the items and lights of a node and its subtree,
// as [ModelNode.Hidden] does.
func (s *Scene) SetNodeVisible(n Node, visible bool) error {
	if p, _ := s.findNode(n); p == nil {
		return ErrStaleHandle
	}
	s.setNodeHidden(n, !visible)
	return nil
}

func (s *Scene) setNodeHidden(n Node, hidden bool) {
	p, slot := s.nodeAt(n.index)
	if a := p.attachmentAt(slot); hidden != (a != nil && a.hidden) {
		s.attach(n).hidden = hidden
		s.spreadVeil(n.index)
	}
}

// spreadVeil derives the veils of a subtree again, as far down as they change.
func (s *Scene) spreadVeil(root uint32) {
	pending := append(s.update.unveiled[:0], root)
	for len(pending) > 0 {
		p, slot := s.nodeAt(pending[len(pending)-1])
		pending = pending[:len(pending)-1]
		v := s.veilOf(p, slot)
		if v == p.veil[slot] {
			continue
		}
		p.veil[slot], s.attachmentsChanged, s.changed = v, true, true
		for item := p.firstItem[slot]; item != none; {
			items, at := s.itemAt(item)
			items.conceal(at, v)
			s.itemMoved(item)
			item = items.next[at]
		}
		for child := p.links[slot].firstChild; child != none; child = s.linksOf(child).next {
			pending = append(pending, child)
		}
	}
	s.update.unveiled = pending
}

func (p *itemPage) conceal(slot uint32, v veil) {
	p.state[slot] &^= stateConcealed
	if owner := p.ownerOf(slot); v == veilAll || v == veilAttached && (owner == nil || !owner.hidden) {
		p.state[slot] |= stateConcealed
	}
}
