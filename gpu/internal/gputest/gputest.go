// Package gputest is the conformance suite of package gpu. Every back end that
// draws runs it, and must produce the same pixels.
package gputest

import (
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

// Run runs the suite. Each subtest calls open, and closes the device itself.
func Run(t *testing.T, open func(t *testing.T) gpu.Device) {
	for _, test := range []struct {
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
	} {
		t.Run(test.name, func(t *testing.T) {
			r := &rig{T: t, dev: open(t)}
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
