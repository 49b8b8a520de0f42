package warmup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// maxFruitless is how many children in a row may die with nothing to show for it.
const maxFruitless = 3

// Options steer [Run].
type Options struct {
	// Args are the child's command line, after the program's name.
	Args []string
	// Scenes are names for Child.Load. With none, the child rebuilds every PSO that its
	// cache and the shipped ones list.
	Scenes []string
	// Timeout is how long one PSO, or the loading of one scene, may take before the
	// child counts as hung. The default is two minutes.
	Timeout time.Duration
	// Progress, unless nil, is told the share that is done, from 0 to 1, and how many
	// scenes and PSOs are. It is called on Run's goroutine.
	Progress func(share float64, scenes, psos int)
	// Output gets what children print. Nil means standard error.
	Output io.Writer
	// Logger is warned of crashes. At the debug level it hears of each PSO, and Output
	// gets a crash's whole dump. Nil means slog.Default.
	Logger *slog.Logger
}

// supervisor sees a warm-up through, with as many children as that takes.
type supervisor struct {
	Options
	began time.Time
	tasks []task
	// finished holds the tasks that no child need look at again, and settled the PSOs.
	finished map[int]bool
	settled  map[pso.Key]bool
	children int
	// share is the most that Progress has been told.
	share float64

	report   Report
	failures map[pso.Key]failure
	// users holds the tasks that need each listed PSO, which is none for a spare.
	users    map[pso.Key][]int
	warnings map[int]int
	// badScenes has an error for each task that has one.
	badScenes map[int]string
	kept      map[string]bool
}

// Run starts this program again, as often as it takes to warm the scenes up. Its error
// says why it stopped early, and [Report.Err] what failed on the way. The report is
// never nil, and what it counts is on disk. Any goroutine may call Run.
func Run(ctx context.Context, o Options) (*Report, error) {
	switch {
	case IsChild():
		return new(Report), errors.New("warmup: a child has called Run; see IsChild")
	case o.Timeout < 0:
		return new(Report), fmt.Errorf("warmup: the timeout, %v, is negative", o.Timeout)
	case o.Output == nil:
		o.Output = os.Stderr
	}
	o.Timeout, o.Logger = cmp.Or(o.Timeout, 2*time.Minute), cmp.Or(o.Logger, slog.Default())
	s := &supervisor{
		Options: o, began: time.Now(), finished: map[int]bool{}, settled: map[pso.Key]bool{},
		failures: map[pso.Key]failure{}, badScenes: map[int]string{}, kept: map[string]bool{},
		users: map[pso.Key][]int{}, warnings: map[int]int{},
	}
	err := s.run(ctx)
	return s.conclude(), err
}

func (s *supervisor) run(ctx context.Context) error {
	for id, scene := range s.Scenes {
		s.tasks = append(s.tasks, task{ID: id, Scene: scene})
	}
	if len(s.Scenes) == 0 {
		s.tasks = []task{{Replay: true}}
	}
	for fruitless := 0; len(s.finished) < len(s.tasks); {
		before := len(s.finished) + len(s.settled)
		remaining := slices.DeleteFunc(slices.Clone(s.tasks), func(t task) bool { return s.finished[t.ID] })
		l, err := s.dispatch(ctx, orders{Tasks: remaining})
		if err != nil || l.death == "" {
			return err
		}
		s.report.Crashed = true
		if len(l.building)+len(l.loading) > 0 {
			s.Logger.Warn("the child process " + l.death + "; trying what it was doing again, one thing at a time")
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
		fmt.Fprint(s.Output, m.Text)
	case opened:
		if l.opened = true; !o.Careful {
			s.report.Backend, s.report.Device, s.report.Workers = m.Device.Backend, m.Device.Name, m.Device.Threads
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
	case listed:
		for _, key := range m.Spares {
			if s.users[key] == nil {
				s.users[key] = []int{}
			}
		}
		for _, key := range m.Needed {
			s.users[key] = append(s.users[key], m.Task)
		}
	case explained:
		s.fail(m.Key, failure{name: s.failures[m.Key].name, cause: m.Text, refused: true})
	case kept:
		s.kept[m.Text] = true
	case handedOut:
		if s.warnings[m.Task] = m.Warnings; m.Text != "" {
			s.badScenes[m.Task] = m.Text
		}
		if !o.Careful { // that one passes over most of a task
			s.finished[m.Task] = true
		}
	case traced:
		s.report.trace.add(m.Trace, s.children)
	case stopped:
		l.stop = &m
		s.report.DriverCacheHits += m.DriverCache.Hits
		s.report.DriverCacheMisses += m.DriverCache.Misses
	}

	if o.Careful {
		m.Share = 0 // of a task that may be counted already
	}
	s.share = max(s.share, min((float64(len(s.finished))+m.Share)/float64(len(s.tasks)), 1))
	if s.Progress != nil {
		s.Progress(s.share, min(len(s.finished), len(s.Scenes)), len(s.settled))
	}
}

func (s *supervisor) settle(m message, b build) {
	s.settled[m.Key] = true
	s.report.Expanded += m.Work.Expanded
	s.report.StagesCompiled += m.Work.Stages
	outcome := "built"
	switch {
	case m.Text != "":
		outcome = "failed"
		s.fail(m.Key, failure{name: b.name, cause: m.Text, refused: true})
	case m.Work.Restored:
		outcome = "restored"
		s.report.Restored++
	default:
		s.report.Built++
	}
	if m.Work.Compute && m.Text == "" {
		s.report.Compute++
	}
	s.Logger.Debug(outcome+" "+b.name, "ms", time.Since(b.since).Milliseconds())
}
