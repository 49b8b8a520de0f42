package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/scene"
)

// FrameStep is the animation between two counted frames.
const FrameStep = time.Second / 60

// Pacer holds frames to 60 Hz. The zero value is ready to use.
type Pacer struct{ due time.Time }

// Wait sleeps until the next frame is due. A late one is not made up for, as on a display.
func (p *Pacer) Wait() {
	if p.due = p.due.Add(FrameStep); time.Now().After(p.due) {
		p.due = time.Now()
	}
	time.Sleep(time.Until(p.due))
}

// Player draws scenes with no window, one at a time.
type Player struct {
	*Engine
	Content *Content
	Stats   Stats

	flags *Flags
	shot  Shot
	// settings are those before any scene.
	settings kiln.Settings
	// used says that the renderer has had a scene, and replayed that it has had the cache.
	used, replayed bool
}

// OpenPlayer is OpenEmptyPlayer and Show. The scene is read while the driver starts.
func (f *Flags) OpenPlayer(ctx context.Context, name string, log *slog.Logger, adjust func(*kiln.Options)) (*Player, error) {
	var source Source
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var reading errgroup.Group
	reading.Go(func() (err error) {
		source, err = f.Read(ctx, name, log, nil)
		return err
	})
	p, err := f.OpenEmptyPlayer(ctx, log, adjust)
	if err != nil {
		cancel()
		_ = reading.Wait() // the device's failure is the one to tell
		return nil, err
	}
	if err = reading.Wait(); err == nil {
		err = p.Show(source)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// OpenEmptyPlayer opens an engine. adjust, unless nil, has the last word on the
// renderer's options.
func (f *Flags) OpenEmptyPlayer(ctx context.Context, log *slog.Logger, adjust func(*kiln.Options)) (*Player, error) {
	options, err := f.Options(nil, log)
	if err != nil {
		return nil, err
	}
	if options.Cache, err = f.OpenCache(diskcache.Options{Logger: log}); err != nil {
		return nil, err
	}
	options.Settings.Finish = true
	if adjust != nil {
		adjust(&options)
	}

	// The light is made ready while the driver starts.
	var environment *kiln.Environment
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var light errgroup.Group
	light.Go(func() (err error) {
		if f.Environment == "" {
			ibl.Default() // it is kept, for the renderer to find
			return nil
		}
		environment, err = kiln.LoadEnvironment(ctx, f.Environment, options.Cache)
		return err
	})
	HeadStart(f.Backend.Word, options.Cache)
	engine, err := f.OpenHeadless(options)
	if err != nil {
		cancel()
		_ = light.Wait() // the device's failure is the one to tell
		return nil, err
	}
	if err := light.Wait(); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	engine.Settings.Environment = environment
	return &Player{Engine: engine, flags: f, settings: engine.Settings}, nil
}

// clear leaves nothing of the last scene to show in the next: no node, none of a
// demo's settings, and no target that lasts from frame to frame.
func (p *Player) clear() error {
	for node := range p.Scene().Children(scene.Node{}) {
		if err := p.Scene().RemoveNode(node); err != nil {
			return err
		}
	}
	p.Settings, p.Content, p.shot = p.settings, nil, Shot{}
	options, err := p.flags.Options(nil, nil)
	if err != nil {
		return err
	}
	return p.SetWorkspace(options.Workspace)
}

// Show puts a scene in place of the last one.
func (p *Player) Show(source Source) (err error) {
	if p.used {
		if err := p.clear(); err != nil {
			return err
		}
	}
	p.used = true
	f := p.flags
	if p.Content, err = f.Add(p.Renderer, source); err != nil {
		return err
	}
	if p.animated() {
		if err := f.Play(p.Content); err != nil {
			return err
		}
		if p.Content.Demo != nil {
			p.Scene().Animate(f.Time)
		}
	}
	if err := p.stepDemo(f.Time); err != nil {
		return err
	}
	p.shot, err = f.Shot(p.Scene(), p.Content.Demo, f.Size.Aspect())
	if err == nil && f.Turntable {
		p.shot.Orbit = f.fitAllRound(p.Scene(), p.shot)
	}
	return err
}

func (p *Player) animated() bool { return p.flags.Given("time") || p.flags.Animation != "" }

// AtRest reports that the model has animations, and that nothing will move.
func (p *Player) AtRest() bool {
	return p.Content.Instance != nil && len(p.Content.Instance.Model().Animations) > 0 && !p.animated() && !p.flags.Turntable
}

func (p *Player) stepDemo(seconds float64) error {
	d := p.Content.Demo
	if d == nil {
		return nil
	}
	if p.shot.Scripted && (d.Step != nil || p.animated()) {
		p.shot.Orbit = d.Camera(seconds)
	}
	if d.Step == nil {
		return nil
	}
	return d.Step(p.Scene(), seconds)
}

// Prepare does what the flags ask for before the first frame: a warm-up, or else
// the replay of the cache.
func (p *Player) Prepare(ctx context.Context) (err error) {
	start := time.Now()
	switch {
	case p.flags.WarmUp:
		err = p.WarmUp(ctx, kiln.WarmUpOptions{})
	case p.Cache == nil || p.replayed:
		return nil
	case p.flags.RequireWarm:
		p.replayed = true
		_, err = p.ApplyCache(ctx, kiln.ApplyOptions{})
	case p.flags.Frames <= 1:
		return nil // the one frame asks for what it uses, and the rest would only be in its way
	default:
		p.replayed = true
		_, err = p.ApplyCache(ctx, kiln.ApplyOptions{BuildOptions: kiln.BuildOptions{Background: true}})
		return err
	}
	p.Stats.WarmUpMS += Milliseconds(time.Since(start))
	return err
}

// Play draws the frames that the flags ask for. after, unless nil, follows each.
func (p *Player) Play(ctx context.Context, after func(frame int) error) error {
	var pacer Pacer
	for frame := range max(p.flags.Frames, 1) {
		if p.flags.Realtime {
			pacer.Wait()
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := p.frame(ctx, frame); err != nil {
			return err
		}
		if after != nil {
			if err := after(frame); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Player) frame(ctx context.Context, number int) error {
	if err := p.stepDemo(p.flags.Time + float64(number)/60); err != nil {
		return err
	}
	var step time.Duration
	if number > 0 && p.animated() {
		step = FrameStep
	}
	if p.shot.Placed != nil {
		// Ahead of the frame, or an animated camera would lag by one.
		p.Scene().Animate(step.Seconds())
		step = 0
	}
	shot := p.shot
	if p.flags.Turntable {
		shot.Orbit.Theta += 360 * float32(number) / float32(p.flags.Frames)
	}
	shot.Aim(p.Renderer)
	stats, err := p.Frame(ctx, step)
	if err == nil {
		p.Stats.AddFrame(stats)
	}
	return err
}
