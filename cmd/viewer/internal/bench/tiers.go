package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"os"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

const (
	fewKinds, manyKinds = 48, 2000
	// calm is how long auto must go without a build to have settled. A small
	// item takes a minute to earn one.
	calm = 2 * time.Minute
)

var (
	kindsProbe  = probe[kindsResult]{"kinds", (*config).renderKinds}
	settleProbe = probe[settleResult]{"settle", (*config).settle}
)

func tiersRound(r *round) error {
	many := r.count("materials", r.materials, manyKinds)
	few := min(fewKinds, many)
	render := func(kinds int, mode string) (recorder, cacheFolder, error) {
		record, caches := r.begin(fmt.Sprintf("%d kinds, %s", kinds, mode)), r.emptyCaches()
		result, err := kindsProbe.run(r, caches, append(caches.flags(), flag("materials", kinds), flag("specialize", mode))...)
		if err == nil {
			record("process_ms", r.processMS)
			record("frame_ms", result.FrameMS)
			record("peak_rss_mb", result.PeakRSSMB)
			record.count("psos_built", result.Built)
		}
		return record, caches, err
	}
	_, own, err := render(few, "always")
	if err != nil {
		return err
	}
	alwaysMS := r.processMS
	record, general, err := render(few, "auto")
	if err != nil {
		return err
	}
	fewMS := r.processMS
	record.ratio("speed_up", alwaysMS, fewMS)
	a, errA := readPicture(own.picture())
	b, errB := readPicture(general.picture())
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	record("psnr_db", psnr(a, b))

	if many > few {
		if record, _, err = render(many, "auto"); err != nil {
			return err
		}
		record.ratio(fmt.Sprintf("over_%d_kinds", few), r.processMS, fewMS)
	}
	return nil
}

func readPicture(name string) (*image.NRGBA, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	decoded, err := png.Decode(file)
	if err != nil {
		return nil, err
	}
	picture := image.NewNRGBA(decoded.Bounds())
	draw.Draw(picture, picture.Rect, decoded, image.Point{}, draw.Src)
	return picture, nil
}

type kindsResult struct {
	Built              int
	FrameMS, PeakRSSMB float64
}

// renderKinds does what "viewer render demo:kinds-N" does.
func (c *config) renderKinds(ctx context.Context) (result kindsResult, err error) {
	p, err := c.OpenPlayer(ctx, fmt.Sprint(app.DemoPrefix, "kinds-", c.materials), c.log, nil)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, checkDrawn(p.Renderer), p.Leave()) }()
	if err := p.Prepare(ctx); err != nil {
		return result, err
	}
	if err := p.Play(ctx, nil); err != nil {
		return result, err
	}
	picture, err := p.Image()
	if err != nil {
		return result, err
	}
	return kindsResult{p.PSOStats().Built, p.Stats.Frames[0].MS, megabytes(peakRSS())}, app.WritePNG(c.png, picture)
}

type settleResult struct {
	// The frames are medians: of auto's first, of its last, and of always's.
	EarlyMS, SettledMS, AlwaysMS float64
	UntilSettledMS               float64
	General                      int
}

func settledRound(r *round) error {
	record, args := r.begin("demo:materials"), []string{"--specialize=auto"}
	if !r.Given("size") {
		args = append(args, "--size=1280x720")
	}
	result, err := settleProbe.run(r, r.emptyCaches(), args...)
	if err != nil {
		return err
	}
	record("early_frame_ms", result.EarlyMS)
	record("until_settled_ms", result.UntilSettledMS)
	record.count("items_still_general", result.General)
	record("settled_frame_ms", result.SettledMS)
	record("always_frame_ms", result.AlwaysMS)
	record.ratio("settled_over_always", result.SettledMS, result.AlwaysMS)
	return nil
}

// settle draws the default demo under auto until it builds no more, and then under always.
func (c *config) settle(ctx context.Context) (result settleResult, err error) {
	c.Realtime, c.Frames = true, int(patience/app.FrameStep)
	s := &streamer{config: c}
	if s.Player, err = c.OpenPlayer(ctx, app.DemoPrefix, c.log, nil); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, s.Leave()) }()
	if err := s.Prepare(ctx); err != nil {
		return result, err
	}
	built := s.PSOStats().Built
	frames, err := s.playUntil(ctx, func(_ int, f timedFrame) (bool, error) {
		if now := s.PSOStats(); now.Pending > 0 || now.Built != built {
			built, result.UntilSettledMS = now.Built, f.EndMS
		}
		return f.General == 0 || f.EndMS-result.UntilSettledMS > app.Milliseconds(calm), nil
	})
	if err != nil {
		return result, err
	}
	result.EarlyMS, result.General = median(frames[:min(len(frames), uncountedFrames)].times()), frames[len(frames)-1].General

	steady := func(mode kiln.Specialize) (float64, error) {
		s.Settings.Specialize = mode
		if err := s.Prepare(ctx); err != nil {
			return 0, err
		}
		frames, err := s.playUntil(ctx, func(number int, _ timedFrame) (bool, error) { return number == countedFrames, nil })
		return median(frames.times()), err
	}
	var errAuto, errAlways error
	result.SettledMS, errAuto = steady(kiln.SpecializeAuto)
	result.AlwaysMS, errAlways = steady(kiln.SpecializeAlways)
	return result, cmp.Or(errAuto, errAlways)
}
