package gpu

import (
	"encoding/json"
	"slices"
	"strings"
)

// Features is a set of abilities that a device may lack. Ask [FeaturesOf].
type Features uint32

// The features that depend on the driver, which "viewer info" lists.
const (
	// Anisotropy honours Sampler.Anisotropy, which is otherwise ignored.
	Anisotropy Features = 1 << iota
	// ArrayTextures allows [TextureArray].
	ArrayTextures
	// CompressedASTC, CompressedBC and CompressedETC2 allow every format of that family.
	CompressedASTC
	CompressedBC
	CompressedETC2
	// Compute allows compute pipelines and storage images, through [Computer].
	Compute
	// CubeTextures allows [TextureCube].
	CubeTextures
	// DepthTextures lets a sampler2D or sampler2DMS read a depth target, in red.
	DepthTextures
	// MultipleTargets allows Pass.MoreColors, and drawing to any level.
	MultipleTargets
	// Stencil allows [Depth32FStencil8] and PipelineState.Stencil.
	Stencil
	// StorageBuffers allows [StorageBuffer], through [Computer].
	StorageBuffers

	// The rest tell Kiln's back ends from a host's own, and are not listed.

	// ShortIndices allows Mesh.ShortIndices.
	ShortIndices
	// PerFrameBuffers allows [PerFrame].
	PerFrameBuffers
	// Streaming allows [Streamer].
	Streaming
	// SizePriming is set where the driver compiles for each size or number of levels,
	// and the device's compilers are [SizePrimer]s that can do that ahead.
	SizePriming
	// Profiling allows [Profiler].
	Profiling
	// ExactDepth is set where a small depth keeps all its digits, which GL's own clip
	// space, from -1 to 1, rounds away.
	ExactDepth
)

var featureNames = [...]string{
	"anisotropy", "array-textures", "compressed-astc", "compressed-bc", "compressed-etc2", "compute",
	"cube-textures", "depth-textures", "multiple-targets", "stencil", "storage-buffers",
}

// FeaturesOf returns Caps.Features without those whose interface the device
// lacks, as a wrapper that embeds [Device] does. For each that remains, the type
// assertion holds.
func FeaturesOf(device Device) Features {
	features := device.Caps().Features
	if _, ok := device.(Computer); !ok {
		features &^= Compute | StorageBuffers
	}
	if _, ok := device.(Streamer); !ok {
		features &^= Streaming
	}
	if _, ok := device.(Profiler); !ok {
		features &^= Profiling
	}
	return features
}

// Has reports whether f holds all of want.
func (f Features) Has(want Features) bool { return f&want == want }

func (f Features) names() []string {
	names := []string{}
	for bit, name := range featureNames {
		if f.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return names
}

// String lists the features that depend on the driver.
func (f Features) String() string { return strings.Join(f.names(), ", ") }

// MarshalJSON writes the same names as a list.
func (f Features) MarshalJSON() ([]byte, error) { return json.Marshal(f.names()) }

// UnmarshalJSON skips the names that it does not know.
func (f *Features) UnmarshalJSON(data []byte) error {
	var names []string
	err := json.Unmarshal(data, &names)
	*f = 0
	for bit, name := range featureNames {
		if slices.Contains(names, name) {
			*f |= 1 << bit
		}
	}
	return err
}
