package opengl

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
	"github.com/kiln-render/kiln/internal/glslang"
	"github.com/kiln-render/kiln/internal/thread"
)

// compiler is a worker's, or with no context of its own the render thread's.
// A worker's encoder is in one batch from Attach to Detach.
type compiler struct {
	device  *device
	context glContext
	thread  thread.ID
	// primer is nil unless the compiler is attached.
	primer *primer
}

func (c *compiler) isSerial() bool { return c == c.device.serial }

func (c *compiler) Attach() error {
	switch {
	case c.isSerial():
		return nil
	case c.context == nil || c.primer != nil:
		return errors.New("opengl: a compiler can be attached only once")
	}
	if err := c.context.makeCurrent(); err != nil {
		return fmt.Errorf("opengl: attaching a shared context: %w", err)
	}
	c.thread, c.primer = thread.Current(), newPrimer(newEncoder(c.device))
	return c.primer.encoder.begin()
}

func (c *compiler) Detach() {
	if c.context == nil {
		return
	}
	if c.primer != nil {
		c.primer.delete()
		c.primer.encoder.deleteUnshared()
		gl.Finish()
		c.context.release()
	}
	c.device.takeBack(c.context)
	c.context, c.primer = nil, nil
}

// run calls f if the compiler's context is current. Once it returns, other
// contexts may use what f made: GL promises that only of completed commands.
func (c *compiler) run(f func() error) error {
	owner := c.thread
	if c.isSerial() {
		owner = c.device.thread
	}
	if thread.Current() != owner || c.primer == nil {
		return errors.New("opengl: a compiler works only on the thread that it is attached to")
	}
	e := c.primer.encoder
	if !e.inBatch || e.inPass {
		return errors.New("opengl: the serial compiler works between Begin and End, outside passes")
	}
	return e.checked(func() {
		e.keep(f())
		gl.Finish()
	})
}

// Compile only checks the source, which the driver wants as text.
func (c *compiler) Compile(stage gpu.Stage, source string) ([]byte, error) {
	return nil, glslang.Validate(stage, preludes[stage]+source)
}

func (c *compiler) Link(desc *gpu.ProgramDesc) (gpu.Program, []byte, error) {
	var binary []byte
	p, err := c.newProgram(desc.Samplers, func() (uint32, []byte, error) {
		name, err := linkProgram(&desc.Shaders)
		if err == nil {
			binary = c.device.saveBinary(name)
		}
		return name, binary, err
	})
	if err != nil {
		return nil, nil, err
	}
	return p, binary, nil
}

func (c *compiler) Restore(binary []byte, samplers []string) (gpu.Program, error) {
	return c.newProgram(samplers, func() (uint32, []byte, error) {
		name, err := c.device.loadBinary(binary)
		return name, binary, err
	})
}

func (c *compiler) newProgram(samplers []string, create func() (name uint32, binary []byte, err error)) (gpu.Program, error) {
	p := &program{device: c.device}
	var binary []byte
	err := c.run(func() (err error) {
		if p.name, binary, err = create(); err != nil {
			return err
		}
		return assignBindings(p.name, samplers)
	})
	if err != nil {
		if p.name != 0 {
			p.delete()
		}
		return nil, err
	}
	if c.device.workarounds&primePrivateCopy != 0 {
		p.binary, p.samplers = slices.Clone(binary), slices.Clone(samplers)
	}
	c.device.objects.add(p)
	return p, nil
}

func (c *compiler) NewPipeline(given gpu.Program, state *gpu.PipelineState) (gpu.Pipeline, error) {
	program, _ := given.(*program)
	if program == nil || program.device != c.device {
		return nil, errors.New("opengl: NewPipeline needs a program of this device")
	}
	if err := checkState(state); err != nil {
		return nil, fmt.Errorf("opengl: making a pipeline: %w", err)
	}
	p := &pipeline{program: program, state: *state}
	p.state.Textures = slices.Clone(state.Textures)
	c.device.objects.add(p)
	return p, nil
}

func (c *compiler) Prime(given gpu.Pipeline) (err error) {
	p, _ := given.(*pipeline)
	if p == nil || p.program.device != c.device {
		return errors.New("opengl: Prime needs a pipeline of this device")
	}
	key := p.ledgerKey()
	switch {
	case c.isSerial():
		err = c.run(func() error { return c.primer.draw(p) })
	case c.device.workarounds&skipWorkerPriming != 0, c.device.ledger.PrimedEarlier(key):
		return nil
	default:
		err = c.primeForRenderThread(p)
	}
	if err == nil {
		c.device.ledger.Add(key)
	}
	return err
}

// A priming draw quicker than this generated no code.
const quickestCodeGeneration = 2 * time.Millisecond

func (c *compiler) primeForRenderThread(p *pipeline) error {
	start := time.Now()
	err := c.run(func() error {
		if p.program.binary != nil {
			return c.primeCopy(p)
		}
		return c.primer.draw(p)
	})
	if c.device.workarounds&awaitMesaCache != 0 && time.Since(start) >= quickestCodeGeneration {
		mesa.AwaitCacheWrites()
	}
	return err
}

// primeCopy draws with a copy of p's program, whose deletion frees this
// context's machine code. It also keeps workers off the original's list of
// variants, which Mesa does not lock.
func (c *compiler) primeCopy(p *pipeline) error {
	name, err := c.device.loadBinary(p.program.binary)
	if err != nil {
		return c.primer.draw(p)
	}
	private := &program{device: c.device, name: name}
	defer private.delete()
	if err := assignBindings(name, p.program.samplers); err != nil {
		return err
	}
	return c.primer.draw(&pipeline{program: private, state: p.state})
}
