package residency

import (
	"slices"

	"github.com/kiln-render/kiln/internal/schedule"
)

// room is the budget's accounts. A job's memory is set aside before it starts,
// so that no decoded image waits for room.
type room struct {
	budget, used int64
	jobs         map[*job]struct{}
	// waiting holds the textures that are short of their grants, the most urgent first.
	waiting []*texture
	// evictor makes room in steps, like any other upload.
	evictor schedule.Load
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
		case !t.primed(max(t.grant, t.firstSmall)) || !t.primed(t.grant):
		case fine && !blocked && t.bytes(t.grant)+elbowRoom <= s.spare():
			s.startJob(t, t.grant)
		case t.small == nil && (!fine || !t.inView()):
			s.startJob(t, t.firstSmall)
		case !blocked:
			blocked = true // the less urgent must not take the room that is being made
			if s.mayEvictFor(t, elbowRoom) {
				s.scheduler.Load(&s.evictor, t.rank())
			}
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
	if t.small == nil || level >= t.level || s.frame < t.retryAt || !t.primed(level) {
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
