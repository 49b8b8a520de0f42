package opengl

/*
#cgo pkg-config: egl
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
*/
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"
)

// eglUsers counts the contexts of each display. EGL hands every caller the same
// display and keeps no count, so one device's Close could end another's.
var eglUsers = struct {
	sync.Mutex
	count map[C.EGLDisplay]int
}{count: map[C.EGLDisplay]int{}}

type eglContext struct {
	display C.EGLDisplay
	handle  C.EGLContext
}

func newHeadlessContext() (glContext, error) {
	var failures []error
	for _, platform := range eglPlatforms() {
		context, err := newEGLContext(C.eglGetPlatformDisplay(platform.kind, platform.native, nil), nil)
		if err == nil {
			return context, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", platform.name, err))
	}
	return nil, fmt.Errorf("no EGL driver offers OpenGL 4.1 core (libegl-mesa0 and libgl1-mesa-dri provide one): %w", errors.Join(failures...))
}

// newSeparateContext returns a context on Mesa's software device, in a display that
// is not the frames'. EGL has one display for each list of attributes, so where Mesa
// takes any, each n gets its own by saying the same thing n times.
func newSeparateContext(n int) (glContext, error) {
	for _, device := range eglDevices() {
		if !hasExtension(device, "EGL_MESA_device_software") {
			continue
		}
		attributes := append(slices.Repeat([]C.EGLAttrib{C.EGL_DEVICE_EXT, C.EGLAttrib(uintptr(device))}, n), C.EGL_NONE)
		if context, err := newEGLContext(C.eglGetPlatformDisplay(C.EGL_PLATFORM_SURFACELESS_MESA, nil, &attributes[0]), nil); err == nil {
			return context, nil
		}
		return newEGLContext(C.eglGetPlatformDisplay(C.EGL_PLATFORM_DEVICE_EXT, unsafe.Pointer(device), nil), nil)
	}
	return nil, errors.New("EGL has no software device")
}

func newEGLContext(display C.EGLDisplay, shared C.EGLContext) (glContext, error) {
	eglUsers.Lock()
	defer eglUsers.Unlock()
	if C.eglInitialize(display, nil, nil) == C.EGL_FALSE {
		return nil, eglError("eglInitialize")
	}
	handle, err := createEGLContext(display, shared)
	if err != nil {
		if eglUsers.count[display] == 0 {
			C.eglTerminate(display)
		}
		return nil, err
	}
	eglUsers.count[display]++
	return &eglContext{display, handle}, nil
}

func createEGLContext(display C.EGLDisplay, shared C.EGLContext) (C.EGLContext, error) {
	if C.eglBindAPI(C.EGL_OPENGL_API) == C.EGL_FALSE {
		return nil, eglError("eglBindAPI")
	}
	var config C.EGLConfig
	var found C.EGLint
	wanted := []C.EGLint{C.EGL_SURFACE_TYPE, C.EGL_PBUFFER_BIT, C.EGL_RENDERABLE_TYPE, C.EGL_OPENGL_BIT, C.EGL_NONE}
	if C.eglChooseConfig(display, &wanted[0], &config, 1, &found) == C.EGL_FALSE || found == 0 {
		return nil, errors.New("no configuration for OpenGL")
	}
	attributes := []C.EGLint{
		C.EGL_CONTEXT_MAJOR_VERSION, 4, C.EGL_CONTEXT_MINOR_VERSION, 1,
		C.EGL_CONTEXT_OPENGL_PROFILE_MASK, C.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
		C.EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY, C.EGL_LOSE_CONTEXT_ON_RESET,
		C.EGL_NONE,
	}
	handle := C.eglCreateContext(display, config, shared, &attributes[0])
	if handle == nil { // Not every driver can report a reset.
		attributes[len(attributes)-3] = C.EGL_NONE
		handle = C.eglCreateContext(display, config, shared, &attributes[0])
	}
	if handle == nil {
		return nil, eglError("eglCreateContext")
	}
	return handle, nil
}

func eglError(call string) error {
	return fmt.Errorf("%s failed with error %#x", call, C.eglGetError())
}

func (c *eglContext) makeCurrent() error {
	if C.eglGetCurrentContext() == c.handle {
		return nil
	}
	// The API is chosen for each thread.
	if C.eglBindAPI(C.EGL_OPENGL_API) == C.EGL_FALSE || C.eglMakeCurrent(c.display, nil, nil, c.handle) == C.EGL_FALSE {
		return eglError("eglMakeCurrent")
	}
	return nil
}

func (c *eglContext) release() {
	C.eglMakeCurrent(c.display, nil, nil, nil)
	C.eglReleaseThread()
}

func (c *eglContext) share() (glContext, error) { return newEGLContext(c.display, c.handle) }

func (c *eglContext) destroy() {
	if C.eglGetCurrentContext() == c.handle {
		c.release()
	}
	eglUsers.Lock()
	defer eglUsers.Unlock()
	C.eglDestroyContext(c.display, c.handle)
	if eglUsers.count[c.display]--; eglUsers.count[c.display] == 0 {
		C.eglTerminate(c.display)
	}
}
