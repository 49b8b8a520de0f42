package gpu

// BufferKind says how a buffer is bound.
type BufferKind uint8

// The kinds of buffer. Indices are always uint32, and instances go in a VertexBuffer.
const (
	VertexBuffer BufferKind = iota
	IndexBuffer
	UniformBuffer
)

// Buffer is device memory. It belongs to the render thread.
type Buffer interface {
	// Write copies data before it returns. It stands outside passes.
	Write(offset int, data []byte)
	// Release frees the buffer once the commands that use it are complete.
	Release()
}

// Format is a texel format. The numbers are stored in disk caches.
type Format uint8

// The formats. NoFormat marks an absent attachment.
const (
	NoFormat Format = iota
	RGBA8
	RGBA8SRGB
	RGBA16F
	// RGBA32F cannot be filtered or drawn to.
	RGBA32F
	Depth32F
)

// TexelSize returns the bytes in one texel.
func (f Format) TexelSize() int {
	switch f {
	case RGBA8, RGBA8SRGB, Depth32F:
		return 4
	case RGBA16F:
		return 8
	case RGBA32F:
		return 16
	default:
		return 0
	}
}

// TextureDesc describes a 2D texture.
type TextureDesc struct {
	Format        Format
	Width, Height int
	// Levels is the number of mipmap levels; 0 means 1.
	Levels int
	// Samples above 1 make a target that shaders read as a sampler2DMS.
	Samples int
	// Target lets passes draw to level 0.
	Target bool
}

// Texture is a 2D image on the device. It belongs to the render thread.
type Texture interface {
	// Write copies whole, tightly packed rows to a level, from firstRow down.
	// It stands outside passes.
	Write(level, firstRow int, rows []byte)
	// Read waits for earlier commands, then copies out a single-sampled colour
	// target, top row first. It stands outside passes.
	Read(dst []byte) error
	// Release frees the texture once the commands that use it are complete.
	Release()
}

// Wrap says what lies outside a texture.
type Wrap uint8

// The wrap modes.
const (
	Repeat Wrap = iota
	Clamp
	Mirror
)

// Filter says how texels or levels are blended.
type Filter uint8

// The filters. NoMipmaps is valid only as Sampler.Mip.
const (
	Linear Filter = iota
	Nearest
	NoMipmaps
)

// Sampler says how a texture is read. The zero value repeats and is trilinear.
type Sampler struct {
	WrapU, WrapV  Wrap
	Min, Mag, Mip Filter
	// Compare makes a sampler2DShadow, which passes where reference <= texel.
	Compare bool
}

// Load says what a pass finds in an attachment.
type Load uint8

// The load actions.
const (
	Keep Load = iota
	Clear
	DontCare
)

// Pass describes a run of draws to one target. Either attachment may be nil.
type Pass struct {
	Color, Depth         Texture
	LoadColor, LoadDepth Load
	// ClearColor is linear.
	ClearColor [4]float32
	ClearDepth float32
	// DiscardColor and DiscardDepth say that nothing reads the result.
	DiscardColor, DiscardDepth bool
	// Reads lists the targets and copy destinations that the pass samples, for
	// the back end's barriers. Textures filled by Write need not be listed.
	Reads []Texture
}

// Cull says which triangles are dropped.
type Cull uint8

// The cull modes.
const (
	CullBack Cull = iota
	CullNone
	CullFront
)

// Raster is the state that can change without a new pipeline.
type Raster struct {
	Cull Cull
	// Mirrored makes clockwise triangles face front.
	Mirrored bool
}
