// Package vulkan is the Vulkan 1.3 back end of [gpu.Device].
//
//	dev, err := vulkan.OpenHeadless(vulkan.Options{})
//
// or, for a window, on the main thread after glfw.Init:
//
//	vulkan.WindowHints()
//	window, err := glfw.CreateWindow(1280, 720, "Kiln", nil, nil)
//	dev, err := vulkan.OpenWindow(window, vulkan.Options{})
//
// The loader is found at run time, so a program that imports this package
// starts on a machine with no Vulkan, and opening fails with [ErrUnavailable].
// Any number of devices may be open at once.
package vulkan
