package bench

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/pso"
)

var startProbe = probe[startResult]{"start", (*config).start}

type startResult struct {
	WarmUpMS, FirstFrameMS float64
	SlowFirstDraws         int
	PSOs                   pso.Stats
	// IdleShare is the workers', while jobs were queued.
	IdleShare float64
}

// start does what "viewer render" does, with all that arrives in the streaming demo:
// many kinds of material, with mixed samplers and texture sizes.
func (c *config) start(ctx context.Context) (result startResult, err error) {
	const afterAllHasArrived = 3600
	c.Time, c.Frames = afterAllHasArrived, 1
	var builds buildLog
	p, err := c.OpenPlayer(ctx, streamingDemo, c.log, func(o *kiln.Options) { o.OnBuild = builds.observe })
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, checkDrawn(p.Renderer), p.Close()) }()
	if err := p.Prepare(ctx); err != nil {
		return result, err
	}
	workers, _ := p.Threads()
	result.IdleShare = builds.idleShare(max(workers, 1))
	if err := p.Play(ctx, nil); err != nil {
		return result, err
	}
	result.WarmUpMS, result.FirstFrameMS, result.PSOs = p.Stats.WarmUpMS, p.Stats.Frames[0].MS, p.PSOStats()
	_, result.SlowFirstDraws = p.Stalls()
	picture, err := p.Image()
	if err != nil {
		return result, err
	}
	return result, app.WritePNG(c.png, picture)
}

func (r *round) start(caches cacheFolder, args ...string) (startResult, error) {
	return startProbe.run(r, caches, slices.Concat(caches.flags(), args)...)
}

func coldRound(r *round) error {
	record, serialCaches := r.begin("threading off"), r.emptyCaches()
	serial, err := r.start(serialCaches, "--warmup=false", "--threading=off")
	if err != nil {
		return err
	}
	record("first_frame_ms", serial.FirstFrameMS)
	record.count("psos_built", serial.PSOs.Built)

	record, caches := r.begin(app.Count(r.machine.Threads, "worker")), r.emptyCaches()
	threaded, err := r.start(caches, "--warmup=false")
	if err != nil {
		return err
	}
	record("first_frame_ms", threaded.FirstFrameMS)
	record.count("psos_built", threaded.PSOs.Built)
	record.ratio("speed_up", serial.FirstFrameMS, threaded.FirstFrameMS)
	if err := record.samePicture("pixels_identical", caches, serialCaches); err != nil {
		return err
	}

	record = r.begin("after a warm-up")
	warmed, err := r.start(r.emptyCaches())
	if err != nil {
		return err
	}
	record("warmup_ms", warmed.WarmUpMS)
	record("first_frame_ms", warmed.FirstFrameMS)
	record.ratio("first_frame_percent", 100*warmed.FirstFrameMS, warmed.WarmUpMS)
	record.count("psos_missed", warmed.PSOs.Missed)
	record.count("slow_first_draws", warmed.SlowFirstDraws)
	return nil
}

func warmRound(r *round) error {
	record, caches := r.begin("cold"), r.emptyCaches()
	cold, err := r.start(caches)
	if err != nil {
		return err
	}
	coldMS := r.processMS
	record("process_ms", coldMS)
	record.count("stages_compiled", cold.PSOs.StagesCompiled)

	// A folder only for the second picture.
	record, other := r.begin("warm"), r.emptyCaches()
	if err := os.Mkdir(string(other), 0o777); err != nil {
		return err
	}
	warm, err := r.start(caches, flag("png", other.picture()))
	if err != nil {
		return err
	}
	record("process_ms", r.processMS)
	record.ratio("speed_up", coldMS, r.processMS)
	record.count("stages_compiled", warm.PSOs.StagesCompiled)
	record.count("templates_expanded", warm.PSOs.Expanded)
	record.count("psos_missed", warm.PSOs.Missed)
	return record.samePicture("pixels_identical", caches, other)
}

// manyMaterials is how many materials give the cubes 2,000 PSOs.
const manyMaterials = 2192

func psosRound(r *round) error {
	n := r.count("materials", r.materials, manyMaterials)
	return r.coldAndWarmCubes(flag("items", n), flag("materials", n))
}
