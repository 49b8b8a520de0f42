package opengl

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

func quirkNames(caps *gpu.Caps) (names []string) {
	for _, quirk := range caps.Quirks {
		names = append(names, quirk.Name)
	}
	return names
}

func TestQuirksAreRecognised(t *testing.T) {
	const mesa, unlimited, none = "4.5 (Core Profile) Mesa 22.3.6", 0, -1
	software := []string{"mesa-cache-hand-over", "mesa-code-per-context", "mesa-one-compiler"}
	for _, c := range []struct {
		driver  driver
		workers int
		quirks  []string
	}{
		{driver{os: "linux", vendor: "NVIDIA Corporation", renderer: "NVIDIA GeForce RTX 3080", version: "4.1.0 NVIDIA 550.54"}, unlimited, nil},
		{driver{os: "linux", vendor: "Intel", renderer: "Mesa Intel(R) Xe Graphics", version: mesa}, unlimited, nil},
		{driver{os: "windows", vendor: "Intel"}, 1, []string{"intel-windows"}},
		{driver{os: "darwin", vendor: "Apple"}, none, []string{"macos-one-lock"}},
		{driver{vendor: "Mesa", renderer: "NV137", version: mesa}, none, []string{"nouveau"}},
		{driver{extensions: map[string]bool{"GL_EXT_debug_tool": true}}, none, []string{"renderdoc"}},
		{driver{renderer: "llvmpipe (LLVM 15)", version: mesa, mesaCache: true}, unlimited, []string{software[0], software[1], "mesa-unguarded-lists"}},
		{driver{renderer: "llvmpipe (LLVM 23)", version: "4.6 Mesa 26.2.3", mesaCache: true}, unlimited, append(software, "mesa-unguarded-lists")},
		{driver{renderer: "zink (llvmpipe (LLVM 15))", version: mesa, mesaCache: true}, unlimited, append(software, "zink-runs-ahead", "zink-translates")},
		{driver{renderer: "D3D12 (NVIDIA GeForce RTX 3080)", version: mesa, mesaCache: true}, unlimited, []string{"mesa-layered"}},
		{driver{renderer: "virgl", version: mesa, mesaCache: true}, unlimited, []string{"mesa-layered"}},
		{driver{renderer: "zink (AMD Radeon RX 6800)", version: mesa, mesaCache: true}, unlimited, nil},
	} {
		var info hal.Info
		applyQuirks(&c.driver, &info)
		caps := info.Caps
		workers := caps.MaxWorkers
		if !caps.SupportsMultithreadedShaderCompilation && caps.SerialReason != "" {
			workers = none
		}
		if workers != c.workers || !slices.Equal(quirkNames(&caps), c.quirks) {
			t.Errorf("%+v gave %+v", c.driver, caps)
		}
	}
}

func TestWorkersWithoutMesasCache(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for name, value := range map[string]string{"MESA_SHADER_CACHE_DISABLE": "true", "MESA_SHADER_CACHE_DIR": file} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			dev, stage := openStage(t, Options{})
			defer func() { must(t, dev.Close()) }()
			if got := quirkNames(dev.Caps()); !slices.Equal(got, []string{"mesa-no-cache", "mesa-unguarded-lists"}) {
				t.Errorf("quirks: %q", got)
			}
			var pipeline gpu.Pipeline
			startWorkers(t, dev, 1, func(c gpu.Compiler) (err error) {
				pipeline, _, err = plain.build(c, nil)
				return err
			})()
			must(t, dev.Begin())
			stage.drawPlain(pipeline)
			must(t, dev.End())
		})
	}
}

// loner is a context that the window system will not share.
type loner struct{ glContext }

func (loner) share() (glContext, error) { return nil, errors.New("refused") }

func TestADeviceOutlivesAFailureToShare(t *testing.T) {
	dev, stage := openStage(t, Options{})
	dev.backend.context = loner{dev.backend.context}
	_, err := dev.NewCompiler()
	wantError(t, err, "shared context: refused")
	must(t, dev.Begin())
	stage.drawPlain(buildPlain(t, dev))
	must(t, errors.Join(dev.End(), dev.Close()))
}
