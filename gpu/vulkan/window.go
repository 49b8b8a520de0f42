package vulkan

/*
#include "vk.h"

// The glfw package links this in. Its own wrapper returns the address of a Go
// variable as an integer, which the collector may free before it is read.
extern VkResult glfwCreateWindowSurface(VkInstance, void *window, const VkAllocationCallbacks *, VkSurfaceKHR *);
*/
import "C"

import (
	"errors"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/kiln-render/kiln/gpu"
)

// WindowHints sets the hints that the next glfw.CreateWindow needs for
// [OpenWindow]. Call it on the main thread, after glfw.Init.
func WindowHints() {
	glfw.WindowHint(glfw.ClientAPI, glfw.NoAPI)
}

// OpenWindow opens the best device that can present to a window made after
// [WindowHints]. Call it on the main thread, which becomes the render thread.
// The window stays the caller's, to destroy after the device is closed.
func OpenWindow(w *glfw.Window, options Options) (gpu.Device, error) {
	if w == nil {
		return nil, errors.New("vulkan: the window is nil")
	}
	if w.GetAttrib(glfw.ClientAPI) != glfw.NoAPI {
		return nil, errors.New("vulkan: the window has a GL context; call WindowHints before creating it")
	}
	return open(options, setup{window: &window{w}})
}

type window struct{ *glfw.Window }

func (w *window) createSurface(instance C.VkInstance) (surface C.VkSurfaceKHR, err error) {
	err = check("creating the window's surface", C.glfwCreateWindowSurface(instance, w.Handle(), nil, &surface))
	return surface, err
}

// extensions asks first whether GLFW has found the loader: the error for that
// would be kept, and be the panic of some later call.
func (w *window) extensions() []string {
	if !glfw.VulkanSupported() {
		return nil
	}
	return w.GetRequiredInstanceExtensions()
}
