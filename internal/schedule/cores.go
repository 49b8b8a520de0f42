package schedule

import (
	"runtime"
	"time"

	"github.com/kiln-render/kiln/internal/clock"
)

const (
	// turnLength is for how long builds or decodes may start on a core that they
	// share. The kind with the more urgent work has turns of urgentTurn.
	turnLength = 40 * time.Millisecond
	urgentTurn = 120 * time.Millisecond
	// patience is how long a turn waits for the other kind's last job to end. One
	// that takes longer may be waiting for a disk, or for ever.
	patience = 150 * time.Millisecond
	// recheck is how often the cores are shared out while both kinds want them,
	// since the pool does not say when a build ends.
	recheck = 5 * time.Millisecond
)

// cores is what decides how many builds and heavy decodes may run.
type cores struct {
	// drawing says that frames need a core, and blocked that the render thread waits for loads.
	drawing, blocked bool
	held, closed     bool
	// reserved is how many cores the first frame has for itself.
	reserved  int
	bestBuild Class
	turn      turn
	timer     *time.Timer
}

// demand is the work of one kind.
type demand struct {
	queued, running int
	best            Class
}

const builds, decodes = 0, 1

// share sets the limits, and starts the decoders that they allow. It needs the lock.
func (s *Scheduler) share() {
	c := &s.cores
	if c.timer != nil {
		c.timer.Stop()
	}
	if c.closed {
		return
	}
	count := runtime.GOMAXPROCS(0)
	if c.held || c.reserved >= count && !c.blocked {
		s.pool.LimitBusy(0)
		return
	}
	s.startDecoders(light, lightDecoders)

	var work [2]demand
	if s.pool.Workers() > 0 {
		stats := s.pool.Stats()
		work[builds] = demand{stats.Pending - stats.Building, stats.Building, c.bestBuild}
	}
	work[decodes].running = len(s.loads.decoding[heavy].loads)
	if next := s.loads.startable(heavy); next != nil {
		work[decodes].queued, work[decodes].best = len(s.loads.waiting[heavy].loads), next.rank.Class
	}
	lanes := c.lanes(count, s.pool.Workers(), work, clock.Now())
	s.pool.LimitBusy(lanes[builds])
	s.startDecoders(heavy, lanes[decodes])

	if work[builds].total() > 0 && work[decodes].total() > 0 {
		if c.timer == nil {
			c.timer = time.AfterFunc(recheck, func() { s.reshare(func() {}) })
		}
		c.timer.Reset(recheck)
	}
}

func (d demand) total() int { return d.queued + d.running }

// lanes returns how many jobs of each kind may run.
func (c *cores) lanes(count, workers int, work [2]demand, now time.Time) [2]int {
	if !c.drawing || c.blocked {
		return [2]int{workers, count}
	}
	spare := max(count-1, 1)
	switch {
	case work[decodes].total() == 0:
		c.turn = turn{kind: builds, begun: true}
		return [2]int{spare, 0}
	case work[builds].total() == 0:
		c.turn = turn{kind: decodes, begun: true}
		return [2]int{0, spare}
	case spare == 1:
		return c.turn.lanes(work, now)
	}
	// Each has half, and what the other leaves.
	decoders := min(work[decodes].total(), max((spare+1)/2, spare-min(work[builds].total(), workers)))
	return [2]int{spare - decoders, decoders}
}

// turn says which kind has the one spare core.
type turn struct {
	kind int
	// begun is false while the other kind's last job is running. since is when that changed.
	begun bool
	since time.Time
}

func (t *turn) lanes(work [2]demand, now time.Time) (lanes [2]int) {
	own, other := work[t.kind], work[1-t.kind]
	length := turnLength
	if own.best > other.best {
		length = urgentTurn
	}
	if over := own.queued == 0 || t.begun && now.Sub(t.since) >= length; over && other.queued > 0 && other.running == 0 {
		*t, other = turn{kind: 1 - t.kind, since: now}, own
	}
	if !t.begun && (other.running == 0 || now.Sub(t.since) >= patience) {
		t.begun, t.since = true, now
	}
	if t.begun {
		lanes[t.kind] = 1
	}
	return lanes
}
