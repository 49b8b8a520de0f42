package vulkan

// #include "vk.h"
import "C"

import (
	"fmt"

	"github.com/kiln-render/kiln/gpu"
)

var (
	wraps = [...]C.VkSamplerAddressMode{
		gpu.Repeat: C.VK_SAMPLER_ADDRESS_MODE_REPEAT,
		gpu.Clamp:  C.VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
		gpu.Mirror: C.VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
	}
	filters = [...]C.VkFilter{gpu.Linear: C.VK_FILTER_LINEAR, gpu.Nearest: C.VK_FILTER_NEAREST}
)

// sampler returns the device's one sampler for reading t in this way.
func (d *device) sampler(t *texture, s gpu.Sampler) (C.VkSampler, error) {
	if !d.adapter.filterable[t.desc.Format] && !s.Compare {
		s.Min, s.Mag, s.Mip = gpu.Nearest, gpu.Nearest, max(s.Mip, gpu.Nearest)
	}
	if t.desc.Levels == 1 { // The picture is the same, and a software driver skips the work.
		s.Mip = gpu.NoMipmaps
	}
	if sampler, ok := d.samplers[s]; ok {
		return sampler, nil
	}
	if max(s.WrapU, s.WrapV) > gpu.Mirror || max(s.Min, s.Mag) > gpu.Nearest || s.Mip > gpu.NoMipmaps {
		return 0, fmt.Errorf("vulkan: the sampler (%v) is not valid", s)
	}
	info := C.VkSamplerCreateInfo{
		sType:     C.VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
		minFilter: filters[s.Min], magFilter: filters[s.Mag], maxLod: C.VK_LOD_CLAMP_NONE,
		addressModeU: wraps[s.WrapU], addressModeV: wraps[s.WrapV],
		compareEnable: boolean(s.Compare), compareOp: C.VK_COMPARE_OP_LESS_OR_EQUAL,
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
	if err := check("creating a sampler", C.CreateSampler(d.api, &info, &sampler)); err != nil {
		return 0, err
	}
	d.samplers[s] = sampler
	return sampler, nil
}
