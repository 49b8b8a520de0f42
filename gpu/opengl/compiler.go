package opengl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// compiler is a worker's, or with no context of its own the render thread's.
type compiler struct {
	worker
	// shaders has the last of each stage, so that Link need not compile what Compile
	// just did. They are this compiler's alone: Mesa fails links when two threads
	// use the same shader object.
	shaders [gpu.ComputeStage + 1]shader
	// aside is made by the first Prime, if primesAside.
	primesAside bool
	aside       *worker
}

type shader struct {
	source string
	name   uint32
}

func (b *backend) NewCompiler() (hal.Compiler, error) {
	w, err := b.newWorker()
	return &compiler{worker: w, primesAside: b.workarounds&primeAside != 0}, err
}

func (c *compiler) Detach() {
	c.forgetShaders()
	c.worker.Detach()
}

func (c *compiler) forgetShaders() {
	for stage := range c.shaders {
		c.forget(gpu.Stage(stage))
	}
}

func (c *compiler) forget(stage gpu.Stage) {
	if s := &c.shaders[stage]; s.name != 0 {
		gl.DeleteShader(s.name)
		*s = shader{}
	}
}

// Compile returns no code, for the driver wants text.
func (c *compiler) Compile(stage gpu.Stage, source string) ([]byte, error) {
	if s := c.shaders[stage]; s.name != 0 && s.source == source {
		return nil, nil
	}
	c.forget(stage)
	name := c.compileShader(stage, source)
	// The driver takes a NUL for the end, and may pass a shader that it never read.
	if query(gl.GetShaderiv, name, gl.COMPILE_STATUS) != gl.TRUE || strings.Contains(source, "\x00") {
		defer gl.DeleteShader(name)
		verdict := parseShaderLog(stage, infoLog(gl.GetShaderiv, gl.GetShaderInfoLog, name))
		return nil, c.explain(verdict, hal.Shader{Stage: stage, Shader: gpu.Shader{Source: source}})
	}
	c.shaders[stage] = shader{source, name}
	return nil, nil
}

func (c *compiler) Link(desc *hal.ProgramDesc) (hal.Program, []byte, error) {
	var binary []byte
	p, err := c.newProgram(desc, func() (uint32, []byte, error) {
		name, err := c.link(desc.Shaders...)
		if err == nil && c.backend.info.Caps.ProgramBinaries {
			binary = saveBinary(name)
		}
		return name, binary, err
	})
	return p, binary, err
}

func (c *compiler) link(shaders ...hal.Shader) (uint32, error) {
	// A shader holds its source and syntax tree, which an idle worker need not keep.
	defer c.forgetShaders()
	var objects []uint32
	for _, s := range shaders {
		if _, err := c.Compile(s.Stage, s.Source); err != nil {
			return 0, err
		}
		objects = append(objects, c.shaders[s.Stage].name)
	}
	name, err := linkProgram(objects)
	if err != nil {
		return 0, c.explain(err, shaders...)
	}
	return name, nil
}

func (c *compiler) Restore(desc *hal.ProgramDesc, binary []byte) (hal.Program, error) {
	return c.newProgram(desc, func() (uint32, []byte, error) {
		name, err := loadBinary(binary)
		return name, binary, err
	})
}

func (c *compiler) newProgram(desc *hal.ProgramDesc, create func() (name uint32, binary []byte, err error)) (hal.Program, error) {
	p := &program{bindings: desc.Bindings}
	var binary []byte
	if err := c.publish(func() (err error) {
		if p.name, binary, err = create(); err != nil {
			return err
		}
		c.backend.label(gl.PROGRAM, p.name, desc.Name)
		return p.bind(c.backend)
	}); err != nil {
		p.Destroy()
		return nil, err
	}
	if p.savedSize.Store(int64(len(binary))); c.backend.workarounds&primePrivateCopy != 0 {
		p.binary = slices.Clone(binary)
	}
	return p, nil
}

// GrownBinary implements hal.BinaryGrower.
func (c *compiler) GrownBinary(given hal.Program) []byte {
	p := given.(*program)
	saved := p.savedSize.Load()
	if saved == 0 || !c.backend.binariesGrow || formatSize+int64(query(gl.GetProgramiv, p.name, gl.PROGRAM_BINARY_LENGTH)) <= saved {
		return nil
	}
	binary := saveBinary(p.name)
	if int64(len(binary)) <= saved || !p.savedSize.CompareAndSwap(saved, int64(len(binary))) {
		return nil
	}
	return binary
}

// pipeline has no GL object of its own.
type pipeline struct {
	program *program
	state   *gpu.PipelineState
}

func (p *pipeline) Destroy() {}

func (c *compiler) NewPipeline(given hal.Program, state *gpu.PipelineState) (hal.Pipeline, error) {
	return &pipeline{given.(*program), state}, nil
}

func (c *compiler) Prime(given hal.Pipeline, draw func(hal.Queue, hal.Pipeline) error) error {
	p := given.(*pipeline)
	var drawn error
	if stepped, err := c.stepAside(func() { drawn = c.aside.primeCopy(p, draw) }); stepped || err != nil {
		return cmp.Or(err, drawn)
	}
	if len(p.program.binary) > 0 && c != c.backend.serial {
		return c.primeCopy(p, draw)
	}
	return c.prime(p, draw)
}

func (w *worker) prime(p *pipeline, draw func(hal.Queue, hal.Pipeline) error) error {
	return w.publish(func() error {
		err := draw(w.queue, p)
		// A program in use outlives its deletion, and a worker may now idle for good.
		gl.UseProgram(0)
		w.queue.state.program = nil
		return err
	})
}

// primeCopy draws with a copy of the program, whose deletion frees this context's
// machine code. That also keeps workers off the original's list of variants, which
// Mesa does not lock. A driver that refuses its own binary costs only the priming.
func (w *worker) primeCopy(p *pipeline, draw func(hal.Queue, hal.Pipeline) error) error {
	name, err := loadBinary(p.program.binary)
	private := &program{name: name, bindings: p.program.bindings}
	defer private.Destroy()
	if err != nil || private.bind(w.backend) != nil {
		return nil
	}
	return w.prime(&pipeline{private, p.state}, draw)
}
