package gpu

// BufferKind says how a buffer is bound.
type BufferKind uint8

// The kinds of buffer. Instances go in a VertexBuffer.
const (
	VertexBuffer BufferKind = iota
	IndexBuffer
	UniformBuffer
	// StorageBuffer may also serve as a VertexBuffer.
	StorageBuffer

	// PerFrame, or-ed with a kind other than StorageBuffer, marks a buffer that is
	// refilled about once a frame. Its writes go round a ring, so that none waits
	// for an earlier draw. In return, the first Write after the buffer has been
	// bound or drawn from leaves the bytes that it does not cover undefined.
	PerFrame BufferKind = 1 << 7
)

// Buffer is device memory. It belongs to the render thread.
type Buffer interface {
	// Write copies data before it returns. It stands outside passes.
	Write(offset int, data []byte)
	// Release frees the buffer once the commands that use it are complete.
	Release()
}

// TextureKind says how a texture's layers are arranged. The numbers are stored
// in disk caches.
type TextureKind uint8

// The kinds of texture. Only a Texture2D can be multisampled.
const (
	Texture2D TextureKind = iota
	// TextureArray is a sampler2DArray, even with one layer.
	TextureArray
	// TextureCube is a samplerCube: six square layers, facing +X, -X, +Y, -Y, +Z and -Z.
	TextureCube
)

// MaxLayers is the length of array texture that every device supports.
const MaxLayers = 256

// TextureDesc describes a texture.
type TextureDesc struct {
	Format        Format
	Width, Height int
	// Levels is the number of mipmap levels; 0 means 1.
	Levels int
	// Samples above 1 make a target that shaders read as a sampler2DMS.
	Samples int
	// Target lets passes draw to it.
	Target bool

	Kind TextureKind
	// Layers is the length of a TextureArray; 0 means 1, or 6 for a cube.
	Layers int
	// Storage lets compute shaders use it as an image.
	Storage bool
}

// LevelSize returns the width and height of a level.
func (d TextureDesc) LevelSize(level int) (width, height int) {
	return max(d.Width>>level, 1), max(d.Height>>level, 1)
}

// Texture is an image on the device. It belongs to the render thread.
//
// To Write and Read, the layers of a level lie one below the other, so layer n
// starts at n times the count that [Format.Rows] gives.
type Texture interface {
	// Write copies whole, tightly packed rows to a level, from firstRow down.
	// It stands outside passes.
	Write(level, firstRow int, rows []byte)
	// Read waits for earlier commands, then copies out level 0 of a single-sampled,
	// uncompressed colour texture, top row first. It stands outside passes.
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
	// Anisotropy is the most samples to take along a slanted footprint, up to
	// MaxAnisotropy. It applies when all three filters are Linear; 0 and 1 are off.
	Anisotropy uint8
}

// MaxAnisotropy is the highest Sampler.Anisotropy. A device may use less.
const MaxAnisotropy = 16

// Load says what a pass finds in an attachment.
type Load uint8

// The load actions.
const (
	Keep Load = iota
	Clear
	DontCare
)

// Pass describes a run of draws to one target. Either attachment may be nil,
// and all have one size and sample count.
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

	// Name is for graphics debuggers.
	Name string
	// These choose the part of each texture that is drawn to.
	ColorLevel, ColorLayer, DepthLevel, DepthLayer int
	// MoreColors take the pixel shader's outputs from location 1, with no gaps.
	MoreColors [MaxColors - 1]Attachment

	// These apply if Depth has a stencil.
	LoadStencil                    Load
	ClearStencil, StencilReference uint8
	DiscardStencil                 bool
}

// MaxColors is the number of colour targets that every device with
// [MultipleTargets] supports.
const MaxColors = 4

// Attachment is a colour target after the first.
type Attachment struct {
	Texture      Texture
	Level, Layer int
	Load         Load
	Clear        [4]float32
	Discard      bool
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
