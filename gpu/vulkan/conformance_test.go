package vulkan

import (
	"runtime"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/gputest"
)

func TestConformance(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device {
		d, err := OpenHeadless(Options{Debug: runtime.GOOS != "windows"}) // Wine has no layers.
		must(t, err)
		return d
	})
}

// The suite skips what a device lacks, which must not hide a feature that we forgot to claim.
func TestFeatures(t *testing.T) {
	const always = gpu.Anisotropy | gpu.ArrayTextures | gpu.Compute | gpu.CubeTextures | gpu.DepthTextures | gpu.MultipleTargets |
		gpu.Stencil | gpu.StorageBuffers | gpu.CompressedBC
	d := openDevice(t, setup{})
	if lacking := always &^ gpu.FeaturesOf(d); lacking != 0 || d.Caps().Memory == 0 {
		t.Errorf("the device lacks %q, and has %d bytes", lacking, d.Caps().Memory)
	}
}

func TestConformanceWithoutExtensions(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device {
		d, err := open(Options{Debug: true}, setup{baseline: true})
		must(t, err)
		return d
	})
}
