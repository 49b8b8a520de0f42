package gpu_test

import (
	"log"
	"os"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/gpu/opengl"
	"github.com/kiln-render/kiln/gpu/vulkan"
)

var backends = []struct {
	name string
	open func() (gpu.Device, error)
}{
	{"null", func() (gpu.Device, error) { return null.Open(null.Options{}), nil }},
	{"OpenGL", func() (gpu.Device, error) { return opengl.OpenHeadless(opengl.Options{Debug: true}) }},
	{"Vulkan", func() (gpu.Device, error) { return vulkan.OpenHeadless(vulkan.Options{Debug: true}) }},
}

// TestMain lets Mesa offer a GL with compute, so that all three have every feature.
func TestMain(m *testing.M) {
	if err := os.Unsetenv("MESA_GL_VERSION_OVERRIDE"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onEachBackend runs test with an open device.
func onEachBackend(t *testing.T, test func(t *testing.T, dev gpu.Device)) {
	for _, backend := range backends {
		t.Run(backend.name, func(t *testing.T) {
			dev, err := backend.open()
			must(t, err)
			defer func() { must(t, dev.Close()) }()
			test(t, dev)
		})
	}
}
