package vulkan

import (
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/internal/glslang"
)

const (
	glsl41 = "#version 410 core\n"
	glsl43 = "#version 430 core\n"
)

// Vulkan's clip space differs from Kiln's only in that +Y is down.
var preludes = [...]string{
	gpu.VertexStage: `#define gl_VertexID gl_VertexIndex
#define gl_InstanceID gl_InstanceIndex
vec4 kilnClip(vec4 position) { return vec4(position.x, -position.y, position.zw); }
#line 1
`,
	gpu.PixelStage:   "#line 1\n",
	gpu.ComputeStage: "#line 1\n",
}

// compiler needs no thread of its own: Vulkan lets any make pipelines.
type compiler struct {
	// frames is the render thread's queue, which only the serial compiler records to.
	frames *queue
	serial bool
	// aside is on a driver of the worker's own, made by its first Prime.
	aside *queue
	// beside takes its place where only the frames' VkQueue will do.
	beside *queue
}

func (c *compiler) Attach() error { return nil }

func (c *compiler) Detach() {
	if c.beside != nil {
		_ = c.beside.close()
	}
	if c.aside != nil {
		_ = c.aside.closeDevice() // All its draws were waited for, and their errors returned.
		_ = c.aside.adapter.close()
	}
}

func (c *compiler) Compile(stage gpu.Stage, source string) ([]byte, error) {
	version := glsl41
	if stage == gpu.ComputeStage || hal.HasStorageBlock(source) {
		version = glsl43
	}
	return glslang.SPIRV(stage, version+preludes[stage]+source)
}

func (c *compiler) Link(desc *hal.ProgramDesc) (hal.Program, []byte, error) {
	var code [2][]byte
	for i, shader := range desc.Shaders {
		code[i] = shader.Code
	}
	p, err := link(desc, code)
	if err != nil {
		return nil, nil, err
	}
	return p, p.encode(), nil
}

func (c *compiler) Restore(desc *hal.ProgramDesc, binary []byte) (hal.Program, error) {
	code, ok := decodeProgram(binary)
	if !ok {
		return nil, gpu.ErrStaleBinary
	}
	p, err := link(desc, code)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (c *compiler) DropStandIns(destroy func()) { destroy() }

// Prime on a worker draws a twin of the pipeline on a driver of its own, so that
// frames never wait for the compiler.
func (c *compiler) Prime(given hal.Pipeline, draw func(hal.Queue, hal.Pipeline) error) (err error) {
	if q := c.frames; c.serial {
		frameErr := q.takeError()
		defer q.fail(frameErr)
		q.fail(draw(q, given))
		q.fail(q.drain())
		return q.takeError()
	}
	if c.frames.adapter.compilesOnQueue {
		return c.primeBetweenFrames(given, draw)
	}
	if c.aside == nil {
		if c.aside, err = openAside(c.frames.adapter); err != nil {
			return err
		}
	}
	p := given.(*pipeline)
	twin := &pipeline{compiled: &compiled{program: p.program, key: p.key, device: c.aside.logical}, depth: p.depth}
	if err := twin.create(); err != nil {
		return err
	}
	defer twin.free()
	return c.aside.complete(func() error { return draw(c.aside, twin) })
}

// pause is how long without a frame shows that none is likely to be held up.
const pause = 100 * time.Millisecond

// primeBetweenFrames draws on the frames' own VkQueue, but not while frames are
// using it: they ration first draws, and compile only what they need.
func (c *compiler) primeBetweenFrames(p hal.Pipeline, draw func(hal.Queue, hal.Pipeline) error) (err error) {
	d := c.frames.logical
	d.priming.Lock()
	defer d.priming.Unlock()
	if time.Since(d.opened)-time.Duration(d.lastDrawn.Load()) < pause && d.lastDrawn.Load() != 0 {
		return nil
	}
	if c.beside == nil {
		if c.beside, err = newQueue(d, d.graphics, 1); err != nil {
			return err
		}
	}
	return c.beside.complete(func() error { return draw(c.beside, p) })
}
