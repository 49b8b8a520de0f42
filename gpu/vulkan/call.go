package vulkan

// #include "vk.h"
import "C"

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/kiln-render/kiln/gpu"
)

// result is a VkResult that reports a failure.
type result C.VkResult

const (
	deviceLost result = C.VK_ERROR_DEVICE_LOST
	outOfDate  result = C.VK_ERROR_OUT_OF_DATE_KHR
)

var resultTexts = map[result]string{
	C.VK_ERROR_OUT_OF_HOST_MEMORY:       "out of host memory",
	C.VK_ERROR_OUT_OF_DEVICE_MEMORY:     "out of device memory",
	C.VK_ERROR_INITIALIZATION_FAILED:    "initialisation failed",
	C.VK_ERROR_MEMORY_MAP_FAILED:        "memory could not be mapped",
	C.VK_ERROR_LAYER_NOT_PRESENT:        "the validation layer is not installed",
	C.VK_ERROR_EXTENSION_NOT_PRESENT:    "an extension is missing",
	C.VK_ERROR_FEATURE_NOT_PRESENT:      "a feature is missing",
	C.VK_ERROR_INCOMPATIBLE_DRIVER:      "no driver is installed",
	C.VK_ERROR_TOO_MANY_OBJECTS:         "too many objects",
	C.VK_ERROR_SURFACE_LOST_KHR:         "the window is gone",
	C.VK_ERROR_NATIVE_WINDOW_IN_USE_KHR: "the window belongs to another device or API",
	deviceLost:                          gpu.ErrDeviceLost.Error(),
}

func (r result) Error() string {
	if text, ok := resultTexts[r]; ok {
		return text
	}
	return fmt.Sprintf("VkResult %d", int(r))
}

func (r result) Is(target error) bool {
	switch r {
	case deviceLost:
		return target == gpu.ErrDeviceLost
	case C.VK_ERROR_OUT_OF_HOST_MEMORY, C.VK_ERROR_OUT_OF_DEVICE_MEMORY:
		return target == gpu.ErrOutOfMemory
	}
	return false
}

// check turns a failure into an error that says what was being done.
func check(doing string, r C.VkResult) error {
	if r >= 0 {
		return nil
	}
	return fmt.Errorf("vulkan: %s: %w", doing, result(r))
}

// enumerate makes both calls of a query that first counts and then fills.
func enumerate[T any](doing string, query func(count *C.uint32_t, out *T) C.VkResult) ([]T, error) {
	for {
		var count C.uint32_t
		if r := query(&count, nil); r < 0 || count == 0 {
			return nil, check(doing, r)
		}
		items := make([]T, count)
		if r := query(&count, &items[0]); r != C.VK_INCOMPLETE {
			return items[:count], check(doing, r)
		}
	}
}

// extensionSet returns the names that a query for extensions finds.
func extensionSet(query func(*C.uint32_t, *C.VkExtensionProperties) C.VkResult) (map[string]bool, error) {
	extensions, err := enumerate("listing extensions", query)
	names := make(map[string]bool, len(extensions))
	for i := range extensions {
		names[C.GoString(&extensions[i].extensionName[0])] = true
	}
	return names, err
}

// pins holds the Go memory that a create-info structure points at, as cgo
// requires, until Unpin.
type pins struct{ runtime.Pinner }

func pin[T any](p *pins, value T) *T {
	p.Pin(&value)
	return &value
}

func pinSlice[T any](p *pins, values []T) *T {
	if len(values) == 0 {
		return nil
	}
	p.Pin(&values[0])
	return &values[0]
}

func (p *pins) text(s string) *C.char {
	return (*C.char)(unsafe.Pointer(pinSlice(p, append([]byte(s), 0))))
}

func (p *pins) texts(list []string) **C.char {
	pointers := make([]*C.char, len(list))
	for i, s := range list {
		pointers[i] = p.text(s)
	}
	return pinSlice(p, pointers)
}

func boolean(b bool) C.VkBool32 {
	if b {
		return C.VK_TRUE
	}
	return C.VK_FALSE
}
