package compose

import (
	"math/bits"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/shading"
)

// lightMap is the texture of a scene pass's lights. Its shape never varies, so
// their number selects no PSO. The zero value is empty.
type lightMap struct {
	// texels is what the frame wants, and held what the texture has.
	texels, held []mgl32.Vec4
	texture      gpu.Texture
	rows         int
}

const lightMapFlag = "hlms_light_map"

var lightMapSlot = gpu.TextureSlot{
	Name:    "kilnLightMap",
	Shape:   gpu.TextureShape{Format: gpu.RGBA32F, PowerOfTwoWidth: true, PowerOfTwoHeight: true},
	Sampler: gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Clamp, Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps},
}

// upload stands outside passes.
func (m *lightMap) upload(set *residency.Set) error {
	if slices.Equal(m.texels, m.held) {
		return nil
	}
	if rows := len(m.texels) / shading.LightMapWidth; rows > m.rows {
		m.release()
		rows = 1 << bits.Len(uint(rows))
		texture, err := set.NewTexture("lights", gpu.TextureDesc{Format: gpu.RGBA32F, Width: shading.LightMapWidth, Height: rows})
		if err != nil {
			return err
		}
		m.texture, m.rows = texture, rows
	}
	m.texture.Write(0, 0, gpu.Bytes(m.texels))
	m.held = append(m.held[:0], m.texels...)
	return nil
}

func (m *lightMap) release() {
	if m.texture != nil {
		m.texture.Release()
	}
	m.texture, m.rows, m.held = nil, 0, m.held[:0]
}
