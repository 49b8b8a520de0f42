package vulkan

import (
	"errors"
	"log/slog"
	"os"
	"runtime"

	"github.com/kiln-render/kiln/gpu"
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

// setup is what Options does not say.
type setup struct {
	// window is nil for a headless device.
	window *window
	// baseline ignores the driver's extensions and quirks, to reach the paths
	// that other drivers take.
	baseline bool
}

func open(options Options, s setup) (gpu.Device, error) {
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
	a.pushDescriptors = a.pushDescriptors && !s.baseline
	if !s.baseline {
		a.quirks = quirksOf(a)
	}
	d, err := newDevice(a, in.surface != 0)
	if err != nil {
		return nil, errors.Join(err, in.close())
	}
	a.noHandOver = a.compilesAtDraw && !mesa.CacheUsable() // Mesa makes its cache with the device.
	d.caps = a.describe()
	options.Logger.Debug("opened a Vulkan device", "device", d.caps.Device, "driver", d.caps.Driver,
		"push_descriptors", a.pushDescriptors, "validation", options.Debug)
	// Vulkan does not need this, but callers may tell the render thread by its OS thread.
	runtime.LockOSThread()
	return d, nil
}
