package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"
)

const apiVersion = 1<<22 | 3<<12 // 1.3

const (
	enumerationExtension = "VK_KHR_portability_enumeration"
	// enumeratePortability is VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR, which the 1.3.204 headers lack.
	enumeratePortability = 1
)

// instance is a VkInstance with what belongs to it and to no device.
type instance struct {
	api *C.Api
	// validation is nil unless debugging.
	validation *validation
	// surface is null when headless.
	surface C.VkSurfaceKHR
}

// newInstance uses the first of the loaders that is installed. w may be nil.
func newInstance(loaders []string, options Options, w *window) (*instance, error) {
	in := &instance{}
	for _, name := range loaders {
		if entry := entryPoint(name); entry != nil {
			in.api = C.NewApi(entry)
			break
		}
	}
	if in.api == nil {
		return nil, fmt.Errorf("%w: the loader %s is missing or too old", ErrUnavailable, loaders[0])
	}
	err := in.create(options.Debug, w)
	if err == nil && options.Debug {
		in.validation, err = newValidation(in.api, options.Logger)
	}
	if err == nil && w != nil {
		in.surface, err = w.createSurface(in.api.instance)
	}
	if err != nil {
		return nil, errors.Join(err, in.close())
	}
	return in, nil
}

func (in *instance) create(debug bool, w *window) error {
	var p pins
	defer p.Unpin()
	info := C.VkInstanceCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
		pApplicationInfo: pin(&p, C.VkApplicationInfo{
			sType: C.VK_STRUCTURE_TYPE_APPLICATION_INFO, pEngineName: p.text("Kiln"), apiVersion: apiVersion,
		}),
	}
	extensions := []string{"VK_EXT_debug_utils"} // The loader itself has it.
	if w != nil {
		required := w.extensions()
		if len(required) == 0 {
			return fmt.Errorf("%w: no driver can draw to this window system", ErrUnavailable)
		}
		extensions = append(extensions, required...)
	}
	if runtime.GOOS == "darwin" { // The loader hides MoltenVK unless asked.
		offered, err := extensionSet(func(n *C.uint32_t, out *C.VkExtensionProperties) C.VkResult {
			return C.EnumerateInstanceExtensionProperties(in.api, n, out)
		})
		if err != nil {
			return err
		}
		if offered[enumerationExtension] {
			extensions, info.flags = append(extensions, enumerationExtension), enumeratePortability
		}
	}
	if debug {
		extensions = append(extensions, "VK_EXT_validation_features")
		info.enabledLayerCount, info.ppEnabledLayerNames = 1, p.texts([]string{"VK_LAYER_KHRONOS_validation"})
		info.pNext = unsafe.Pointer(pin(&p, C.VkValidationFeaturesEXT{
			sType:                         C.VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
			enabledValidationFeatureCount: 1,
			pEnabledValidationFeatures:    pin[C.VkValidationFeatureEnableEXT](&p, C.VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT),
		}))
	}
	info.enabledExtensionCount, info.ppEnabledExtensionNames = C.uint32_t(len(extensions)), p.texts(extensions)

	r := C.CreateInstance(in.api, &info)
	if r == C.VK_ERROR_INCOMPATIBLE_DRIVER {
		return fmt.Errorf("%w: %w", ErrUnavailable, result(r))
	}
	return check("creating the instance", r)
}

// close returns what the validation layer has not yet had reported, such as leaks.
func (in *instance) close() error {
	if in.surface != 0 {
		C.DestroySurface(in.api, in.surface)
	}
	in.validation.close(in.api)
	C.DestroyInstance(in.api)
	return in.validation.take()
}
