package gpu

// Level is one mipmap level of one layer of a texture.
type Level struct {
	Texture      Texture
	Level, Layer int
}

// Streamer is a device that helps textures and meshes to arrive while frames go on.
type Streamer interface {
	// CopyLevel copies between two single-sampled textures of one format, whose
	// levels have one size. Neither need be a target. It stands outside passes.
	CopyLevel(dst, src Level)
	// NewUploader makes an uploader for one worker thread, which must Attach it.
	// It fails where the driver cannot upload beside the render thread.
	NewUploader() (Uploader, error)
}

// Uploader makes filled textures and buffers on one locked OS thread. Once a
// call has returned, its result is the render thread's to use.
type Uploader interface {
	// Attach ties the uploader to the calling thread.
	Attach() error
	// Detach frees the uploader, from that thread, before the device's Close. It
	// is valid after a failed Attach.
	Detach()

	// NewTexture fills each level, with all its layers, from the element of levels
	// at its index. A nil or missing element leaves that level undefined. The
	// texture can be neither a target nor storage.
	NewTexture(desc TextureDesc, levels [][]byte) (Texture, error)
	NewBuffer(kind BufferKind, data []byte) (Buffer, error)
}

// SizePrimer is a Compiler of a device with [SizePriming].
type SizePrimer interface {
	// PrimeSize returns once the render thread can cheaply draw with a pixel shader
	// that samples such a 2D texture as read does. That is a GLSL expression of type
	// vec4, over the vec2 uv and the sampler2D, or sampler2DShadow, map.
	PrimeSize(desc TextureDesc, sampler Sampler, read string) error
}

// BinaryGrower is a Compiler whose driver may add to a program's binary what it
// compiles for a draw, as ARB_get_program_binary allows.
type BinaryGrower interface {
	// GrownBinary comes after Prime. It returns a binary to keep in place of the
	// program's last, or nil if that is as good.
	GrownBinary(program Program) []byte
}

// Computer is a device with compute shaders and storage buffers.
type Computer interface {
	// Dispatch runs a compute pipeline, outside passes. It sees what earlier
	// commands wrote, and later ones see what it writes.
	Dispatch(dispatch *Dispatch)
	// BindStorage fills the slot with this index in PipelineState.Buffers, inside a
	// pass. Vertex and pixel shaders must declare the block readonly.
	BindStorage(slot int, buffer Buffer)
	// ReadBuffer waits for earlier commands, then fills dst from a storage buffer.
	// It stands outside passes.
	ReadBuffer(buffer Buffer, offset int, dst []byte) error
}

// Dispatch is one run of a compute pipeline. Its lists fill every slot of the
// pipeline's state.
type Dispatch struct {
	// Name is for graphics debuggers.
	Name     string
	Pipeline Pipeline
	Uniforms [Blocks]Buffer
	Textures []SampledTexture
	// Images cannot be among Textures.
	Images  []Image
	Buffers []Buffer
	// Groups counts the work groups along X, Y and Z, up to MaxGroups each.
	Groups [3]int
}

// MaxGroups is how many work groups every device with [Compute] allows on each axis.
const MaxGroups = 65535

// SampledTexture is a texture and how it is read.
type SampledTexture struct {
	Texture Texture
	Sampler Sampler
}

// Image is a level of a storage texture, with all its layers.
type Image struct {
	Texture Texture
	Level   int
}

// Namer is a device that shows names in graphics debuggers such as RenderDoc.
// Passes, dispatches and programs have theirs in their descriptions.
type Namer interface {
	// NameBuffer and NameTexture come between Begin and End.
	NameBuffer(buffer Buffer, name string)
	NameTexture(texture Texture, name string)
}
