package vulkan

import (
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/gputest"
)

func TestConformance(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device {
		d, err := OpenHeadless(Options{Debug: true})
		must(t, err)
		return d
	})
}

func TestConformanceWithoutExtensions(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device {
		d, err := open(Options{Debug: true}, setup{baseline: true})
		must(t, err)
		return d
	})
}
