package window

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/watch"
)

const (
	// busyPoll and idlePoll are how often a window that is not drawing looks for
	// news from other goroutines: while they work, and otherwise.
	busyPoll, idlePoll = 10 * time.Millisecond, 200 * time.Millisecond
	// statusInterval spaces frames that only report progress, which would take a
	// software rasteriser's cores from the workers.
	statusInterval = 250 * time.Millisecond
	// longestStep keeps animation from leaping after a stall.
	longestStep = 250 * time.Millisecond
	// shortestFrame bounds the rate where vsync does not, as under a virtual display.
	shortestFrame = 2 * time.Millisecond
)

// viewer is the state of the window.
type viewer struct {
	*config
	ctx    context.Context
	stop   context.CancelFunc
	log    *slog.Logger
	screen screen
	device gpu.Device
	cache  *diskcache.Cache

	// current is nil until there is a scene to draw, and the splash stands in.
	current, next *stage
	splash        splash

	entries []entry
	// cursor is the entry that was last asked for.
	cursor   int
	tasks    sync.WaitGroup
	reading  *task[source]
	lighting *task[*kiln.Environment]
	saving   []*task[string]
	// edited says that the watcher, which may be nil, has seen the scene's files change.
	watcher *watch.Watcher
	edited  atomic.Bool

	pointer    pointer
	keyboard   keyboard
	controls   []bindingGroup
	hud        hud
	fonts      panels.Fonts
	resolution resolution

	// dirty asks for a frame, and exposed only for the last one again.
	dirty, exposed, quit bool
	frames               int
	last                 kiln.FrameStats
	// drawnAt is when the last frame began, or zero if nothing has moved since.
	drawnAt time.Time
	// due is when the next frame may begin.
	due time.Time
	// building says that close has left builds running.
	building bool
}

func newViewer(ctx context.Context, c *config, s screen, device gpu.Device, cache *diskcache.Cache, log *slog.Logger) *viewer {
	v := &viewer{
		config: c, log: log, screen: s, device: device, cache: cache, controls: bindingGroups, pointer: pointer{step: 1},
		keyboard: keyboard{held: map[glfw.Key]bool{}, tapped: map[glfw.Key]bool{}},
		hud:      hud{hidden: !c.overlay},
	}
	v.ctx, v.stop = context.WithCancel(ctx)
	for i, name := range c.scenes {
		v.entries = append(v.entries, entry{name: name, index: i, flags: c.Flags})
	}
	return v
}

// start shows the splash, and begins on the files and the renderer together.
func (v *viewer) start() (err error) {
	v.open(0)
	if v.Environment != "" {
		v.openEnvironment(v.Environment)
	}
	if err := v.showSplash(); err != nil {
		return err
	}
	if v.next, err = v.newStage(false); err != nil || v.reading.finished() {
		return err
	}
	return v.queueFirstFrame(v.next)
}

func (v *viewer) run() error {
	err := v.start()
	for err == nil && !v.quit {
		err = v.turn()
	}
	return err
}

// turn is one pass of the loop: draw if there is cause, then take in events.
func (v *viewer) turn() error {
	if err := v.ctx.Err(); err != nil {
		return err
	}
	if err := v.receive(); err != nil {
		return err
	}
	timeout, err := v.paint()
	if err != nil || v.quit {
		return err
	}
	for _, e := range v.screen.wait(timeout) {
		e.apply(v)
	}
	return nil
}

// paint brings the window up to date, and returns how long it may then sleep.
func (v *viewer) paint() (sleep time.Duration, err error) {
	if v.current == nil {
		return busyPoll, v.showSplash()
	}
	s := v.current
	// A script's frames are counted even if nobody can see them.
	if visible := v.fit(s); !visible && v.Frames == 0 {
		v.drawnAt = time.Time{}
		return idlePoll, nil
	}
	if early := time.Until(v.due); early > 0 {
		return early, nil
	}

	thrust := v.keyboard.thrust()
	v.updateGuides()
	if s.followOutline(); !s.grid.shown {
		s.measure()
	}
	s.camera.aim(s.Renderer)
	s.Settings.TintFallbacks = v.hud.tinted
	v.watchProblems()
	v.announceWarnings()
	looking := v.pointer.drag == turning && s.Settings.CameraWorld != v.hud.shown.settings.CameraWorld // in flight, that does not glide
	moving := s.camera.Moving() || looking || s.camera.flying && thrust != (mgl64.Vec3{})
	if v.Frames == 0 {
		s.Settings.RenderScale = v.resolution.scale(moving, time.Now())
	}
	if v.Frames > 0 || v.dirty || moving || s.playback.playing() || v.behind() {
		return 0, v.frame(thrust, moving)
	}

	v.drawnAt = time.Time{}
	if v.exposed {
		v.exposed = false
		err = s.Present()
	}
	if v.reading != nil || v.lighting != nil || v.next != nil || len(v.saving) > 0 || s.Progress().Pending > 0 ||
		s.grid.arrival != nil || s.edges.arrival != nil || s.Settings.RenderScale != 0 {
		return busyPoll, err
	}
	return idlePoll, err
}

// behind reports that a still scene needs a frame all the same.
func (v *viewer) behind() bool {
	s, now := v.current, v.status()
	if workers, _ := s.Threads(); workers == 0 && now.pending > 0 {
		return true // frames do the building
	}
	// Until a build ends, another frame of fallbacks would look like the last.
	waiting := v.last.Pending > 0 && now.pending > 0 && now.done == v.hud.shown.done && now.uploads == 0 && s.Settings == v.hud.shown.settings
	if !waiting && !s.Idle() {
		return true
	}
	stale := now != v.hud.shown || now.pending > 0
	reworded := now.notice != v.hud.shown.notice || now.fonts != v.hud.shown.fonts
	return stale && (!v.hud.hidden || waiting || reworded) && time.Since(v.hud.shownAt) >= statusInterval
}

// fit gives a stage the window's size, and reports whether the window has one.
func (v *viewer) fit(s *stage) (visible bool) {
	width, height := v.screen.size()
	if width < 1 || height < 1 {
		return false
	}
	limit := v.device.Caps().MaxTextureSize
	width, height = min(width, limit), min(height, limit)
	if width != s.Settings.Width || height != s.Settings.Height {
		s.Settings.Width, s.Settings.Height, v.dirty = width, height, true
		if !s.empty() && !s.camera.touched {
			_ = s.resetCamera() // it was reported when the scene opened
		}
	}
	return true
}

func (v *viewer) frame(thrust mgl64.Vec3, moving bool) error {
	s, start := v.current, time.Now()
	// After a rest, the camera starts as if one frame had passed, and animation as if none had.
	elapsed, step := app.FrameStep, time.Duration(0)
	if !v.drawnAt.IsZero() {
		elapsed = min(start.Sub(v.drawnAt), longestStep)
		if step = elapsed; v.Frames > 0 {
			step = app.FrameStep
		}
	}
	s.camera.advance(elapsed, thrust)
	step, err := s.advance(step)
	if err != nil {
		return err
	}
	if err := s.panels.Show(v.view()); err != nil {
		return err
	}
	stats, err := s.Frame(v.ctx, step)
	if err != nil {
		return err
	}
	if err := s.Present(); err != nil {
		return err
	}
	v.splash.release()

	v.hud.record(stats, time.Since(start), s.Settings)
	v.resolution.record(s.Settings.RenderScale, time.Since(start)-stats.Wait, moving, time.Now())
	if v.Stats != "" {
		s.stats.AddFrame(stats)
	}
	v.last, v.drawnAt, v.dirty, v.exposed = stats, start, false, false
	v.frames++
	v.quit = v.quit || v.frames == v.Frames
	switch {
	case v.Realtime:
		// A late frame is not made up for, as on a display.
		if v.due = v.due.Add(app.FrameStep); v.due.Before(start) {
			v.due = start.Add(app.FrameStep)
		}
	case !s.Settings.NoVSync:
		v.due = start.Add(shortestFrame)
	}
	return nil
}

// close waits for the screenshots but not for builds, and writes the reports of the last stage.
func (v *viewer) close() error {
	v.stop()
	v.watcher.Close()
	v.tasks.Wait()
	var errs []error
	for _, t := range v.saving {
		errs = append(errs, t.err)
	}
	if s := v.current; s != nil {
		errs = append(errs, v.Report(s.Renderer, v.device.Caps(), &s.stats, v.log), v.CheckStrict(s.source.Source))
	}
	for _, s := range [...]*stage{v.current, v.next} {
		if s != nil {
			building, err := app.Abandon(s.Renderer)
			v.building, errs = v.building || building, append(errs, err)
		}
	}
	v.splash.release()
	return errors.Join(errs...)
}
