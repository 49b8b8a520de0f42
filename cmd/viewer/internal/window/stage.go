package window

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/camera"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// stage is a renderer with what it shows. One model replaces another on the same
// stage. A demo brings passes of its own, and a cold start wants no PSO to exist,
// so they get a new stage, which is made ready while the old one goes on drawing.
type stage struct {
	*kiln.Renderer
	panels *panels.Panels
	lanes  *lanes
	cold   bool
	// patient stages are not shown until the scene's own PSOs are built.
	patient bool
	// basics are the PSOs that an empty scene needs.
	basics map[pso.Key]bool
	opened time.Time
	stats  app.Stats
	// logged has the renderer's warnings, of which lasting are those from before any scene.
	logged  *warnings
	lasting []string

	// The rest is zero until it has a scene.
	entry    entry
	source   source
	summary  string
	playback playback
	camera   viewpoint
	outline  *outline
	// surveyed is how many instances a demo had when its outline was made.
	surveyed    int
	grid, edges guide
	// announced are the warnings that the user has been told of.
	announced []string
}

// freshShaders adds a line that does nothing, and that no driver has seen before,
// to the pixel shader of each material.
func freshShaders() hlms.Listener {
	line := fmt.Sprintf("if( gl_FragCoord.x < -%d.0 ) outColor.r = 0.0;", 1+rand.IntN(1<<24))
	return hlms.Listener{Name: "cold start", PreparePassHash: func(h *hlms.Hlms, _ *hlms.Pass) {
		h.SetPiece("custom_ps_posExecution", line, hlms.NoTid)
	}}
}

// ownTemplates reports that the user's pieces may need the extension point of freshShaders.
func (c *config) ownTemplates() bool { return c.Templates != "" || len(c.Libraries) > 0 }

func (v *viewer) newStage(cold bool) (*stage, error) {
	logged := new(warnings)
	options, err := v.Options(v.cache, v.logTo(logged))
	if err != nil {
		return nil, err
	}
	s := &stage{lanes: new(lanes), logged: logged, cold: cold, opened: time.Now(), basics: map[pso.Key]bool{}}
	options.OnBuild, options.HotReload = app.Both(options.OnBuild, s.lanes.record), v.ownTemplates() || len(v.Workspaces) > 0
	options.Settings.Finish, options.Settings.NoVSync = v.Stats != "", v.Frames > 0
	if v.current != nil {
		options.Settings = inherit(v.current.Settings, options.Settings)
	}
	if cold {
		if options.Cache = nil; !v.ownTemplates() {
			options.Listeners = []hlms.Listener{freshShaders()}
		}
	}
	if s.Renderer, err = kiln.New(v.device, options); err != nil {
		return nil, err
	}
	s.lasting = logged.list()
	s.patient = !cold && (v.RequireWarm || v.WarmUp && s.Settings.Policy == kiln.Wait)
	v.fit(s)
	if err := v.startBasics(s); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// inherit returns the user's settings, but for those that belong to the scene.
func inherit(user, own kiln.Settings) kiln.Settings {
	user.Shadows, user.Samples, user.Background, user.NoEnvironment = own.Shadows, own.Samples, own.Background, own.NoEnvironment
	return user
}

func (v *viewer) startBasics(s *stage) (err error) {
	if s.panels, err = panels.New(s.Renderer, &v.fonts); err != nil {
		return err
	}
	list, err := s.PSOs(false)
	for _, p := range list {
		s.basics[p.Key] = true
	}
	return err
}

// queueFirstFrame starts on the PSOs that the first frame would wait for.
func (v *viewer) queueFirstFrame(s *stage) error {
	list, err := s.PSOs(false)
	if err != nil {
		return err
	}
	wanted := map[pso.Key]bool{}
	for _, p := range list {
		wanted[p.Key] = s.basics[p.Key] || p.Optional || s.patient && v.WarmUp
	}
	background := kiln.BuildOptions{Background: true}
	if v.RequireWarm && !v.WarmUp && v.cache != nil && !s.cold {
		if _, err := s.ApplyCache(v.ctx, kiln.ApplyOptions{BuildOptions: background, Limit: math.MaxInt}); err != nil {
			return err
		}
	}
	background.Select = func(key pso.Key) bool { return wanted[key] }
	return s.WarmUp(v.ctx, kiln.WarmUpOptions{BuildOptions: background})
}

// cachedStartBudget is how much longer the splash may stay, for a scene that is in the cache.
const cachedStartBudget = time.Second

// finishWarmUp readies a patient stage's first frame in full. It tries the same
// behind the splash if that needs no compiler, so a second launch shows no fallback.
func (v *viewer) finishWarmUp(s *stage, behindSplash bool) error {
	var options kiln.WarmUpOptions
	if wanted := s.patient || behindSplash && v.cached(s); !v.WarmUp || !wanted {
		return nil
	}
	if !s.patient {
		options.Budget = cachedStartBudget
	}
	err := s.WarmUp(v.ctx, options)
	if errors.As(err, new(*kiln.Failure)) {
		return nil // the frame that needs it will report it
	}
	return err
}

func (v *viewer) cached(s *stage) bool {
	list, err := s.PSOs(false)
	return err == nil && v.cache != nil && !slices.ContainsFunc(list, func(p kiln.PSO) bool {
		_, found := v.cache.Peek(pso.RequestLayer, p.Key)
		return !found
	})
}

func (s *stage) empty() bool { return s.playback.Content == nil }

// ready reports that the first frame would not wait, or that only a frame can build.
func (s *stage) ready() bool {
	workers, _ := s.Threads()
	return !s.empty() && (workers == 0 || s.Progress().Pending == 0)
}

func (s *stage) aspect() float32 { return float32(s.Settings.Width) / float32(s.Settings.Height) }

// show replaces the stage's model, unless the source cannot be added. A missing
// animation or camera is an error too, but the scene is shown all the same.
func (s *stage) show(e entry, source source) error {
	content, err := e.flags.Add(s.Renderer, source.Source)
	if err != nil {
		return err
	}
	if !s.empty() {
		s.grid.remove(s.Scene())
		s.edges.remove(s.Scene())
		s.logged.replace(s.lasting)
		err = s.playback.Instance.Remove()
	}
	s.entry, s.source, s.summary, s.announced = e, source, summarise(source.facts), nil
	s.playback, s.camera = playback{Content: content}, viewpoint{}
	err = errors.Join(err, s.playback.start(e.flags, s.Scene()), s.stepDemo(), s.resetCamera())
	s.survey()
	return err
}

// resetCamera returns to the view that the scene opened with. If the flags name a
// camera that it lacks, that is the view of the whole scene.
func (s *stage) resetCamera() (err error) {
	var shot app.Shot
	s.withoutGrid(func() { shot, err = s.entry.flags.Shot(s.Scene(), s.playback.Demo, s.aspect()) })
	if err != nil || s.entry.dropped {
		shot = s.overview()
	}
	s.camera.cutTo(shot)
	s.measure()
	return err
}

func (s *stage) measure() { s.withoutGrid(func() { s.camera.measure(s.Scene()) }) }

func (s *stage) overview() (shot app.Shot) {
	s.withoutGrid(func() { shot = s.entry.flags.Overview(s.Scene(), s.aspect()) })
	return shot
}

// cameras returns the scene's, and the one in use or -1.
func (s *stage) cameras() (cameras []scene.PlacedCamera, index int) {
	cameras, placed := s.Scene().Cameras(), s.camera.shot.Placed
	return cameras, slices.IndexFunc(cameras, func(c scene.PlacedCamera) bool { return placed != nil && c.Node == placed.Node })
}

// chooseCamera takes an index that the scene lacks for the view of the whole.
func (s *stage) chooseCamera(index int) {
	if cameras, _ := s.cameras(); index >= 0 && index < len(cameras) {
		s.camera.cutTo(app.Shot{Lens: cameras[index].Camera, Placed: &cameras[index]})
	} else {
		s.camera.cutTo(s.overview())
	}
	s.camera.touched = true
}

func (s *stage) stepDemo() error {
	if d := s.playback.Demo; d != nil && d.Step != nil {
		return d.Step(s.Scene(), s.playback.clock)
	}
	return nil
}

// advance plays on by step and aims the camera. It returns what is left for the frame to play.
func (s *stage) advance(step time.Duration) (time.Duration, error) {
	if step = time.Duration(float64(step) * s.playback.speed()); s.playback.paused {
		step = 0
	}
	if s.playback.playing() {
		s.playback.clock += step.Seconds()
	}
	if err := s.stepDemo(); err != nil {
		return 0, err
	}
	switch c := &s.camera; {
	case c.shot.Scripted:
		c.Cut(camera.FromOrbit(s.playback.Demo.Camera(s.playback.clock)))
	case c.shot.Placed != nil:
		// Ahead of the frame, or an animated camera would lag by one.
		s.Scene().Animate(step.Seconds())
		step = 0
	}
	s.camera.aim(s.Renderer)
	return step, nil
}
