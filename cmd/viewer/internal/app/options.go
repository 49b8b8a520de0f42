package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/pso"
)

// darkGrey is the default background, in linear light.
var darkGrey = mgl32.Vec4{0.012, 0.014, 0.019, 1}

// CacheFolder returns the cache's folder, or "" for none.
func (f *Flags) CacheFolder() (string, error) {
	switch {
	case f.NoCache:
		return "", nil
	case f.CacheDir != "":
		return f.CacheDir, nil
	default:
		return diskcache.DefaultDir()
	}
}

// OpenCache opens the cache and those beneath it. It returns nil if there are none.
func (f *Flags) OpenCache(options diskcache.Options) (*diskcache.Cache, error) {
	dir, err := f.CacheFolder()
	if err != nil && options.Logger != nil {
		options.Logger.Warn("nothing will be cached; name a folder with --cache", "cause", err)
	}
	if dir == "" && len(f.ShippedDirs) == 0 {
		return nil, nil
	}
	options.ShippedDirs = f.ShippedDirs
	return diskcache.Open(dir, options)
}

// Options returns what the flags ask of a renderer, with one workspace and one
// sample count at most.
func (f *Flags) Options(cache *diskcache.Cache, log *slog.Logger) (kiln.Options, error) {
	options := kiln.Options{
		Settings: kiln.Settings{
			Width: f.Size.Width, Height: f.Size.Height, Shadows: f.Shadows, ShadowDistance: f.ShadowDistance,
			Policy:     [...]kiln.Policy{kiln.Wait, kiln.Skip, kiln.Fallback}[f.Policy.Index()],
			Specialize: [...]kiln.Specialize{kiln.SpecializeAlways, kiln.SpecializeAuto, kiln.SpecializeNever}[f.Specialize.Index()],
			Deadline:   f.Deadline, ForceFallback: f.ForceFallback,
			Bloom: f.Bloom, SSAO: f.SSAO, AutoExposure: f.AutoExposure,
			Anisotropy: f.Anisotropy, MipBias: float32(f.MipBias),
			Skybox: f.Skybox, Background: darkGrey, Exposure: float32(f.Exposure),
			ToneMap: [...]kiln.ToneMap{kiln.ACES, kiln.Neutral, kiln.Linear}[f.ToneMap.Index()],
		},
		Threading: [...]hlms.Threading{hlms.ThreadingAuto, hlms.ThreadingOff, hlms.ThreadingOn}[f.Threading.Index()],
		Threads:   f.Threads, NoPrediction: !f.WarmUp, Cache: cache, TextureBudget: int64(f.TextureBudget),
		Templates: f.Templates, Libraries: f.Libraries, Properties: f.Properties,
		DumpShaders: f.DumpShaders, Trace: f.Trace != "", TimePasses: f.Stats != "", Logger: log,
	}
	if f.RequireWarm {
		options.OnBuild = f.warmth.observe
	}
	if f.RequireWarm && !f.WarmUp {
		options.MaxResidentPSOs = math.MaxInt // a frame may ask for any that was replayed
	}
	if f.Given("background") {
		options.Settings.Background = f.background.color
	}
	if len(f.Samples) > 1 || len(f.Workspaces) > 1 || len(f.WorkspaceNames) > 1 {
		return options, Usagef("only a warm-up or a check takes more than one --msaa, --workspace or --workspace-name")
	}
	if len(f.Samples) == 1 {
		options.Settings.Samples = f.Samples[0]
	}
	var err error
	if len(f.Workspaces) == 1 {
		options.Workspace, err = compositor.Options{Name: cmp.Or(f.WorkspaceNames...)}.Load(f.Workspaces[0])
	} else if len(f.WorkspaceNames) > 0 {
		err = Usagef("--workspace-name needs a --workspace")
	}
	return options, err
}

// Transparent reports that --background is.
func (f *Flags) Transparent() bool { return f.background.text == "transparent" }

// Engine is a renderer with the device and the cache that it stands on.
type Engine struct {
	*kiln.Renderer
	Device gpu.Device
	// Cache may be nil.
	Cache *diskcache.Cache
}

// OpenHeadless opens the device and the renderer that the flags ask for, on the
// calling goroutine. The engine owns options.Cache from then on, even if it fails.
func (f *Flags) OpenHeadless(options kiln.Options) (*Engine, error) {
	e := &Engine{Cache: options.Cache}
	var err error
	if e.Device, err = OpenHeadless(f.Backend.Word, options.Logger); err == nil {
		e.Renderer, err = kiln.New(e.Device, options)
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Close closes all three.
func (e *Engine) Close() (err error) {
	if e.Renderer != nil {
		err = e.Renderer.Close()
	}
	return errors.Join(err, e.Release(errors.Is(err, pso.ErrHung)))
}

// Leave is Close for a process that is about to exit. It waits for no build.
func (e *Engine) Leave() error {
	building, err := Abandon(e.Renderer)
	return errors.Join(err, e.Release(building))
}

// Release closes the cache and, unless a thread is still in the driver, the device.
func (e *Engine) Release(building bool) error {
	if e.Cache != nil {
		_ = e.Cache.Close() // one that cannot be saved has given its own warning
	}
	if e.Device == nil || building {
		return nil
	}
	return e.Device.Close()
}

// Abandon closes a renderer at once, and reports whether it has left builds running.
func Abandon(r *kiln.Renderer) (building bool, err error) {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	err = r.Shutdown(now)
	hung := func(err error) bool { return errors.Is(err, pso.ErrHung) }
	return hung(err), errors.Join(slices.DeleteFunc(parts(err), hung)...)
}
