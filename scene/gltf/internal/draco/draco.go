// Package draco decodes triangle meshes with Google's Draco library. Any
// goroutine may call it.
package draco

/*
#cgo pkg-config: draco
#cgo CXXFLAGS: -std=c++17
#include "shim.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"
)

// Type is the type of an attribute's components.
type Type int

// The types that glTF can use, with Draco's numbers.
const (
	Int8    Type = 1
	Uint8   Type = 2
	Int16   Type = 3
	Uint16  Type = 4
	Uint32  Type = 6
	Float32 Type = 9
)

// Attribute has one tightly packed value for each point.
type Attribute struct {
	Type       Type
	Components int
	Data       []byte
}

// Mesh is a decoded triangle list.
type Mesh struct {
	Points  int
	Indices []uint32
	// Attributes are keyed by unique ID.
	Attributes map[uint32]Attribute
}

// Limits bound what a stream may claim to hold.
type Limits struct{ Points, Faces uint32 }

// ErrTooLarge reports a stream that claims more than its Limits.
var ErrTooLarge = errors.New("the Draco data claims more than was declared")

// Decode returns the mesh in data, with the attributes that have these unique IDs.
func Decode(data []byte, ids []uint32, limits Limits) (*Mesh, error) {
	result := C.kilnDracoDecode(unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data)), C.uint32_t(limits.Points), C.uint32_t(limits.Faces))
	if result.too_large != 0 {
		return nil, fmt.Errorf("%w: %d points and %d triangles", ErrTooLarge, result.points, result.faces)
	}
	if result.mesh == nil {
		message := result.error
		return nil, fmt.Errorf("bad Draco data: %s", C.GoString(&message[0]))
	}
	defer C.kilnDracoFree(result.mesh)

	mesh := &Mesh{Points: int(result.points), Indices: make([]uint32, 3*int(result.faces)), Attributes: map[uint32]Attribute{}}
	C.kilnDracoIndices(result.mesh, (*C.uint32_t)(unsafe.SliceData(mesh.Indices)))
	for _, id := range ids {
		if _, done := mesh.Attributes[id]; done {
			continue
		}
		found := C.kilnDracoDescribe(result.mesh, C.uint32_t(id))
		if found.size <= 0 || found.components > 4 {
			return nil, fmt.Errorf("the Draco data has no vertex attribute %d", id)
		}
		values := make([]byte, mesh.Points*int(found.size))
		if C.kilnDracoValues(result.mesh, C.uint32_t(id), (*C.uint8_t)(unsafe.SliceData(values))) == 0 {
			return nil, fmt.Errorf("bad Draco data: attribute %d lacks values", id)
		}
		mesh.Attributes[id] = Attribute{Type(found._type), int(found.components), values}
	}
	return mesh, nil
}
