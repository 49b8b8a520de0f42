package residency

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/schedule"
)

// copyLimit is the most that a software device copies without lengthening a
// frame. A larger texture is made again from its image.
const copyLimit = 2 << 20

// room is the budget's accounts. A job's memory is set aside before it starts,
// so that no decoded image waits for room.
type room struct {
	budget, used int64
	jobs         map[*job]struct{}
	// waiting holds the textures that are short of their grants, the most urgent first.
	waiting []*texture
	// evictor makes room in steps, like any other upload.
	evictor   schedule.Load
	warnedLow bool
}

func (r *room) spare() int64 { return r.budget - r.used }

// leaving returns the memory that the jobs will give back when they finish.
func (r *room) leaving() (bytes int64) {
	for j := range r.jobs {
		if j.reserved > 0 {
			bytes += j.texture.bytes(j.texture.level)
		}
	}
	return bytes
}

// oversized reports that a texture in view has levels to give up.
func (t *texture) oversized() bool { return t.inView() && t.level < t.grant && t.job == nil }

// elbowRoom is kept free so that a texture in view can shrink without a blink.
func (s *Set) elbowRoom() (bytes int64) {
	for _, t := range s.view {
		if t.oversized() && t.grant < t.firstSmall {
			bytes = max(bytes, t.bytes(t.grant))
		}
	}
	return bytes
}

// pursueWaiting starts what there is room for, and has room made for the rest.
func (s *Set) pursueWaiting() error {
	for _, t := range s.waiting {
		if err := t.showSmall(); err != nil {
			return s.retreat(t, t.bytes(t.firstSmall), err)
		}
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(t *texture) bool { return t.job != nil || t.level <= t.grant || s.frame < t.retryAt })
	if len(s.waiting) == 0 {
		return nil
	}
	elbowRoom, blocked := s.elbowRoom(), false
	for _, t := range s.waiting {
		switch fine := t.grant < t.firstSmall; {
		case t.job != nil:
		case t.small == nil && s.archive.mayHold(t):
			s.startJob(t, lookUp)
		case fine && !blocked && t.bytes(t.grant)+elbowRoom <= s.spare():
			s.startJob(t, t.grant)
		case t.small == nil && (!fine || !t.inView()):
			s.startJob(t, t.firstSmall)
		case !blocked:
			blocked = true // the less urgent must not take the room that is being made
			s.scheduler.Load(&s.evictor, t.rank())
		}
	}
	return nil
}

// rejoin puts a texture back among the waiting, between plans.
func (t *texture) rejoin() {
	switch s := t.set; {
	case t.level <= t.grant:
	case t.inView():
		s.waiting = append([]*texture{t}, s.waiting...)
	default:
		s.waiting = append(s.waiting, t)
	}
}

// showSmall gives a texture the best of its small levels that there is room for.
// One in view cannot wait for the evictor.
func (t *texture) showSmall() error {
	s, level := t.set, max(t.grant, t.firstSmall)
	if t.small == nil || level >= t.level || s.frame < t.retryAt {
		return nil
	}
	lacksRoom := func() bool { return t.bytes(level)-t.bytes(t.level) > s.spare() }
	for t.inView() && (t.job == nil || t.job.reserved == 0) && lacksRoom() && s.evict() {
	}
	for level <= t.last() && lacksRoom() {
		level++
	}
	if level > t.last() || level >= t.level {
		return nil
	}
	return t.show(level)
}

// makeRoom evicts one texture for the most urgent that lacks room, unless the
// jobs under way will free enough. Only what is in view displaces what has users.
func (s *Set) makeRoom() (done bool, err error) {
	i := slices.IndexFunc(s.waiting, func(t *texture) bool { return t.job == nil && t.level > t.grant })
	if i < 0 {
		return true, nil
	}
	t := s.waiting[i]
	if t.bytes(t.grant)+s.elbowRoom() <= s.spare()+s.leaving() {
		return true, nil
	}
	if !s.idleTextures.freeOldest() && (!t.inView() || !s.evict()) {
		return true, nil
	}
	return false, s.pursueWaiting()
}

// keepToBudget evicts at once, after the budget has been lowered.
func (s *Set) keepToBudget() {
	for s.spare() < 0 && s.evict() {
	}
}

// evict frees some memory, or has it freed soon, unless nothing can be spared.
// It takes what has no users, then the finer levels of what has been out of view
// for longest, then those that the view does not need, and last the small levels.
func (s *Set) evict() bool {
	if s.idleTextures.freeOldest() {
		return true
	}
	var fine, oversized, small *texture
	older := func(a, b *texture) *texture {
		if a == nil || b.neededAt < a.neededAt || b.neededAt == a.neededAt && b.bytes(b.level) > a.bytes(a.level) {
			return b
		}
		return a
	}
	for _, t := range s.asked {
		switch {
		case t.oversized():
			oversized = older(oversized, t)
		case t.gpu == nil || t.inView():
		case t.level < t.firstSmall:
			fine = older(fine, t)
		default:
			small = older(small, t)
		}
	}
	switch {
	case fine != nil:
		fine.evictTo(fine.firstSmall)
	case oversized != nil && (small == nil || oversized.canShrink()):
		oversized.shrink()
	case small != nil:
		small.evictTo(absent)
	default:
		return false
	}
	return true
}

// evictTo is for a texture out of view, which may as well be absent if it fails.
func (t *texture) evictTo(level int) {
	if level == absent || t.show(level) != nil {
		t.replace(nil, absent)
	}
	t.evicted, t.grant = true, t.level
}

func (t *texture) canShrink() bool {
	return t.grant >= t.firstSmall || t.bytes(t.grant) <= t.set.spare()
}

// shrink brings a texture in view down to its grant. With no room for both sizes
// at once, it goes by way of its small levels.
func (t *texture) shrink() {
	s := t.set
	if t.grant < t.firstSmall && t.canShrink() {
		if !gpu.FeaturesOf(s.device).Has(gpu.Streaming) || !t.holds(t.level, t.grant) || t.bytes(t.grant) > copyLimit {
			s.startJob(t, t.grant)
			return
		}
		if t.copyDown(s.device.(gpu.Streamer), t.grant) == nil {
			return
		}
	}
	t.replace(nil, absent)
	for level := max(t.grant, t.firstSmall); level <= t.last() && t.show(level) != nil; level++ {
	}
	t.rejoin()
}
