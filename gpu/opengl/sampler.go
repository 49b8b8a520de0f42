package opengl

import (
	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

func (q *queue) sampler(s gpu.Sampler) uint32 {
	name, found := q.samplers[s]
	if !found {
		name = newSampler(s)
		q.samplers[s] = name
	}
	return name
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
	if s.Anisotropy > 1 {
		gl.SamplerParameterf(name, gl.TEXTURE_MAX_ANISOTROPY, float32(s.Anisotropy))
	}
	return name
}
