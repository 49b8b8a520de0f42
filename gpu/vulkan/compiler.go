package vulkan

import (
	"errors"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/glslang"
)

// Vulkan's clip space differs from Kiln's only in that +Y is down.
var preludes = [...]string{
	gpu.VertexStage: `#version 410 core
#define gl_VertexID gl_VertexIndex
#define gl_InstanceID gl_InstanceIndex
vec4 kilnClip(vec4 position) { return vec4(position.x, -position.y, position.zw); }
#line 1
`,
	gpu.PixelStage: `#version 410 core
#line 1
`,
}

// compiler needs no thread of its own: Vulkan lets any make pipelines.
type compiler struct {
	device           *device
	serial, attached bool
	// primer is made by the first Prime that needs one.
	primer *primer
}

func (c *compiler) Attach() error {
	if !c.serial && !c.attached {
		c.attached = true
		c.device.attached.Add(1)
	}
	return nil
}

func (c *compiler) Detach() {
	if !c.serial && c.primer != nil {
		// All its draws were waited for, and their errors returned.
		_ = c.primer.device.destroy()
		c.primer = nil
	}
	if c.attached {
		c.attached = false
		c.device.attached.Add(-1)
	}
}

func (c *compiler) Compile(stage gpu.Stage, source string) ([]byte, error) {
	return glslang.SPIRV(stage, preludes[stage]+source)
}

func (c *compiler) Link(desc *gpu.ProgramDesc) (gpu.Program, []byte, error) {
	p, err := link([2][]byte{desc.Shaders[0].Code, desc.Shaders[1].Code}, desc.Samplers)
	if err != nil {
		return nil, nil, err
	}
	return c.device.adopt(p), seal(p.encode(), c.device.caps.Fingerprint), nil
}

func (c *compiler) Restore(binary []byte, samplers []string) (gpu.Program, error) {
	payload, ok := unseal(binary, c.device.caps.Fingerprint)
	if !ok {
		return nil, gpu.ErrStaleBinary
	}
	code, ok := decodeProgram(payload)
	if !ok {
		return nil, gpu.ErrStaleBinary
	}
	p, err := link(code, samplers)
	if err != nil {
		return nil, err
	}
	return c.device.adopt(p), nil
}

func (c *compiler) NewPipeline(given gpu.Program, state *gpu.PipelineState) (gpu.Pipeline, error) {
	p, ok := given.(*program)
	if !ok || p.device != c.device || p.released.Load() {
		return nil, errors.New("vulkan: the program is missing, released or another device's")
	}
	made, err := newPipeline(p, state)
	if err != nil {
		return nil, err
	}
	c.device.resident.pipelines.Add(1)
	return made, nil
}

func (c *compiler) Prime(given gpu.Pipeline) (err error) {
	p, ok := given.(*pipeline)
	switch {
	case !ok || p.device != c.device || p.released.Load():
		return errors.New("vulkan: the pipeline is missing, released or another device's")
	case !c.device.adapter.compilesAtDraw:
		return nil
	case c.serial:
		err = c.primeHere(p)
	case c.device.adapter.noHandOver, c.device.ledger.PrimedEarlier(p.ledgerKey):
		return nil
	default:
		err = c.primeAside(p)
	}
	if err == nil && !c.device.adapter.noHandOver {
		c.device.ledger.Add(p.ledgerKey)
	}
	return err
}
