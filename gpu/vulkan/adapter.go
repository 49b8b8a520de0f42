package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/glslang"
)

// adapter is a physical device. It does not change once open has returned.
type adapter struct {
	*instance
	physical   C.VkPhysicalDevice
	properties C.VkPhysicalDeviceProperties
	driver     C.VkPhysicalDeviceDriverProperties
	features   C.VkPhysicalDeviceFeatures
	memory     C.VkPhysicalDeviceMemoryProperties
	extensions map[string]bool
	// family is the queue family that draws and presents.
	family     C.uint32_t
	filterable [len(formats)]bool

	pushDescriptors bool
	quirks
}

// preference ranks the kinds of device.
var preference = map[C.VkPhysicalDeviceType]int{
	C.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:   3,
	C.VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: 2,
	C.VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:    1,
}

// chooseAdapter returns the first of the best kind that can run Kiln.
func chooseAdapter(in *instance, logger *slog.Logger) (*adapter, error) {
	all, err := enumerate("listing devices", func(n *C.uint32_t, out *C.Gpu) C.VkResult {
		return C.EnumeratePhysicalDevices(in.api, n, out)
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	candidates := make([]candidate, len(all))
	for i, physical := range all {
		a := &adapter{instance: in, physical: physical}
		refusal := a.examine()
		candidates[i] = candidate{a, a.name(), preference[a.properties.deviceType], refusal}
	}
	return choose(candidates, logger)
}

type candidate struct {
	adapter *adapter
	name    string
	rank    int
	refusal error
}

// choose warns of each refused device that would have been better than its choice.
func choose(candidates []candidate, logger *slog.Logger) (*adapter, error) {
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.rank - a.rank })
	best := slices.IndexFunc(candidates, func(c candidate) bool { return c.refusal == nil })
	if best < 0 {
		reasons := []string{"no suitable device"}
		for _, c := range candidates {
			reasons = append(reasons, fmt.Sprintf("%q: %v", c.name, c.refusal))
		}
		return nil, fmt.Errorf("%w: %s", ErrUnavailable, strings.Join(reasons, "; "))
	}
	chosen := candidates[best]
	for _, c := range candidates[:best] {
		if c.rank > chosen.rank {
			logger.Warn("a faster Vulkan device cannot be used", "device", c.name, "reason", c.refusal, "using", chosen.name)
		}
	}
	return chosen.adapter, nil
}

// examine fills in the adapter, or says why it will not do.
func (a *adapter) examine() (err error) {
	var p pins
	defer p.Unpin()
	properties := C.VkPhysicalDeviceProperties2{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2}
	C.GetProperties(a.api, a.physical, &properties)
	a.properties = properties.properties
	if v := a.properties.apiVersion; v < apiVersion {
		return fmt.Errorf("has Vulkan %d.%d, not 1.3", v>>22, v>>12&0x3ff)
	}
	driver := pin(&p, C.VkPhysicalDeviceDriverProperties{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES})
	properties.pNext = unsafe.Pointer(driver)
	C.GetProperties(a.api, a.physical, &properties)
	a.driver = *driver

	features := C.VkPhysicalDeviceFeatures2{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2}
	C.GetFeatures(a.api, a.physical, &features)
	a.features = features.features
	C.GetMemoryProperties(a.api, a.physical, &a.memory)
	for format := gpu.RGBA8; int(format) < len(formats); format++ {
		var properties C.VkFormatProperties
		C.GetFormatProperties(a.api, a.physical, formats[format], &properties)
		a.filterable[format] = properties.optimalTilingFeatures&C.VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT != 0
	}

	a.extensions, err = extensionSet(func(n *C.uint32_t, out *C.VkExtensionProperties) C.VkResult {
		return C.EnumerateDeviceExtensionProperties(a.api, a.physical, n, out)
	})
	if err != nil {
		return err
	}
	a.pushDescriptors = a.extensions[pushDescriptorExtension]
	return a.chooseFamily()
}

func (a *adapter) chooseFamily() error {
	if a.surface != 0 && !a.extensions[swapchainExtension] {
		return errors.New("cannot present")
	}
	families, err := enumerate("listing queues", func(n *C.uint32_t, out *C.VkQueueFamilyProperties) C.VkResult {
		C.GetQueueFamilyProperties(a.api, a.physical, n, out)
		return C.VK_SUCCESS
	})
	if err != nil {
		return err
	}
	for i, family := range families {
		presents := boolean(a.surface == 0)
		if a.surface != 0 {
			if err := check("examining the window", C.GetSurfaceSupport(a.api, a.physical, C.uint32_t(i), a.surface, &presents)); err != nil {
				return err
			}
		}
		if family.queueFlags&C.VK_QUEUE_GRAPHICS_BIT != 0 && presents == C.VK_TRUE {
			a.family = C.uint32_t(i)
			return nil
		}
	}
	return errors.New("has no queue that both draws and presents")
}

const (
	swapchainExtension      = "VK_KHR_swapchain"
	pushDescriptorExtension = "VK_KHR_push_descriptor"
	portabilityExtension    = "VK_KHR_portability_subset"
)

// createDevice makes a logical device with one queue.
func (a *adapter) createDevice(presents bool) (*C.Api, error) {
	var extensions []string
	if presents {
		extensions = append(extensions, swapchainExtension)
	}
	if a.pushDescriptors {
		extensions = append(extensions, pushDescriptorExtension)
	}
	var p pins
	defer p.Unpin()
	var portability unsafe.Pointer
	if a.extensions[portabilityExtension] {
		// What the subset has, such as comparison samplers, is off unless asked for.
		extensions = append(extensions, portabilityExtension)
		portability = unsafe.Pointer(pin(&p, C.VkPhysicalDevicePortabilitySubsetFeaturesKHR{
			sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR,
		}))
		C.GetFeatures(a.api, a.physical, &C.VkPhysicalDeviceFeatures2{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, pNext: portability})
	}
	info := C.VkDeviceCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
		// Every 1.3 device has these features.
		pNext: unsafe.Pointer(pin(&p, C.VkPhysicalDeviceVulkan13Features{
			sType:            C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
			pNext:            portability,
			dynamicRendering: C.VK_TRUE, synchronization2: C.VK_TRUE, maintenance4: C.VK_TRUE,
			shaderTerminateInvocation: C.VK_TRUE, shaderDemoteToHelperInvocation: C.VK_TRUE,
		})),
		queueCreateInfoCount: 1,
		pQueueCreateInfos: pin(&p, C.VkDeviceQueueCreateInfo{
			sType:            C.VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
			queueFamilyIndex: a.family, queueCount: 1, pQueuePriorities: pin[C.float](&p, 1),
		}),
		enabledExtensionCount:   C.uint32_t(len(extensions)),
		ppEnabledExtensionNames: p.texts(extensions),
		// What GLSL 4.10 and wireframes may use, as far as the device has it.
		pEnabledFeatures: pin(&p, C.VkPhysicalDeviceFeatures{
			fillModeNonSolid:          a.features.fillModeNonSolid,
			largePoints:               a.features.largePoints,
			sampleRateShading:         a.features.sampleRateShading,
			shaderClipDistance:        a.features.shaderClipDistance,
			shaderFloat64:             a.features.shaderFloat64,
			shaderImageGatherExtended: a.features.shaderImageGatherExtended,
			fullDrawIndexUint32:       a.features.fullDrawIndexUint32,
		}),
	}
	var api *C.Api
	err := check("creating the device", C.CreateDevice(a.api, a.physical, &info, &api))
	return api, err
}

func (a *adapter) name() string { return C.GoString(&a.properties.deviceName[0]) }

func (a *adapter) describe() gpu.Caps {
	limits := &a.properties.limits
	caps := gpu.Caps{
		Backend: "vulkan",
		Device:  a.name(),
		Driver:  C.GoString(&a.driver.driverName[0]) + " " + C.GoString(&a.driver.driverInfo[0]),
		CompilerFingerprint: fmt.Sprintf("spirv, glslang %s, prelude %016x",
			glslang.Version(), xxh3.HashString(preludes[gpu.VertexStage]+preludes[gpu.PixelStage])),
		MaxTextureSize:  int(min(limits.maxImageDimension2D, limits.maxFramebufferWidth, limits.maxFramebufferHeight)),
		ProgramBinaries: true,
		Quirks:          a.list(),

		SupportsMultithreadedShaderCompilation: true,
	}
	caps.Fingerprint = fmt.Sprintf("vulkan %d, %s, %s, %x:%x:%x:%x, %s", binaryVersion, caps.Device, caps.Driver,
		a.properties.vendorID, a.properties.deviceID, a.properties.driverVersion, a.cacheUUID(), caps.CompilerFingerprint)

	counts := limits.framebufferColorSampleCounts & limits.framebufferDepthSampleCounts &
		limits.sampledImageColorSampleCounts & limits.sampledImageDepthSampleCounts
	for count := 1; count <= 64; count *= 2 {
		if int(counts)&count != 0 {
			caps.SampleCounts = append(caps.SampleCounts, count)
		}
	}
	return caps
}

func (a *adapter) cacheUUID() []byte {
	return C.GoBytes(unsafe.Pointer(&a.properties.pipelineCacheUUID), C.VK_UUID_SIZE)
}
