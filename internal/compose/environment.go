package compose

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/ibl"
)

// environment keeps the latest environment's maps on the device.
type environment struct {
	maps     *ibl.Maps
	lighting []gpu.Texture
	sky      gpu.Texture
}

func appendSlots(slots []gpu.TextureSlot, textures ...ibl.Texture) []gpu.TextureSlot {
	for i := range textures {
		t := &textures[i]
		slots = append(slots, gpu.TextureSlot{Name: t.Name, Shape: t.Desc.Shape(), Sampler: t.Sampler})
	}
	return slots
}

func uploadMap(device gpu.Device, t *ibl.Texture) (gpu.Texture, error) {
	texture, err := device.NewTexture(t.Desc)
	if err != nil {
		return nil, err
	}
	for level, texels := range t.Levels {
		texture.Write(level, 0, texels)
	}
	return texture, nil
}

func (e *environment) use(maps *ibl.Maps) {
	if e.maps != maps {
		e.release()
		e.maps = maps
	}
}

func (e *environment) lightingOf(device gpu.Device, maps *ibl.Maps) ([]gpu.Texture, error) {
	e.use(maps)
	for len(e.lighting) < len(maps.Lighting) {
		texture, err := uploadMap(device, &maps.Lighting[len(e.lighting)])
		if err != nil {
			return nil, err
		}
		e.lighting = append(e.lighting, texture)
	}
	return e.lighting, nil
}

func (e *environment) skyOf(device gpu.Device, maps *ibl.Maps) (_ gpu.Texture, err error) {
	if e.use(maps); e.sky == nil {
		e.sky, err = uploadMap(device, &maps.Sky)
	}
	return e.sky, err
}

func (e *environment) release() {
	for _, texture := range append(e.lighting, e.sky) {
		if texture != nil {
			texture.Release()
		}
	}
	*e = environment{}
}
