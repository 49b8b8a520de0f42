// Package meshopttest compresses data for tests, with meshoptimizer's encoders.
package meshopttest

/*
#cgo LDFLAGS: -lmeshoptimizer
#include <meshoptimizer.h>
*/
import "C"

import (
	"slices"
	"unsafe"
)

func init() {
	// What EXT_meshopt_compression allows. The library's defaults vary with its release.
	C.meshopt_encodeVertexVersion(0)
	C.meshopt_encodeIndexVersion(1)
}

// Attributes compresses elements of stride bytes.
func Attributes(data []byte, stride int) []byte {
	count := C.size_t(len(data) / stride)
	out := make([]byte, C.meshopt_encodeVertexBufferBound(count, C.size_t(stride)))
	return out[:C.meshopt_encodeVertexBuffer((*C.uchar)(&out[0]), C.size_t(len(out)), unsafe.Pointer(&data[0]), count, C.size_t(stride))]
}

// Triangles compresses a triangle list. Each triangle may come back rotated.
func Triangles(indices ...uint32) []byte {
	count := C.size_t(len(indices))
	out := make([]byte, C.meshopt_encodeIndexBufferBound(count, C.size_t(slices.Max(indices))+1))
	return out[:C.meshopt_encodeIndexBuffer((*C.uchar)(&out[0]), C.size_t(len(out)), (*C.uint)(&indices[0]), count)]
}

// Indices compresses any sequence of indices.
func Indices(indices ...uint32) []byte {
	count := C.size_t(len(indices))
	out := make([]byte, C.meshopt_encodeIndexSequenceBound(count, C.size_t(slices.Max(indices))+1))
	return out[:C.meshopt_encodeIndexSequence((*C.uchar)(&out[0]), C.size_t(len(out)), (*C.uint)(&indices[0]), count)]
}
