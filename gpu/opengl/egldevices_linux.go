package opengl

/*
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

static EGLint queryDevices(EGLint capacity, EGLDeviceEXT *devices) {
	PFNEGLQUERYDEVICESEXTPROC query = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
	EGLint count = 0;
	return query && query(capacity, devices, &count) ? count : 0;
}

static const char *deviceExtensions(EGLDeviceEXT device) {
	PFNEGLQUERYDEVICESTRINGEXTPROC query = (PFNEGLQUERYDEVICESTRINGEXTPROC)eglGetProcAddress("eglQueryDeviceStringEXT");
	return query ? query(device, EGL_EXTENSIONS) : NULL;
}

// desktopDevice leaves the display as it was, since the host may be using it.
static EGLDeviceEXT desktopDevice(EGLenum platform) {
	PFNEGLQUERYDISPLAYATTRIBEXTPROC query = (PFNEGLQUERYDISPLAYATTRIBEXTPROC)eglGetProcAddress("eglQueryDisplayAttribEXT");
	EGLDisplay display = eglGetPlatformDisplay(platform, EGL_DEFAULT_DISPLAY, NULL);
	EGLBoolean wasOpen = eglQueryString(display, EGL_VERSION) != NULL;
	EGLAttrib device = 0;
	if (query && eglInitialize(display, NULL, NULL)) {
		query(display, EGL_DEVICE_EXT, &device);
		if (!wasOpen) eglTerminate(display);
	}
	return (EGLDeviceEXT)device;
}
*/
import "C"

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unsafe"
)

func eglDevices() []C.EGLDeviceEXT {
	var devices [16]C.EGLDeviceEXT
	return devices[:C.queryDevices(C.EGLint(len(devices)), &devices[0])]
}

func hasExtension(device C.EGLDeviceEXT, name string) bool {
	return strings.Contains(C.GoString(C.deviceExtensions(device)), name)
}

// eglPlatform is a way to a display.
type eglPlatform struct {
	name   string
	kind   C.EGLenum
	native unsafe.Pointer
	// gpu and nvidia describe a device.
	gpu, nvidia bool
}

// eglPlatforms lists them, best first.
func eglPlatforms() []eglPlatform {
	platforms := []eglPlatform{{name: "surfaceless platform", kind: C.EGL_PLATFORM_SURFACELESS_MESA}}
	for i, device := range eglDevices() {
		platforms = append(platforms, eglPlatform{
			name: fmt.Sprint("device ", i), kind: C.EGL_PLATFORM_DEVICE_EXT, native: unsafe.Pointer(device),
			gpu: !hasExtension(device, "EGL_MESA_device_software"), nvidia: hasExtension(device, "EGL_NV_device_cuda"),
		})
	}
	if os.Getenv("LIBGL_ALWAYS_SOFTWARE") == "" {
		rankPlatforms(platforms, desktopDevice)
	}
	return platforms
}

// rankPlatforms puts the desktop's GPU first where there are several, so that a
// warm-up builds for the one that a window will get. NVIDIA's come next: Mesa's
// surfaceless platform picks a device by itself, but would pick llvmpipe beside them.
func rankPlatforms(platforms []eglPlatform, desktop func() unsafe.Pointer) {
	var preferred unsafe.Pointer
	if gpus := slices.DeleteFunc(slices.Clone(platforms), func(p eglPlatform) bool { return !p.gpu }); len(gpus) > 1 {
		preferred = desktop()
	}
	rank := func(p eglPlatform) int {
		switch {
		case p.gpu && p.native == preferred:
			return 0
		case p.nvidia:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(platforms, func(a, b eglPlatform) int { return rank(a) - rank(b) })
}

// desktopDevice returns the device that draws windows, or nil.
func desktopDevice() unsafe.Pointer {
	eglUsers.Lock()
	defer eglUsers.Unlock()
	switch {
	case os.Getenv("DISPLAY") != "":
		return unsafe.Pointer(C.desktopDevice(C.EGL_PLATFORM_X11_KHR))
	case os.Getenv("WAYLAND_DISPLAY") != "":
		return unsafe.Pointer(C.desktopDevice(C.EGL_PLATFORM_WAYLAND_KHR))
	}
	return nil
}
