package vulkan

// #include "vk.h"
import "C"

import "github.com/kiln-render/kiln/gpu"

var (
	wraps = [...]C.VkSamplerAddressMode{
		gpu.Repeat: C.VK_SAMPLER_ADDRESS_MODE_REPEAT,
		gpu.Clamp:  C.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
		gpu.Mirror: C.VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
	}
	filters = [...]C.VkFilter{gpu.Linear: C.VK_FILTER_LINEAR, gpu.Nearest: C.VK_FILTER_NEAREST}
)

// sampler keeps any error in the queue, and then returns null.
func (q *queue) sampler(s gpu.Sampler) C.VkSampler {
	if sampler, ok := q.samplers[s]; ok {
		return sampler
	}
	info := C.VkSamplerCreateInfo{
		sType:     C.VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
		minFilter: filters[s.Min], magFilter: filters[s.Mag], maxLod: C.VK_LOD_CLAMP_NONE,
		addressModeU: wraps[s.WrapU], addressModeV: wraps[s.WrapV],
		compareEnable: boolean(s.Compare), compareOp: C.VK_COMPARE_OP_LESS_OR_EQUAL,
		anisotropyEnable: boolean(s.Anisotropy > 1), maxAnisotropy: C.float(s.Anisotropy),
	}
	switch {
	case s.Mip == gpu.Linear:
		info.mipmapMode = C.VK_SAMPLER_MIPMAP_MODE_LINEAR
	case s.Mip == gpu.NoMipmaps && s.Min == s.Mag:
		info.maxLod = 0
	case s.Mip == gpu.NoMipmaps:
		info.maxLod = 0.25 // Rounds to level 0, yet still tells Min from Mag.
	}
	var sampler C.VkSampler
	if q.fail(check("creating a sampler", C.CreateSampler(q.api, &info, &sampler))) {
		return 0
	}
	q.samplers[s] = sampler
	return sampler
}
