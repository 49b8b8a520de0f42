// Package glance tells cheaply whether a mesh or a texture is still the one that
// something was derived from. Outside a scene, their owners may change them.
package glance

import (
	"encoding/binary"
	"image"
	"reflect"
	"runtime"

	"github.com/zeebo/xxh3"
)

// wholeBytes takes under half a millisecond to hash.
const wholeBytes, samples, sampleBytes = 4 << 20, 4096, 64

// At hashes each part. Of one over 4 MiB it takes only evenly spread samples, and
// so may miss an edit to a few elements.
func At(parts ...[]byte) (sum uint64) {
	var length [8]byte
	for _, part := range parts {
		binary.LittleEndian.PutUint64(length[:], uint64(len(part)))
		sum = xxh3.HashSeed(length[:], sum)
		if len(part) <= wholeBytes {
			sum = xxh3.HashSeed(part, sum)
			continue
		}
		for i := range samples {
			sum = xxh3.HashSeed(part[i*(len(part)-sampleBytes)/(samples-1):][:sampleBytes], sum)
		}
	}
	return sum
}

// AtDecoder names the code of a texture's Decode, which a program may replace
// without knowing of its Fingerprint.
func AtDecoder(decode func() (image.Image, error)) string {
	return runtime.FuncForPC(reflect.ValueOf(decode).Pointer()).Name()
}
