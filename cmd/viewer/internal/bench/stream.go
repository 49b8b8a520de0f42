package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/pso"
)

const (
	streamingDemo = app.DemoPrefix + "streaming"
	// patience is how long frames may go on without settling.
	patience = 10 * time.Minute
)

var (
	streamProbe  = probe[streamResult]{"stream", (*config).stream}
	backlogProbe = probe[float64]{"backlog", (*config).buildBacklog}
)

type streamResult struct {
	FirstFrameMS float64
	// Frames are those after the first, until every item has its own PSO.
	Frames         timedFrames
	SlowFirstDraws int
	// From the first arrival, ArrivalsMS runs to the last one, and DrainMS until a
	// frame has drawn every item with its own PSO.
	ArrivalsMS, DrainMS float64
	// UntilOwnMS has, for each material, the time from its arrival to its PSO.
	UntilOwnMS []float64

	// For the policies act, a run under wait goes on to force fallbacks.
	ForcedPSNR  float64
	ForcedItems int
	// One under fallback goes on to these.
	Reload, SecondScene *disturbance
}

// streamer plays the streaming demo in real time.
type streamer struct {
	*app.Player
	config *config
	builds buildLog
	editor templateEditor
	// began is when the latest call of playUntil did.
	began time.Time
}

func (c *config) stream(ctx context.Context) (result streamResult, err error) {
	c.WarmUp, c.Realtime, c.Frames = false, true, int(patience/app.FrameStep)
	s := &streamer{config: c}
	thorough := c.plays(policiesAct)
	fallback := thorough && c.Policy.Word == "fallback"
	if fallback {
		if c.Templates, err = s.editor.writeTemplates(c.CacheDir); err != nil {
			return result, err
		}
	}
	s.Player, err = c.OpenPlayer(ctx, streamingDemo, c.log, func(o *kiln.Options) {
		o.HotReload = fallback
		o.OnBuild = func(e pso.Event) {
			s.builds.observe(e)
			s.editor.observe(e)
		}
	})
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, checkDrawn(s.Renderer), s.Close()) }()

	if err := s.drain(ctx, &result); err != nil {
		return result, err
	}
	picture, err := s.Image()
	if err != nil {
		return result, err
	}
	c.Time = s.Content.Demo.Settled
	switch {
	case fallback:
		if result.Reload, err = s.hotReload(ctx); err == nil {
			result.SecondScene, err = s.loadSecondScene(ctx)
		}
	case thorough && s.Settings.Policy == kiln.Wait && c.Threading.Word != "off":
		err = s.forceFallback(ctx, picture, &result)
	}
	if err != nil {
		return result, err
	}
	return result, app.WritePNG(c.png, picture)
}

var errPlayed = errors.New("enough frames")

// playUntil draws frames at 60 Hz, asking done after each.
func (s *streamer) playUntil(ctx context.Context, done func(number int, f timedFrame) (bool, error)) (frames timedFrames, err error) {
	s.began = time.Now()
	err = s.Play(ctx, func(number int) error {
		f := timedFrame{s.Stats.Frames[len(s.Stats.Frames)-1], since(s.began)}
		frames, s.Stats.Frames = append(frames, f), s.Stats.Frames[:0]
		enough, err := done(number, f)
		if err == nil && enough {
			return errPlayed
		}
		return errors.Join(err, checkDrawn(s.Renderer))
	})
	switch {
	case errors.Is(err, errPlayed):
		return frames, nil
	case err == nil:
		return nil, fmt.Errorf("the picture has not settled after %v", patience)
	default:
		return nil, err
	}
}

func (f timedFrame) complete() bool { return f.Skipped+f.Fallback+f.Pending == 0 }

func (s *streamer) drain(ctx context.Context, result *streamResult) error {
	// arrivals has the start of each material's first frame.
	arrivals := map[string]float64{}
	var first, last, drained float64
	wasComplete := true
	frames, err := s.playUntil(ctx, func(number int, f timedFrame) (bool, error) {
		known := len(arrivals)
		for _, surface := range s.Scene().Surfaces() {
			if _, ok := arrivals[surface.Datablock.Name]; !ok {
				arrivals[surface.Datablock.Name] = f.EndMS - f.MS
			}
		}
		arrived := len(arrivals) > known
		if arrived && number > 0 {
			last = f.EndMS - f.MS
			first = cmp.Or(first, last)
		}
		if arrived || !wasComplete || f.WaitMS > 0 {
			drained = f.EndMS
		}
		wasComplete = f.complete()
		return float64(number)/60 >= s.Content.Demo.Settled && f.complete() && s.Progress().Uploads == 0, nil
	})
	if err != nil {
		return err
	}
	result.FirstFrameMS, result.Frames = frames[0].MS, frames[1:]
	result.ArrivalsMS, result.DrainMS = last-first, drained-first
	_, result.SlowFirstDraws = s.Stalls()

	own, err := s.PSOs(false)
	for _, e := range s.builds.of(pso.Done) {
		index := slices.IndexFunc(own, func(p kiln.PSO) bool { return p.Key == e.Key && !p.Optional })
		if index >= 0 && arrivals[own[index].Material] >= first {
			result.UntilOwnMS = append(result.UntilOwnMS, app.Milliseconds(e.End.Sub(s.began))-arrivals[own[index].Material])
		}
	}
	return err
}

func (s *streamer) forceFallback(ctx context.Context, own *image.NRGBA, result *streamResult) error {
	s.Settings.ForceFallback = true
	if err := s.WarmUp(ctx, kiln.WarmUpOptions{}); err != nil {
		return err
	}
	frames, err := s.playUntil(ctx, func(int, timedFrame) (bool, error) { return s.Idle(), nil })
	if err != nil {
		return err
	}
	forced, err := s.Image()
	if err == nil {
		result.ForcedPSNR, result.ForcedItems = psnr(own, forced), frames[len(frames)-1].Fallback
	}
	return err
}

// buildBacklog times the PSOs of all that arrives, built at once with no frame drawn.
func (c *config) buildBacklog(ctx context.Context) (ms float64, err error) {
	p, err := c.OpenPlayer(ctx, streamingDemo, c.log, nil)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	// What the first frame needs is no part of the backlog.
	if err := p.WarmUp(ctx, kiln.WarmUpOptions{}); err != nil {
		return 0, err
	}
	if err := p.Content.Demo.Step(p.Scene(), p.Content.Demo.Settled); err != nil {
		return 0, err
	}
	start := time.Now()
	err = p.WarmUp(ctx, kiln.WarmUpOptions{BuildOptions: kiln.BuildOptions{CacheOnly: true}})
	return since(start), err
}
