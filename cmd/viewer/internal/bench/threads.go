package bench

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/pso"
)

const (
	sleepingWorkers = 64
	// sleepingBuild is about what a PSO costs on a software driver.
	sleepingBuild = 100 * time.Millisecond
	// gateTime is the longest that a PSO which is ready waits for the gate to open.
	gateTime = 2 * time.Millisecond
)

var (
	sleepProbe     = probe[sleepResult]{"sleep", (*config).buildAsleep}
	firstDrawProbe = probe[firstDrawResult]{"first-draw", (*config).drawWhenReady}
)

// workerCounts doubles from 1, and ends at most.
func workerCounts(most int) (counts []int) {
	for n := 1; n < most; n *= 2 {
		counts = append(counts, n)
	}
	return append(counts, most)
}

func threadsRound(r *round) error {
	var oneWorkerMS float64
	for _, workers := range workerCounts(r.count("threads", r.Threads, min(r.machine.Cores, kiln.MaxThreads))) {
		record := r.begin(app.Count(workers, "worker"))
		result, err := r.start(r.emptyCaches(), "--threading=on", flag("threads", workers))
		if err != nil {
			return err
		}
		record("warmup_ms", result.WarmUpMS)
		if workers == 1 {
			oneWorkerMS = result.WarmUpMS
		} else {
			record.ratio("speed_up", oneWorkerMS, result.WarmUpMS)
		}
		record("idle_while_queued_percent", 100*result.IdleShare)
	}

	record, n := r.begin(app.Count(sleepingWorkers, "sleeping worker")), r.count("materials", r.materials, manyMaterials)
	result, err := sleepProbe.run(r, r.emptyCaches(), "--threading=on", flag("threads", sleepingWorkers), flag("items", n), flag("materials", n))
	if err != nil {
		return err
	}
	record.count("psos_built", result.Built)
	record("warmup_ms", result.WarmUpMS)
	record.ratio("efficiency_percent", 100*float64(result.Built)*app.Milliseconds(sleepingBuild), sleepingWorkers*result.WarmUpMS)
	record("idle_while_queued_percent", 100*result.IdleShare)
	return nil
}

type sleepResult struct {
	Built               int
	WarmUpMS, IdleShare float64
}

// buildAsleep warms the cubes up on a device whose builds only sleep, so that any
// machine can show how the pool scales.
func (c *config) buildAsleep(ctx context.Context) (result sleepResult, err error) {
	options, err := c.cubeOptions()
	if err != nil {
		return result, err
	}
	var builds buildLog
	options.OnBuild = builds.observe
	engine := &app.Engine{Device: null.Open(null.Options{BuildTime: sleepingBuild}), Cache: options.Cache}
	defer func() { err = errors.Join(err, engine.Close()) }()
	if engine.Renderer, err = kiln.New(engine.Device, options); err != nil {
		return result, err
	}
	if _, err := c.addCubes(engine.Renderer); err != nil {
		return result, err
	}
	start := time.Now()
	err = engine.WarmUp(ctx, kiln.WarmUpOptions{BuildOptions: kiln.BuildOptions{CacheOnly: true}})
	return sleepResult{Built: engine.PSOStats().Built, WarmUpMS: since(start), IdleShare: builds.idleShare(c.Threads)}, err
}

type firstDrawResult struct {
	Built, SlowFirstDraws, BuiltAgain int
	MedianBuildMS, WorstFrameMS       float64
}

func firstDrawRound(r *round) error {
	record := r.begin(app.Count(r.machine.Threads, "worker"))
	result, err := firstDrawProbe.run(r, r.emptyCaches(), r.given("items", "materials")...)
	if err != nil {
		return err
	}
	record.count("psos_built", result.Built)
	record.count("slow_first_draws", result.SlowFirstDraws)
	record.count("built_again", result.BuiltAgain)
	record("median_build_ms", result.MedianBuildMS)
	record("worst_frame_without_gate_ms", result.WorstFrameMS)
	return nil
}

// drawWhenReady races the hand-over of each PSO. Frames follow each other at once and
// spend their time at the gate, which keeps every worker building.
func (c *config) drawWhenReady(ctx context.Context) (result firstDrawResult, err error) {
	options, err := c.cubeOptions()
	if err != nil {
		return result, err
	}
	var builds buildLog
	options.OnBuild, options.NoPrediction = builds.observe, true
	options.Settings.Policy, options.Settings.Deadline = kiln.Skip, gateTime
	engine, err := c.OpenHeadless(options)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	if _, err := c.addCubes(engine.Renderer); err != nil {
		return result, err
	}
	var withoutGate []float64
	for pending := true; pending; {
		stats, err := engine.Frame(ctx, 0)
		if err = cmp.Or(err, ctx.Err(), checkDrawn(engine.Renderer)); err != nil {
			return result, err
		}
		withoutGate = append(withoutGate, app.Milliseconds(stats.Total-stats.Wait))
		pending = stats.Pending+stats.Skipped > 0
	}

	var times []float64
	for _, e := range builds.of(pso.Done) {
		times = append(times, app.Milliseconds(e.End.Sub(e.Start)))
	}
	result.Built, result.MedianBuildMS = engine.PSOStats().Built, median(times)
	result.WorstFrameMS = worst(withoutGate[1:]) // the first also makes the targets
	stalls, slow := engine.Stalls()
	result.SlowFirstDraws = slow
	for _, stall := range stalls {
		// A busy machine slows a draw too, but not by a good part of a build.
		if stall.Kind == "slow first draw" && withoutGate[stall.Frame] > result.MedianBuildMS/4 {
			result.BuiltAgain++
		}
	}
	return result, nil
}
