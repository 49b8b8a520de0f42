package opengl

import (
	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

func validSampler(s gpu.Sampler) bool {
	return max(s.WrapU, s.WrapV) <= gpu.Mirror && max(s.Min, s.Mag) <= gpu.Nearest && s.Mip <= gpu.NoMipmaps
}

// effectiveSampler drops what makes no difference with such a texture, so that
// drivers generate less code and fewer variants.
func effectiveSampler(s gpu.Sampler, texture *gpu.TextureDesc) gpu.Sampler {
	if texture.Samples > 1 {
		return gpu.Sampler{Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps}
	}
	if texture.Levels == 1 {
		s.Mip = gpu.NoMipmaps
	}
	return s
}

// samplerCache has a place for every valid gpu.Sampler, by its fields in order.
type samplerCache [3 * 3 * 2 * 2 * 3 * 2]uint32

func (c *samplerCache) get(s gpu.Sampler) uint32 {
	i := ((((int(s.WrapU)*3+int(s.WrapV))*2+int(s.Min))*2+int(s.Mag))*3 + int(s.Mip)) * 2
	if s.Compare {
		i++
	}
	if c[i] == 0 {
		c[i] = newSampler(s)
	}
	return c[i]
}

func (c *samplerCache) delete() {
	for i, name := range c {
		if name != 0 {
			deleteName(gl.DeleteSamplers, &c[i])
		}
	}
}

func newSampler(s gpu.Sampler) uint32 {
	name := generateName(gl.GenSamplers)
	gl.SamplerParameteri(name, gl.TEXTURE_WRAP_S, wraps[s.WrapU])
	gl.SamplerParameteri(name, gl.TEXTURE_WRAP_T, wraps[s.WrapV])
	gl.SamplerParameteri(name, gl.TEXTURE_MIN_FILTER, filters[s.Min][s.Mip])
	gl.SamplerParameteri(name, gl.TEXTURE_MAG_FILTER, filters[s.Mag][gpu.NoMipmaps])
	if s.Compare {
		gl.SamplerParameteri(name, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE) // the default function is LEQUAL
	}
	return name
}
