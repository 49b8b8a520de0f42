package window

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/cmd/viewer/internal/inspect"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
	"github.com/kiln-render/kiln/pso"
)

// A notice stays for noticeTime, and for noticeTimePerByte more.
const noticeTime, noticeTimePerByte = 1500 * time.Millisecond, 30 * time.Millisecond

// hud is what the overlay has to say.
type hud struct {
	hidden, help, tinted, grid, edges bool
	inspecting                        bool
	tab                               tab
	// monitorFlipped says that the user has opened the monitor, or closed a demo's.
	monitorFlipped bool

	notice string
	// noticeEnd is zero until a frame has shown the notice.
	noticeEnd time.Time
	problem   string
	// rendererProblem is the renderer's last complaint, which the user may have dismissed.
	rendererProblem string

	frames []panels.Frame
	// backlog is the most that frames have lacked since they last lacked nothing.
	backlog int

	shown   status
	shownAt time.Time
}

// status is all that changes on the overlay while the user does nothing. It
// leaves out the graph, or each frame would call for another.
type status struct {
	settings                                           kiln.Settings
	scale                                              float64
	done, pending, uploads, fallback, general, skipped int
	progress                                           panels.Progress
	notice                                             string
	look                                               pso.Key
	fonts                                              int
}

func (v *viewer) status() status {
	if h := &v.hud; !h.noticeEnd.IsZero() && time.Now().After(h.noticeEnd) {
		h.notice = ""
	}
	p := v.current.Progress()
	return status{
		settings: v.current.Settings, scale: v.screen.scale(),
		done: p.Done, pending: p.Pending, uploads: p.Uploads, fallback: v.last.Fallback, general: v.last.General, skipped: v.last.Skipped,
		progress: v.progress(), notice: v.hud.notice, look: v.current.look().Key, fonts: v.fonts.Version(),
	}
}

func (v *viewer) notify(format string, args ...any) {
	v.hud.notice, v.hud.noticeEnd, v.dirty = fmt.Sprintf(format, args...), time.Time{}, true
}

// complain shows an error, unless it is nil, until it is dismissed or a file opens.
func (v *viewer) complain(err error) {
	if err != nil {
		v.log.Error(err.Error())
		v.hud.problem, v.dirty = err.Error(), true
	}
}

// watchProblems shows a refused reload or a failed PSO, which the renderer has logged.
func (v *viewer) watchProblems() {
	h, problem := &v.hud, ""
	if err := v.current.ReloadErr(); err != nil {
		problem = "Not reloaded: " + err.Error()
	} else if failures := v.current.Failures(); len(failures) > 0 {
		problem = fmt.Sprintf("%s cannot be drawn: %v", app.Count(len(failures), "material"), failures[0])
	}
	if problem == h.rendererProblem {
		return
	}
	if problem != "" || h.problem == h.rendererProblem {
		h.problem, v.dirty = problem, true
	}
	h.rendererProblem = problem
}

// record follows a frame that took so long, presenting included.
func (h *hud) record(stats kiln.FrameStats, took time.Duration, settings kiln.Settings) {
	if len(h.frames) == panels.GraphFrames {
		h.frames = slices.Delete(h.frames, 0, 1)
	}
	h.frames = append(h.frames, panels.Frame{Total: took, Wait: stats.Wait, Fallback: stats.Fallback > 0})
	h.shown.settings, h.shownAt = settings, time.Now()
	if h.notice != "" && h.noticeEnd.IsZero() {
		h.noticeEnd = h.shownAt.Add(noticeTime + noticeTimePerByte*time.Duration(len(h.notice)))
	}
}

// progress returns what the user is waiting for. It has no label if that is nothing.
func (v *viewer) progress() panels.Progress {
	switch {
	case v.reading != nil:
		return v.reading.report()
	case v.lighting != nil:
		return v.lighting.report()
	case v.next != nil && v.next.Progress().Pending > 0:
		return panels.Progress{Label: v.next.lanes.activity(), Fraction: v.next.Progress().Fraction()}
	case v.next != nil:
		return panels.Progress{Label: "Preparing the first frame", Fraction: 1}
	case v.current == nil:
		return panels.Progress{}
	}
	p := v.current.Progress()
	lacked := min(v.last.Pending, p.Pending)
	label, left := v.current.lanes.activity(), lacked+p.Reloading+p.Uploads
	if p.Reloading > 0 {
		label = "Reloading shaders"
	} else if lacked == 0 {
		label = "Loading textures and meshes"
	}
	if v.hud.backlog = max(v.hud.backlog, left); left == 0 {
		v.hud.backlog = 0
		return panels.Progress{}
	}
	return panels.Progress{Label: label, Fraction: 1 - float64(left)/float64(v.hud.backlog)}
}

// view describes the overlay for the frame that is about to be drawn.
func (v *viewer) view() *panels.View {
	s, h := v.current, &v.hud
	h.shown = v.status()
	view := &panels.View{Width: s.Settings.Width, Height: s.Settings.Height, Scale: h.shown.scale, Notice: h.notice, Error: h.problem}
	if h.help {
		view.Help = v.help()
	}
	if h.hidden {
		return view
	}

	view.Title, view.Subtitle = filepath.Base(s.entry.name), s.summary
	if len(v.entries) > 1 {
		view.Subtitle = fmt.Sprintf("%d of %d · %s", s.entry.index+1, len(v.entries), s.summary)
	}
	if s.Settings.DebugView != kiln.DebugOff {
		view.Title += " · " + v.debugViewName()
	}
	if s.outline.isolated != none {
		view.Title += " · isolated"
	}
	warnings := s.warnings()
	if len(warnings) > 0 {
		view.Warnings = app.Count(len(warnings), "warning")
	}
	if view.Marker = s.marker(); h.inspecting {
		view.Inspector = v.inspector(warnings)
	}
	if h.grid {
		view.Axes = s.axes()
	}
	if view.Hint = "H for keys"; s.camera.flying {
		view.Hint = "Flying: W A S D move, Q E down and up, drag looks, G lands"
	}
	if h.shown.progress.Label != "" {
		view.Progress = &h.shown.progress
	}
	view.Timeline, view.Monitor = s.playback.timeline(), v.monitor()
	return view
}

func (v *viewer) monitor() *panels.Monitor {
	s := v.current
	workers, _ := s.Threads()
	counts := s.PSOStats()
	// A demo is about the monitor, and starts with it open where that leaves room for the scene.
	roomy := s.playback.Demo != nil && float64(s.Settings.Width)/v.screen.scale() >= 700
	m := &panels.Monitor{
		Open:   roomy != v.hud.monitorFlipped,
		Frames: v.hud.frames, Serial: workers == 0, Policy: s.Settings.Policy, Specialize: s.Settings.Specialize, Tinted: v.hud.tinted,
		Pending: counts.Pending, Built: counts.Built, Cached: counts.Restored, Fallback: v.last.Fallback, General: v.last.General, Skipped: v.last.Skipped,
	}
	m.Lanes, m.Now = s.lanes.snapshot(max(workers, 1), time.Now())
	if stall, ok := s.LatestStall(); ok {
		m.Stall = &stall
	}
	return m
}

var english = message.NewPrinter(language.English)

// summarise gives the size of a model.
func summarise(facts *inspect.Facts) string {
	switch {
	case facts == nil:
		return "drop a .glb, .gltf or .hdr file here"
	case len(facts.Meshes) == 0:
		return "it has no meshes"
	default:
		return english.Sprintf("%d triangles · %s", facts.Triangles, app.Count(len(facts.Materials), "material"))
	}
}
