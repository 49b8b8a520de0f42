package device

import (
	"fmt"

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
uniform sampler2D map;
void main() { color = %s; }
`
)

// PrimeSize implements gpu.SizePrimer. The driver's sampling code belongs to no
// pipeline, so the least shader that calls it will do.
func (c *compiler) PrimeSize(desc gpu.TextureDesc, sampler gpu.Sampler, read string) (err error) {
	d := c.device
	if err := d.require(gpu.SizePriming); err != nil {
		return err
	}
	desc = d.withDefaults(desc)
	key := mesa.PipelineKey(xxh3.Hash(fmt.Appendf(nil, "%#v %#v %s", desc, sampler, read)))
	if d.ledger.PrimedEarlier(key) {
		return nil
	}
	source := &gpu.ProgramDesc{Name: "size priming", Samplers: []string{"map"}}
	for stage, text := range [...]string{sizeVertexShader, fmt.Sprintf(sizePixelShader, read)} {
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
	if err := c.run(func() error {
		return c.inner.Prime(p.inner, func(queue hal.Queue, twin hal.Pipeline) error { return c.primer.run(queue, p, twin) })
	}); err != nil {
		return err
	}
	mesa.AwaitCacheWrites()
	d.ledger.Add(key)
	return nil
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
