package device

import "github.com/kiln-render/kiln/gpu"

func validSampler(s gpu.Sampler) bool {
	return max(s.WrapU, s.WrapV) <= gpu.Mirror && max(s.Min, s.Mag) <= gpu.Nearest && s.Mip <= gpu.NoMipmaps && s.Anisotropy <= gpu.MaxAnisotropy
}

// filtering is what samplers can make use of with one texture.
type filtering struct {
	multisampled, mipmapped, linear, cube bool
	anisotropy                            uint8
}

func (d *Device) filteringOf(desc gpu.TextureDesc) filtering {
	return filtering{
		multisampled: desc.Samples > 1, mipmapped: desc.Levels > 1, linear: d.caps.Can(desc.Format, gpu.Filtered),
		cube: desc.Kind == gpu.TextureCube, anisotropy: uint8(min(d.info.MaxAnisotropy, gpu.MaxAnisotropy)),
	}
}

// apply drops what is of no use, so that drivers generate less code and fewer variants.
func (f filtering) apply(s gpu.Sampler) gpu.Sampler {
	if f.multisampled {
		return gpu.Sampler{Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps}
	}
	if !f.linear && !s.Compare {
		s.Min, s.Mag, s.Mip = gpu.Nearest, gpu.Nearest, max(s.Mip, gpu.Nearest)
	}
	if !f.mipmapped {
		s.Mip = gpu.NoMipmaps
	}
	if f.cube {
		s.WrapU, s.WrapV = gpu.Clamp, gpu.Clamp
	}
	if s.Anisotropy = min(s.Anisotropy, f.anisotropy); s.Anisotropy == 1 || max(s.Min, s.Mag, s.Mip) != gpu.Linear {
		s.Anisotropy = 0
	}
	return s
}
