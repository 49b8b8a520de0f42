package meshopt_test

import (
	"bytes"
	_ "embed"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene/gltf/internal/meshopt"
	"github.com/kiln-render/kiln/scene/gltf/internal/meshopt/meshopttest"
)

// version1 is pattern(), as meshoptimizer 1.3 encodes it at level 3 and version 1.
//
//go:embed testdata/version1.bin
var version1 []byte

var patternFormat = meshopt.Format{Mode: "ATTRIBUTES", Count: 300, Stride: 20}

// pattern fills two blocks with channels that suit each kind of delta.
func pattern() (data []byte) {
	for i := range uint32(300) {
		jumpy, burst, blip := i%3, uint32(0), uint32(0)
		if i%5 == 0 {
			jumpy = i
		}
		if i >= 100 && i < 200 {
			burst = i % 7
		}
		if i%16 == 3 {
			blip = 1
		}
		data = slices.Concat(data,
			[]byte{byte(i >> 3), 7, byte(i * i * 37), byte(jumpy)},
			gltftest.Bytes(uint16(i*i*3), uint16(60000-i*190)),
			gltftest.Bytes(1<<30|i*i*7919%256<<13, burst, blip))
	}
	return data
}

func TestDecode(t *testing.T) {
	filtered := func(filter string, stride int) meshopt.Format {
		return meshopt.Format{Mode: "ATTRIBUTES", Filter: filter, Count: 1, Stride: stride}
	}
	for name, c := range map[string]struct {
		format     meshopt.Format
		data, want []byte
	}{
		"version 0": {patternFormat, meshopttest.Attributes(pattern(), 20), pattern()},
		"version 1": {patternFormat, version1, pattern()},
		"triangles": {meshopt.Format{Mode: "TRIANGLES", Count: 3, Stride: 2}, meshopttest.Triangles(0, 1, 2), gltftest.Bytes[uint16](0, 1, 2)},
		"indices":   {meshopt.Format{Mode: "INDICES", Count: 2, Stride: 4}, meshopttest.Indices(70000, 3), gltftest.Bytes[uint32](70000, 3)},
		"octahedral": {
			filtered("OCTAHEDRAL", 4), meshopttest.Attributes([]byte{0, 0, 127, 5}, 4), []byte{0, 0, 127, 5},
		},
		"quaternion": {
			filtered("QUATERNION", 8), meshopttest.Attributes(gltftest.Bytes[int16](0, 0, 0, 32767), 8), gltftest.Bytes[int16](0, 0, 0, 32767),
		},
		"exponential": { // 3 times 2 to the -1
			filtered("EXPONENTIAL", 4), meshopttest.Attributes([]byte{3, 0, 0, 0xff}, 4), gltftest.Bytes[float32](1.5),
		},
		"colour of 4 bits": { // Y 8, Co 2, Cg -1 and alpha 3 of 7 are 11, 7, 7 and 7 of 15
			filtered("COLOR", 4), meshopttest.Attributes([]byte{8, 2, 0xff, 8 | 3}, 4), []byte{11 * 17, 7 * 17, 7 * 17, 7 * 17},
		},
		"colour of 16 bits": {
			filtered("COLOR", 8), meshopttest.Attributes(gltftest.Bytes[int16](1000, -300, 20, -1), 8), gltftest.Bytes[uint16](680, 1020, 1280, 65535),
		},
	} {
		if got, err := meshopt.Decode(c.data, c.format); err != nil || !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %.24x, %v; want %.24x", name, got, err, c.want)
		}
		for size := range len(c.data) {
			if _, err := meshopt.Decode(c.data[:size], c.format); err == nil {
				t.Errorf("%s: decoded the first %d of %d bytes", name, size, len(c.data))
			}
		}
	}
}

func TestBadFormatsNeverReachTheLibrary(t *testing.T) {
	for _, format := range []meshopt.Format{
		{Mode: "ATTRIBUTES", Count: 1, Stride: 0},
		{Mode: "ATTRIBUTES", Count: 1, Stride: 6},
		{Mode: "ATTRIBUTES", Count: 1, Stride: 260},
		{Mode: "ATTRIBUTES", Count: 0, Stride: 4},
		{Mode: "ATTRIBUTES", Count: 1 << 30, Stride: 256},
		{Mode: "ATTRIBUTES", Count: 1, Stride: 12, Filter: "OCTAHEDRAL"},
		{Mode: "ATTRIBUTES", Count: 1, Stride: 4, Filter: "QUATERNION"},
		{Mode: "ATTRIBUTES", Count: 1, Stride: 4, Filter: "BLUR"},
		{Mode: "TRIANGLES", Count: 4, Stride: 2},
		{Mode: "INDICES", Count: 1, Stride: 1},
		{Mode: "INDICES", Count: 1, Stride: 2, Filter: "EXPONENTIAL"},
		{Mode: "STRIPS", Count: 1, Stride: 4},
	} {
		if format.Check(len(version1)) == nil {
			t.Errorf("%+v passed", format)
		}
	}
}

func FuzzDecode(f *testing.F) {
	modes := []string{"ATTRIBUTES", "TRIANGLES", "INDICES"}
	filters := []string{"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"}
	f.Add(version1, uint8(0), uint8(0), uint16(300), uint16(20))
	f.Add(meshopttest.Attributes(pattern()[:64], 8), uint8(0), uint8(4), uint16(8), uint16(8))
	f.Add(meshopttest.Triangles(0, 1, 2, 2, 1, 9), uint8(1), uint8(0), uint16(6), uint16(2))
	f.Add(meshopttest.Indices(4, 900), uint8(2), uint8(0), uint16(2), uint16(4))
	f.Fuzz(func(t *testing.T, data []byte, mode, filter uint8, count, stride uint16) {
		format := meshopt.Format{Mode: modes[mode%3], Filter: filters[filter%5], Count: int(count), Stride: int(stride)}
		if out, err := meshopt.Decode(data, format); err == nil && len(out) != format.Count*format.Stride {
			t.Errorf("%d bytes for %+v", len(out), format)
		}
	})
}
