package vulkan

import (
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/gputest"
)

func TestConformance(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device {
		d, err := OpenHeadless(Options{Debug: true})
		must(t, err)
		return d
	})
}

// leastDriver has no extensions, and compiles when a pipeline is created.
func leastDriver(a *adapter) {
	a.pushDescriptors, a.quirks = false, quirks{}
}

func TestConformanceWithoutExtensions(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device {
		d, err := open(Options{Debug: true}, setup{adjust: leastDriver})
		must(t, err)
		return d
	})
}
