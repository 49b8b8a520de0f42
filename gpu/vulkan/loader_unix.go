//go:build unix

package vulkan

/*
#cgo linux LDFLAGS: -ldl
// GLFW opens the loader too, by its bare name, for which dyld searches only the run paths.
#cgo darwin,arm64 LDFLAGS: -Wl,-rpath,/opt/homebrew/lib
#cgo darwin LDFLAGS: -Wl,-rpath,/usr/local/lib
#include <dlfcn.h>
#include <stdlib.h>

static void *entryPoint(const char *library) {
	void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
	return handle ? dlsym(handle, "vkGetInstanceProcAddr") : NULL;
}
*/
import "C"

import (
	"runtime"
	"unsafe"
)

func loaderNames() []string {
	if runtime.GOOS == "darwin" {
		return []string{"libvulkan.1.dylib"}
	}
	return []string{"libvulkan.so.1", "libvulkan.so"}
}

// entryPoint returns the library's vkGetInstanceProcAddr, or nil. The library stays loaded.
func entryPoint(library string) unsafe.Pointer {
	name := C.CString(library)
	defer C.free(unsafe.Pointer(name))
	return C.entryPoint(name)
}
