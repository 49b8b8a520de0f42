package warmup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/pso"
)

// maxFruitless is how many children in a row may die with nothing to show for it.
const maxFruitless = 3

// supervisor sees a warm-up through, with as many children as that takes.
type supervisor struct {
	flags     *warmUpFlags
	arguments []string
	began     time.Time
	screen    *screen
	log       *slog.Logger

	tasks []task
	// finished holds the tasks that no child need look at again, and settled the PSOs.
	finished map[int]bool
	settled  map[pso.Key]bool
	children int
	// bereaved says that a child has died.
	bereaved bool

	tally
}

func newSupervisor(f *warmUpFlags, arguments []string, began time.Time, screen *screen, log *slog.Logger) *supervisor {
	return &supervisor{
		flags: f, arguments: arguments, began: began, screen: screen, log: log,
		finished: map[int]bool{}, settled: map[pso.Key]bool{},
		tally: tally{failures: map[pso.Key]failure{}, badScenes: map[int]string{}, kept: map[string]bool{}},
	}
}

// run warms the scenes up, or with none the cache's own list. Its error says why it
// stopped early; what went wrong on the way is in the tally.
func (s *supervisor) run(ctx context.Context, scenes []string) error {
	for id, scene := range scenes {
		s.tasks = append(s.tasks, task{ID: id, Scene: scene})
	}
	if len(scenes) == 0 {
		s.tasks = []task{{Replay: true}}
	}
	for fruitless := 0; len(s.finished) < len(s.tasks); {
		before := len(s.finished) + len(s.settled)
		remaining := slices.DeleteFunc(slices.Clone(s.tasks), func(t task) bool { return s.finished[t.ID] })
		l, err := s.dispatch(ctx, orders{Tasks: remaining})
		if err != nil || l.death == "" {
			return err
		}
		s.bereaved = true
		if len(l.building)+len(l.loading) > 0 {
			s.log.Warn("the child process " + l.death + "; trying what it was doing again, one thing at a time")
			if err := s.isolate(ctx, l); err != nil {
				return err
			}
		} else if len(s.finished) == len(s.tasks) {
			return fmt.Errorf("the child process %s as it closed the device", l.death)
		}

		if len(s.finished)+len(s.settled) > before {
			fruitless = 0
		} else if fruitless++; fruitless == maxFruitless {
			return fmt.Errorf("giving up after %d tries with no progress: the child process %s", fruitless, l.death)
		}
	}
	return nil
}

// dispatch runs a child. Its death is no error, but a failure that it reports is.
func (s *supervisor) dispatch(ctx context.Context, o orders) (*life, error) {
	o.Began, o.Settled = s.began, slices.Collect(maps.Keys(s.settled))
	l, err := s.spawn(ctx, o)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil && l.stop != nil && l.stop.Text != "":
		return nil, errors.New(l.stop.Text)
	}
	return l, err
}

// isolate retries what a child was doing when it died, and sets aside each thing
// that kills a child by itself.
func (s *supervisor) isolate(ctx context.Context, dead *life) error {
	psos, scenes := dead.building, dead.loading
	for fruitless := 0; fruitless < maxFruitless; {
		o, ids := orders{Careful: true}, slices.Collect(maps.Keys(scenes))
		for key, b := range psos {
			if !s.settled[key] {
				o.Suspects, ids = append(o.Suspects, key), append(ids, b.task)
			}
		}
		slices.Sort(ids)
		for _, id := range slices.Compact(ids) {
			o.Tasks = append(o.Tasks, s.tasks[id])
		}
		if len(o.Tasks) == 0 {
			return nil
		}

		l, err := s.dispatch(ctx, o)
		if err != nil {
			return err
		}
		if l.death == "" {
			break
		}
		for key, b := range l.building {
			s.fail(key, failure{name: b.name, cause: "set aside: the child process " + l.death + " while building it"})
		}
		for id := range l.loading {
			s.reject(id, fmt.Sprintf("%q: set aside: the child process %s while loading it", s.tasks[id].Scene, l.death))
			delete(scenes, id)
			s.abandon(psos, func(b build) bool { return b.task == id })
		}
		if len(l.building)+len(l.loading) == 0 {
			fruitless++
		}
	}
	s.abandon(psos, func(build) bool { return true })
	return nil
}

// abandon fails the suspects that no careful child has got to.
func (s *supervisor) abandon(suspects map[pso.Key]build, which func(build) bool) {
	for key, b := range suspects {
		if !s.settled[key] && which(b) {
			s.fail(key, failure{name: b.name, cause: "a child process died while building it, and it could not be tried again"})
		}
	}
}

func (s *supervisor) fail(key pso.Key, f failure) { s.settled[key], s.failures[key] = true, f }

func (s *supervisor) reject(task int, cause string) {
	s.finished[task], s.badScenes[task] = true, cause
}

// hear takes in a message from a child with those orders.
func (s *supervisor) hear(l *life, o orders, m message) {
	l.heard = time.Now()
	switch m.Kind {
	case printed:
		fmt.Fprint(s.screen, m.Text)
	case opened:
		if l.opened = true; !o.Careful {
			s.device = m.Device
		}
	case entered:
		l.loading[m.Task] = l.heard
	case left:
		delete(l.loading, m.Task)
	case started:
		l.building[m.Key] = build{m.Task, m.Text, l.heard}
	case built:
		s.settle(m, l.building[m.Key])
		delete(l.building, m.Key)
	case explained:
		s.fail(m.Key, failure{s.failures[m.Key].name, m.Text})
	case kept:
		s.kept[m.Text] = true
	case handedOut:
		if m.Text != "" {
			s.badScenes[m.Task] = m.Text
		}
		if !o.Careful { // that one passes over most of a task
			s.finished[m.Task] = true
		}
	case traced:
		s.trace.add(m.Trace, s.children)
	case stopped:
		l.stop = &m
	}

	label := app.Count(len(s.settled), "PSO")
	if len(s.tasks) > 1 {
		label = fmt.Sprintf("%d/%d scenes, %s", len(s.finished), len(s.tasks), label)
	}
	if o.Careful {
		m.Share = 0 // of a task that may be counted already
	}
	s.screen.advance((float64(len(s.finished))+m.Share)/float64(len(s.tasks)), label)
}

func (s *supervisor) settle(m message, b build) {
	s.settled[m.Key] = true
	s.expanded += m.Work.Expanded
	s.stages += m.Work.Stages
	outcome := "built"
	switch {
	case m.Text != "":
		outcome = "failed"
		s.fail(m.Key, failure{b.name, m.Text})
	case m.Work.Restored:
		outcome = "restored"
		s.restored++
	default:
		s.built++
	}
	s.log.Debug(outcome+" "+b.name, "ms", time.Since(b.since).Milliseconds())
}
