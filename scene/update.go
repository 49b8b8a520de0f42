package scene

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
	trunks, ancestors, unveiled []uint32
	stalePages                  []int

	sampleJob, applyJob, morphJob, pageJob, skinJob, summaryJob func(int)
}

func (u *updater) bind(s *Scene) {
	u.sampleJob, u.applyJob = s.samplePoses, s.applyPoses
	u.morphJob = func(i int) { s.dirtyMorphs[i].blend() }
	u.pageJob = func(i int) { s.updatePage(s.dirtyPages[i]) }
	u.skinJob = func(job int) {
		for _, k := range partOf(s.dirtySkins, job, skinsPerJob) {
			s.updateSkin(k)
		}
	}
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
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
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
