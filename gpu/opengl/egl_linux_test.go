package opengl

import (
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/internal/testkit/xvfb"
)

func TestHeadlessPicksTheGPUThatAWindowWould(t *testing.T) {
	device := func(name string, gpu, nvidia bool) eglPlatform {
		return eglPlatform{name: name, native: unsafe.Pointer(new(int)), gpu: gpu, nvidia: nvidia}
	}
	nvidia, intel, software := device("nvidia", true, true), device("intel", true, false), device("software", false, false)
	for _, c := range []struct {
		desktop eglPlatform
		want    string
	}{
		{intel, "intel nvidia surfaceless software"},
		{nvidia, "nvidia surfaceless intel software"},
		{software, "nvidia surfaceless intel software"},
		{eglPlatform{}, "nvidia surfaceless intel software"},
	} {
		platforms := []eglPlatform{{name: "surfaceless"}, nvidia, intel, software}
		rankPlatforms(platforms, func() unsafe.Pointer { return c.desktop.native })
		if !slices.EqualFunc(platforms, strings.Fields(c.want), func(p eglPlatform, name string) bool { return p.name == name }) {
			t.Errorf("with the desktop on %q: %v, want %s", c.desktop.name, platforms, c.want)
		}
	}
}

func TestTheDesktopsDeviceIsAmongThePlatforms(t *testing.T) {
	t.Setenv("DISPLAY", xvfb.Display(t))
	desktop := desktopDevice()
	if desktop == nil || !slices.ContainsFunc(eglPlatforms(), func(p eglPlatform) bool { return p.native == desktop }) {
		t.Errorf("the desktop's device is %v, of %v", desktop, eglPlatforms())
	}
}

func TestAResetWouldBeReported(t *testing.T) {
	dev := openHeadless(t, Options{})
	defer func() { must(t, dev.Close()) }()
	if got := getInteger(gl.RESET_NOTIFICATION_STRATEGY); got != gl.LOSE_CONTEXT_ON_RESET {
		t.Errorf("the strategy is %#x", got)
	}
}
