package gltftest

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
)

// Component is what an accessor can hold.
type Component interface {
	int8 | uint8 | int16 | uint16 | uint32 | float32
}

// ComponentType returns glTF's number for T.
func ComponentType[T Component]() int {
	switch any(T(0)).(type) {
	case int8:
		return 5120
	case uint8:
		return 5121
	case int16:
		return 5122
	case uint16:
		return 5123
	case uint32:
		return 5125
	default:
		return 5126
	}
}

var widths = map[string]int{"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}

// View adds a buffer view of data, and returns its index.
func (f *File) View(data []byte) int {
	f.Bin = append(f.Bin, make([]byte, -len(f.Bin)&3)...)
	view := Object{"buffer": 0, "byteOffset": len(f.Bin), "byteLength": len(data)}
	f.Bin = append(f.Bin, data...)
	return f.Add("bufferViews", view)
}

// Accessor adds an accessor of a type such as "VEC3" with a view of its own, and returns its index.
func Accessor[T Component](f *File, kind string, values ...T) int {
	return f.Add("accessors", Object{
		"bufferView": f.View(Bytes(values...)), "componentType": ComponentType[T](),
		"type": kind, "count": len(values) / widths[kind],
	})
}

// Normalized is [Accessor] for integers that stand for fractions.
func Normalized[T Component](f *File, kind string, values ...T) int {
	index := Accessor(f, kind, values...)
	f.At("accessors", index)["normalized"] = true
	return index
}

// Floats is [Accessor] for floats.
func (f *File) Floats(kind string, values ...float32) int { return Accessor(f, kind, values...) }

// Triangle returns a primitive that has only the positions (0,0,0), (1,0,0) and (0,1,0).
func (f *File) Triangle() Object {
	return Object{"attributes": Object{"POSITION": f.Floats("VEC3", 0, 0, 0, 1, 0, 0, 0, 1, 0)}}
}

// Quad returns a primitive that spans -1 to 1 in X and Y, faces +Z and shows a
// texture upright. Its vertices run anticlockwise from the bottom left.
func (f *File) Quad() Object {
	return Object{
		"attributes": Object{
			"POSITION":   f.Floats("VEC3", -1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0),
			"NORMAL":     f.Floats("VEC3", 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1),
			"TEXCOORD_0": f.Floats("VEC2", 0, 1, 1, 1, 1, 0, 0, 0),
		},
		"indices": Accessor[uint16](f, "SCALAR", 0, 1, 2, 0, 2, 3),
	}
}

// Sphere returns a primitive of radius 1, with so many rings and twice as many segments.
func (f *File) Sphere(rings int) Object {
	var points, uvs []float32
	var indices []uint32
	segments := 2 * rings
	for ring := range rings + 1 {
		for segment := range segments + 1 {
			u, v := float64(segment)/float64(segments), float64(ring)/float64(rings)
			radius, y := math.Sincos(v * math.Pi)
			x, z := math.Sincos(u * 2 * math.Pi)
			if ring < rings && segment < segments {
				here := uint32(len(uvs) / 2)
				below := here + uint32(segments) + 1
				indices = append(indices, here, below, below+1, here, below+1, here+1)
			}
			points, uvs = append(points, float32(radius*x), float32(y), float32(radius*z)), append(uvs, float32(u), float32(v))
		}
	}
	directions := f.Floats("VEC3", points...)
	return Object{
		"attributes": Object{"POSITION": directions, "NORMAL": directions, "TEXCOORD_0": f.Floats("VEC2", uvs...)},
		"indices":    Accessor(f, "SCALAR", indices...),
	}
}

// Texture embeds an encoded image, and returns a textureInfo for a material.
func (f *File) Texture(encoded []byte) Object {
	return f.texture(Object{"bufferView": f.View(encoded), "mimeType": "image/png"})
}

// TextureAt is [File.Texture] for an image at a URI.
func (f *File) TextureAt(uri string) Object { return f.texture(Object{"uri": uri}) }

func (f *File) texture(image Object) Object {
	return Object{"index": f.Add("textures", Object{"source": f.Add("images", image)})}
}

// PNG encodes an image.
func PNG(img image.Image) []byte {
	var out bytes.Buffer
	return must(&out, png.Encode(&out, img)).Bytes()
}

// Solid returns an image of one colour.
func Solid(width, height int, c color.Color) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	draw.Draw(img, img.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	return img
}
