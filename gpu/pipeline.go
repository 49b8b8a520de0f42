package gpu

import "math/bits"

// The numbers of this file's constants are stored in disk caches.

// Topology is what a mesh's indices describe.
type Topology uint8

// The topologies.
const (
	Triangles Topology = iota
	Lines
	Points
)

// Factor weighs one side of a blend.
type Factor uint8

// The blend factors.
const (
	Zero Factor = iota
	One
	SrcAlpha
	OneMinusSrcAlpha
	SrcColor
	OneMinusSrcColor
	DstAlpha
	OneMinusDstAlpha
	DstColor
	OneMinusDstColor
)

// Blend adds the weighed source to the weighed destination. The zero value
// turns blending off.
type Blend struct {
	SrcColor, DstColor Factor
	SrcAlpha, DstAlpha Factor
}

// Compare is a depth or stencil test, of the new value against the stored one.
type Compare uint8

// The tests.
const (
	LessEqual Compare = iota
	Less
	Equal
	GreaterEqual
	Greater
	Always
	NotEqual
	Never
)

// Depth is the depth state. The zero value tests and writes. It has no effect
// on a target with no depth attachment.
type Depth struct {
	Compare  Compare
	ReadOnly bool
}

// StencilOp is a change to a stencil value.
type StencilOp uint8

// The stencil operations. Increment and decrement saturate, unless they wrap.
const (
	StencilKeep StencilOp = iota
	StencilZero
	StencilReplace
	StencilIncrement
	StencilDecrement
	StencilInvert
	StencilIncrementWrap
	StencilDecrementWrap
)

// StencilFace tests Pass.StencilReference, and says what follows each outcome.
type StencilFace struct {
	Compare               Compare
	Fail, DepthFail, Pass StencilOp
}

// StencilState is the stencil test. The zero value turns it off. It has no effect
// on a target with no stencil.
type StencilState struct {
	Front, Back         StencilFace
	ReadMask, WriteMask uint8
}

// Target describes a pass's attachments. The zero value stands for RGBA8 alone.
type Target struct {
	Color, Depth Format
	// Samples of 0 means 1.
	Samples uint8
	// MoreColors are the formats of Pass.MoreColors. Blend applies to them all.
	MoreColors [MaxColors - 1]Format
}

// MaxTextures is GL 4.1's guaranteed number of texture units.
const MaxTextures = 16

// TextureShape is all that a driver may specialise a shader on, of a texture.
type TextureShape struct {
	Format Format
	// Samples is 0 unless the texture is multisampled.
	Samples                           uint8
	Mipmapped                         bool
	PowerOfTwoWidth, PowerOfTwoHeight bool
	Kind                              TextureKind
}

// Shape returns what the priming draw must reproduce of such a texture.
func (d TextureDesc) Shape() TextureShape {
	shape := TextureShape{
		Format:           d.Format,
		Kind:             d.Kind,
		Mipmapped:        d.Levels > 1,
		PowerOfTwoWidth:  bits.OnesCount(uint(d.Width)) == 1,
		PowerOfTwoHeight: bits.OnesCount(uint(d.Height)) == 1,
	}
	if d.Samples > 1 {
		shape.Samples = uint8(d.Samples)
	}
	return shape
}

// TextureSlot is a sampler uniform and what draws will bind to it. A shader
// need not use every slot.
type TextureSlot struct {
	Name    string
	Shape   TextureShape
	Sampler Sampler
}

// MaxImages and MaxBuffers are the storage slots that every device with those
// features supports.
const (
	MaxImages  = 4
	MaxBuffers = 4
)

// ImageSlot is an image uniform and what dispatches will bind to it. The
// uniform's format qualifier must match.
type ImageSlot struct {
	Name  string
	Shape TextureShape
}

// PipelineState is all that a driver may compile into a pipeline besides the
// shaders. A draw that departs from it is correct, but may stall.
type PipelineState struct {
	Layout    Layout
	Topology  Topology
	Blend     Blend
	Depth     Depth
	Wireframe bool
	Target    Target
	Textures  []TextureSlot

	Stencil StencilState
	// Buffers names the std430 storage block of each slot. All must be bound.
	Buffers []string
	// Compute makes a compute pipeline, whose state is only its slots.
	Compute bool
	Images  []ImageSlot
}

// Block identifies a std140 uniform block.
type Block uint8

// The uniform blocks.
const (
	PassBlock Block = iota
	MaterialBlock
	ListenerBlock

	// Blocks is the number of blocks.
	Blocks
)

// MaxBlockSize is the size of uniform block that every device supports.
const MaxBlockSize = 16384

// String returns the block's name in GLSL.
func (b Block) String() string {
	return [...]string{"PassBlock", "MaterialBlock", "ListenerBlock"}[b]
}
