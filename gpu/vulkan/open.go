package vulkan

import (
	"errors"
	"log/slog"
	"os"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/device"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
)

// ErrUnavailable reports that the machine has no Vulkan loader, or no device
// that can run Kiln. Another back end may still work.
var ErrUnavailable = errors.New("vulkan is not available")

// Options configures a device. The zero value is ready to use.
type Options struct {
	// Logger gets the choice of device and the validation layer's messages.
	// Nil discards them.
	Logger *slog.Logger
	// Debug turns on the validation layer, with its synchronisation checks, and
	// makes its messages errors of End and Close. Opening fails if the layer is
	// not installed. KILN_GPU_DEBUG=1 in the environment does the same.
	Debug bool
}

// OpenHeadless opens the best device, with no window. The calling goroutine
// becomes the render thread, and is locked to its OS thread until Close.
func OpenHeadless(options Options) (gpu.Device, error) {
	return open(options, setup{})
}

// StartFrontEnd returns at once, and has another core start glslang, which takes
// about as long as loading the driver. Call it before opening a device for a run
// that is sure to compile shaders, such as one with an empty disk cache.
func StartFrontEnd() {
	go func() { _, _ = new(compiler).Compile(gpu.PixelStage, "void main() {}") }()
}

// setup is what Options does not say.
type setup struct {
	// window is nil for a headless device.
	window *window
	// baseline ignores the driver's extensions and quirks, to reach the paths
	// that other drivers take.
	baseline bool
}

func open(options Options, s setup) (gpu.Device, error) {
	b, err := openBackend(options, s)
	if err != nil {
		return nil, err
	}
	return device.New(b), nil
}

func openBackend(options Options, s setup) (*backend, error) {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	options.Debug = options.Debug || os.Getenv("KILN_GPU_DEBUG") == "1"

	in, err := newInstance(loaderNames(), options, s.window)
	if err != nil {
		return nil, err
	}
	a, err := chooseAdapter(in, options.Logger)
	if err != nil {
		return nil, errors.Join(err, in.close())
	}
	if a.quirks = quirksOf(a); s.baseline {
		a.quirks, a.pushDescriptors = quirks{}, false
	}
	batches := framesInFlight
	if s.window != nil {
		batches *= 2 // Present submits a batch of its own.
	}
	q, err := openQueue(a, batches)
	if err != nil {
		return nil, errors.Join(err, in.close())
	}
	if a.priming == hal.PrimeThroughMesa && !mesa.CacheUsable() { // Mesa makes its cache with the device.
		a.priming = hal.PrimeSerially
	}
	b := &backend{queue: q, info: a.describe(), clock: newClock(q)}
	if b.info.CacheCounts = &q.caches.counts; b.clock != nil {
		b.info.Clock, b.info.CompilesAfterDraw = b.clock, true
	}
	options.Logger.Debug("opened a Vulkan device", "device", b.info.Caps.Device, "driver", b.info.Caps.Driver,
		"push_descriptors", a.pushDescriptors, "upload_queue", q.uploads != q.graphics, "validation", options.Debug)
	return b, nil
}

// openAside opens the same device through another instance. The devices of one
// instance share lavapipe's compiler, and since Mesa 26 a lock that it holds.
func openAside(like *adapter) (*queue, error) {
	in, err := newInstance(loaderNames(), Options{}, nil)
	if err != nil {
		return nil, err
	}
	a, err := findAdapter(in, like)
	if err != nil {
		return nil, errors.Join(err, in.close())
	}
	a.quirks, a.pushDescriptors = like.quirks, like.pushDescriptors
	q, err := openQueue(a, framesInFlight)
	if err != nil {
		return nil, errors.Join(err, in.close())
	}
	return q, nil
}
