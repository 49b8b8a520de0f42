package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// acquireTimeout drops a frame when the window system keeps every image, as
// some do while the window is hidden.
const acquireTimeout = time.Second

// swapchain is made by the first Present, and again whenever it stops fitting.
type swapchain struct {
	handle C.VkSwapchainKHR
	format C.VkFormat
	extent C.VkExtent2D
	vsync  bool
	stale  bool
	images []C.VkImage
	// filled has a semaphore for each image: only acquiring an image again shows
	// that presenting it has finished with one.
	filled []C.VkSemaphore

	// C writes to these, and locals would escape to the heap.
	surface C.VkSurfaceCapabilitiesKHR
	index   C.uint32_t
}

// Present tries again when the window changes size under it, since the caller
// may draw no further frame.
func (b *backend) Present(picture hal.Texture, vsync bool) error {
	if b.lost != nil {
		return b.lost
	}
	for range 3 {
		err := b.present(picture.(*texture), vsync)
		if !errors.Is(err, outOfDate) {
			return err
		}
		b.swapchain.stale = true
	}
	return nil
}

func (b *backend) present(picture *texture, vsync bool) error {
	s := &b.swapchain
	// The batch's semaphore is free once the batch is.
	if err := b.wait(b.batch()); err != nil {
		return err
	}
	if ok, err := b.acquire(picture, vsync); !ok {
		return err
	}
	if err := b.beginBatch(); err != nil {
		return err
	}
	b.fillImage(picture)
	if err := b.submitBatch(b.batch().acquired, s.filled[s.index]); err != nil {
		return err
	}
	b.port.Lock()
	defer b.port.Unlock()
	return b.check("presenting", C.QueuePresent(b.api, b.port.handle, s.handle, s.index, s.filled[s.index]))
}

// acquire sets the swapchain's index. It reports false, with no error, when
// there is nowhere to show this frame.
//
// VK_SUBOPTIMAL_KHR is not a reason to start again: we follow the size ourselves,
// and some drivers report it for every frame.
func (b *backend) acquire(picture *texture, vsync bool) (bool, error) {
	s, a := &b.swapchain, b.adapter
	if err := b.check("examining the window", C.GetSurfaceCapabilities(b.api, a.physical, a.surface, &s.surface)); err != nil {
		return false, err
	}
	extent := s.surface.currentExtent
	if extent.width == math.MaxUint32 { // On Wayland the window takes the swapchain's size.
		least, most, size := s.surface.minImageExtent, s.surface.maxImageExtent, picture.extent(0)
		extent.width, extent.height = min(max(size.width, least.width), most.width), min(max(size.height, least.height), most.height)
	}
	if extent.width == 0 || extent.height == 0 { // minimised
		return false, nil
	}
	if s.handle == 0 || s.stale || s.extent != extent || s.vsync != vsync {
		if err := b.createSwapchain(extent, vsync); err != nil {
			return false, err
		}
	}
	r := C.AcquireNextImage(b.api, s.handle, C.uint64_t(acquireTimeout), b.batch().acquired, &s.index)
	return r == C.VK_SUCCESS || r == C.VK_SUBOPTIMAL_KHR, b.check("acquiring the window's image", r)
}

// fillImage copies the picture to the acquired image, or scales it if it must.
func (b *backend) fillImage(picture *texture) {
	s := &b.swapchain
	image, level, size := s.images[s.index], picture.layer(0, 0), picture.extent(0)
	b.borrow(picture, copyFrom)
	b.transitionImage(image, picture.aspects, acquired, copyTo)
	b.imageBarrier()
	if s.format == formats[gpu.RGBA8SRGB] && size.width == s.extent.width && size.height == s.extent.height {
		C.CmdCopyImage(b.api, b.cmd, picture.image, image, C.VkImageCopy{srcSubresource: level, dstSubresource: level, extent: size})
	} else {
		C.CmdBlitImage(b.api, b.cmd, picture.image, image, C.VkImageBlit{
			srcSubresource: level, srcOffsets: [2]C.VkOffset3D{1: {C.int32_t(size.width), C.int32_t(size.height), 1}},
			dstSubresource: level, dstOffsets: [2]C.VkOffset3D{1: {C.int32_t(s.extent.width), C.int32_t(s.extent.height), 1}},
		})
	}
	b.transitionImage(image, picture.aspects, copyTo, presented)
	b.imageBarrier()
}

func (b *backend) createSwapchain(extent C.VkExtent2D, vsync bool) error {
	const doing = "creating the swapchain"
	s := &b.swapchain
	info, err := b.adapter.swapchainInfo(&s.surface, vsync)
	if err != nil {
		return err
	}
	if err := b.check(doing, b.port.idle(b.api)); err != nil {
		return err
	}
	info.imageExtent, info.oldSwapchain = extent, s.handle
	var handle C.VkSwapchainKHR
	r := C.CreateSwapchain(b.api, &info, &handle)
	s.destroy(b.api) // The old one is retired even if that failed.
	if err := b.check(doing, r); err != nil {
		return err
	}
	s.handle, s.format, s.extent, s.vsync, s.stale = handle, info.imageFormat, extent, vsync, true
	if s.images, err = enumerate(doing, func(n *C.uint32_t, out *C.VkImage) C.VkResult {
		return C.GetSwapchainImages(b.api, handle, n, out)
	}); err != nil {
		return err
	}
	for range s.images {
		semaphore, r := createSemaphore(b.api)
		if r != C.VK_SUCCESS {
			return check(doing, r)
		}
		s.filled = append(s.filled, semaphore)
	}
	s.stale = false
	return nil
}

// swapchainInfo chooses all but the size.
func (a *adapter) swapchainInfo(surface *C.VkSurfaceCapabilitiesKHR, vsync bool) (C.VkSwapchainCreateInfoKHR, error) {
	info := C.VkSwapchainCreateInfoKHR{
		sType: C.VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR, surface: a.surface,
		minImageCount: surface.minImageCount + 1, imageArrayLayers: 1, imageUsage: C.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
		preTransform: surface.currentTransform, presentMode: C.VK_PRESENT_MODE_FIFO_KHR, clipped: C.VK_TRUE,
	}
	if surface.maxImageCount != 0 {
		info.minImageCount = min(info.minImageCount, surface.maxImageCount)
	}
	// The lowest bit that is supported: opaque if possible, then premultiplied.
	info.compositeAlpha = C.VkCompositeAlphaFlagBitsKHR(surface.supportedCompositeAlpha & -surface.supportedCompositeAlpha)

	offered, err := enumerate("listing the window's formats", func(n *C.uint32_t, out *C.VkSurfaceFormatKHR) C.VkResult {
		return C.GetSurfaceFormats(a.api, a.physical, a.surface, n, out)
	})
	if err != nil {
		return info, err
	}
	format, ok := firstOffered(offered, C.VkSurfaceFormatKHR{format: formats[gpu.RGBA8SRGB]}, C.VkSurfaceFormatKHR{format: C.VK_FORMAT_R8G8B8A8_SRGB})
	if !ok || surface.supportedUsageFlags&info.imageUsage == 0 {
		return info, errors.New("vulkan: the window cannot take a copy of an 8-bit sRGB picture")
	}
	info.imageFormat, info.imageColorSpace = format.format, format.colorSpace
	if vsync {
		return info, nil
	}
	modes, err := enumerate("listing the window's present modes", func(n *C.uint32_t, out *C.VkPresentModeKHR) C.VkResult {
		return C.GetSurfacePresentModes(a.api, a.physical, a.surface, n, out)
	})
	if mode, ok := firstOffered(modes, C.VK_PRESENT_MODE_IMMEDIATE_KHR, C.VK_PRESENT_MODE_MAILBOX_KHR); ok {
		info.presentMode = mode
	}
	return info, err
}

func firstOffered[T comparable](offered []T, wanted ...T) (choice T, ok bool) {
	for _, w := range wanted {
		if slices.Contains(offered, w) {
			return w, true
		}
	}
	return choice, false
}

// destroy needs an idle device.
func (s *swapchain) destroy(api *C.Api) {
	if s.handle != 0 { // A headless device lacks the function.
		C.DestroySwapchain(api, s.handle)
	}
	for _, semaphore := range s.filled {
		C.DestroySemaphore(api, semaphore)
	}
	s.handle, s.images, s.filled = 0, nil, nil
}
