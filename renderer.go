package kiln

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"time"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/compose"
	"github.com/kiln-render/kiln/internal/material"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/thread"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// Errors to test for with errors.Is.
var (
	ErrWrongThread = errors.New("called from the wrong thread")
	ErrClosed      = errors.New("the renderer is closed")
	// ErrNoThreads is the failure of hlms.ThreadingOn.
	ErrNoThreads = errors.New("this device cannot compile shaders on worker threads")
)

// maxDefaultThreads bounds the default, since each worker holds a driver context.
const maxDefaultThreads = 8

// MaxThreads is the limit of Options.Threads.
const MaxThreads = 256

// Renderer draws a scene on a device.
type Renderer struct {
	// Settings are read at the start of each frame.
	Settings Settings

	options Options
	device  gpu.Device
	log     *slog.Logger
	thread  thread.ID
	// inUse is set while a method has the device.
	inUse bool

	scene, overlay *scene.Scene
	hlms           *hlms.Hlms
	pool           *pso.Pool
	serialReason   string
	// generator and survey are of the templates in effect. strays have been warned of.
	generator *hlms.Generator
	survey    material.Survey
	strays    map[string]bool
	// preExposes says that every type applies pass.preExposure.
	preExposes  bool
	driverCache *driverCache
	tiers       *tier.Tiers
	resources   *renderqueue.Resources
	compositor  *compose.Compositor

	// config is what the compositor was last given.
	config compose.Config
	// workspaces is how the latest change of it has fared.
	workspaces workspaceChange
	frame      compose.Frame
	clock      float64
	// last is the latest frame's, and drawnWith the settings that it had.
	last      FrameStats
	drawnWith Settings
	frames    int
	// presenting is what Present and Image have taken since the latest frame.
	presenting time.Duration
	// shown says that the picture is whole, and that no warm-up has taken in changes since.
	shown bool
	// updated says that a texture has been, since the latest frame began.
	updated bool

	awaiters   awaiters
	background []*pso.Handle
	reloader   reloader
	trace      *trace
	passTimer  passTimer
}

// New returns a renderer. The calling goroutine must be the one that opened the
// device, and stays locked to its OS thread until Close. The device stays the
// caller's, to close after the renderer.
func New(device gpu.Device, options Options) (*Renderer, error) {
	if options.Threads < 0 || options.Threads > MaxThreads {
		return nil, fmt.Errorf("%d threads were asked for, and the limit is %d", options.Threads, MaxThreads)
	}
	if options.TextureBudget < 0 {
		return nil, fmt.Errorf("the texture budget, %d bytes, is negative", options.TextureBudget)
	}
	runtime.LockOSThread()
	r := &Renderer{
		Settings: options.Settings, options: options, device: device, log: cmp.Or(options.Logger, slog.Default()),
		thread: thread.Current(), scene: scene.New(), overlay: scene.New(),
	}
	r.awaiters.closed = make(chan struct{})
	if err := r.start(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Renderer) start() (err error) {
	if r.options.Trace {
		r.trace = newTrace()
	}
	r.startPassTimer()
	r.driverCache = loadDriverCache(r.options.Cache, r.device)
	if err := r.startThreads(); err != nil {
		return err
	}
	r.driverCache.startCheckpoints(r.pool)
	r.resources = renderqueue.NewResources(r.device, r.hlms, r.pool, r.log)
	r.tiers = tier.Of(r.resources)
	r.tiers.OnRequest = r.warnOfStrayPieces
	textures := residency.Options{TextureBudget: r.options.TextureBudget, Serial: r.options.Threading == hlms.ThreadingOff}
	if r.options.Cache != nil {
		textures.Store = r.options.Cache
	}
	r.tiers.Residency.Configure(textures)
	r.tiers.Scheduler.Eager = false // withDevice dispatches
	r.tiers.MaxResident = max(r.options.MaxResidentPSOs, 0)

	if r.options.takesInstancesForWorld() {
		r.scene.PinOrigin()
	}
	r.config.Workspace = r.options.Workspace
	if r.config.Workspace == nil {
		r.config.Workspace = compositor.DefaultWorkspace()
	}
	r.config, r.workspaces.working = r.wantedConfig(), r.config.Workspace
	r.compositor, err = compose.New(compose.Options{
		Device: r.device, Resources: r.resources, Scene: r.scene, Overlay: r.overlay,
		CustomPasses: r.options.CustomPasses, NoOverlay: r.options.NoOverlay, Logger: r.log,
		StockShaders: !r.options.customTemplates() && len(r.options.Listeners) == 0,
		NoVeils:      !shading.HasVeilQuads(r.hlms.Type(shading.QuadName)),
	}, r.config)
	if err != nil {
		return err
	}
	if r.trace != nil {
		graph, _, _ := r.compositor.Graph()
		graph.SetObserver(r.trace.observer(graph.Workers()))
	}
	if r.options.HotReload {
		return r.reloader.watch(r)
	}
	return nil
}

// startThreads applies the threading mode.
func (r *Renderer) startThreads() error {
	hlmsOptions, err := r.options.hlmsOptions(&r.survey)
	if err != nil {
		return err
	}
	r.preExposes = !r.options.customTemplates() || material.PreExposes(hlmsOptions.Types)
	observe, err := r.buildObserver()
	if err != nil {
		return err
	}
	poolOptions := pso.Options{MaxResident: r.options.MaxResidentPSOs, BuildTimeout: r.options.BuildTimeout, Observe: observe}
	if r.options.Cache != nil {
		poolOptions.Store = r.options.Cache
	}

	caps := r.device.Caps()
	switch {
	case r.options.Threading == hlms.ThreadingOff:
		r.serialReason = "threading is off"
	case !caps.SupportsMultithreadedShaderCompilation:
		r.serialReason = cmp.Or(caps.SerialReason, "the render system does not support it")
	default:
		poolOptions.Workers = cmp.Or(r.options.Threads, min(runtime.GOMAXPROCS(0), maxDefaultThreads, cmp.Or(caps.MaxWorkers, MaxThreads)))
	}

	hlmsOptions.Tids = poolOptions.Workers
	if r.hlms, err = hlms.New(hlmsOptions); err != nil {
		return err
	}
	generator, err := r.loadTemplates()
	if err != nil {
		return err
	}
	r.generator, r.strays = generator, map[string]bool{}
	if poolOptions.Workers > 0 {
		if r.pool, err = pso.New(r.device, generator, poolOptions); err == nil {
			return nil
		}
		r.serialReason, poolOptions.Workers = err.Error(), 0
	}
	switch r.options.Threading {
	case hlms.ThreadingOn:
		return fmt.Errorf("%w: %s", ErrNoThreads, r.serialReason)
	case hlms.ThreadingAuto:
		r.log.Warn("shaders compile on the render thread", "reason", r.serialReason)
	}
	r.pool, err = pso.New(r.device, generator, poolOptions)
	return err
}

// Scene returns the scene that the renderer draws. Any goroutine may call it.
func (r *Renderer) Scene() *scene.Scene { return r.scene }

// Overlay returns a scene that is drawn over the finished picture, in pixels from
// its top left. There is no depth test: items are drawn by queue and then, if they
// blend, by rising z, from -1000 to 1000. Use double-sided Unlit datablocks.
// Any goroutine may call it.
func (r *Renderer) Overlay() *scene.Scene { return r.overlay }

// Threads returns the number of workers, and if that is 0, why. Any goroutine may call it.
func (r *Renderer) Threads() (workers int, serialReason string) {
	return r.pool.Workers(), r.serialReason
}

// Graph returns the frame's top definition, to which users add nodes of their own.
// Its node compositor.WorkspaceNode draws the frame. A scene-write node runs before
// that one unless it is connected after it. Any goroutine may call Graph.
func (r *Renderer) Graph() *execgraph.Def {
	_, top, _ := r.compositor.Graph()
	return top
}

// Passes returns the registry for users' graph passes. Any goroutine may call it.
func (r *Renderer) Passes() *execgraph.Registry {
	_, _, registry := r.compositor.Graph()
	return registry
}

// Plan returns the frame's execution graph, as built by its passes.
func (r *Renderer) Plan() (plan *execgraph.Plan, err error) {
	err = r.withDevice(func() error {
		if err := r.configure(); err != nil {
			return err
		}
		graph, _, _ := r.compositor.Graph()
		plan, err = graph.Build()
		return err
	})
	return plan, err
}

// enter checks that a method may use the device. Pair it with leave.
func (r *Renderer) enter() error {
	if err := r.checkCaller(); err != nil {
		return err
	}
	if r.inUse {
		return errors.New("the renderer was called from inside one of its own frames or warm-ups")
	}
	r.inUse = true
	return nil
}

func (r *Renderer) checkCaller() error {
	select {
	case <-r.awaiters.closed: // First, since Close has let the goroutine leave its thread.
		return ErrClosed
	default:
	}
	if thread.Current() != r.thread {
		return fmt.Errorf("%w: this method belongs to the goroutine that made the renderer", ErrWrongThread)
	}
	return nil
}

func (r *Renderer) leave() { r.inUse = false }

// withDevice runs work as one batch of the device.
func (r *Renderer) withDevice(work func() error) (err error) {
	if err := r.enter(); err != nil {
		return err
	}
	defer r.leave()
	if err := r.device.Begin(); err != nil {
		return err
	}
	defer func() {
		r.tiers.Scheduler.Dispatch()
		err = errors.Join(err, r.device.End())
	}()
	return work()
}

// Close cancels what is queued, waits for what is building and frees everything.
// If the error is pso.ErrHung, a thread is stuck in the driver: do not close the
// device. Closing again does nothing.
func (r *Renderer) Close() error { return r.Shutdown(context.Background()) }

// Shutdown is Close for a program that is about to exit. Once ctx has ended, it
// does not wait for decodes and builds that are running. If a build is, the error
// is pso.ErrHung.
func (r *Renderer) Shutdown(ctx context.Context) error {
	if err := r.enter(); errors.Is(err, ErrClosed) {
		return nil
	} else if err != nil {
		return err
	}
	defer runtime.UnlockOSThread()
	close(r.awaiters.closed)
	r.reloader.stop()
	r.driverCache.stopCheckpoints()
	if r.pool == nil {
		return nil
	}

	hung := r.pool.Shutdown(ctx)
	r.tiers.Scheduler.Close(ctx)
	begun := r.device.Begin()
	if r.compositor != nil {
		r.compositor.Close()
	}
	r.resources.Close()
	if begun != nil {
		return errors.Join(hung, begun)
	}
	ended := r.device.End()
	if r.driverCache != nil && (hung == nil || ctx.Err() != nil) {
		r.driverCache.save(r.device.PipelineCache())
	}
	return errors.Join(hung, ended)
}
