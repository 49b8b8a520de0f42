package hlms

import "github.com/go-gl/mathgl/mgl32"

// Map is a texture as a glTF material uses it. With no Texture it is absent.
type Map struct {
	Texture      *Texture
	Samplerblock Samplerblock
	// UVSet is from 0 to 3.
	UVSet int
	// Transform is nil for none.
	Transform *UVTransform
}

// UVTransform is KHR_texture_transform: scale, then rotate, then offset.
type UVTransform struct {
	Offset, Scale mgl32.Vec2
	Rotation      float32
}

// AlphaMode says what a material's alpha does.
type AlphaMode uint8

// The alpha modes, as in glTF.
const (
	Opaque AlphaMode = iota
	Mask
	Blend
)
