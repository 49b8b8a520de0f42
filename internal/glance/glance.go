// Package glance tells cheaply whether large data has been edited in place.
//
// What is derived from a mesh outlives its time in a scene, and outside one its
// owner may change it.
package glance

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

const samples, sampleBytes = 1024, 64

// At hashes each part's length and up to 64 KiB of it, evenly spread. It misses
// an edit to a few elements of a larger part.
func At(parts ...[]byte) (sum uint64) {
	var length [8]byte
	for _, part := range parts {
		binary.LittleEndian.PutUint64(length[:], uint64(len(part)))
		sum = xxh3.HashSeed(length[:], sum)
		if len(part) <= samples*sampleBytes {
			sum = xxh3.HashSeed(part, sum)
			continue
		}
		for i := range samples {
			sum = xxh3.HashSeed(part[i*(len(part)-sampleBytes)/(samples-1):][:sampleBytes], sum)
		}
	}
	return sum
}
