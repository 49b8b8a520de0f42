package device

import (
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
)

const (
	sizeVertexShader = `layout(location = 0) in vec3 position;
layout(location = 0) out vec2 uv;
void main() { uv = position.xy; gl_Position = kilnClip(vec4(position, 1.0)); }
`
	sizePixelShader = `layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
uniform %s map;
void main() { color = %s; }
`
)

// PrimeSize implements gpu.SizePrimer. The driver's sampling code belongs to no
// pipeline, so the least shader that calls it will do.
func (c *compiler) PrimeSize(desc gpu.TextureDesc, sampler gpu.Sampler, read string) error {
	d := c.device
	if err := d.require(gpu.SizePriming); err != nil {
		return err
	}
	desc = d.withDefaults(desc)
	key := mesa.PipelineKey(xxh3.Hash(fmt.Appendf(nil, "%#v %#v %s", desc, sampler, read)))
	if d.ledger.PrimedEarlier(key) {
		return nil
	}
	return d.sizes.once(key, func() error {
		err := c.sample(desc, sampler, read)
		if err == nil {
			mesa.AwaitCacheWrites()
			d.ledger.Add(key)
		}
		return err
	})
}

func (c *compiler) sample(desc gpu.TextureDesc, sampler gpu.Sampler, read string) (err error) {
	kind := "sampler2D"
	if sampler.Compare {
		kind = "sampler2DShadow"
	}
	source := &gpu.ProgramDesc{Name: "size priming", Samplers: []string{"map"}}
	for stage, text := range [...]string{sizeVertexShader, fmt.Sprintf(sizePixelShader, kind, read)} {
		source.Shaders[stage].Source = text
		if source.Shaders[stage].Code, err = c.Compile(gpu.Stage(stage), text); err != nil {
			return err
		}
	}
	program, _, err := c.Link(source)
	if err != nil {
		return err
	}
	defer program.Release()
	made, err := c.NewPipeline(program, &gpu.PipelineState{Textures: []gpu.TextureSlot{{Name: "map", Shape: desc.Shape(), Sampler: sampler}}})
	if err != nil {
		return err
	}
	defer made.Release()

	p := made.(*pipeline)
	c.primer.exact = desc
	defer c.primer.dropExact()
	return c.run(func() error {
		return c.inner.Prime(p.inner, func(queue hal.Queue, twin hal.Pipeline) error { return c.primer.run(queue, p, twin) })
	})
}

// primeLiveSizes samples each size of target and table that the pipeline could be
// given now. A failure costs only the stall that it was to prevent.
func (c *compiler) primeLiveSizes(p *pipeline) {
	for i, slot := range p.state.Textures {
		if p.usage.Slots[hal.Sampler]>>i&1 == 0 {
			continue
		}
		for _, desc := range c.device.sizes.shaped(slot.Shape) {
			_ = c.PrimeSize(desc, slot.Sampler, usualRead(slot))
		}
	}
}

// usualRead is how shaders read what is not a map. The driver has one function
// for a level that all pixels share, and another for one that varies.
func usualRead(slot gpu.TextureSlot) string {
	switch {
	case slot.Sampler.Compare:
		return "vec4(textureLod(map, uv.xyx, 0.0))"
	case slot.Shape.Format == gpu.RGBA32F:
		return "texelFetch(map, ivec2(uv), 0)"
	case slot.Shape.Mipmapped:
		return "textureLod(map, uv * vec2(textureSize(map, 0)), uv.x) + textureLod(map, uv, 1.5)"
	}
	return "textureLod(map, uv * vec2(textureSize(map, 0)), 0.0) + texelFetch(map, ivec2(uv), 0)"
}

// sizes is what the workers of a device with gpu.SizePriming share.
type sizes struct {
	mutex sync.Mutex
	// live counts the targets and tables. The sizes of maps are for their owner to prime.
	live   map[gpu.TextureDesc]int
	primed map[mesa.PipelineKey]func() error
}

func isTargetOrTable(desc gpu.TextureDesc) bool {
	return desc.Kind == gpu.Texture2D && desc.Samples == 1 &&
		(desc.Target || desc.Storage || desc.Format == gpu.RGBA16F || desc.Format == gpu.RGBA32F)
}

// note lists a texture until its result is called.
func (s *sizes) note(desc gpu.TextureDesc, destroy func()) func() {
	s.count(desc, 1)
	return func() {
		s.count(desc, -1)
		destroy()
	}
}

func (s *sizes) count(desc gpu.TextureDesc, change int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.live == nil {
		s.live = map[gpu.TextureDesc]int{}
	}
	if s.live[desc] += change; s.live[desc] == 0 {
		delete(s.live, desc)
	}
}

func (s *sizes) shaped(shape gpu.TextureShape) (descs []gpu.TextureDesc) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for desc := range s.live {
		if desc.Shape() == shape {
			descs = append(descs, desc)
		}
	}
	return descs
}

// once has one worker prime for a key, while any others wait.
func (s *sizes) once(key mesa.PipelineKey, prime func() error) error {
	s.mutex.Lock()
	if s.primed == nil {
		s.primed = map[mesa.PipelineKey]func() error{}
	}
	first := s.primed[key]
	if first == nil {
		first = sync.OnceValue(prime)
		s.primed[key] = first
	}
	s.mutex.Unlock()
	return first()
}

// dropExact frees the stand-in, which may be large.
func (r *primer) dropExact() {
	key := standInTexture{desc: r.exact}
	if t := r.textures[key]; t != nil {
		t.Destroy()
		delete(r.textures, key)
	}
	r.exact = gpu.TextureDesc{}
}
