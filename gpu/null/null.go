// Package null is a render system that draws nothing. It needs no driver and no
// cgo, and serves tests and benchmarks of everything above package gpu.
//
// Buffer writes are really copied, so that a benchmark pays for its uploads.
// Textures keep no texels and read back as zeros. Any text passes for a shader.
package null

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kiln-render/kiln/gpu"
)

// Options configures a device. The zero value builds pipelines at once.
type Options struct {
	// BuildTime is how long a pipeline's first Compiler.Prime sleeps, in place of a driver's work.
	BuildTime time.Duration
}

// Open returns a device that supports any number of workers.
func Open(options Options) gpu.Device {
	return &device{
		options: options,
		caps: gpu.Caps{
			Backend:             "null",
			Device:              "none",
			Driver:              "none",
			Fingerprint:         "null",
			CompilerFingerprint: "null",
			MaxTextureSize:      16384,
			SampleCounts:        []int{1, 2, 4, 8},

			SupportsMultithreadedShaderCompilation: true,
		},
	}
}

type device struct {
	options Options
	caps    gpu.Caps
	// err is the batch's first error.
	err error

	buffers, textures, programs, pipelines atomic.Int64
}

func (d *device) Caps() *gpu.Caps                    { return &d.caps }
func (d *device) NewCompiler() (gpu.Compiler, error) { return compiler{d}, nil }
func (d *device) SerialCompiler() gpu.Compiler       { return compiler{d} }
func (d *device) LoadPipelineCache([]byte)           {}
func (d *device) PipelineCache() []byte              { return nil }
func (d *device) Begin() error                       { return nil }
func (d *device) Finish() error                      { return nil }
func (d *device) Present(gpu.Texture, bool) error    { return nil }
func (d *device) Close() error                       { return nil }

func (d *device) BeginPass(*gpu.Pass)                       {}
func (d *device) EndPass()                                  {}
func (d *device) SetViewport(_, _, _, _ int)                {}
func (d *device) SetRaster(gpu.Raster)                      {}
func (d *device) BindPipeline(gpu.Pipeline)                 {}
func (d *device) BindUniforms(gpu.Block, gpu.Buffer)        {}
func (d *device) BindTexture(int, gpu.Texture, gpu.Sampler) {}
func (d *device) BindMesh(*gpu.Mesh)                        {}
func (d *device) Draw(gpu.Buffer, int, int)                 {}
func (d *device) CopyTexture(gpu.Texture, int, gpu.Texture) {}

func (d *device) End() error {
	err := d.err
	d.err = nil
	return err
}

func (d *device) Resident() gpu.Resident {
	return gpu.Resident{
		Buffers:   int(d.buffers.Load()),
		Textures:  int(d.textures.Load()),
		Programs:  int(d.programs.Load()),
		Pipelines: int(d.pipelines.Load()),
	}
}

func (d *device) NewBuffer(_ gpu.BufferKind, size int) (gpu.Buffer, error) {
	if size <= 0 {
		return nil, fmt.Errorf("null: a buffer cannot have %d bytes", size)
	}
	return &buffer{object: newObject(&d.buffers), device: d, data: make([]byte, size)}, nil
}

func (d *device) NewTexture(desc gpu.TextureDesc) (gpu.Texture, error) {
	if min(desc.Width, desc.Height) <= 0 || max(desc.Width, desc.Height) > d.caps.MaxTextureSize {
		return nil, fmt.Errorf("null: a texture cannot be %dx%d; the limit is %d", desc.Width, desc.Height, d.caps.MaxTextureSize)
	}
	return texture{newObject(&d.textures)}, nil
}

// object counts itself as resident until its first Release.
type object struct {
	count    *atomic.Int64
	released atomic.Bool
	// primed makes only the first draw with a pipeline slow, as on a real driver.
	primed atomic.Bool
}

func newObject(count *atomic.Int64) *object {
	count.Add(1)
	return &object{count: count}
}

func (o *object) Release() {
	if !o.released.Swap(true) {
		o.count.Add(-1)
	}
}

type buffer struct {
	*object
	device *device
	data   []byte
}

func (b *buffer) Write(offset int, data []byte) {
	if offset >= 0 && offset <= len(b.data)-len(data) {
		copy(b.data[offset:], data)
	} else if b.device.err == nil {
		b.device.err = fmt.Errorf("null: %d bytes at offset %d do not fit a buffer of %d", len(data), offset, len(b.data))
	}
}

type texture struct{ *object }

func (texture) Write(_, _ int, _ []byte) {}

func (texture) Read(dst []byte) error {
	clear(dst)
	return nil
}

type compiler struct{ device *device }

func (compiler) Attach() error                             { return nil }
func (compiler) Detach()                                   {}
func (compiler) Compile(gpu.Stage, string) ([]byte, error) { return nil, nil }

func (c compiler) Link(*gpu.ProgramDesc) (gpu.Program, []byte, error) {
	return newObject(&c.device.programs), nil, nil
}

func (compiler) Restore([]byte, []string) (gpu.Program, error) { return nil, gpu.ErrStaleBinary }

func (c compiler) NewPipeline(gpu.Program, *gpu.PipelineState) (gpu.Pipeline, error) {
	return newObject(&c.device.pipelines), nil
}

func (c compiler) Prime(pipeline gpu.Pipeline) error {
	if o := pipeline.(*object); o.primed.CompareAndSwap(false, true) {
		time.Sleep(c.device.options.BuildTime)
	}
	return nil
}
