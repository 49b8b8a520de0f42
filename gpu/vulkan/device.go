package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/kiln-render/kiln/gpu"
)

// logical is a VkDevice, and what all its threads share. Workers that prime
// have one each besides the render thread's.
type logical struct {
	api       *C.Api
	adapter   *adapter
	allocator allocator
	layouts   layouts
	caches    caches
	// uploads is graphics, unless the device has a family to spare.
	graphics, uploads *port

	// priming lets one worker at a time draw on graphics. lastDrawn is when a frame
	// last did, as a time since opened.
	priming   sync.Mutex
	opened    time.Time
	lastDrawn atomic.Int64
}

// port is a VkQueue, which takes one call at a time.
type port struct {
	sync.Mutex
	handle C.VkQueue
	family C.uint32_t
}

func newLogical(a *adapter) (*logical, error) {
	api, err := a.createDevice()
	if err != nil {
		return nil, err
	}
	open := func(family C.uint32_t) *port { return &port{handle: C.GetDeviceQueue(api, family), family: family} }
	d := &logical{
		api: api, adapter: a, opened: time.Now(), graphics: open(a.families[0]),
		allocator: allocator{api: api, memory: a.memory},
		caches:    caches{api: api, header: a.cacheHeader(), exclusive: a.locksCache},
	}
	if d.uploads = d.graphics; len(a.families) > 1 {
		d.uploads = open(a.families[1])
	}
	return d, nil
}

// createDevice makes a logical device with a queue of each family.
func (a *adapter) createDevice() (*C.Api, error) {
	var p pins
	defer p.Unpin()
	var extensions []string
	if a.surface != 0 {
		extensions = append(extensions, swapchainExtension)
	}
	if a.pushDescriptors {
		extensions = append(extensions, pushDescriptorExtension)
	}
	var portability unsafe.Pointer
	if a.extensions[portabilityExtension] {
		// What the subset has, such as comparison samplers, is off unless asked for.
		extensions = append(extensions, portabilityExtension)
		portability = unsafe.Pointer(pin(&p, C.VkPhysicalDevicePortabilitySubsetFeaturesKHR{
			sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR,
		}))
		C.GetFeatures(a.api, a.physical, &C.VkPhysicalDeviceFeatures2{sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, pNext: portability})
	}
	var queues []C.VkDeviceQueueCreateInfo
	for _, family := range a.families {
		queues = append(queues, C.VkDeviceQueueCreateInfo{
			sType:            C.VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
			queueFamilyIndex: family, queueCount: 1, pQueuePriorities: pin[C.float](&p, 1),
		})
	}
	earlier := pin(&p, C.VkPhysicalDeviceVulkan12Features{
		sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, pNext: portability, hostQueryReset: C.VK_TRUE,
	})
	info := C.VkDeviceCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
		// Every 1.3 device has these features.
		pNext: unsafe.Pointer(pin(&p, C.VkPhysicalDeviceVulkan13Features{
			sType: C.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, pNext: unsafe.Pointer(earlier),
			dynamicRendering: C.VK_TRUE, synchronization2: C.VK_TRUE, maintenance4: C.VK_TRUE,
			shaderTerminateInvocation: C.VK_TRUE, shaderDemoteToHelperInvocation: C.VK_TRUE,
		})),
		queueCreateInfoCount: C.uint32_t(len(queues)), pQueueCreateInfos: pinSlice(&p, queues),
		enabledExtensionCount: C.uint32_t(len(extensions)), ppEnabledExtensionNames: p.texts(extensions),
		// What GLSL and package gpu may use, as far as the device has it.
		pEnabledFeatures: pin(&p, C.VkPhysicalDeviceFeatures{
			fillModeNonSolid:           a.features.fillModeNonSolid,
			fullDrawIndexUint32:        a.features.fullDrawIndexUint32,
			largePoints:                a.features.largePoints,
			sampleRateShading:          a.features.sampleRateShading,
			samplerAnisotropy:          a.features.samplerAnisotropy,
			shaderClipDistance:         a.features.shaderClipDistance,
			shaderFloat64:              a.features.shaderFloat64,
			shaderImageGatherExtended:  a.features.shaderImageGatherExtended,
			textureCompressionASTC_LDR: a.features.textureCompressionASTC_LDR,
			textureCompressionBC:       a.features.textureCompressionBC,
			textureCompressionETC2:     a.features.textureCompressionETC2,
		}),
	}
	var api *C.Api
	err := check("creating the device", C.CreateDevice(a.api, a.physical, &info, &api))
	return api, err
}

// idle waits for all that the queue has been given, presenting included.
func (p *port) idle(api *C.Api) C.VkResult {
	p.Lock()
	defer p.Unlock()
	return C.QueueWaitIdle(api, p.handle)
}

// close comes after that of every queue.
func (d *logical) close() {
	d.allocator.trim()
	d.layouts.destroy(d.api)
	d.caches.destroy()
	C.DestroyDevice(d.api)
}

// openQueue makes a device, and the queue that draws on it.
func openQueue(a *adapter, batches int) (*queue, error) {
	d, err := newLogical(a)
	if err != nil {
		return nil, err
	}
	q, err := newQueue(d, d.graphics, batches)
	if err != nil {
		d.close()
	}
	return q, err
}

// closeDevice undoes openQueue.
func (q *queue) closeDevice() error {
	err := q.close()
	q.logical.close()
	if errors.Is(err, gpu.ErrDeviceLost) {
		return nil // Closing is the cure for that.
	}
	return err
}
