package scene

// hides reports whether a node is itself hidden, whatever its ancestors are.
func (p *nodePage) hides(slot uint32) bool {
	a := p.attachmentAt(slot)
	return a != nil && a.hidden
}

// setNodeHidden hides a node and its subtree, or stops doing so.
func (s *Scene) setNodeHidden(n Node, hidden bool) {
	p, slot := s.nodeAt(n.index)
	if p.hides(slot) == hidden {
		return
	}
	s.attach(n).hidden = hidden
	for p.parent[slot] != none {
		if p, slot = s.nodeAt(p.parent[slot]); p.hides(slot) {
			return
		}
	}
	s.conceal(n.index, hidden)
}

// conceal marks the items and lights of a subtree, down to the nodes that hide their own.
func (s *Scene) conceal(root uint32, concealed bool) {
	for pending := []uint32{root}; len(pending) > 0; {
		p, slot := s.nodeAt(pending[len(pending)-1])
		pending = pending[:len(pending)-1]
		if a := p.attachmentAt(slot); a != nil {
			a.concealed, s.attachmentsChanged = concealed, true
		}
		for item := p.firstItem[slot]; item != none; {
			items, at := s.itemAt(item)
			if items.state[at] &^= stateConcealed; concealed {
				items.state[at] |= stateConcealed
			}
			s.itemMoved(item)
			item = items.next[at]
		}
		for child := p.links[slot].firstChild; child != none; child = s.linksOf(child).next {
			if page, at := s.nodeAt(child); !page.hides(at) {
				pending = append(pending, child)
			}
		}
	}
	s.changed = true
}
