package app

import (
	"log/slog"
	"runtime"
	"sync"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/gpu/vulkan"
)

// Backends lists the values of --backend. This file is the only one that knows
// what they mean.
var Backends = []string{"gl", "vulkan", "null"}

// defaultBackend is the first, but on macOS, whose GL has no workers, Vulkan if it opens.
var defaultBackend = sync.OnceValue(func() string {
	if runtime.GOOS == "darwin" {
		if device, err := vulkan.OpenHeadless(vulkan.Options{}); err == nil && device.Close() == nil {
			return "vulkan"
		}
	}
	return Backends[0]
})

// OpenHeadless opens a back end with no window.
func OpenHeadless(backend string, log *slog.Logger) (gpu.Device, error) {
	switch backend {
	case "gl":
		return opengl.OpenHeadless(opengl.Options{Logger: log})
	case "vulkan":
		return vulkan.OpenHeadless(vulkan.Options{Logger: log})
	default:
		return null.Open(null.Options{}), nil
	}
}

// HeadStart begins what the first build would wait for, if the cache cannot
// spare it. It comes before the back end opens. The cache may be nil.
func HeadStart(backend string, cache *diskcache.Cache) {
	if backend == "vulkan" && (cache == nil || len(cache.Requests()) == 0) {
		vulkan.StartFrontEnd()
	}
}

// WindowHints asks GLFW for the kind of window that a back end draws in.
func WindowHints(backend string) {
	switch backend {
	case "gl":
		opengl.WindowHints()
	case "vulkan":
		vulkan.WindowHints()
	default:
		glfw.WindowHint(glfw.ClientAPI, glfw.NoAPI)
	}
}

// OpenWindow opens a back end on a window made after WindowHints.
func OpenWindow(backend string, window *glfw.Window, log *slog.Logger) (gpu.Device, error) {
	switch backend {
	case "gl":
		return opengl.OpenWindow(window, opengl.Options{Logger: log})
	case "vulkan":
		return vulkan.OpenWindow(window, vulkan.Options{Logger: log})
	default:
		return null.Open(null.Options{}), nil
	}
}
