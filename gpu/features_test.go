package gpu_test

import (
	"encoding/json"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
)

func TestFeaturesInJSON(t *testing.T) {
	for features, want := range map[gpu.Features]string{
		0: `[]`,
		null.Open(null.Options{}).Caps().Features: `["anisotropy","array-textures","compressed-astc","compressed-bc","compressed-etc2",` +
			`"compute","cube-textures","depth-textures","multiple-targets","stencil","storage-buffers"]`,
		gpu.Stencil | gpu.CompressedBC: `["compressed-bc","stencil"]`,
	} {
		got, err := json.Marshal(features)
		var back gpu.Features
		if err != nil || string(got) != want || json.Unmarshal(got, &back) != nil || back.String() != features.String() {
			t.Errorf("got %s and then %v, want %s", got, back, want)
		}
	}
}

func TestAWrapperHidesTheFeaturesThatNeedAnInterface(t *testing.T) {
	dev := null.Open(null.Options{})
	hidden := gpu.FeaturesOf(dev) &^ gpu.FeaturesOf(struct{ gpu.Device }{dev})
	if hidden != gpu.Compute|gpu.StorageBuffers|gpu.Streaming|gpu.Profiling {
		t.Errorf("hidden: %b", hidden)
	}
}

func TestAHostsOwnBackEndHasTheBaseFormats(t *testing.T) {
	var caps gpu.Caps
	if !caps.Can(gpu.RGBA16F, gpu.Drawn|gpu.Filtered) || caps.Can(gpu.RGBA32F, gpu.Drawn) || caps.Can(gpu.R8, gpu.Sampled) {
		t.Error("want the five formats that every device has, and no others")
	}
}

func TestRowsOfBlocks(t *testing.T) {
	for format, want := range map[gpu.Format][2]int{gpu.RG8: {7, 26}, gpu.BC1: {2, 32}, gpu.BC7: {2, 64}, gpu.ASTC6x6: {2, 48}, gpu.ASTC8x8: {1, 32}} {
		if count, size := format.Rows(13, 7); [2]int{count, size} != want {
			t.Errorf("13x7 %v: %d rows of %d bytes, want %v", format, count, size, want)
		}
	}
}
