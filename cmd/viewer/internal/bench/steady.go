package bench

import (
	"cmp"
	"context"
	"errors"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

const (
	materialsDemo = app.DemoPrefix + "materials"
	steadyFrames  = 10
)

var steadyProbe = probe[steadyResult]{"steady", (*config).drawSteadily}

type steadyResult struct{ FrameMS float64 }

func steadyRound(r *round) error {
	record, args := r.begin(materialsDemo), r.given("frames")
	if !r.Given("size") {
		args = append(args, "--size=1280x720")
	}
	result, err := steadyProbe.run(r, r.emptyCaches(), args...)
	if err == nil {
		record("steady_frame_ms", result.FrameMS)
	}
	return err
}

// drawSteadily does what "viewer render" does, and leaves out the frame that draws the shadows.
func (c *config) drawSteadily(ctx context.Context) (result steadyResult, err error) {
	c.Frames = 1 + cmp.Or(c.Frames, steadyFrames)
	p, err := c.OpenPlayer(ctx, materialsDemo, c.log, nil)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, checkDrawn(p.Renderer), p.Close()) }()
	if err := p.Prepare(ctx); err != nil {
		return result, err
	}
	if err := p.Play(ctx, nil); err != nil {
		return result, err
	}
	var times []float64
	for _, frame := range p.Stats.Frames[1:] {
		times = append(times, frame.MS)
	}
	return steadyResult{median(times)}, nil
}
