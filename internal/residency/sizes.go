package residency

import (
	"fmt"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/schedule"
)

// reading is how a shader samples a texture.
type reading struct {
	sampler gpu.Sampler
	// general says that it picks the levels itself, as an ubershader does.
	general bool
}

// sampling is what a device with [gpu.SizePriming] compiles a function for.
type sampling struct {
	desc gpu.TextureDesc
	reading
}

// sizes has each sampling compiled before a frame needs it.
type sizes struct {
	thread[gpu.Compiler]
	// loads has nil for those that are done.
	loads map[sampling]*schedule.Load
}

// primed reports whether frames can show a texture at a level, however it is read,
// without compiling. If not, that is on its way.
func (t *texture) primed(level int) bool {
	primed := true
	for _, r := range t.readings {
		primed = t.primedFor(level, r) && primed
	}
	return primed
}

func (t *texture) primedFor(level int, r reading) bool {
	s := t.set
	if level > t.last() || !s.sizes.start() {
		return true
	}
	key := sampling{t.descs[level], r}
	load, known := s.sizes.loads[key]
	if !known {
		load = &schedule.Load{
			Decode: func() { s.sizes.run(func(c gpu.Compiler) { s.prime(c, key) }) },
			Upload: func() (bool, error) {
				s.sizes.loads[key] = nil
				return true, s.pursueWaiting()
			},
		}
		s.sizes.loads[key] = load
	}
	if load != nil {
		s.scheduler.Load(load, t.rank())
	}
	return load == nil
}

// prime runs on the thread. A failure costs only the stall that it was to prevent.
func (s *Set) prime(c gpu.Compiler, key sampling) {
	if primer, ok := c.(gpu.SizePrimer); ok {
		if err := primer.PrimeSize(key.desc, key.sampler, key.expression()); err != nil {
			s.log.Debug("a texture size cannot be primed", "size", fmt.Sprintf("%dx%d", key.desc.Width, key.desc.Height), "cause", err)
		}
	}
}

// expression makes the same calls as SAMPLE, in shaders/Common.
func (r reading) expression() string {
	if r.general {
		return "textureLod(map, uv * vec2(textureSize(map, 0)), textureQueryLod(map, uv).y)"
	}
	return "texture(map, uv, uv.x)"
}
