package spy

import (
	"errors"

	"github.com/kiln-render/kiln/gpu"
)

type program struct {
	gpu.Program
	source string
}

type pipeline struct {
	gpu.Pipeline
	source string
	state  *gpu.PipelineState
}

type compiler struct {
	gpu.Compiler
	device *Device
}

// NewCompiler implements gpu.Device.
func (d *Device) NewCompiler() (gpu.Compiler, error) {
	if d.NoCompilers {
		return nil, errors.New("contexts cannot be shared")
	}
	inner, err := d.Device.NewCompiler()
	return compiler{inner, d}, err
}

// SerialCompiler implements gpu.Device.
func (d *Device) SerialCompiler() gpu.Compiler { return compiler{d.Device.SerialCompiler(), d} }

func (c compiler) Link(desc *gpu.ProgramDesc) (gpu.Program, []byte, error) {
	source := desc.Shaders[gpu.PixelStage].Source
	if err := c.device.admit(source); err != nil {
		return nil, nil, err
	}
	linked, binary, err := c.Compiler.Link(desc)
	return program{linked, source}, binary, err
}

func (c compiler) Restore(binary []byte, samplers []string) (gpu.Program, error) {
	if c.device.StaleBinaries {
		return nil, gpu.ErrStaleBinary
	}
	restored, err := c.Compiler.Restore(binary, samplers)
	return program{Program: restored}, err
}

func (c compiler) NewPipeline(p gpu.Program, state *gpu.PipelineState) (gpu.Pipeline, error) {
	wrapped := p.(program)
	made, err := c.Compiler.NewPipeline(wrapped.Program, state)
	return &pipeline{made, wrapped.source, state}, err
}

func (c compiler) Prime(p gpu.Pipeline) error { return c.Compiler.Prime(p.(*pipeline).Pipeline) }
