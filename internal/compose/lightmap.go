package compose

import (
	"bytes"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/residency"
)

// lightMap is the texture of a scene pass's lights. Its shape never varies, so
// their number selects no PSO. The zero value is empty.
type lightMap struct {
	residency.Table
	// wanted is this frame's texels, and held what the texture has.
	wanted, held []byte
}

const lightMapFlag = "hlms_light_map"

var lightMapSlot = gpu.TextureSlot{
	Name:    "kilnLightMap",
	Shape:   gpu.TextureShape{Format: gpu.RGBA32F, PowerOfTwoWidth: true, PowerOfTwoHeight: true},
	Sampler: gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Clamp, Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps},
}

// upload stands outside passes.
func (m *lightMap) upload(set *residency.Set) error {
	if bytes.Equal(m.wanted, m.held) {
		return nil
	}
	m.held = m.held[:0]
	if err := m.Fill(set, "lights", m.wanted); err != nil {
		return err
	}
	m.held = append(m.held, m.wanted...)
	return nil
}
