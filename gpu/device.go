// Package gpu is the render system interface: what Kiln asks of a graphics API.
// The back ends are its siblings opengl, vulkan and null. Nothing else names an
// API; it asks [Caps] instead.
//
// A frame, on the render thread:
//
//	dev.Begin()
//	buffer.Write(0, data)        // uploads stand outside passes
//	dev.BeginPass(&pass)
//	dev.BindPipeline(pipeline)   // built by a Compiler, on a worker
//	dev.BindMesh(&mesh)
//	dev.Draw(instances, 0, 1)
//	dev.EndPass()
//	dev.End()
//	dev.Present(picture, vsync)
//
// Conventions are the same on every back end. In clip space +Y is up and depth
// runs from 0 (near) to 1. Row 0 of a texture, drawn or uploaded, is the top of
// the picture, and has v = 0. A triangle that is counter-clockwise in the
// picture faces front.
//
// What goes beyond that is among the [Features], some with an interface of their
// own. There are no built-in resolves or mipmap generation: drivers compile hidden
// shaders for those on the render thread.
package gpu

import "errors"

// ErrDeviceLost reports that the driver reset or removed the device. The only
// useful call afterwards is Close.
var ErrDeviceLost = errors.New("the graphics device was lost")

// ErrOutOfMemory reports that the device had no room for a buffer or texture.
// Nothing else is harmed, and the same call may succeed after a Release.
var ErrOutOfMemory = errors.New("the graphics device is out of memory")

// Device is an open render system. All methods belong to the thread that opened
// it, the render thread, except where noted.
//
// Resources are made, written and read, and passes encoded, only between Begin
// and End. Commands take effect in the order given. Methods that return no
// error keep the first one for End.
type Device interface {
	Encoder

	// Caps never changes. Any thread may call it.
	Caps() *Caps

	// NewCompiler makes a compiler for one worker thread, which must Attach it.
	// It fails where the driver cannot compile beside the render thread.
	NewCompiler() (Compiler, error)
	// SerialCompiler returns the render thread's own compiler, for use between
	// Begin and End and outside passes. Attach and Detach do nothing on it.
	SerialCompiler() Compiler

	// LoadPipelineCache adds to the driver's pipeline cache, best before any compiler
	// runs. Data that is not this driver's is ignored.
	LoadPipelineCache(data []byte)
	// PipelineCache returns that cache, or nil if there is nothing to keep.
	PipelineCache() []byte

	// Begin starts a batch of work. It assumes nothing about the API's state.
	Begin() error
	// End submits the batch and returns its first error.
	End() error
	// Finish waits until the device has completed all that End submitted.
	Finish() error
	// Present shows an RGBA8SRGB target, whose colour is premultiplied, in the
	// device's window. It comes after End. With no window it does nothing.
	Present(picture Texture, vsync bool) error

	NewBuffer(kind BufferKind, size int) (Buffer, error)
	NewTexture(desc TextureDesc) (Texture, error)

	// Resident counts the objects that have been made and not released.
	Resident() Resident

	// Close frees everything. Every compiler must have been detached.
	Close() error
}

// Encoder takes a frame's commands. Bindings last until EndPass; a change of
// pipeline keeps them. Binding what is already bound costs next to nothing.
type Encoder interface {
	// BeginPass starts drawing, with the whole target as viewport and a zero Raster.
	BeginPass(pass *Pass)
	EndPass()

	// SetViewport limits drawing to a rectangle whose origin is the top left.
	SetViewport(x, y, width, height int)
	SetRaster(raster Raster)

	BindPipeline(pipeline Pipeline)
	// BindUniforms binds a whole uniform buffer, at least as large as the block.
	BindUniforms(block Block, buffer Buffer)
	// BindTexture fills the slot with this index in PipelineState.Textures.
	BindTexture(slot int, texture Texture, sampler Sampler)
	BindMesh(mesh *Mesh)
	// Draw draws the bound mesh once for each of count Instance values.
	Draw(instances Buffer, first, count int)

	// CopyTexture copies a single-sampled target to a level, of the same size
	// and format, of another texture. It stands outside passes.
	CopyTexture(dst Texture, level int, src Texture)
}

// Resident counts a device's live objects.
type Resident struct {
	Buffers, Textures, Programs, Pipelines int
}

// Caps describes a device.
type Caps struct {
	Backend string `json:"backend"`
	Device  string `json:"device"`
	Driver  string `json:"driver"`

	// Software says that the device draws on the CPU.
	Software bool `json:"software"`

	// Fingerprint changes whenever a program binary might stop being valid.
	Fingerprint string `json:"fingerprint"`
	// CompilerFingerprint does the same for what Compiler.Compile returns.
	CompilerFingerprint string `json:"compiler_fingerprint"`

	MaxTextureSize int `json:"max_texture_size"`
	// SampleCounts lists the supported MSAA counts in rising order, from 1.
	SampleCounts    []int `json:"sample_counts"`
	ProgramBinaries bool  `json:"program_binaries"`

	SupportsMultithreadedShaderCompilation bool `json:"supports_multithreaded_shader_compilation"`
	// SerialReason says why not.
	SerialReason string `json:"serial_reason,omitempty"`
	// MaxWorkers is the most compilers that help on this driver; 0 is no limit.
	MaxWorkers int `json:"max_workers"`

	Quirks []Quirk `json:"quirks"`

	// Features is the device's claim, which [FeaturesOf] checks.
	Features Features `json:"features"`
	// Formats is what Can reads. Nil stands for the five that every device has.
	Formats map[Format]FormatUse `json:"-"`
	// Memory is the bytes that the device has for textures and buffers, or 0 if unknown.
	Memory int64 `json:"memory"`
}

// Quirk is a driver behaviour that the back end works around.
type Quirk struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Samples returns the count that the device uses when asked for want. Back ends
// apply it to every count they are given, so descriptions stay portable.
func (c *Caps) Samples(want int) int {
	if want <= 1 {
		return 1
	}
	best := 1
	for _, count := range c.SampleCounts {
		if count <= want || best == 1 {
			best = count
		}
	}
	return best
}
