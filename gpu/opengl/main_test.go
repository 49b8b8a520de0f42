package opengl

import (
	"bytes"
	"cmp"
	"log"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/device"
	"github.com/kiln-render/kiln/gpu/internal/gputest"
	"github.com/kiln-render/kiln/gpu/internal/hal"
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
	version := cmp.Or(os.Getenv(versionVariable), "4.1")
	for name, value := range map[string]string{"MESA_SHADER_CACHE_DIR": cache, "MESA_GL_VERSION_OVERRIDE": version, "LIBGL_ALWAYS_SOFTWARE": "1"} {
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

// opened is a device, and the back end beneath it.
type opened struct {
	*device.Device
	backend *backend
}

// openHeadless lets changes alter the back end before the device sees it.
func openHeadless(t testing.TB, options Options, changes ...func(*backend)) opened {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	b, err := newBackend(newHeadlessContext, nil, options)
	must(t, err)
	for _, change := range changes {
		change(b)
	}
	return opened{device.New(b), b}
}

// versionVariable chooses the GL version that the tests see. Mesa reads its own
// once, so another version needs another process.
const versionVariable = "KILN_TEST_GL_VERSION"

func TestWithCompute(t *testing.T) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^Test(Conformance|FirstDispatchGeneratesNoCode)$/(Compute|Storage|Caps|Formats)")
	child.Env = append(os.Environ(), versionVariable+"=4.3")
	if output, err := child.CombinedOutput(); err != nil || bytes.Contains(output, []byte("--- SKIP")) || !bytes.Contains(output, []byte("--- PASS")) {
		t.Errorf("on GL 4.3, want every test run and passed: %v\n%s", err, output)
	}
}

func TestConformance(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device { return openHeadless(t, Options{Debug: true}) })
}

// A driver with nothing beyond GL 4.1, and only the quirk that would crash this one, takes the other paths.
func TestConformanceWithoutExtensions(t *testing.T) {
	gputest.Run(t, func(t *testing.T) gpu.Device {
		return openHeadless(t, Options{}, func(b *backend) {
			b.extensions, b.workarounds, b.info.Priming = extensions{}, b.workarounds&shieldDraws, hal.PrimeAnywhere
		})
	})
}
