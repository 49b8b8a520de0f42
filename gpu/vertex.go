package gpu

import (
	"unsafe"

	"github.com/go-gl/mathgl/mgl32"
)

// Vertex is the stream that every mesh has. Tangent.W is the bitangent's sign.
type Vertex struct {
	Position, Normal mgl32.Vec3
	Tangent          mgl32.Vec4
	UV               mgl32.Vec2
}

// VertexExtra is the optional stream of linear colour and UV sets 1 to 3.
type VertexExtra struct {
	Color mgl32.Vec4
	UV    [3]mgl32.Vec2
}

// VertexSkin is the optional stream of joint influences.
type VertexSkin struct {
	Joints  [4]uint16
	Weights mgl32.Vec4
}

// Instance is the per-instance stream: the three rows of an affine transform.
type Instance [3]mgl32.Vec4

// Layout says which optional streams a pipeline reads. There are only four, so
// that a fallback can be ready for each. The numbers are stored in disk caches.
type Layout uint8

// The optional streams.
const (
	WithExtra Layout = 1 << iota
	WithSkin

	// Layouts is one more than the highest Layout.
	Layouts Layout = 4
)

// Mesh is the buffers of an indexed draw. It may hold streams that the bound
// pipeline does not read.
type Mesh struct {
	Vertices, Extras, Skin Buffer
	Indices                Buffer
	IndexCount             int
	// ShortIndices says that they are uint16, and not uint32.
	ShortIndices bool
}

// Stream identifies a vertex buffer binding.
type Stream uint8

// The streams.
const (
	VertexStream Stream = iota
	ExtraStream
	SkinStream
	InstanceStream
)

// Stride returns the bytes from one element of the stream to the next.
func (s Stream) Stride() int {
	return int([...]uintptr{
		unsafe.Sizeof(Vertex{}), unsafe.Sizeof(VertexExtra{}), unsafe.Sizeof(VertexSkin{}), unsafe.Sizeof(Instance{}),
	}[s])
}

// Attribute is one vertex shader input.
type Attribute struct {
	Location   int
	Stream     Stream
	Offset     int
	Components int
	// Uint16 marks integers, read as a uvec; the rest are float32.
	Uint16 bool
}

var attributes = [...]Attribute{
	{Location: 0, Stream: VertexStream, Offset: 0, Components: 3},  // position
	{Location: 1, Stream: VertexStream, Offset: 12, Components: 3}, // normal
	{Location: 2, Stream: VertexStream, Offset: 24, Components: 4}, // tangent
	{Location: 3, Stream: VertexStream, Offset: 40, Components: 2}, // UV 0
	{Location: 4, Stream: InstanceStream, Offset: 0, Components: 4},
	{Location: 5, Stream: InstanceStream, Offset: 16, Components: 4},
	{Location: 6, Stream: InstanceStream, Offset: 32, Components: 4},
	{Location: 7, Stream: ExtraStream, Offset: 0, Components: 4},  // colour
	{Location: 8, Stream: ExtraStream, Offset: 16, Components: 4}, // UV 1 and 2
	{Location: 9, Stream: ExtraStream, Offset: 32, Components: 2}, // UV 3
	{Location: 10, Stream: SkinStream, Offset: 0, Components: 4, Uint16: true},
	{Location: 11, Stream: SkinStream, Offset: 8, Components: 4},
}

// Attributes lists the inputs that the layout feeds.
func (l Layout) Attributes() []Attribute {
	var fed []Attribute
	for _, a := range attributes {
		if a.Stream == ExtraStream && l&WithExtra == 0 || a.Stream == SkinStream && l&WithSkin == 0 {
			continue
		}
		fed = append(fed, a)
	}
	return fed
}

// Bytes returns the memory of values, for Buffer.Write and Texture.Write.
func Bytes[T Vertex | VertexExtra | VertexSkin | Instance | mgl32.Vec4 | float32 | uint32 | uint16](values []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(element)))
}
