package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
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
	// families has the queue family that draws and presents, then any for uploads.
	families []C.uint32_t
	// timestampBits is 0 if the family that draws has no timestamps.
	timestampBits int
	// maxAllocation is the most bytes that one texture or buffer can take.
	maxAllocation int
	// watched says that a debugger or the validation layer will show names.
	watched bool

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
	candidates, err := listAdapters(in)
	if err != nil {
		return nil, err
	}
	return choose(candidates, logger)
}

// findAdapter returns the device that another instance knows as like.
func findAdapter(in *instance, like *adapter) (*adapter, error) {
	candidates, err := listAdapters(in)
	if err != nil {
		return nil, err
	}
	for _, c := range candidates {
		if c.name == like.name() && c.adapter.properties.pipelineCacheUUID == like.properties.pipelineCacheUUID {
			return c.adapter, c.refusal
		}
	}
	return nil, fmt.Errorf("vulkan: the device %q has gone", like.name())
}

func listAdapters(in *instance) ([]candidate, error) {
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
	return candidates, nil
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
	sizes := pin(&p, C.VkPhysicalDeviceMaintenance3Properties{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES})
	properties.pNext, driver.pNext = unsafe.Pointer(driver), unsafe.Pointer(sizes)
	C.GetProperties(a.api, a.physical, &properties)
	driver.pNext = nil
	a.driver, a.maxAllocation = *driver, int(min(sizes.maxMemoryAllocationSize, math.MaxInt))

	features := C.VkPhysicalDeviceFeatures2{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2}
	C.GetFeatures(a.api, a.physical, &features)
	a.features = features.features
	var memory C.VkPhysicalDeviceMemoryProperties
	C.GetMemoryProperties(a.api, a.physical, &memory)
	a.memory = memory
	a.watched = a.validation != nil || C.CountTools(a.api, a.physical) > 0

	a.extensions, err = extensionSet(func(n *C.uint32_t, out *C.VkExtensionProperties) C.VkResult {
		return C.EnumerateDeviceExtensionProperties(a.api, a.physical, n, out)
	})
	if err != nil {
		return err
	}
	a.pushDescriptors = a.extensions[pushDescriptorExtension]
	return a.chooseFamilies()
}

func (a *adapter) chooseFamilies() error {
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
		if family.queueFlags&drawsAndComputes == drawsAndComputes && presents == C.VK_TRUE {
			a.families = append([]C.uint32_t{C.uint32_t(i)}, uploadFamily(families)...)
			a.timestampBits = int(family.timestampValidBits)
			return nil
		}
	}
	return errors.New("has no queue that both draws and presents")
}

const drawsAndComputes = C.VK_QUEUE_GRAPHICS_BIT | C.VK_QUEUE_COMPUTE_BIT

// uploadFamily returns a family that only copies, or else one that does not draw, or none.
func uploadFamily(families []C.VkQueueFamilyProperties) []C.uint32_t {
	const others = C.VK_QUEUE_SPARSE_BINDING_BIT | C.VK_QUEUE_PROTECTED_BIT
	for _, wanted := range []C.VkQueueFlags{C.VK_QUEUE_TRANSFER_BIT, C.VK_QUEUE_TRANSFER_BIT | C.VK_QUEUE_COMPUTE_BIT} {
		for i, family := range families {
			// Uploads are cut at any row.
			if family.queueFlags&^others == wanted && family.minImageTransferGranularity == (C.VkExtent3D{1, 1, 1}) {
				return []C.uint32_t{C.uint32_t(i)}
			}
		}
	}
	return nil
}

const (
	swapchainExtension      = "VK_KHR_swapchain"
	pushDescriptorExtension = "VK_KHR_push_descriptor"
	portabilityExtension    = "VK_KHR_portability_subset"
)

func (a *adapter) name() string { return C.GoString(&a.properties.deviceName[0]) }

func (a *adapter) describe() hal.Info {
	limits := &a.properties.limits
	caps := gpu.Caps{
		Backend: "vulkan",
		Device:  a.name(),
		Driver:  C.GoString(&a.driver.driverName[0]) + " " + C.GoString(&a.driver.driverInfo[0]),
		CompilerFingerprint: fmt.Sprintf("spirv, glslang %s, prelude %016x",
			glslang.Version(), xxh3.HashString(glsl41+preludes[gpu.VertexStage]+glsl41+preludes[gpu.PixelStage])),
		MaxTextureSize:  int(min(limits.maxImageDimension2D, limits.maxFramebufferWidth, limits.maxFramebufferHeight)),
		ProgramBinaries: true,
		Software:        a.properties.deviceType == C.VK_PHYSICAL_DEVICE_TYPE_CPU,
		Quirks:          a.list(),
		Formats:         a.formatUses(),
		Features:        gpu.Compute | gpu.StorageBuffers | gpu.ExactDepth,

		SupportsMultithreadedShaderCompilation: true,
	}
	caps.Fingerprint = fmt.Sprintf("vulkan %d, %s, %s, %x:%x:%x:%x, %s", binaryVersion, caps.Device, caps.Driver,
		a.properties.vendorID, a.properties.deviceID, a.properties.driverVersion, a.cacheUUID(), caps.CompilerFingerprint)

	counts := limits.framebufferColorSampleCounts & limits.framebufferDepthSampleCounts & limits.framebufferStencilSampleCounts &
		limits.sampledImageColorSampleCounts & limits.sampledImageDepthSampleCounts
	for count := 1; count <= 64; count *= 2 {
		if int(counts)&count != 0 {
			caps.SampleCounts = append(caps.SampleCounts, count)
		}
	}
	for _, heap := range a.memory.memoryHeaps[:a.memory.memoryHeapCount] {
		if heap.flags&C.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT != 0 {
			caps.Memory = max(caps.Memory, int64(heap.size))
		}
	}
	info := hal.Info{Caps: caps, Priming: a.priming, Headless: a.surface == 0, NoWireframes: a.features.fillModeNonSolid == C.VK_FALSE}
	if a.compilesSizes && a.priming != hal.PrimeSerially {
		info.Caps.Features |= gpu.SizePriming
	}
	if a.features.samplerAnisotropy == C.VK_TRUE {
		info.Caps.Features |= gpu.Anisotropy
		info.MaxAnisotropy = int(limits.maxSamplerAnisotropy)
	}
	return info
}

func (a *adapter) cacheUUID() []byte {
	return C.GoBytes(unsafe.Pointer(&a.properties.pipelineCacheUUID), C.VK_UUID_SIZE)
}
