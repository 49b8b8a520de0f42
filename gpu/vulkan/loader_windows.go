package vulkan

/*
#include <stdlib.h>
#include <windows.h>

static void *entryPoint(const char *library) {
	HMODULE handle = LoadLibraryExA(library, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
	return handle ? (void *)GetProcAddress(handle, "vkGetInstanceProcAddr") : NULL;
}
*/
import "C"

import "unsafe"

func loaderNames() []string { return []string{"vulkan-1.dll"} }

// entryPoint returns the library's vkGetInstanceProcAddr, or nil. The library stays loaded.
func entryPoint(library string) unsafe.Pointer {
	name := C.CString(library)
	defer C.free(unsafe.Pointer(name))
	return C.entryPoint(name)
}
