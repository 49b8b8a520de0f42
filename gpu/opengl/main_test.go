package opengl

import (
	"log"
	"os"
	"runtime"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/gputest"
)

// mainThread runs what GLFW allows on no other.
var mainThread = make(chan func())

func init() { runtime.LockOSThread() }

func TestMain(m *testing.M) {
	cache, err := os.MkdirTemp("", "kiln-mesa-")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(cache) }()
	for name, value := range map[string]string{"MESA_SHADER_CACHE_DIR": cache, "MESA_GL_VERSION_OVERRIDE": "4.1", "LIBGL_ALWAYS_SOFTWARE": "1"} {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	go func() {
		defer close(mainThread)
		m.Run()
	}()
	for f := range mainThread {
		f()
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openHeadless(t testing.TB, options Options) *device {
	t.Helper()
	dev, err := OpenHeadless(options)
	must(t, err)
	return dev.(*device)
}

func TestConformance(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device { return openHeadless(t, Options{Debug: true}) })
}

// A driver with nothing beyond GL 4.1, and no quirks, takes the other paths.
func TestConformanceWithoutExtensions(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device {
		d := openHeadless(t, Options{})
		d.features, d.workarounds = features{}, 0
		return d
	})
}
