// Package ibl prepares environments for image-based lighting: it reads Radiance
// .hdr files and prefilters them for GGX.
//
// Every map is latitude-longitude. For a unit direction d, with v = 0 at the top,
//
//	u = 0.5 + atan2(d.z, d.x) / 2π
//	v = acos(d.y) / π
//
// Any goroutine may call it.
package ibl

import (
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/pso"
)

// The widths of maps. Each is half as high as it is wide.
const (
	maxSkyWidth    = 4096
	maxMirrorWidth = 1024 // level 0 of the prefiltered map
	minMirrorWidth = 256
	roughestWidth  = 32 // its last level
)

// Texture is an image ready for the device.
type Texture struct {
	// Name is that of the sampler uniform.
	Name    string
	Desc    gpu.TextureDesc
	Sampler gpu.Sampler
	Levels  [][]byte
}

// Maps is a prepared environment. It never changes. The names, shapes and
// samplers of its textures are the same for every environment.
type Maps struct {
	// Lighting is what lit materials read: one map whose levels are ever rougher
	// reflections. The last is also the irradiance, divided by π.
	Lighting []Texture
	// Sky is the unblurred picture.
	Sky Texture
	// Key is the part of the light that can cast a shadow.
	Key Key
}

// Load prepares the Radiance .hdr file in data. The costly part is kept in
// store, which may be nil. A bad file's error starts with name and wraps
// [ErrFormat] or [ErrTooLarge].
func Load(ctx context.Context, name string, data []byte, store pso.Store) (*Maps, error) {
	sky, err := decode(ctx, data)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", name, err)
	}
	mirror := sky
	for mirror.width > maxMirrorWidth {
		mirror = mirror.halve()
	}
	filtered, err := cachedPrefilter(ctx, mirror, data, store)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", name, err)
	}
	skyTexels := sky.halfFloats()
	mirrorTexels := skyTexels
	if mirror != sky {
		mirrorTexels = mirror.halfFloats()
	}
	levels := append([][]byte{mirrorTexels}, filtered...)
	return newMaps(sky.width, skyTexels, mirror, levels), nil
}

func newMaps(skyWidth int, sky []byte, mirror *picture, levels [][]byte) *Maps {
	texture := func(name string, width int, levels [][]byte, mip gpu.Filter) Texture {
		return Texture{
			Name:    name,
			Desc:    gpu.TextureDesc{Format: gpu.RGBA16F, Width: width, Height: width / 2, Levels: len(levels)},
			Sampler: gpu.Sampler{WrapV: gpu.Clamp, Mip: mip},
			Levels:  levels,
		}
	}
	return &Maps{
		Lighting: []Texture{texture("environmentMap", mirror.width, levels, gpu.Linear)},
		Sky:      texture("skyMap", skyWidth, [][]byte{sky}, gpu.NoMipmaps),
		Key:      findKey(mirror),
	}
}

// lastLevel returns the level of roughness 1 in a prefiltered map of this width.
func lastLevel(width int) int {
	return bits.Len(uint(width/roughestWidth)) - 1
}

// levelRoughness inverts environmentRadiance in the shaders, which reads level
// last * r * (1.5 - r/2). That keeps each level's texels finer than its lobe.
func levelRoughness(level, last int) float64 {
	return 1.5 - math.Sqrt(2.25-2*float64(level)/float64(last))
}
