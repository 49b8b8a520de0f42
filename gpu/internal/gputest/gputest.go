// Package gputest is the conformance suite of package gpu. Every back end that
// draws runs it, and must produce the same pixels.
package gputest

import (
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

// Run runs the suite. Each subtest calls open, and closes the device itself.
// One that needs a feature is skipped where the device lacks it.
func Run(t *testing.T, open func(t *testing.T) gpu.Device) { run(t, open, false) }

// RunBlind is Run for a device that draws nothing. It checks all but pixels, the
// contents of buffers and what only reading a shader would find.
func RunBlind(t *testing.T, open func(t *testing.T) gpu.Device) { run(t, open, true) }

var tests = []struct {
	name string
	run  func(*rig)
}{
	{"Caps", testCaps},
	{"ClearAndLoad", testClearAndLoad},
	{"Orientation", testOrientation},
	{"Winding", testWinding},
	{"Viewport", testViewport},
	{"DepthRange", testDepthRange},
	{"DepthState", testDepthState},
	{"Blending", testBlending},
	{"LinesAndPoints", testLinesAndPoints},
	{"Wireframe", testWireframe},
	{"Instancing", testInstancing},
	{"Layouts", testLayouts},
	{"WriteOrder", testWriteOrder},

	{"SRGB", testSRGB},
	{"FloatTextures", testFloatTextures},
	{"WrapAndFilter", testWrapAndFilter},
	{"Mipmaps", testMipmaps},
	{"Multisampling", testMultisampling},
	{"Shadows", testShadows},
	{"CopyTexture", testCopyTexture},
	{"BadResources", testBadResources},

	{"BindingsByName", testBindingsByName},
	{"MissingSlots", testMissingSlots},
	{"StaleBinary", testStaleBinary},
	{"CompileErrors", testCompileErrors},
	{"Workers", testWorkers},
	{"PrimingLeavesNoTrace", testPrimingLeavesNoTrace},
	{"PipelineCache", testPipelineCache},
	{"ReleaseInFlight", testReleaseInFlight},

	{"ArrayTextures", testArrayTextures},
	{"CubeTextures", testCubeTextures},
	{"DrawingToLevelsAndLayers", testDrawingToLevelsAndLayers},
	{"MultipleTargets", testMultipleTargets},
	{"DepthTextures", testDepthTextures},
	{"StencilTests", testStencilTests},
	{"StencilOperations", testStencilOperations},
	{"Names", testNames},
	{"PassTimes", testPassTimes},
	{"Rehearsal", testRehearsal},

	{"PlainFormats", testPlainFormats},
	{"Anisotropy", testAnisotropy},
	{"BC", testCompressed(gpu.CompressedBC)},
	{"ETC2", testCompressed(gpu.CompressedETC2)},
	{"ASTC", testCompressed(gpu.CompressedASTC)},

	{"ComputeBuffers", testComputeBuffers},
	{"ComputeImages", testComputeImages},
	{"StorageInPasses", testStorageInPasses},
	{"ComputeOnWorkers", testComputeOnWorkers},
	{"ComputeErrors", testComputeErrors},

	{"ShortIndices", testShortIndices},
	{"PerFrameBuffers", testPerFrameBuffers},
	{"CopyLevel", testCopyLevel},
	{"Uploader", testUploader},
	{"WritesBesideDraws", testWritesBesideDraws},
	{"OutOfMemory", testOutOfMemory},
}

func run(t *testing.T, open func(t *testing.T) gpu.Device, blind bool) {
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := &rig{T: t, dev: open(t), blind: blind}
			defer func() {
				if err := r.dev.Close(); err != nil {
					t.Errorf("Close: %v", err)
				}
			}()
			r.must(r.dev.Begin())
			test.run(r)
			r.releaseAll()
			r.must(r.dev.End())
			r.must(r.dev.Finish())
			if left := r.dev.Resident(); left != (gpu.Resident{}) {
				t.Errorf("resident after releasing everything: %+v", left)
			}
		})
	}
}
