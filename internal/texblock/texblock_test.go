package texblock

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

// noise returns count blocks of random bytes.
func noise(c *Codec, count int) []byte {
	data := make([]byte, count*c.size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// column decodes blocks one below the other, so that each one's texels lie together.
func column(c *Codec, data []byte) []byte { return c.Decode(data, c.width, len(data)/c.size*c.height) }

// worst returns the greatest difference, and where it is.
func worst(a, b []byte) (most, at int) {
	for i := range a {
		if off := abs(int(a[i]) - int(b[i])); off > most {
			most, at = off, i
		}
	}
	return most, at
}

// Random blocks reach every mode and pattern, whose tables differ in each format.
func TestTranscodedBlocksDecodeAlike(t *testing.T) {
	for _, c := range []struct {
		from, to gpu.Format
		most     int
	}{{gpu.UASTC, gpu.ASTC4x4, 0}, {gpu.UASTC, gpu.BC7, 10}, {gpu.ETC1S, gpu.ETC2RGB8, 0}, {gpu.ETC1SAlpha, gpu.ETC2RGBA8, 15}} {
		data := noise(Of(c.from), 20_000)
		if off, at := worst(column(Of(c.from), data), column(Of(c.to), Transcode(data, c.from, c.to))); off > c.most {
			t.Errorf("%v to %v: block %d is off by %d", c.from, c.to, at/64, off)
		}
	}
}

func flatAlpha(block []byte) bool {
	for t := range slices.Chunk(block, 4) {
		if t[3] != block[3] {
			return false
		}
	}
	return true
}

func TestWhatIsOpaqueOrClearStaysSo(t *testing.T) {
	for _, c := range [][2]gpu.Format{{gpu.UASTC, gpu.BC7}, {gpu.ETC1S, gpu.BC7}, {gpu.ETC1SAlpha, gpu.BC7}, {gpu.ETC1SAlpha, gpu.ETC2RGBA8}} {
		data := noise(Of(c[0]), 5000)
		got := column(Of(c[1]), Transcode(data, c[0], c[1]))
		all := column(Of(c[0]), data)
		for i, want := range all {
			// Between two ends, UASTC may round to these where BC7 does not.
			if i%4 == 3 && (want == 255 || want == 0) && got[i] != want && (c[0] != gpu.UASTC || flatAlpha(all[i&^63:][:64])) {
				t.Fatalf("%v to %v: an alpha of %d in block %d became %d", c[0], c[1], want, i/64, got[i])
			}
		}
	}
}

func TestBlocksTakeNoMemoryOfTheirOwn(t *testing.T) {
	for _, p := range pairs[1:] {
		data := noise(p.codec, 200)
		if count := testing.AllocsPerRun(1, func() {
			column(p.codec, data)
			for _, to := range p.targets {
				Transcode(data, p.linear, to.linear)
			}
		}); count > 10 {
			t.Errorf("%v: %v allocations", p.linear, count)
		}
	}
}

func TestFlatBlocks(t *testing.T) {
	var colours []byte
	for v := range 256 {
		colours = append(colours, byte(v), byte(255-v), byte(v*7), 255)
	}
	for _, p := range pairs {
		if p.codec == nil || p.targets != nil {
			continue
		}
		decoded := column(p.codec, p.codec.Flat(colours))
		most := 6
		if p.codec == BC7 || p.linear >= gpu.ASTC4x4 {
			most = 0
		}
		size := p.codec.width * p.codec.height
		for v := range 256 {
			if off, _ := worst(decoded[4*size*v:][:4*size], bytes.Repeat(colours[4*v:][:4], size)); off > most {
				t.Errorf("%v: %v is off by %d", p.linear, colours[4*v:][:4], off)
			}
		}
	}
}

func TestResidentIsTheBestThatADeviceHas(t *testing.T) {
	for _, c := range []struct {
		stored, want gpu.Format
		has          []gpu.Format
	}{
		{gpu.UASTCSRGB, gpu.ASTC4x4SRGB, []gpu.Format{gpu.BC7SRGB, gpu.ASTC4x4SRGB}},
		{gpu.UASTCSRGB, gpu.BC7SRGB, []gpu.Format{gpu.BC7SRGB, gpu.ASTC4x4, gpu.ETC2RGBA8SRGB}},
		{gpu.UASTCSRGB, gpu.RGBA8SRGB, []gpu.Format{gpu.BC3SRGB}},
		{gpu.ETC1S, gpu.ETC2RGB8, []gpu.Format{gpu.BC7, gpu.ETC2RGB8}},
		{gpu.BC3, gpu.BC3, []gpu.Format{gpu.BC3}},
		{gpu.ASTC4x4, gpu.RGBA8, []gpu.Format{gpu.BC7}},
		{gpu.RGBA32F, gpu.RGBA32F, nil},
	} {
		caps := &gpu.Caps{Formats: map[gpu.Format]gpu.FormatUse{}}
		for _, emulated := range gpu.Formats() {
			caps.Formats[emulated] = gpu.Sampled | gpu.Filtered
		}
		for _, format := range c.has {
			caps.Formats[format] = gpu.Sampled | gpu.Filtered | gpu.Native
		}
		if got := Resident(c.stored, caps); got != c.want {
			t.Errorf("%v with %v: got %v, want %v", c.stored, c.has, got, c.want)
		}
	}
}
