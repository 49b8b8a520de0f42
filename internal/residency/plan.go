package residency

import (
	"cmp"
	"math"
	"slices"

	"github.com/kiln-render/kiln/internal/schedule"
)

const (
	// magnified is the scale from which level 0 is read.
	magnified = 1
	// literalScale keeps a literal texture whole until the others have lost four levels.
	literalScale = magnified * 16
	// lookAhead is how many levels finer than its need the view gets where there
	// is room, since each refinement decodes the image again.
	lookAhead = 2
	// Textures of different sizes on screen lose a level at different steps.
	coarseningStep = 0.25
	mostCoarsening = 24
	// secondsPerTexel is about what decoding a PNG takes.
	secondsPerTexel = 25e-9
)

// plan is the budget's division among the textures.
type plan struct {
	// settled says that every texture that has been asked for is whole.
	settled bool
	// crowded says that they would not all fit.
	crowded bool
	view    []*texture
	// coarsening is how many levels the view gets less than it needs.
	coarsening float64
	warned     bool
}

// Plan shares out the budget and starts the loads. It follows a frame's calls to
// Need and Want, and may be called again after more.
func (s *Set) Plan() error {
	if s.startFrame(); s.settled {
		return nil
	}
	s.grantLevels()
	return s.pursueAll()
}

func (s *Set) grantLevels() {
	s.asked = slices.DeleteFunc(s.asked, func(t *texture) bool { return t.freed })
	clear(s.view)
	s.view = s.view[:0]
	var whole demand
	s.settled = len(s.jobs) == 0
	for _, t := range s.asked {
		if t.inView() && t.users > 0 {
			s.view = append(s.view, t)
		}
		if t.grant = absent; t.users > 0 {
			t.grant, t.enough = t.finest, t.finest
			whole.add(t, t.finest)
			s.settled = s.settled && t.level == t.finest
		}
	}
	if s.crowded = whole.total() > s.budget && (!s.settled || s.used > s.budget); !s.crowded {
		s.coarsening = 0
		return
	}
	s.settled = false
	s.grantRest((s.budget - s.grantView()) / 2)
}

// demand adds up the memory that textures would take.
type demand struct {
	sum int64
	// swap is the most that one would hold on to while its finer self arrives.
	swap int64
}

func (d *demand) add(t *texture, level int) {
	d.sum += t.bytes(level)
	if level < t.firstSmall {
		d.swap = max(d.swap, t.bytes(level+1))
	}
}

func (d *demand) total() int64 { return d.sum + d.swap }

// levelFor returns the finest level that the view would read, were it coarser by
// some levels. Where it is to be finer, the small levels come free.
func (t *texture) levelFor(coarsening float64) int {
	level := int(min(max(math.Log2(magnified/float64(t.scale))+coarsening, 0), float64(t.last())))
	if coarsening < 0 {
		level = min(level, t.firstSmall)
	}
	return max(level, t.finest)
}

func (s *Set) viewDemand(coarsening float64) int64 {
	var d demand
	for _, t := range s.view {
		d.add(t, t.levelFor(coarsening))
	}
	return d.total()
}

// grantView returns the memory that it gives away.
func (s *Set) grantView() int64 {
	s.coarsen()
	granted := s.coarsening
	for ahead := float64(lookAhead); ahead > 0 && granted == 0; ahead-- {
		if s.viewDemand(-ahead) <= s.budget/2 {
			granted = -ahead
		}
	}
	for _, t := range s.view {
		t.grant, t.enough = t.levelFor(granted), t.levelFor(s.coarsening)
	}
	return s.viewDemand(granted)
}

// coarsen finds the least coarsening that fits the view into the budget.
func (s *Set) coarsen() {
	needed, before := s.viewDemand(0), s.coarsening
	if s.coarsening = 0; needed <= s.budget {
		return
	}
	for s.coarsening < mostCoarsening {
		s.coarsening += coarseningStep
		limit := s.budget
		if s.coarsening < before {
			limit -= limit / 8 // or a view at the limit would load and evict by turns
		}
		if s.viewDemand(s.coarsening) <= limit {
			break
		}
	}
	if !s.warned {
		s.warned = true
		s.log.Warn("the textures in view need more than the texture budget, so all are drawn coarser", "need", needed, "budget", s.budget)
	}
	s.budget = max(s.budget, s.viewDemand(mostCoarsening)) // no budget is worth a missing item
}

// grantRest gives the textures out of view equal shares, for their first decode.
// After that, finer levels wait until they are needed.
func (s *Set) grantRest(bytes int64) {
	share := bytes / int64(max(len(s.asked)-len(s.view), 1))
	for _, t := range s.asked {
		if t.inView() || t.users == 0 {
			continue
		}
		level := t.finest
		for level < t.last() && t.bytes(level) > share {
			level++
		}
		if t.evicted {
			level = t.level
		} else if t.small != nil && t.job == nil {
			level = min(t.level, max(level, t.firstSmall))
		}
		t.grant, t.enough = level, absent
	}
}

// pursueAll sends every texture on its way to its grant, the most urgent first.
func (s *Set) pursueAll() error {
	clear(s.waiting)
	s.waiting = s.waiting[:0]
	for _, t := range s.asked {
		if j := t.job; j != nil && j.outdated() {
			j.withdraw()
		}
		if t.job != nil {
			s.scheduler.Load(&t.job.load, t.rank())
		}
		if t.level > t.grant {
			s.waiting = append(s.waiting, t)
		} else if t.oversized() {
			t.primed(t.grant) // ahead of any eviction, which cannot wait
		}
	}
	slices.SortStableFunc(s.waiting, func(a, b *texture) int {
		first, second := a.rank(), b.rank()
		return cmp.Or(cmp.Compare(second.Class, first.Class), cmp.Compare(second.Worth, first.Worth))
	})
	s.keepToBudget()
	return s.pursueWaiting()
}

func (t *texture) rank() schedule.Rank {
	rank := schedule.Rank{Class: schedule.Predicted}
	if !t.inView() {
		return rank
	}
	rank.Worth = max(t.pixels, 1) / (float32(t.source.Width) * float32(t.source.Height) * secondsPerTexel)
	switch {
	case t.gpu == nil:
		rank.Class = schedule.Appears
	case t.level > t.enough:
		rank.Class = schedule.Improves
		rank.Worth *= float32(t.level - t.enough)
	}
	return rank
}
