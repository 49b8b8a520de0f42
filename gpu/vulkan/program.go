package vulkan

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/vulkan/internal/spirv"
)

// binaryVersion changes with the format of a program binary.
const binaryVersion = 1

// program is SPIR-V with its bindings assigned. The driver first sees it in a pipeline.
type program struct {
	device   *device
	modules  [2]spirv.Module
	bindings bindings
	// inputs has a bit for each attribute location that the vertex stage reads.
	inputs   uint64
	released atomic.Bool

	mu       sync.Mutex
	compiled map[pipelineKey]*compiled
}

// link binds each uniform by its name, and checks that the stages meet.
func link(code [2][]byte, samplers []string) (*program, error) {
	if len(samplers) > gpu.MaxTextures {
		return nil, fmt.Errorf("vulkan: a program has %d samplers, and the limit is %d", len(samplers), gpu.MaxTextures)
	}
	p := &program{compiled: map[pipelineKey]*compiled{}}
	var interfaces [2]spirv.Interface
	for i := range code {
		stage := gpu.Stage(i)
		module, err := spirv.Parse(code[stage])
		if err != nil {
			return nil, fmt.Errorf("vulkan: the %v shader's code: %w", stage, err)
		}
		module = module.Strip()
		interfaces[stage] = module.Interface()
		for _, uniform := range interfaces[stage].Uniforms {
			binding, err := bindingOf(uniform, samplers)
			if err != nil {
				return nil, fmt.Errorf("vulkan: the %v shader uses %w", stage, err)
			}
			module.Bind(uniform, uint32(binding))
			p.bindings[stage] |= 1 << binding
		}
		p.modules[stage] = module
	}
	if unfed := interfaces[gpu.PixelStage].Inputs &^ interfaces[gpu.VertexStage].Outputs; unfed != 0 {
		return nil, fmt.Errorf("vulkan: the pixel shader reads location %d, which the vertex shader does not write", bits.TrailingZeros64(unfed))
	}
	p.inputs = interfaces[gpu.VertexStage].Inputs
	return p, nil
}

func bindingOf(uniform spirv.Uniform, samplers []string) (int, error) {
	switch uniform.Kind {
	case spirv.Block:
		for block := range gpu.Blocks {
			if block.String() == uniform.Name {
				return int(block), nil
			}
		}
		return 0, fmt.Errorf("the block %q, which has no slot", uniform.Name)
	case spirv.Sampler:
		if slot := slices.Index(samplers, uniform.Name); slot >= 0 {
			return firstTextureBinding + slot, nil
		}
		return 0, fmt.Errorf("the sampler %q, which has no slot", uniform.Name)
	default:
		return 0, fmt.Errorf("%q, which is not a single uniform block or sampler", uniform.Name)
	}
}

// adopt makes p one of the device's resident programs.
func (d *device) adopt(p *program) *program {
	p.device = d
	d.resident.programs.Add(1)
	return p
}

func (p *program) Release() {
	if !p.released.Swap(true) {
		p.device.resident.programs.Add(-1)
	}
}

// encode returns the vertex module's size, then both modules.
func (p *program) encode() []byte {
	payload := binary.LittleEndian.AppendUint32(nil, uint32(4*len(p.modules[gpu.VertexStage])))
	return p.modules[gpu.PixelStage].Append(p.modules[gpu.VertexStage].Append(payload))
}

func decodeProgram(payload []byte) (code [2][]byte, ok bool) {
	if len(payload) < 4 {
		return code, false
	}
	split, modules := uint64(binary.LittleEndian.Uint32(payload)), payload[4:]
	if split > uint64(len(modules)) {
		return code, false
	}
	return [2][]byte{modules[:split], modules[split:]}, true
}
