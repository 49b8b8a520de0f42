package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/internal/ibl"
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

// Player draws one scene with no window.
type Player struct {
	*Engine
	Content *Content
	Stats   Stats

	flags *Flags
	shot  Shot
}

// OpenPlayer opens an engine and loads a scene into it. adjust, unless nil, has
// the last word on the renderer's options.
func (f *Flags) OpenPlayer(ctx context.Context, name string, log *slog.Logger, adjust func(*kiln.Options)) (*Player, error) {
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

	// The scene and its light are made ready while the driver starts.
	var source Source
	var environment *kiln.Environment
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var readErr error
	read := make(chan struct{})
	go func() {
		defer close(read)
		if source, readErr = f.Read(ctx, name, log, nil); readErr != nil {
			return
		}
		if f.Environment == "" {
			ibl.Default() // it is kept, for the renderer to find
			return
		}
		environment, readErr = kiln.LoadEnvironment(ctx, f.Environment, options.Cache)
	}()
	HeadStart(f.Backend.Word, options.Cache)
	engine, err := f.OpenHeadless(options)
	if err != nil {
		cancel()
		<-read
		return nil, err
	}
	p := &Player{Engine: engine, flags: f}
	<-read
	if err = readErr; err == nil {
		p.Settings.Environment = environment
		err = p.load(source)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Player) load(source Source) (err error) {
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
	p.shot, err = f.Shot(p.Scene(), p.Content.Demo, float32(f.Size.Width)/float32(f.Size.Height))
	return err
}

func (p *Player) animated() bool { return p.flags.Given("time") || p.flags.Animation != "" }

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
	case p.Cache == nil:
		return nil
	case p.flags.RequireWarm:
		_, err = p.ApplyCache(ctx, kiln.ApplyOptions{})
	case p.flags.Frames <= 1:
		return nil // the one frame asks for what it uses, and the rest would only be in its way
	default:
		_, err = p.ApplyCache(ctx, kiln.ApplyOptions{BuildOptions: kiln.BuildOptions{Background: true}})
		return err
	}
	p.Stats.WarmUpMS = Milliseconds(time.Since(start))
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
	p.shot.Aim(p.Renderer)
	stats, err := p.Frame(ctx, step)
	if err == nil {
		p.Stats.AddFrame(stats)
	}
	return err
}
