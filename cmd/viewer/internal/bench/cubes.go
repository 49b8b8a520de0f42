package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/internal/demo"
)

const (
	uncountedFrames = 5
	countedFrames   = 30
	// cameraSway is how far --orbit-camera turns, in degrees. Every cube stays in view.
	cameraSway = 0.5
)

// cubesResult is the output of "bench cubes --json". Scripts rely on its keys.
type cubesResult struct {
	machine
	Items       int    `json:"items"`
	Materials   int    `json:"materials"`
	Size        string `json:"size"`
	Moving      bool   `json:"moving"`
	OrbitCamera bool   `json:"orbit_camera"`
	Specialize  string `json:"specialize"`
	Frames      int    `json:"frames"`

	// The shaders are counted as Ogre-Next does, a vertex and a pixel stage as one.
	ShadersGenerated int `json:"shaders_generated"`
	ShadersFromCache int `json:"shaders_from_cache"`
	StagesCompiled   int `json:"stages_compiled"`
	PSOs             int `json:"psos"`
	Draws            int `json:"draws"`
	Instances        int `json:"instances"`

	OpenMS              float64 `json:"open_ms"`
	SceneBuildMS        float64 `json:"scene_build_ms"`
	FirstFrameMS        float64 `json:"first_frame_ms"`
	StartToFirstFrameMS float64 `json:"start_to_first_frame_ms"`
	SteadyFrameMS       float64 `json:"steady_frame_ms"`
	AllocationsPerFrame float64 `json:"allocations_per_frame"`
	HeapMB              float64 `json:"heap_mb"`
	PeakRSSMB           float64 `json:"peak_rss_mb"`
}

var cubesProbe = probe[cubesResult]{"cubes", (*config).drawCubes}

func cubesRound(r *round) error {
	return r.coldAndWarmCubes(r.given("items", "materials", "moving", "orbit-camera", "frames", "png")...)
}

func (r *round) coldAndWarmCubes(args ...string) error {
	caches := r.emptyCaches()
	for _, name := range [...]string{"cold", "warm"} {
		record := r.begin(name)
		result, err := cubesProbe.run(r, caches, append(args, flag("cache", caches.kiln()))...)
		if err != nil {
			return err
		}
		result.record(record)
	}
	return nil
}

func (c *cubesResult) record(record recorder) {
	record.count("shaders_generated", c.ShadersGenerated)
	record.count("shaders_from_cache", c.ShadersFromCache)
	record.count("psos", c.PSOs)
	record.count("draws", c.Draws)
	record.count("instances", c.Instances)
	record("first_frame_ms", c.FirstFrameMS)
	record("start_to_first_frame_ms", c.StartToFirstFrameMS)
	record("steady_frame_ms", c.SteadyFrameMS)
	record("allocations_per_frame", c.AllocationsPerFrame)
	record("peak_rss_mb", c.PeakRSSMB)
}

func (c *cubesResult) print(w io.Writer) error {
	about := fmt.Sprintf("%s, %s, %s", app.Count(c.Items, "item"), app.Count(c.Materials, "material"), c.Size)
	only, name := result{Name: "cubes", About: about, Runs: 1}, "static"
	if c.Moving {
		name = "moving"
	}
	c.record(only.recorder(name))
	return (&report{Machine: c.machine, Benchmarks: []result{only}}).print(w)
}

// cubeOptions returns the options under which the cubes are drawn.
func (c *config) cubeOptions() (kiln.Options, error) {
	options, err := c.Options(nil, c.log)
	if err != nil {
		return options, err
	}
	options.Settings.Finish, options.Settings.NoEnvironment = true, true
	if options.Workspace == nil {
		options.Workspace, err = compositor.ParseWorkspace("bare.compositor", []byte(app.BareWorkspace), nil)
	}
	if err == nil && c.Given("cache") {
		options.Cache, err = c.OpenCache(diskcache.Options{Logger: c.log})
	}
	return options, err
}

// addCubes adds the scene and points the camera at it.
func (c *config) addCubes(r *kiln.Renderer) (*demo.Demo, error) {
	aspect := float32(c.Size.Width) / float32(c.Size.Height)
	d, err := demo.Cubes(r.Scene(), demo.CubesOptions{Items: c.items, Materials: c.materials, Moving: c.moving, Aspect: aspect})
	if err != nil {
		return nil, err
	}
	r.Settings.Camera, r.Settings.CameraWorld, r.Settings.Background = d.Lens, d.Camera(0).World(), d.Background
	return d, nil
}

// drawCubes times the cubes in this process, frame for frame as Ogre-Next is timed.
func (c *config) drawCubes(ctx context.Context) (result cubesResult, err error) {
	options, err := c.cubeOptions()
	if err != nil {
		return result, err
	}
	engine, err := c.OpenHeadless(options)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, engine.Leave()) }()
	result = cubesResult{
		machine: describeMachine(engine), Items: c.items, Materials: c.materials, Size: c.Size.String(),
		Moving: c.moving, OrbitCamera: c.orbitCamera, Specialize: c.Specialize.Word,
		Frames: cmp.Or(c.Frames, countedFrames), OpenMS: since(app.ProcessStart),
	}

	start := time.Now()
	d, err := c.addCubes(engine.Renderer)
	if err != nil {
		return result, err
	}
	result.SceneBuildMS = since(start)

	var before, after runtime.MemStats
	steady := make([]float64, 0, result.Frames)
	for n := 0; len(steady) < result.Frames; n++ {
		if n == uncountedFrames+1 {
			runtime.ReadMemStats(&before)
		}
		start := time.Now()
		stats, err := c.cubesFrame(ctx, engine.Renderer, d, n)
		switch {
		case err != nil:
			return result, err
		case n == 0:
			result.FirstFrameMS, result.StartToFirstFrameMS = since(start), since(app.ProcessStart)
		case n > uncountedFrames:
			steady = append(steady, since(start))
		}
		result.Draws, result.Instances = stats.Draws, stats.Instances
	}
	runtime.ReadMemStats(&after)
	result.SteadyFrameMS, result.PeakRSSMB = median(steady), megabytes(peakRSS())
	result.AllocationsPerFrame = float64(after.Mallocs-before.Mallocs) / float64(result.Frames)
	result.HeapMB = megabytes(liveHeap())

	counts := engine.PSOStats()
	result.PSOs, result.StagesCompiled = counts.Built+counts.Restored, counts.StagesCompiled
	result.ShadersGenerated, result.ShadersFromCache = counts.Expanded, counts.Restored
	if err := checkDrawn(engine.Renderer); err != nil || c.png == "" {
		return result, err
	}
	picture, err := engine.Image()
	if err != nil {
		return result, err
	}
	return result, app.WritePNG(c.png, picture)
}

func (c *config) cubesFrame(ctx context.Context, r *kiln.Renderer, d *demo.Demo, n int) (kiln.FrameStats, error) {
	if err := ctx.Err(); err != nil {
		return kiln.FrameStats{}, err
	}
	if d.Step != nil {
		if err := d.Step(r.Scene(), float64(n)/demo.CubesFrameRate); err != nil {
			return kiln.FrameStats{}, err
		}
	}
	if c.orbitCamera {
		orbit := d.Camera(0)
		orbit.Theta += float32(cameraSway * math.Sin(float64(n)/10))
		r.Settings.CameraWorld = orbit.World()
	}
	return r.Frame(ctx, 0)
}

// checkDrawn fails a measurement that left work undone.
func checkDrawn(r *kiln.Renderer) error {
	if failed := len(r.Failures()); failed > 0 {
		return fmt.Errorf("%s could not be drawn", app.Count(failed, "material"))
	}
	return nil
}

// since returns milliseconds.
func since(start time.Time) float64 { return float64(time.Since(start)) / float64(time.Millisecond) }

func megabytes(bytes int64) float64 { return math.Round(float64(bytes)/(1<<20)*100) / 100 }

// liveHeap returns the bytes of Go objects in use.
func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
