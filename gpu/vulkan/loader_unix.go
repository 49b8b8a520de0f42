//go:build unix

package vulkan

/*
#cgo linux LDFLAGS: -ldl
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
		return []string{"libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib"}
	}
	return []string{"libvulkan.so.1", "libvulkan.so"}
}

// entryPoint returns the library's vkGetInstanceProcAddr, or nil. The library stays loaded.
func entryPoint(library string) unsafe.Pointer {
	name := C.CString(library)
	defer C.free(unsafe.Pointer(name))
	return C.entryPoint(name)
}
