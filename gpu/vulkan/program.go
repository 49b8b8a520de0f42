package vulkan

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"sync"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/gpu/vulkan/internal/spirv"
)

// binaryVersion changes with the format of a program binary.
const binaryVersion = 1

// program is SPIR-V with its bindings assigned. The driver first sees it in a pipeline.
type program struct {
	name     string
	stages   []shader
	bindings bindings
	usage    hal.Usage

	mu       sync.Mutex
	compiled map[pipelineKey]*compiled
}

type shader struct {
	stage  gpu.Stage
	module spirv.Module
}

var resources = map[spirv.Kind]hal.Resource{
	spirv.Block: hal.UniformBlock, spirv.Sampler: hal.Sampler, spirv.Image: hal.Image, spirv.Storage: hal.StorageBlock,
}

// link binds each uniform by its name, and checks that the stages meet.
func link(desc *hal.ProgramDesc, code [2][]byte) (*program, error) {
	p := &program{name: desc.Name, compiled: map[pipelineKey]*compiled{}}
	var outputs uint64
	for i, s := range desc.Shaders {
		module, err := spirv.Parse(code[i])
		if err != nil {
			return nil, fmt.Errorf("vulkan: the %v shader's code: %w", s.Stage, err)
		}
		module = module.Strip()
		found := module.Interface()
		for _, uniform := range found.Uniforms {
			binding, err := p.bind(desc.Bindings, s.Stage, uniform)
			if err != nil {
				return nil, err
			}
			module.Bind(uniform, uint32(binding))
		}
		if s.Stage == gpu.VertexStage {
			p.usage.Inputs, outputs = found.Inputs, found.Outputs
		} else if unfed := found.Inputs &^ outputs; unfed != 0 {
			return nil, fmt.Errorf("vulkan: the pixel shader reads location %d, which the vertex shader does not write", bits.TrailingZeros64(unfed))
		}
		p.stages = append(p.stages, shader{s.Stage, module})
	}
	return p, nil
}

func (p *program) bind(names *hal.Bindings, stage gpu.Stage, uniform spirv.Uniform) (binding int, err error) {
	kind, ok := resources[uniform.Kind]
	if !ok {
		return 0, hal.Unbound(uniform.Name)
	}
	slot, err := p.usage.Bind(names, kind, uniform.Name)
	switch {
	case err != nil:
		return 0, err
	case kind == hal.StorageBlock && stage != gpu.ComputeStage && !uniform.ReadOnly:
		return 0, fmt.Errorf("vulkan: the %v shader must declare %q readonly", stage, uniform.Name)
	case kind == hal.UniformBlock:
		p.usage.BlockSizes[slot] = max(p.usage.BlockSizes[slot], uniform.Size)
	}
	binding = firstBinding[kind] + slot
	p.bindings[stage] |= 1 << binding
	return binding, nil
}

func (p *program) Usage() hal.Usage { return p.usage }

// Destroy has nothing of the driver's to free.
func (p *program) Destroy() {}

// encode returns the first module's size, then the modules.
func (p *program) encode() []byte {
	payload := binary.LittleEndian.AppendUint32(nil, uint32(4*len(p.stages[0].module)))
	for _, s := range p.stages {
		payload = s.module.Append(payload)
	}
	return payload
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
