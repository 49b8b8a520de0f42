package opengl

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"sync"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/device"
)

// Options configures a device. With the zero value, Present fills the window
// and swaps its buffers.
type Options struct {
	// Logger gets the driver's warnings. Nil discards them.
	Logger *slog.Logger
	// Debug adds the driver's own words to errors, and logs its warnings, where
	// it has KHR_debug. KILN_GPU_DEBUG=1 in the environment turns it on too.
	Debug bool

	// HostSwaps leaves the buffer swap, and so vsync, to the caller.
	HostSwaps bool
	// Framebuffer returns what Present draws to in place of the window, and its
	// size in pixels. Present writes sRGB-encoded values, the picture's top at
	// the highest row, and draws nothing while the size is zero. It is also
	// called while the device opens, to prime Present's shader.
	Framebuffer func() (id uint32, width, height int)
	// Composite makes Present blend the picture over what is there already.
	Composite bool
}

// OpenHeadless opens a device with no window. On Linux it needs no display;
// elsewhere it uses a hidden window, and so on macOS belongs on the main goroutine.
//
// The calling goroutine becomes the render thread, and is locked to its OS
// thread until Close. Several devices may be open at once, but a goroutine that
// has more than one must End a batch before it turns to another device.
func OpenHeadless(options Options) (gpu.Device, error) {
	return open(newHeadlessContext, nil, options)
}

// glContext is a GL context, as the window system sees it.
type glContext interface {
	// makeCurrent is cheap if the context is current already.
	makeCurrent() error
	// release leaves the calling thread with no context.
	release()
	// share and destroy belong to the render thread.
	share() (glContext, error)
	destroy()
}

// go-gl's function pointers are global, and other devices may be using them.
var loadFunctions = sync.OnceValue(gl.Init)

func open(newContext func() (glContext, error), screen screen, options Options) (gpu.Device, error) {
	runtime.LockOSThread() // until the device has a lock of its own
	defer runtime.UnlockOSThread()
	b, err := newBackend(newContext, screen, options)
	if err != nil {
		return nil, err
	}
	return device.New(b), nil
}

func newBackend(newContext func() (glContext, error), screen screen, options Options) (*backend, error) {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	options.Debug = options.Debug || os.Getenv("KILN_GPU_DEBUG") == "1"

	context, err := newContext()
	if err != nil {
		return nil, fmt.Errorf("opengl: %w", err)
	}
	b := &backend{context: context, options: options}
	if err := b.describeDriver(); err != nil {
		context.destroy()
		return nil, fmt.Errorf("opengl: %w", err)
	}
	b.queue = newQueue(b)
	b.serial = &compiler{worker: worker{backend: b, queue: b.queue}}
	if b.info.Headless = screen == nil && options.Framebuffer == nil; !b.info.Headless {
		b.presenter = &presenter{backend: b, screen: screen}
		if err := b.presenter.build(); err != nil {
			return nil, errors.Join(err, b.Close())
		}
	}
	return b, nil
}
