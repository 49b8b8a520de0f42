// Package hal is what a back end implements. Package device turns it into a
// gpu.Device, and has by then checked every argument, the order of calls and the
// calling thread, filled in defaults and dropped redundant binds. So a back end
// only translates, and reports only what its driver says.
//
// Pointers and slices are the caller's again once a call returns.
package hal

import (
	"image"

	"github.com/kiln-render/kiln/gpu"
)

// Backend is an open graphics API. Its methods belong to the render thread.
type Backend interface {
	Queue

	// Info never changes.
	Info() *Info
	// Claim readies the calling thread for the driver. It comes before Begin, Finish,
	// Present, NewCompiler, NewUploader and Close, and before a Destroy outside a batch.
	Claim() error

	Begin() error
	// End submits the batch, and returns the first error of the calls that return none.
	End() error
	// Finish waits for all that End submitted. It may come inside a batch.
	Finish() error
	// Present comes outside a batch, with a single-sampled RGBA8SRGB texture.
	Present(picture Texture, vsync bool) error

	// SerialCompiler works on this Queue, inside a batch and outside passes, but
	// NewPipeline may come inside a pass. It is never attached or detached.
	SerialCompiler() Compiler
	// NewCompiler and NewUploader are called only if Info allows.
	NewCompiler() (Compiler, error)
	NewUploader() (Uploader, error)

	// LoadCache gets only what SaveCache returned under the same fingerprint.
	// Neither is called under PrimeThroughMesa or PrimeSerially. Any thread may save.
	LoadCache(data []byte)
	SaveCache() []byte

	// Close comes outside a batch, with every worker detached and every object destroyed.
	Close() error
}

// Info describes a back end and its driver.
type Info struct {
	// Caps needs Formats, and of Features only Anisotropy, Compute and
	// StorageBuffers. The device derives the rest.
	Caps          gpu.Caps
	MaxAnisotropy int
	Priming       Priming
	// Clock is nil if the device has none. CompilesAfterDraw says that only it can
	// see what a first draw costs.
	Clock             Clock
	CompilesAfterDraw bool
	// CacheCounts is nil if the driver does not say.
	CacheCounts *CacheCounts
	// NoWireframes is set where polygons cannot be drawn as lines.
	NoWireframes bool
	// NoUploaders says why NewUploader cannot work, if it cannot.
	NoUploaders string
	// Headless says that there is nothing to present to.
	Headless bool
	// AnyThread turns off the checks of the calling thread. Otherwise the device
	// locks the goroutine that makes it to its OS thread, until Close.
	AnyThread bool
}

// Priming says how a driver's work at a pipeline's first draw can be done ahead.
type Priming uint8

// The ways of priming.
const (
	// PrimeNever suits a driver that finishes its work in NewPipeline.
	PrimeNever Priming = iota
	// PrimeAnywhere suits one where a draw on any compiler serves the render thread.
	PrimeAnywhere
	// PrimeThroughMesa is for code that is handed over in Mesa's disk cache. The device
	// waits for that cache's writes, and keeps a ledger of what it holds.
	PrimeThroughMesa
	// PrimeSerially is for a worker's draw that gains nothing.
	PrimeSerially
)

// Object is something of the driver's.
type Object interface {
	// Destroy comes once, outside passes, on the thread of the Queue that uses the
	// object: the render thread, for all but a primer's stand-ins. Commands in flight
	// may still need it. A program outlives its pipelines.
	Destroy()
}

// The kinds of object. A back end asserts them to its own types.
type (
	// Buffer is made by NewBuffer.
	Buffer interface{ Object }
	// Texture is made by NewTexture.
	Texture interface{ Object }
	// Pipeline is made by NewPipeline.
	Pipeline interface{ Object }
)

// Queue makes resources and takes commands, inside a batch. They take effect in
// the order given, with whatever barriers that needs.
type Queue interface {
	// These stand outside passes, except that resources may be made and named inside one.

	// NewBuffer and NewTexture wrap gpu.ErrOutOfMemory where that is the cause, and
	// a failure leaves the batch unharmed. Levels, Samples and Layers are at least 1.
	NewBuffer(desc BufferDesc) (Buffer, error)
	NewTexture(desc gpu.TextureDesc) (Texture, error)
	NameBuffer(buffer Buffer, name string)
	NameTexture(texture Texture, name string)

	// Data is never empty. Rows are as gpu.Format.Rows counts them, within one layer.
	WriteBuffer(buffer Buffer, offset int, data []byte)
	WriteTexture(dst Level, firstRow int, rows []byte)
	ReadBuffer(buffer Buffer, offset int, dst []byte) error
	// ReadTexture fills dst exactly, with every layer of level 0.
	ReadTexture(texture Texture, dst []byte) error
	// Copy joins two textures, of which neither need be a target.
	Copy(dst, src Level)
	Dispatch(dispatch *Dispatch)

	// BeginPass leaves nothing bound. SetViewport and SetRaster follow at once.
	BeginPass(pass *Pass)
	EndPass()

	// These stand inside a pass.

	// SetViewport gets a rectangle that overlaps the target, and may reach beyond it.
	SetViewport(viewport image.Rectangle)
	SetRaster(raster gpu.Raster)
	// BindPipeline gets one that was made for the pass's target.
	BindPipeline(pipeline Pipeline)
	BindUniforms(block gpu.Block, buffer Buffer)
	// BindTexture gets a sampler without what the texture or the device cannot use.
	// The texture is in Pass.Reads, or has not been drawn to since it was last
	// there, or was made, written, read, copied or used by a dispatch.
	BindTexture(slot int, texture Texture, sampler gpu.Sampler)
	BindStorage(slot int, buffer Buffer)
	BindMesh(mesh *Mesh)
	// Draw has all that the program's Usage and the pipeline's layout ask for, and
	// at least one index and one instance.
	Draw(instances Buffer, first, count int)
}

// BufferDesc describes a buffer.
type BufferDesc struct {
	// Kind is without gpu.PerFrame.
	Kind     gpu.BufferKind
	Size     int
	PerFrame bool
}

// Level is one level of one layer.
type Level struct {
	Texture      Texture
	Level, Layer int
}

// PossibleUses returns the most that any device can do with a format.
func PossibleUses(format gpu.Format) gpu.FormatUse {
	use := gpu.Sampled | gpu.Filtered
	switch info := format.Info(); {
	case format.Compressed():
		return use | gpu.Native
	case info.Depth:
		return use | gpu.Drawn | gpu.Multisampled
	case info.SRGB:
		return use | gpu.Drawn | gpu.Multisampled | gpu.Blended
	}
	return use | gpu.Drawn | gpu.Multisampled | gpu.Blended | gpu.Stored
}

// LevelBytes returns the size of a level, with all its layers.
func LevelBytes(desc gpu.TextureDesc, level int) int {
	rows, size := desc.Format.Rows(desc.LevelSize(level))
	return rows * size * desc.Layers
}

// Attachment is a target of a pass. A depth or stencil value is Clear[0].
type Attachment struct {
	Level
	Load    gpu.Load
	Clear   [4]float32
	Discard bool
}

// Pass is a gpu.Pass.
type Pass struct {
	Name   string
	Size   image.Point
	Colors []Attachment
	// Their Texture is nil if absent. Stencil has the same Level as Depth.
	Depth, Stencil   Attachment
	StencilReference uint8
	// Reads holds none of the attachments.
	Reads []Texture
}

// Mesh is a gpu.Mesh.
type Mesh struct {
	// Streams is indexed by gpu.Stream. The optional ones may be nil.
	Streams      [gpu.InstanceStream]Buffer
	Indices      Buffer
	IndexCount   int
	ShortIndices bool
}

// Dispatch is a gpu.Dispatch with at least one group. It has all that the
// program's Usage asks for; other slots may be nil.
type Dispatch struct {
	Name     string
	Pipeline Pipeline
	Uniforms [gpu.Blocks]Buffer
	Textures [gpu.MaxTextures]Texture
	Samplers [gpu.MaxTextures]gpu.Sampler
	// Images have Layer 0, and stand for all layers.
	Images  [gpu.MaxImages]Level
	Buffers [gpu.MaxBuffers]Buffer
	Groups  [3]int
}

// Worker is what a compiler or uploader has of a thread.
type Worker interface {
	// Attach comes at most once, on the thread that makes every later call.
	Attach() error
	// Detach comes once, even if Attach failed or never came.
	Detach()
}

// Uploader returns resources that are filled, and ready for the Backend's queue.
type Uploader interface {
	Worker
	// NewTexture gets at most desc.Levels elements, each empty or a whole level.
	NewTexture(desc gpu.TextureDesc, levels [][]byte) (Texture, error)
	NewBuffer(desc BufferDesc, data []byte) (Buffer, error)
}
