// Package dracotest compresses meshes for tests, with Draco's encoder.
package dracotest

/*
#cgo pkg-config: draco
#cgo CXXFLAGS: -std=c++17
#include <stdint.h>
#include <stdlib.h>
void *kilnDracoEncode(int faces, const float *positions, const uint8_t *colors, int sequential, size_t *size);
*/
import "C"

import "testing"

// Method is one of Draco's ways to store connectivity.
type Method int

// The methods.
const (
	Edgebreaker Method = iota
	Sequential
)

// The unique IDs of the attributes that [Encode] writes.
const (
	PositionID = 0
	ColorID    = 1
)

// Encode compresses a triangle list that has x, y, z and r, g, b, a for each
// corner. Positions keep 14 bits.
func Encode(t testing.TB, method Method, positions []float32, colors []uint8) []byte {
	t.Helper()
	if len(positions)%9 != 0 || len(positions)/3 != len(colors)/4 {
		t.Fatalf("%d coordinates and %d colour components are not the same triangles", len(positions), len(colors))
	}
	var size C.size_t
	data := C.kilnDracoEncode(C.int(len(positions)/9), (*C.float)(&positions[0]), (*C.uint8_t)(&colors[0]), C.int(method), &size)
	if data == nil {
		t.Fatal("Draco could not encode the mesh")
	}
	defer C.free(data)
	return C.GoBytes(data, C.int(size))
}
