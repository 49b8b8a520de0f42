package scene

import "math/bits"

// A trunk is a node that may have a descendant in another page, so its ancestors are
// trunks too. They are few, and are computed in turn. Every other node then depends
// only on its own page, and the pages are computed side by side.

// markTrunks makes trunks of a node and its ancestors.
func (s *Scene) markTrunks(index uint32) {
	for index != none {
		p, slot := s.nodeAt(index)
		if p.trunks.has(slot) {
			return
		}
		p.trunks.set(slot)
		index = p.parent[slot]
	}
}

// updateNodes recomputes the dirty nodes and their subtrees.
func (s *Scene) updateNodes(parallel Parallel) {
	if len(s.dirtyPages) == 0 {
		return
	}
	s.updateTrunks()
	const usualSubtree = 8
	count := 0
	for _, p := range s.dirtyPages {
		for w, word := range &p.dirty {
			count += bits.OnesCount64(word) + usualSubtree*bits.OnesCount64(word&p.branches[w])
		}
	}
	parallel.run(len(s.dirtyPages), count, s.update.pageJob)
	for _, p := range s.dirtyPages {
		s.notifyAttachments(p)
	}
	s.dirtyPages = s.dirtyPages[:0]
	s.changed = true
}

func (s *Scene) updateTrunks() {
	trunks := s.update.trunks[:0]
	for _, p := range s.dirtyPages {
		for w := range p.dirty {
			for word := p.dirty[w] & p.trunks[w]; word != 0; word &= word - 1 {
				trunks = append(trunks, p.first+lowestSlot(w, word))
			}
		}
	}
	for i := 0; i < len(trunks); i++ {
		for child := s.linksOf(trunks[i]).firstChild; child != none; {
			p, slot := s.nodeAt(child)
			if !p.dirty.has(slot) {
				s.touch(p, slot)
				if p.trunks.has(slot) {
					trunks = append(trunks, child)
				}
			}
			child = p.links[slot].next
		}
	}
	for _, p := range s.dirtyPages {
		p.moved = p.dirty
	}

	b := batch{branches: true}
	ancestors := s.update.ancestors
	for _, index := range trunks {
		// Each is computed once, after its dirty ancestors.
		for ancestors = ancestors[:0]; index != none; index = s.parentOf(index) {
			p, slot := s.nodeAt(index)
			if !p.dirty.has(slot) {
				break
			}
			p.dirty.clear(slot)
			ancestors = append(ancestors, index)
		}
		for i := len(ancestors) - 1; i >= 0; i-- {
			p, slot := s.nodeAt(ancestors[i])
			b.addNode(s, p, slot)
		}
	}
	b.flush(s)
	s.update.trunks, s.update.ancestors = trunks, ancestors
}

// updatePage does the branches first. Leaves, which are the bulk, then depend on nothing dirty.
func (s *Scene) updatePage(p *nodePage) {
	b := batch{branches: true}
	if p.dirty.meets(&p.branches) {
		s.updateBranches(p, &b)
	}
	b.branches = false
	for w, word := range &p.dirty {
		p.moved[w] |= word
		for ; word != 0; word &= word - 1 {
			b.addNode(s, p, lowestSlot(w, word))
		}
	}
	b.flush(s)
	p.dirty, p.listed = pageBits{}, false
}

// updateBranches goes through the dirty subtrees, and leaves their leaves dirty. It takes those
// that start in one word together, a level at a time: they are close enough to stay in the
// cache, and the processor seldom has to wait for a parent.
func (s *Scene) updateBranches(p *nodePage, b *batch) {
	var queue [pageSize]uint16
	for w := range p.dirty {
		end := 0
		for word := p.dirty[w] & p.branches[w]; word != 0; word &= word - 1 {
			if slot := lowestSlot(w, word); !p.underDirty(slot) {
				queue[end] = uint16(slot)
				end++
			}
		}
		for next := 0; next < end; next++ {
			slot := uint32(queue[next]) % pageSize
			p.dirty.clear(slot)
			p.moved.set(slot)
			b.addNode(s, p, slot)
			for child := p.links[slot].firstChild; child != none; child = p.links[child%pageSize].next {
				if slot := child % pageSize; p.branches.has(slot) {
					queue[end] = uint16(slot)
					end++
				} else {
					p.dirty.set(slot)
				}
			}
		}
	}
	b.flush(s)
}

// underDirty reports that a node has a dirty ancestor, once the trunks are clean.
func (p *nodePage) underDirty(slot uint32) bool {
	for parent := p.parent[slot]; parent-p.first < pageSize; parent = p.parent[parent%pageSize] {
		if p.dirty.has(parent % pageSize) {
			return true
		}
	}
	return false
}

// lowestSlot returns the first slot that is set in word w of a pageBits.
func lowestSlot(w int, word uint64) uint32 { return uint32(w*64+bits.TrailingZeros64(word)) % pageSize }
