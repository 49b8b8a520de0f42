package tier

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// hardwareAnisotropy is the default on a device that does not draw on the CPU.
const hardwareAnisotropy = 8

// anisotropy is that of the samplerblocks which have none of their own.
//
// What the user has asked for is written into each datablock, and so into requests,
// since software drivers compile it into shaders. The default follows the device, which
// no request may do. It is added as a sampler is bound, and is 1 where that would stall.
type anisotropy struct{ asked, used uint8 }

// SetFiltering takes kiln.Settings.Anisotropy and MipBias, before StartFrame.
func (t *Tiers) SetFiltering(samples int, mipBias float32) {
	asked := uint8(min(max(samples, 0), gpu.MaxAnisotropy))
	t.anisotropy = anisotropy{asked, max(asked, 1)}
	switch caps := t.Device.Caps(); {
	case caps.Features&gpu.Anisotropy == 0:
		t.anisotropy.used = 1
	case asked == 0 && !caps.Software:
		t.anisotropy.used = hardwareAnisotropy
	}
	t.Residency.Anisotropy, t.Residency.MipBias = t.anisotropy.used, mipBias
}

// Filtered returns the sampler to bind for a material's texture.
func (t *Tiers) Filtered(s gpu.Sampler) gpu.Sampler { return withAnisotropy(s, t.anisotropy.used) }

func withAnisotropy(s gpu.Sampler, samples uint8) gpu.Sampler {
	if samples > 1 && s.Anisotropy == 0 && max(s.Min, s.Mag, s.Mip) == gpu.Linear {
		s.Anisotropy = samples
	}
	return s
}

// filtered returns a shallow copy of d, with anisotropy in the samplerblocks that take it.
func filtered(d *hlms.Datablock, samples uint8) *hlms.Datablock {
	c := *d
	c.Textures = slices.Clone(d.Textures)
	for i, b := range c.Textures {
		if b.Texture != nil && !b.Texture.NoMipmaps {
			c.Textures[i].Samplerblock = withAnisotropy(b.Samplerblock, samples)
		}
	}
	return &c
}
