package vulkan

// #include "vk.h"
import "C"

import (
	"encoding/binary"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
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

	gpu.R8:               C.VK_FORMAT_R8_UNORM,
	gpu.RG8:              C.VK_FORMAT_R8G8_UNORM,
	gpu.R16F:             C.VK_FORMAT_R16_SFLOAT,
	gpu.RG16F:            C.VK_FORMAT_R16G16_SFLOAT,
	gpu.R32F:             C.VK_FORMAT_R32_SFLOAT,
	gpu.RG32F:            C.VK_FORMAT_R32G32_SFLOAT,
	gpu.RGB10A2:          C.VK_FORMAT_A2B10G10R10_UNORM_PACK32,
	gpu.RG11B10F:         C.VK_FORMAT_B10G11R11_UFLOAT_PACK32,
	gpu.Depth32FStencil8: C.VK_FORMAT_D32_SFLOAT_S8_UINT,

	gpu.BC1: C.VK_FORMAT_BC1_RGBA_UNORM_BLOCK, gpu.BC1SRGB: C.VK_FORMAT_BC1_RGBA_SRGB_BLOCK,
	gpu.BC2: C.VK_FORMAT_BC2_UNORM_BLOCK, gpu.BC2SRGB: C.VK_FORMAT_BC2_SRGB_BLOCK,
	gpu.BC3: C.VK_FORMAT_BC3_UNORM_BLOCK, gpu.BC3SRGB: C.VK_FORMAT_BC3_SRGB_BLOCK,
	gpu.BC4: C.VK_FORMAT_BC4_UNORM_BLOCK, gpu.BC5: C.VK_FORMAT_BC5_UNORM_BLOCK, gpu.BC6H: C.VK_FORMAT_BC6H_UFLOAT_BLOCK,
	gpu.BC7: C.VK_FORMAT_BC7_UNORM_BLOCK, gpu.BC7SRGB: C.VK_FORMAT_BC7_SRGB_BLOCK,

	gpu.ETC2RGB8: C.VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK, gpu.ETC2RGB8SRGB: C.VK_FORMAT_ETC2_R8G8B8_SRGB_BLOCK,
	gpu.ETC2RGB8A1: C.VK_FORMAT_ETC2_R8G8B8A1_UNORM_BLOCK, gpu.ETC2RGB8A1SRGB: C.VK_FORMAT_ETC2_R8G8B8A1_SRGB_BLOCK,
	gpu.ETC2RGBA8: C.VK_FORMAT_ETC2_R8G8B8A8_UNORM_BLOCK, gpu.ETC2RGBA8SRGB: C.VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK,
	gpu.EACR11: C.VK_FORMAT_EAC_R11_UNORM_BLOCK, gpu.EACRG11: C.VK_FORMAT_EAC_R11G11_UNORM_BLOCK,

	gpu.ASTC4x4: C.VK_FORMAT_ASTC_4x4_UNORM_BLOCK, gpu.ASTC4x4SRGB: C.VK_FORMAT_ASTC_4x4_SRGB_BLOCK,
	gpu.ASTC5x5: C.VK_FORMAT_ASTC_5x5_UNORM_BLOCK, gpu.ASTC5x5SRGB: C.VK_FORMAT_ASTC_5x5_SRGB_BLOCK,
	gpu.ASTC6x6: C.VK_FORMAT_ASTC_6x6_UNORM_BLOCK, gpu.ASTC6x6SRGB: C.VK_FORMAT_ASTC_6x6_SRGB_BLOCK,
	gpu.ASTC8x8: C.VK_FORMAT_ASTC_8x8_UNORM_BLOCK, gpu.ASTC8x8SRGB: C.VK_FORMAT_ASTC_8x8_SRGB_BLOCK,
}

// formatFeatures gives what each use asks of a format. Vulkan lets whatever can
// be drawn to have the sample counts in the device's limits.
var formatFeatures = map[gpu.FormatUse]C.VkFormatFeatureFlags{
	gpu.Sampled:                  C.VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT,
	gpu.Filtered:                 C.VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT,
	gpu.Drawn | gpu.Multisampled: C.VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | C.VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT,
	gpu.Blended:                  C.VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT,
	gpu.Stored:                   C.VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT,
}

func (a *adapter) formatUses() map[gpu.Format]gpu.FormatUse {
	uses := map[gpu.Format]gpu.FormatUse{}
	var properties C.VkFormatProperties
	for _, format := range gpu.Formats() {
		C.GetFormatProperties(a.api, a.physical, formats[format], &properties)
		var can gpu.FormatUse
		for use, features := range formatFeatures {
			if properties.optimalTilingFeatures&features != 0 {
				can |= use
			}
		}
		// lavapipe decodes the formats from BC6H on anew for each texel that is read.
		if a.driver.driverID != C.VK_DRIVER_ID_MESA_LLVMPIPE || format < gpu.BC6H {
			can |= gpu.Native
		}
		if can&gpu.Sampled != 0 {
			uses[format] = can & hal.PossibleUses(format)
		}
	}
	return uses
}

func aspectsOf(format gpu.Format) C.VkImageAspectFlags {
	switch info := format.Info(); {
	case info.Stencil:
		return C.VK_IMAGE_ASPECT_DEPTH_BIT | C.VK_IMAGE_ASPECT_STENCIL_BIT
	case info.Depth:
		return C.VK_IMAGE_ASPECT_DEPTH_BIT
	}
	return C.VK_IMAGE_ASPECT_COLOR_BIT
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
