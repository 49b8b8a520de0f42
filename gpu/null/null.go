// Package null is a render system that draws nothing. It needs no driver and no
// cgo, and serves tests and benchmarks of everything above package gpu.
//
// It has every feature and format, and refuses the same misuse as the other back
// ends, with two exceptions: any text passes for a shader, so it cannot tell which
// slots one reads, and it does not check which thread calls.
//
// Buffer writes are really copied, so that a benchmark pays for its uploads.
// Textures keep no texels and read back as zeros.
package null

import (
	"image"
	"sync/atomic"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/device"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// Options configures a device. The zero value builds pipelines at once.
type Options struct {
	// BuildTime is how long a pipeline's first Compiler.Prime sleeps, in place of a driver's work.
	BuildTime time.Duration
	// Memory is Caps.Memory. Unless it is 0, a buffer or texture that would take the
	// device past it fails with gpu.ErrOutOfMemory.
	Memory int64
	// Validator, unless nil, judges each stage, so that not any text passes.
	Validator Validator
}

// Validator is a GLSL front end.
type Validator interface {
	// Validate takes a whole stage, from its #version line, and returns a *gpu.CompileError or nil.
	Validate(stage gpu.Stage, source string) error
}

// Open returns a device that supports any number of workers.
func Open(options Options) gpu.Device {
	return device.New(&backend{options: options, info: hal.Info{
		Caps: gpu.Caps{
			Backend:             "null",
			Device:              "none",
			Driver:              "none",
			Fingerprint:         "null",
			CompilerFingerprint: "null",
			MaxTextureSize:      16384,
			SampleCounts:        []int{1, 2, 4, 8},
			Features:            gpu.Anisotropy | gpu.Compute | gpu.StorageBuffers | gpu.ExactDepth,
			Formats:             formatUses(),
			Memory:              options.Memory,

			SupportsMultithreadedShaderCompilation: true,
		},
		MaxAnisotropy: gpu.MaxAnisotropy,
		Priming:       hal.PrimeAnywhere,
		Headless:      true,
		AnyThread:     true,
	}})
}

func formatUses() map[gpu.Format]gpu.FormatUse {
	uses := map[gpu.Format]gpu.FormatUse{}
	for _, format := range gpu.Formats() {
		uses[format] = hal.PossibleUses(format)
	}
	return uses
}

type backend struct {
	options Options
	info    hal.Info
	// used is the bytes in buffers and textures.
	used atomic.Int64
}

func (b *backend) Info() *hal.Info                    { return &b.info }
func (b *backend) SerialCompiler() hal.Compiler       { return compiler{worker{b}} }
func (b *backend) NewCompiler() (hal.Compiler, error) { return compiler{worker{b}}, nil }
func (b *backend) NewUploader() (hal.Uploader, error) { return uploader{worker{b}}, nil }

func (*backend) Claim() error                    { return nil }
func (*backend) Begin() error                    { return nil }
func (*backend) End() error                      { return nil }
func (*backend) Finish() error                   { return nil }
func (*backend) Present(hal.Texture, bool) error { return nil }
func (*backend) LoadCache([]byte)                {}
func (*backend) SaveCache() []byte               { return nil }
func (*backend) Close() error                    { return nil }

func (*backend) NameBuffer(hal.Buffer, string)             {}
func (*backend) NameTexture(hal.Texture, string)           {}
func (*backend) WriteTexture(hal.Level, int, []byte)       {}
func (*backend) Copy(_, _ hal.Level)                       {}
func (*backend) Dispatch(*hal.Dispatch)                    {}
func (*backend) BeginPass(*hal.Pass)                       {}
func (*backend) EndPass()                                  {}
func (*backend) SetViewport(image.Rectangle)               {}
func (*backend) SetRaster(gpu.Raster)                      {}
func (*backend) BindPipeline(hal.Pipeline)                 {}
func (*backend) BindUniforms(gpu.Block, hal.Buffer)        {}
func (*backend) BindTexture(int, hal.Texture, gpu.Sampler) {}
func (*backend) BindStorage(int, hal.Buffer)               {}
func (*backend) BindMesh(*hal.Mesh)                        {}
func (*backend) Draw(hal.Buffer, int, int)                 {}

// memory is a buffer or a texture.
type memory struct {
	backend *backend
	size    int64
	// data is nil for a texture.
	data []byte
}

func (m *memory) Destroy() { m.backend.used.Add(-m.size) }

func (b *backend) allocate(size int64) (*memory, error) {
	if used := b.used.Add(size); b.options.Memory > 0 && used > b.options.Memory {
		b.used.Add(-size)
		return nil, gpu.ErrOutOfMemory
	}
	return &memory{backend: b, size: size}, nil
}

func (b *backend) NewBuffer(desc hal.BufferDesc) (hal.Buffer, error) {
	m, err := b.allocate(int64(desc.Size))
	if err == nil {
		m.data = make([]byte, desc.Size)
	}
	return m, err
}

func (b *backend) NewTexture(desc gpu.TextureDesc) (hal.Texture, error) {
	var size int64
	for level := range desc.Levels {
		size += int64(hal.LevelBytes(desc, level) * desc.Samples)
	}
	return b.allocate(size)
}

func (*backend) WriteBuffer(buffer hal.Buffer, offset int, data []byte) {
	copy(buffer.(*memory).data[offset:], data)
}

func (*backend) ReadBuffer(buffer hal.Buffer, offset int, dst []byte) error {
	copy(dst, buffer.(*memory).data[offset:])
	return nil
}

func (*backend) ReadTexture(_ hal.Texture, dst []byte) error {
	clear(dst)
	return nil
}

type worker struct{ backend *backend }

func (worker) Attach() error { return nil }
func (worker) Detach()       {}

type uploader struct{ worker }

func (u uploader) NewTexture(desc gpu.TextureDesc, _ [][]byte) (hal.Texture, error) {
	return u.backend.NewTexture(desc)
}

func (u uploader) NewBuffer(desc hal.BufferDesc, data []byte) (hal.Buffer, error) {
	buffer, err := u.backend.NewBuffer(desc)
	if err == nil {
		u.backend.WriteBuffer(buffer, 0, data)
	}
	return buffer, err
}

type compiler struct{ worker }

type program struct{}

func (program) Destroy()         {}
func (program) Usage() hal.Usage { return hal.Usage{} }

// pipeline makes only its first draw slow, as on a real driver.
type pipeline struct{ primed atomic.Bool }

func (*pipeline) Destroy() {}

func (c compiler) Compile(stage gpu.Stage, source string) ([]byte, error) {
	validator, prelude := c.backend.options.Validator, "#version 410 core\n"
	if validator == nil {
		return nil, nil
	}
	if stage == gpu.ComputeStage || hal.HasStorageBlock(source) {
		prelude = "#version 430 core\n"
	}
	if stage == gpu.VertexStage {
		prelude += "vec4 kilnClip(vec4 p) { return p; }\n"
	}
	return nil, validator.Validate(stage, prelude+"#line 1\n"+source)
}

func (compiler) Link(*hal.ProgramDesc) (hal.Program, []byte, error) { return program{}, nil, nil }

func (compiler) Restore(*hal.ProgramDesc, []byte) (hal.Program, error) {
	return nil, gpu.ErrStaleBinary
}

func (compiler) NewPipeline(hal.Program, *gpu.PipelineState) (hal.Pipeline, error) {
	return new(pipeline), nil
}

func (compiler) DropStandIns(destroy func()) { destroy() }

func (c compiler) Prime(given hal.Pipeline, _ func(hal.Queue, hal.Pipeline) error) error {
	if given.(*pipeline).primed.CompareAndSwap(false, true) {
		time.Sleep(c.backend.options.BuildTime)
	}
	return nil
}
