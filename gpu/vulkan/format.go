package vulkan

// #include "vk.h"
import "C"

import (
	"encoding/binary"

	"github.com/kiln-render/kiln/gpu"
)

// RGBA8SRGB is kept in the byte order of window systems, so that Present is a
// plain copy. A blit that swaps channels is a draw, with a hidden shader.
var formats = [...]C.VkFormat{
	gpu.NoFormat:  C.VK_FORMAT_UNDEFINED,
	gpu.RGBA8:     C.VK_FORMAT_R8G8B8A8_UNORM,
	gpu.RGBA8SRGB: C.VK_FORMAT_B8G8R8A8_SRGB,
	gpu.RGBA16F:   C.VK_FORMAT_R16G16B16A16_SFLOAT,
	gpu.RGBA32F:   C.VK_FORMAT_R32G32B32A32_SFLOAT,
	gpu.Depth32F:  C.VK_FORMAT_D32_SFLOAT,
}

// copyTexels fills dst from src, turning Kiln's byte order into the device's or back.
func copyTexels(format gpu.Format, dst, src []byte) {
	src = src[:len(dst)]
	if format != gpu.RGBA8SRGB {
		copy(dst, src)
		return
	}
	const red, greenAndAlpha = 0x000000ff_000000ff, 0xff00ff00_ff00ff00
	for ; len(src) >= 8; dst, src = dst[8:], src[8:] {
		pair := binary.LittleEndian.Uint64(src)
		binary.LittleEndian.PutUint64(dst, pair&greenAndAlpha|pair&red<<16|pair>>16&red)
	}
	if len(src) == 4 {
		dst[0], dst[1], dst[2], dst[3] = src[2], src[1], src[0], src[3]
	}
}
