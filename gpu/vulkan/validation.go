package vulkan

/*
#include "vk.h"

extern VkBool32 kilnVulkanMessage(uint32_t, uint32_t, VkDebugUtilsMessengerCallbackDataEXT *, uintptr_t);
*/
import "C"

import (
	"fmt"
	"log/slog"
	"runtime/cgo"
	"strings"
	"sync"
)

// validation collects the validation layer's messages, from every thread.
// A nil one collects nothing.
type validation struct {
	logger    *slog.Logger
	handle    cgo.Handle
	messenger C.VkDebugUtilsMessengerEXT

	mu    sync.Mutex
	first string
	count int
}

func newValidation(api *C.Api, logger *slog.Logger) (*validation, error) {
	v := &validation{logger: logger}
	v.handle = cgo.NewHandle(v)
	info := C.VkDebugUtilsMessengerCreateInfoEXT{
		sType:           C.VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
		messageSeverity: C.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | C.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
		messageType:     C.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
		pfnUserCallback: C.PFN_vkDebugUtilsMessengerCallbackEXT(C.kilnVulkanMessage),
	}
	if err := check("listening to the validation layer", C.CreateDebugUtilsMessenger(api, info, C.uintptr_t(v.handle), &v.messenger)); err != nil {
		v.handle.Delete()
		return nil, err
	}
	return v, nil
}

//export kilnVulkanMessage
func kilnVulkanMessage(severity, kind C.uint32_t, data *C.VkDebugUtilsMessengerCallbackDataEXT, handle C.uintptr_t) C.VkBool32 {
	// A pixel stage may write a colour in a pass that has only depth.
	if strings.HasSuffix(C.GoString(data.pMessageIdName), "OutputNotConsumed") {
		return C.VK_FALSE
	}
	v, message := cgo.Handle(handle).Value().(*validation), C.GoString(data.pMessage)
	v.logger.Error("Vulkan validation", "message", message)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.count++; v.count == 1 {
		v.first = message
	}
	return C.VK_FALSE
}

// take returns the messages since it was last called, as an error.
func (v *validation) take() error {
	if v == nil {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	count := v.count
	if count == 0 {
		return nil
	}
	v.count = 0
	return fmt.Errorf("vulkan: validation message 1 of %d: %s", count, v.first)
}

func (v *validation) close(api *C.Api) {
	if v != nil {
		C.DestroyDebugUtilsMessenger(api, v.messenger)
		v.handle.Delete()
	}
}
