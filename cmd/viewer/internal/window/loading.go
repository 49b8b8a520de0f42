package window

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/cmd/viewer/internal/inspect"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
)

// entry is a scene in the list that the arrow keys step through.
type entry struct {
	name  string
	index int
	flags *app.Flags
	// dropped files are not what the flags' names and places were meant for.
	dropped bool
}

// source is a scene that has been read.
type source struct {
	app.Source
	// facts is nil for a demo.
	facts *inspect.Facts
	// warnings gains those of images that fail to decode later.
	warnings *warnings
}

// task is work on another goroutine. A nil task is none.
type task[T any] struct {
	file   string
	cancel context.CancelFunc
	// progress holds the bits of a fraction.
	progress atomic.Uint64
	done     chan struct{}
	result   T
	err      error
}

func start[T any](v *viewer, file string, work func(ctx context.Context, progress func(done, total int64)) (T, error)) *task[T] {
	ctx, cancel := context.WithCancel(v.ctx)
	t := &task[T]{file: file, cancel: cancel, done: make(chan struct{})}
	v.tasks.Go(func() {
		defer close(t.done)
		defer cancel()
		t.result, t.err = work(ctx, func(done, total int64) {
			t.progress.Store(math.Float64bits(float64(done) / float64(max(total, 1))))
		})
	})
	return t
}

func (t *task[T]) abandon() {
	if t != nil {
		t.cancel()
	}
}

func (t *task[T]) finished() bool {
	if t == nil {
		return false
	}
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (t *task[T]) report() panels.Progress {
	return panels.Progress{Label: "Loading " + filepath.Base(t.file), Fraction: math.Float64frombits(t.progress.Load())}
}

// open starts to read a scene of the list, in place of any that is being read.
func (v *viewer) open(index int) {
	e := v.entries[index]
	v.reading.abandon()
	v.cursor = index
	v.reading = start(v, e.name, func(ctx context.Context, progress func(done, total int64)) (read source, err error) {
		read.warnings = new(warnings)
		if read.Source, err = e.flags.Read(ctx, e.name, v.logTo(read.warnings), progress); err != nil || read.Model == nil {
			return read, err
		}
		read.facts = inspect.Of(read.Model)
		var lines []string
		for _, w := range read.facts.Warnings {
			lines = append(lines, app.Printable(w.String()))
		}
		read.warnings.replace(lines) // the log's say the same at greater length
		return read, nil
	})
}

func (v *viewer) openEnvironment(file string) {
	v.lighting.abandon()
	v.lighting = start(v, file, func(ctx context.Context, _ func(done, total int64)) (*kiln.Environment, error) {
		return kiln.LoadEnvironment(ctx, file, v.cache)
	})
}

// openDropped adds models to the list and opens the first, and lights it with an .hdr.
func (v *viewer) openDropped(files []string) {
	general := *v.Flags
	general.Scene, general.Variant, general.Animation, general.Camera, general.Time = -1, "", "", "", 0
	opened := false
	for _, file := range files {
		if strings.EqualFold(filepath.Ext(file), ".hdr") {
			v.openEnvironment(file)
			continue
		}
		index := slices.IndexFunc(v.entries, func(e entry) bool { return e.name == file })
		if index < 0 {
			index = len(v.entries)
			v.entries = append(v.entries, entry{name: file, index: index, flags: &general, dropped: true})
		}
		if !opened {
			v.open(index)
			opened = true
		}
	}
}

// receive takes in what other goroutines have finished. Its error ends the viewer.
func (v *viewer) receive() error {
	if t := v.lighting; t.finished() {
		v.lighting = nil
		if t.err != nil && v.current == nil && t.file == v.Environment {
			return t.err
		}
		v.light(t)
	}
	if t := v.reading; t.finished() {
		v.reading = nil
		err := t.err
		if err == nil {
			err = v.place(v.entries[v.cursor], t.result, false)
		} else if s := v.current; s != nil && s.entry.index == v.cursor {
			v.watchFiles(slices.Concat(s.source.Files, t.result.Files)) // an export may not have written them all yet
		}
		if err := v.refuse(err); err != nil {
			return err
		}
	}
	if v.current != nil && v.reading == nil && v.next == nil && v.edited.Swap(false) {
		v.open(v.current.entry.index)
	}
	v.saving = slices.DeleteFunc(v.saving, func(t *task[string]) bool {
		if !t.finished() {
			return false
		}
		if v.complain(t.err); t.err == nil {
			v.notify("Saved %s", t.result)
		}
		return true
	})
	if v.next != nil && v.next.ready() && (v.current != nil || v.lighting == nil) {
		return v.promote()
	}
	return nil
}

// refuse shows why a scene did not open. It returns the error if that leaves
// nothing to show, or if frames are being counted for a script.
func (v *viewer) refuse(err error) error {
	if err == nil || v.Frames > 0 {
		return err
	}
	if v.current == nil && v.next.empty() {
		if v.cursor+1 == len(v.entries) {
			return err
		}
		v.open(v.cursor + 1)
	}
	v.complain(err)
	return nil
}

func (v *viewer) light(t *task[*kiln.Environment]) {
	if v.complain(t.err); t.err != nil {
		return
	}
	for _, s := range [...]*stage{v.current, v.next} {
		if s != nil {
			s.Settings.Environment, s.Settings.NoEnvironment = t.result, false
			s.Settings.Skybox = s.Settings.Skybox || v.current != nil
		}
	}
	if v.current != nil {
		v.hud.problem = ""
		v.notify("Lit by %s; B hides the sky", filepath.Base(t.file))
	}
}

// place puts a scene on the stage that is drawing if it can, and otherwise on the next.
func (v *viewer) place(e entry, source source, cold bool) error {
	if s := v.current; s != nil && !cold && !s.cold && v.next == nil && s.source.Model != nil && source.Model != nil {
		before, again, mark := s.playback.Content, s.entry == e, s.bookmark()
		err := s.show(e, source)
		if s.playback.Content == before {
			return err
		}
		if again {
			err = errors.Join(err, s.resume(mark))
			v.notify("Reloaded %s", filepath.Base(e.name))
		}
		v.hud.problem = ""
		return errors.Join(err, v.begin())
	}

	s := v.next
	if s == nil || !s.empty() {
		var err error
		if s, err = v.newStage(cold); err != nil {
			return err
		}
	}
	err := s.show(e, source)
	if s.empty() {
		if s != v.next {
			err = errors.Join(err, s.Close())
		}
		return err
	}
	if v.next != nil && v.next != s {
		err = errors.Join(err, v.next.Close())
	}
	if v.next = s; v.current != nil {
		v.hud.problem = ""
	}
	if cold {
		s.Settings = v.current.Settings
	}
	return errors.Join(err, v.queueFirstFrame(s))
}

// promote lets the next stage take over.
func (v *viewer) promote() error {
	old, s := v.current, v.next
	v.current, v.next = s, nil
	if old != nil {
		s.Settings = inherit(old.Settings, s.Settings)
		if s.entry == old.entry {
			v.complain(s.resume(old.bookmark()))
		}
		if err := old.Close(); err != nil {
			return err
		}
	}
	if err := v.finishWarmUp(s, old == nil); err != nil {
		return err
	}
	s.stats.WarmUpMS = app.Milliseconds(time.Since(s.opened))
	v.last = kiln.FrameStats{}
	if err := v.begin(); err != nil || old != nil || v.cache == nil || v.RequireWarm {
		return err
	}
	_, err := s.ApplyCache(v.ctx, kiln.ApplyOptions{BuildOptions: kiln.BuildOptions{Background: true}})
	return err
}

// begin follows a change of the scene on show.
func (v *viewer) begin() error {
	s := v.current
	v.dirty, v.drawnAt, v.pointer.drag = true, time.Time{}, noDrag
	v.screen.setTitle(fmt.Sprintf("%s - Kiln", app.Printable(filepath.Base(s.entry.name))))
	v.watchFiles(s.source.Files)
	if !v.WarmUp {
		return nil
	}
	return s.WarmUp(v.ctx, kiln.WarmUpOptions{BuildOptions: kiln.BuildOptions{Background: true}, Thorough: !v.RequireWarm})
}
