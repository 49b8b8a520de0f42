package scene

import "math/bits"

// Parallel runs body(0) to body(n-1), perhaps concurrently, and returns when all
// are done. A nil Parallel runs them in turn.
type Parallel func(n int, body func(i int))

// worthSharing is roughly how many nodes, items or vertices take as long as
// waking another thread.
const worthSharing = 4096

// run calls body for n jobs that handle so many elements in all.
func (p Parallel) run(n, elements int, body func(int)) {
	if p != nil && n > 1 && elements >= worthSharing {
		p(n, body)
		return
	}
	for i := range n {
		body(i)
	}
}

// jobsFor returns how many jobs a list makes, and partOf returns one's part of it.
func jobsFor(length, perJob int) int { return (length + perJob - 1) / perJob }

func partOf[T *Instance | *skin](list []T, job, perJob int) []T {
	return list[job*perJob : min((job+1)*perJob, len(list))]
}

// updater is the scratch of Update. It keeps the jobs, since making a method
// value allocates.
type updater struct {
	branches, ancestors, unveiled []uint32
	stalePages                    []int

	sampleJob, morphJob, leafJob, skinJob, summaryJob func(int)
}

func (u *updater) bind(s *Scene) {
	u.sampleJob = s.samplePoses
	u.morphJob = func(i int) { s.dirtyMorphs[i].blend() }
	u.leafJob = func(i int) { s.updateLeaves(s.dirtyPages[i]) }
	u.skinJob = func(i int) { s.updateSkin(s.dirtySkins[i]) }
	u.summaryJob = func(i int) { s.summarize(u.stalePages[i]) }
}

// Update brings world transforms, bounds, joints, morphs and lights up to date.
// Its cost follows what changed since the last call.
func (s *Scene) Update(p Parallel) {
	s.refresh(p)
	s.updatedVersion = s.version
}

// refresh is Update for methods that must not answer from stale data. It leaves
// the scene Busy, as the change has yet to be drawn.
func (s *Scene) refresh(p Parallel) {
	if !s.pending() {
		return
	}
	s.updateMorphs(p)
	s.updateNodes(p)
	s.updateSkins(p)
	s.updateBounds(p)
	s.updateAttachments()
	s.changed = false
	s.version++
}

// updateNodes recomputes the dirty nodes and their subtrees. Nodes with children
// go first, in turn; leaves, which are the bulk, then depend on nothing dirty.
func (s *Scene) updateNodes(parallel Parallel) {
	if len(s.dirtyPages) == 0 {
		return
	}
	s.spreadDirt()
	count := 0
	for _, p := range s.dirtyPages {
		for _, word := range &p.dirty {
			count += bits.OnesCount64(word)
		}
		s.notifyAttachments(p)
	}
	s.updateBranches()
	parallel.run(len(s.dirtyPages), count, s.update.leafJob)
	s.dirtyPages = s.dirtyPages[:0]
	s.changed = true
}

// spreadDirt touches the descendants of dirty nodes, and lists the dirty branches.
func (s *Scene) spreadDirt() {
	branches := s.update.branches[:0]
	for _, p := range s.dirtyPages {
		for w := range p.dirty {
			for word := p.dirty[w] & p.branches[w]; word != 0; word &= word - 1 {
				branches = append(branches, p.first+lowestSlot(w, word))
			}
		}
	}
	for i := 0; i < len(branches); i++ {
		for child := s.linksOf(branches[i]).firstChild; child != none; {
			p, slot := s.nodeAt(child)
			if !p.dirty.has(slot) {
				s.touch(p, slot)
				if p.branches.has(slot) {
					branches = append(branches, child)
				}
			}
			child = p.links[slot].next
		}
	}
	s.update.branches = branches
}

// updateBranches recomputes each dirty branch once, after its dirty ancestors.
func (s *Scene) updateBranches() {
	b := batch{branches: true}
	ancestors := s.update.ancestors
	for _, index := range s.update.branches {
		ancestors = ancestors[:0]
		for index != none {
			p, slot := s.nodeAt(index)
			if !p.dirty.has(slot) {
				break
			}
			p.dirty.clear(slot)
			ancestors = append(ancestors, index)
			index = p.parent[slot]
		}
		for i := len(ancestors) - 1; i >= 0; i-- {
			p, slot := s.nodeAt(ancestors[i])
			b.addNode(s, p, slot)
		}
	}
	b.flush(s)
	s.update.ancestors = ancestors
}

func (s *Scene) updateLeaves(p *nodePage) {
	var b batch
	for w, word := range &p.dirty {
		for ; word != 0; word &= word - 1 {
			b.addNode(s, p, lowestSlot(w, word))
		}
	}
	b.flush(s)
	p.dirty, p.listed = pageBits{}, false
}

// lowestSlot returns the first slot that is set in word w of a pageBits.
func lowestSlot(w int, word uint64) uint32 { return uint32(w*64+bits.TrailingZeros64(word)) % pageSize }

func (s *Scene) updateBounds(p Parallel) {
	stale := s.update.stalePages[:0]
	for i := range s.summaries {
		if s.summaries[i].stale.Load() {
			stale = append(stale, i)
		}
	}
	s.update.stalePages = stale
	if len(stale) == 0 {
		return
	}
	p.run(len(stale), len(stale)*pageSize/16, s.update.summaryJob)
	s.bounds = emptyBox()
	for i := range s.summaries {
		s.bounds.include(&s.summaries[i].bounds.Min, &s.summaries[i].bounds.Max)
	}
}

func (s *Scene) summarize(page int) {
	p, box := s.items[page], emptyBox()
	boxAround(&box, p.bounds[:], p.state[:s.slotsIn(page)])
	s.summaries[page].bounds = box
	p.tree.outdate()
	s.summaries[page].stale.Store(false)
}
