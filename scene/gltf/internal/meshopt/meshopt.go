// Package meshopt decodes the buffer views of EXT_meshopt_compression and
// KHR_meshopt_compression with the meshoptimizer library. Any goroutine may call it.
package meshopt

/*
#cgo LDFLAGS: -lmeshoptimizer
#include <meshoptimizer.h>
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"
)

// Format describes compressed data, in the extensions' words.
type Format struct {
	// Mode is ATTRIBUTES, TRIANGLES or INDICES.
	Mode string
	// Filter is empty, NONE, OCTAHEDRAL, QUATERNION, EXPONENTIAL or COLOR.
	Filter        string
	Count, Stride int
}

var errCorrupt = errors.New("the meshopt data is corrupt, or not of the declared count and stride")

// Check reports whether size bytes could hold data of this format. The library
// aborts the process on a format that fails here.
func (f Format) Check(size int) error {
	var strideOK bool
	var least int // bytes that the densest encoding takes
	switch f.Mode {
	case "ATTRIBUTES":
		strideOK, least = f.Stride > 0 && f.Stride <= 256 && f.Stride%4 == 0, f.Count*f.Stride/1024
	case "TRIANGLES":
		if f.Count%3 != 0 {
			return fmt.Errorf("%d indices are not whole triangles", f.Count)
		}
		strideOK, least = f.Stride == 2 || f.Stride == 4, f.Count/3
	case "INDICES":
		strideOK, least = f.Stride == 2 || f.Stride == 4, f.Count
	default:
		return fmt.Errorf("unknown mode %q", f.Mode)
	}
	switch f.Filter {
	case "", "NONE":
	case "OCTAHEDRAL", "COLOR":
		strideOK = f.Mode == "ATTRIBUTES" && (f.Stride == 4 || f.Stride == 8)
	case "QUATERNION":
		strideOK = f.Mode == "ATTRIBUTES" && f.Stride == 8
	case "EXPONENTIAL":
		strideOK = strideOK && f.Mode == "ATTRIBUTES"
	default:
		return fmt.Errorf("unknown filter %q", f.Filter)
	}
	if !strideOK {
		return fmt.Errorf("a stride of %d does not suit mode %q with filter %q", f.Stride, f.Mode, f.Filter)
	}
	if f.Count <= 0 || size <= least {
		return fmt.Errorf("%d bytes cannot hold %d elements", size, f.Count)
	}
	return nil
}

// Decode returns Count elements of Stride bytes.
func Decode(data []byte, f Format) ([]byte, error) {
	if err := f.Check(len(data)); err != nil {
		return nil, err
	}
	out := make([]byte, f.Count*f.Stride)
	dst, count, stride := unsafe.Pointer(&out[0]), C.size_t(f.Count), C.size_t(f.Stride)
	src, size := (*C.uchar)(&data[0]), C.size_t(len(data))

	var ok bool
	switch {
	case f.Mode == "TRIANGLES":
		ok = C.meshopt_decodeIndexBuffer(dst, count, stride, src, size) == 0
	case f.Mode == "INDICES":
		ok = C.meshopt_decodeIndexSequence(dst, count, stride, src, size) == 0
	case data[0] == version1Header:
		ok = decodeVersion1(out, f.Stride, data)
	default:
		ok = C.meshopt_decodeVertexBuffer(dst, count, stride, src, size) == 0
	}
	if !ok {
		return nil, errCorrupt
	}

	switch f.Filter {
	case "OCTAHEDRAL":
		C.meshopt_decodeFilterOct(dst, count, stride)
	case "QUATERNION":
		C.meshopt_decodeFilterQuat(dst, count, stride)
	case "EXPONENTIAL":
		C.meshopt_decodeFilterExp(dst, count, stride)
	case "COLOR":
		decodeColors(out, f.Stride)
	}
	return out, nil
}
