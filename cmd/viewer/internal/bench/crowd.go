package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/demo"
	"github.com/kiln-render/kiln/scene"
)

const (
	crowdSize   = 1000
	crowdFrames = 200
)

type crowdResult struct {
	FrameMS, PoseMS, AllocationsPerFrame float64
	Draws, Instances                     int
	// Joints is a hash of the last frame's.
	Joints uint64
}

var (
	oneCoreProbe  = crowdProbe("crowd-on-one", 1, false)
	twoCoresProbe = crowdProbe("crowd-on-two", 2, false)
	blendedProbe  = crowdProbe("crowd-blended", 2, true)
)

func crowdProbe(name string, cores int, blended bool) probe[crowdResult] {
	return probe[crowdResult]{name, func(c *config, ctx context.Context) (crowdResult, error) {
		runtime.GOMAXPROCS(cores)
		return c.drawCrowd(ctx, blended)
	}}
}

func crowdRound(r *round) error {
	args := append([]string{"--backend=null", flag("items", r.count("items", r.items, crowdSize))}, r.given("frames")...)
	var one crowdResult
	for _, c := range []struct {
		about string
		probe[crowdResult]
	}{{"playing, one core", oneCoreProbe}, {"playing, two cores", twoCoresProbe}, {"two layers by Pose", blendedProbe}} {
		record := r.begin(c.about)
		result, err := c.run(r, r.emptyCaches(), args...)
		if err != nil {
			return err
		}
		record("steady_frame_ms", result.FrameMS)
		record("allocations_per_frame", result.AllocationsPerFrame)
		record.count("instances", result.Instances)
		switch c.name {
		case oneCoreProbe.name:
			one = result
		case twoCoresProbe.name:
			record.ratio("speed_up", one.FrameMS, result.FrameMS)
			record.check("same_as_one_core", result.Draws == one.Draws && result.Instances == one.Instances && result.Joints == one.Joints)
		default:
			record("pose_ms", result.PoseMS)
		}
	}
	return nil
}

// drawCrowd lets the characters play, or poses each of them in every frame.
func (c *config) drawCrowd(ctx context.Context, blended bool) (result crowdResult, err error) {
	options, err := c.Options(nil, c.log)
	if err != nil {
		return result, err
	}
	options.Settings.Shadows = true
	engine, err := c.OpenHeadless(options)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, engine.Leave()) }()
	d, err := demo.Crowd(engine.Scene(), c.items)
	if err != nil {
		return result, err
	}
	engine.Settings.Camera, engine.Settings.CameraWorld = d.Lens, d.Camera(0).World()
	var posed []*scene.Instance
	if blended {
		posed = engine.Scene().Instances()[:c.items]
	}

	const step = time.Second / 60
	var before, after runtime.MemStats
	count := cmp.Or(c.Frames, crowdFrames)
	frames, poses := make([]float64, 0, count), make([]float64, 0, count)
	for n := -uncountedFrames; n < count; n++ {
		if n == 0 {
			runtime.ReadMemStats(&before)
		}
		start := time.Now()
		for i, in := range posed {
			at := float64(n)*step.Seconds() + float64(i)*0.618
			if err := in.Pose(scene.Layer{Animation: demo.Sway, Time: at, Weight: 0.4}, scene.Layer{Animation: demo.Scuttle, Time: at, Weight: 0.6}); err != nil {
				return result, fmt.Errorf("character %d: %w", i, err)
			}
		}
		pose := since(start)
		stats, err := engine.Frame(ctx, step)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return result, err
		}
		if n >= 0 {
			frames, poses = append(frames, since(start)), append(poses, pose)
		}
		result.Draws, result.Instances = stats.Draws, stats.Instances
	}
	runtime.ReadMemStats(&after)
	result.FrameMS, result.PoseMS = median(frames), median(poses)
	result.AllocationsPerFrame = float64(after.Mallocs-before.Mallocs) / float64(count)
	result.Joints = xxh3.Hash(gpu.Bytes(engine.Scene().Joints()))
	return result, checkDrawn(engine.Renderer)
}
