package scene

import (
	"fmt"
	"iter"
)

// nodeOf returns the handle of a live node.
func (s *Scene) nodeOf(index uint32) Node {
	p, slot := s.nodeAt(index)
	return Node{index, p.generation[slot]}
}

// link makes a node the newest child of parent.
func (s *Scene) link(index, parent uint32) {
	p, slot := s.nodeAt(index)
	parentPage, parentSlot := s.nodeAt(parent)
	if !parentPage.branches.has(parentSlot) && s.isFar(&parentPage.world[parentSlot]) {
		s.touch(parentPage, parentSlot) // as a leaf it had no farWorld
	}
	parentPage.branches.set(parentSlot)
	if parentPage != p || p.trunks.has(slot) {
		s.markTrunks(parent)
	}
	first := &parentPage.links[parentSlot].firstChild
	if *first != none {
		s.linksOf(*first).previous = index
	}
	p.parent[slot], p.links[slot].previous, p.links[slot].next, *first = parent, none, *first, index
}

// unlink takes a node out of its parent's list.
func (s *Scene) unlink(p *nodePage, slot uint32) {
	links := &p.links[slot]
	if links.next != none {
		s.linksOf(links.next).previous = links.previous
	}
	if links.previous != none {
		s.linksOf(links.previous).next = links.next
		return
	}
	parentPage, parentSlot := s.nodeAt(p.parent[slot])
	parentPage.links[parentSlot].firstChild = links.next
	if links.next == none {
		parentPage.branches.clear(parentSlot)
		parentPage.trunks.clear(parentSlot)
	}
}

func (s *Scene) parentOf(index uint32) uint32 {
	return s.nodes[index/pageSize].parent[index%pageSize]
}

// SetParent moves a node and its subtree under another, and keeps its local
// transform. A cycle is an error.
func (s *Scene) SetParent(n, parent Node) error {
	p, slot := s.findNode(n)
	if parentPage, _ := s.findNode(parent); p == nil || parentPage == nil {
		return ErrStaleHandle
	}
	for above := parent.index; above != none; above = s.parentOf(above) {
		if above == n.index {
			return fmt.Errorf("%w parent: the node would be its own ancestor", ErrInvalid)
		}
	}
	if p.parent[slot] != parent.index {
		s.unlink(p, slot)
		s.link(n.index, parent.index)
		s.touch(p, slot)
		s.spreadVeil(n.index)
	}
	return nil
}

// Parent returns the parent of a node. The root and a stale handle have none.
func (s *Scene) Parent(n Node) (Node, bool) {
	p, slot := s.findNode(n)
	if p == nil || p.parent[slot] == none {
		return Node{}, false
	}
	return s.nodeOf(p.parent[slot]), true
}

// Children yields the children that a node has when the loop starts, oldest first.
func (s *Scene) Children(n Node) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		p, slot := s.findNode(n)
		if p == nil {
			return
		}
		children := make([]Node, 0, usualCount)
		for child := p.links[slot].firstChild; child != none; child = s.linksOf(child).next {
			children = append(children, s.nodeOf(child))
		}
		yieldBackward(children, yield)
	}
}

// ItemsOf yields the items that a node has when the loop starts, oldest first.
func (s *Scene) ItemsOf(n Node) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		p, slot := s.findNode(n)
		if p == nil {
			return
		}
		items := make([]Item, 0, usualCount)
		for index := p.firstItem[slot]; index != none; {
			p, slot := s.itemAt(index)
			items, index = append(items, Item{index, p.generation[slot]}), p.next[slot]
		}
		yieldBackward(items, yield)
	}
}

// usualCount is how many children or items a walk keeps on the stack.
const usualCount = 32

func yieldBackward[T Node | Item](list []T, yield func(T) bool) {
	for i := len(list) - 1; i >= 0; i-- {
		if !yield(list[i]) {
			return
		}
	}
}

// NodeOf returns the node that an item is on.
func (s *Scene) NodeOf(item Item) (Node, error) {
	p, slot := s.findItem(item)
	if p == nil {
		return Node{}, ErrStaleHandle
	}
	return s.nodeOf(p.node[slot]), nil
}
