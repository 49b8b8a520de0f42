package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
)

const (
	// glance is how long after an act begins its picture is compared with the final one.
	glance = 1500 * time.Millisecond
	// warmFrames is how many frames of each cue are timed warm.
	warmFrames = 3
)

var actProbe = probe[actResult]{"act", func(c *config, ctx context.Context) (actResult, error) {
	index := slices.IndexFunc(acts, func(a act) bool { return slices.Equal(c.acts, []string{a.name}) })
	if index < 0 {
		return actResult{}, app.Usagef("this probe plays one of --acts")
	}
	return c.judge(ctx, acts[index])
}}

type actResult struct {
	First app.FrameStats
	// Frames are those after the first, until the picture has settled for good.
	Frames timedFrames
	WarmMS []float64
	// WorseFrames counts those in which an item looks worse than it did.
	WorseFrames int

	// The rest count from the act's beginning: its second cue, if it has one.
	PSOsNotReady, BuiltAtGlance int
	PSNRAtGlance, SettledMS     float64
}

// take is a frame of an act, with its picture.
type take struct {
	timedFrame
	cue     int
	picture *image.NRGBA
	// built and notReady count PSOs, up to the frame's end.
	built, notReady int
}

// judge plays an act as the flags ask, and then again with all of it ready ahead of each frame.
func (c *config) judge(ctx context.Context, a act) (result actResult, err error) {
	cold, err := c.perform(ctx, a, (*performance).cold)
	if err != nil {
		return result, err
	}
	warm, err := c.perform(ctx, a, (*performance).warm)
	if err != nil {
		return result, err
	}
	wanted := make([]*image.NRGBA, warm[len(warm)-1].cue+1)
	for _, t := range warm {
		wanted[t.cue], result.WarmMS = t.picture, append(result.WarmMS, t.MS)
	}
	found := lapses(newGrid(a.cells), cold, wanted)
	if result.First, result.WorseFrames = cold[0].FrameStats, len(found); len(found) > 0 {
		l := found[0]
		c.log.Warn(fmt.Sprintf("%s: item %d got worse in frame %d, from %.1f levels off to %.1f", a.name, l.cell, l.frame, l.from, l.to))
	}
	for _, t := range cold[1:] {
		result.Frames = append(result.Frames, t.timedFrame)
	}

	before, first := take{}, max(slices.IndexFunc(cold, func(t take) bool { return t.cue > 0 }), 0)
	if first > 0 {
		before = cold[first-1]
	}
	began, last, glimpsed := cold[first].EndMS-cold[first].MS, cold[len(cold)-1], cold[max(first-1, 0)]
	for _, t := range cold[first:] {
		if t.EndMS-began <= app.Milliseconds(glance) {
			glimpsed = t
		}
	}
	result.PSOsNotReady, result.BuiltAtGlance = last.notReady-before.notReady, glimpsed.built-before.built
	result.PSNRAtGlance, result.SettledMS = psnr(glimpsed.picture, wanted[glimpsed.cue]), last.EndMS-began
	if c.png == "" {
		return result, nil
	}
	return result, app.WritePNG(c.png, last.picture)
}

// performance is an act being played.
type performance struct {
	*wall
	ctx   context.Context
	began time.Time
	pacer app.Pacer
	takes []take
}

func (c *config) perform(ctx context.Context, a act, play func(*performance, []cue) error) (takes []take, err error) {
	options, err := c.Options(nil, c.log)
	if err != nil {
		return nil, err
	}
	if options.Cache, err = c.OpenCache(diskcache.Options{Logger: c.log}); err != nil {
		return nil, err
	}
	options.Settings.Finish = true
	engine, err := c.OpenHeadless(options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	p := &performance{ctx: ctx, began: time.Now()}
	if p.wall, err = newWall(engine.Renderer, newGrid(a.cells)); err == nil {
		err = play(p, a.script(ctx, p.wall))
	}
	return p.takes, err
}

func (p *performance) cold(cues []cue) error {
	for i, c := range cues {
		if err := c.do(); err != nil {
			return err
		}
		settles := i == 0 || i == len(cues)-1
		for n := 0; n < c.frames || settles && (!p.takes[len(p.takes)-1].complete() || !p.Idle()); n++ {
			if time.Since(p.began) > patience {
				return fmt.Errorf("the picture has not settled after %v", patience)
			}
			p.pacer.Wait()
			if err := p.draw(i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *performance) warm(cues []cue) error {
	p.Settings.Policy = kiln.Wait
	for i, c := range cues {
		if err := errors.Join(c.do(), p.WarmUp(p.ctx, kiln.WarmUpOptions{})); err != nil {
			return err
		}
		frames := min(c.frames, warmFrames)
		if i == 0 || i == len(cues)-1 {
			frames = warmFrames + 1
		}
		for range frames {
			if err := p.draw(i); err != nil {
				return err
			}
		}
	}
	p.takes = p.takes[1:] // frame 0 also makes the targets
	return nil
}

// draw takes a frame. Its picture is read once its time has been taken.
func (p *performance) draw(cue int) error {
	stats, err := p.Frame(p.ctx, 0)
	if err = cmp.Or(err, p.ctx.Err(), checkDrawn(p.Renderer)); err != nil {
		return err
	}
	counts := p.PSOStats()
	t := take{timedFrame: timedFrame{app.NewFrameStats(stats), since(p.began)}, cue: cue, built: counts.Built, notReady: counts.Missed + counts.Late}
	if t.picture, err = p.Image(); err != nil {
		return err
	}
	if n := len(p.takes); n > 0 && samePixels(t.picture, p.takes[n-1].picture) {
		t.picture = p.takes[n-1].picture // most frames repeat the last, and are large
	}
	p.takes = append(p.takes, t)
	return nil
}

func samePixels(a, b *image.NRGBA) bool { return a.Rect == b.Rect && bytes.Equal(a.Pix, b.Pix) }

// actsRound plays the chosen acts, at --size or else at two.
func actsRound(r *round) error {
	sizes := [][]string{{"--size=160x90", "--msaa=1"}, {"--size=1280x720"}}
	if r.Given("size") {
		sizes = [][]string{{flag("size", r.Size.String())}}
	} else if r.Given("msaa") {
		sizes[0] = sizes[0][:1]
	}
	for _, size := range sizes {
		for _, a := range acts {
			if !r.plays(a.name) {
				continue
			}
			record, caches := r.begin(a.name+", "+size[0][len("--size="):]), r.emptyCaches()
			args := []string{flag("acts", a.name), flag("cache", caches.kiln()), "--policy=fallback"}
			result, err := actProbe.run(r, caches, slices.Concat(args, size, r.given("policy", "deadline", "warmup"))...)
			if err != nil {
				return err
			}
			result.record(record)
		}
	}
	return nil
}

func (a *actResult) record(record recorder) {
	record("first_frame_ms", a.First.MS)
	record.count("first_frame_items_skipped", a.First.Skipped)
	a.Frames.record(record)
	record.count("frames_that_got_worse", a.WorseFrames)
	record("warm_worst_frame_ms", worst(a.WarmMS))
	record("warm_median_frame_ms", median(a.WarmMS))
	record.ratio("worst_over_warm_worst", worst(a.Frames.times()), worst(a.WarmMS))
	record.count("psos_missed_or_late", a.PSOsNotReady)
	record.count("psos_built_after_1.5_s", a.BuiltAtGlance)
	record("psnr_after_1.5_s_db", a.PSNRAtGlance)
	record("settled_ms", a.SettledMS)
}
