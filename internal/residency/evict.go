package residency

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
)

// copyLimit is the most that a software device copies without lengthening a
// frame. A larger texture is made again from its image.
const copyLimit = 2 << 20

// mayEvictFor reports that a texture lacks more room than the jobs under way will
// free, and can have some made. Only what is in view displaces what has users.
func (s *Set) mayEvictFor(t *texture, elbowRoom int64) bool {
	return t.bytes(t.grant)+elbowRoom > s.spare()+s.leaving() && (s.idleTextures.idle.Len() > 0 || t.inView() && s.victim() != nil)
}

// makeRoom evicts one texture for the most urgent that lacks room.
func (s *Set) makeRoom() (done bool, err error) {
	i := slices.IndexFunc(s.waiting, func(t *texture) bool { return t.job == nil && t.level > t.grant })
	if i < 0 || !s.mayEvictFor(s.waiting[i], s.elbowRoom()) {
		return true, nil
	}
	s.evict()
	return false, s.pursueWaiting()
}

// keepToBudget evicts at once, after the budget has been lowered.
func (s *Set) keepToBudget() {
	for s.spare() < 0 && s.evict() {
	}
}

// evict frees some memory, or has it freed soon, unless nothing can be spared.
func (s *Set) evict() bool {
	if s.idleTextures.freeOldest() {
		return true
	}
	switch t := s.victim(); {
	case t == nil:
		return false
	case t.inView():
		t.shrink()
	case t.level < t.firstSmall:
		t.evictTo(t.firstSmall)
	default:
		t.evictTo(absent)
	}
	return true
}

// victim chooses the finer levels of what has been out of view for longest, then
// those that the view does not need, and last the small levels.
func (s *Set) victim() *texture {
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
		return fine
	case oversized != nil && (small == nil || oversized.canShrink()):
		return oversized
	default:
		return small
	}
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
