package gputest

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

// plainTexels has a texel of each uncompressed colour format, and what a shader reads of it.
var plainTexels = map[gpu.Format]struct {
	data  []byte
	value mgl32.Vec4
}{
	gpu.R8:        {[]byte{51}, mgl32.Vec4{0.2, 0, 0, 1}},
	gpu.RG8:       {[]byte{51, 102}, mgl32.Vec4{0.2, 0.4, 0, 1}},
	gpu.RGBA8:     {[]byte{51, 102, 153, 204}, mgl32.Vec4{0.2, 0.4, 0.6, 0.8}},
	gpu.RGBA8SRGB: {[]byte{124, 0, 255, 204}, mgl32.Vec4{0.2016, 0, 1, 0.8}},
	gpu.R16F:      {gpu.Bytes([]uint16{0x3800}), mgl32.Vec4{0.5, 0, 0, 1}},
	gpu.RG16F:     {gpu.Bytes([]uint16{0x3800, 0x3400}), mgl32.Vec4{0.5, 0.25, 0, 1}},
	gpu.RGBA16F:   {gpu.Bytes([]uint16{0x3800, 0x3400, 0x3c00, 0x3a00}), mgl32.Vec4{0.5, 0.25, 1, 0.75}},
	gpu.R32F:      {gpu.Bytes([]float32{0.3}), mgl32.Vec4{0.3, 0, 0, 1}},
	gpu.RG32F:     {gpu.Bytes([]float32{0.3, 0.7}), mgl32.Vec4{0.3, 0.7, 0, 1}},
	gpu.RGBA32F:   {gpu.Bytes([]float32{0.3, 0.7, 0.1, 0.9}), mgl32.Vec4{0.3, 0.7, 0.1, 0.9}},
	gpu.RGB10A2:   {gpu.Bytes([]uint32{341 | 682<<10 | 1023<<20 | 1<<30}), mgl32.Vec4{1. / 3, 2. / 3, 1, 1. / 3}},
	gpu.RG11B10F:  {gpu.Bytes([]uint32{14<<6 | 13<<17 | 15<<27}), mgl32.Vec4{0.5, 0.25, 1, 1}},
}

// testPlainFormats uses rows of three texels, which no API's default alignment suits.
func testPlainFormats(r *rig) {
	for _, format := range gpu.Formats() {
		if format.Compressed() || format.Info().Depth {
			continue
		}
		texel, ok := plainTexels[format]
		if !ok || !r.dev.Caps().Can(format, gpu.Sampled) {
			r.Fatalf("the suite or the device lacks %v", format)
		}
		drawn := r.dev.Caps().Can(format, gpu.Drawn)
		source := r.image(gpu.TextureDesc{Format: format, Width: 3, Height: 2, Target: drawn})
		written := append(make([]byte, 5*len(texel.data)), texel.data...)
		source.Write(0, 0, written)
		r.expectBytes(format.String()+" read back", r.read(source), written)
		var want []byte
		for _, channel := range texel.value {
			want = append(want, byte(255*channel+0.5))
		}
		r.expectNear(format.String()+" sampled", r.show(source, nearest, "sampler2D", "texture(image, vec2(0.9))", 1), want...)
		if drawn {
			flat := r.build(recipe{state: gpu.PipelineState{Target: gpu.Target{Color: format}}})
			r.pass(source.clearing(), draw{pipeline: flat, color: texel.value})
			r.expectBytes(format.String()+" drawn to", r.read(source), bytes.Repeat(texel.data, 6))
		}
	}
}

// block is a compressed block of one colour, which is as stored, whether linear or sRGB.
type block struct {
	hex   string
	color [4]byte
}

// lowBits makes a 128-bit block of its first 64.
func lowBits(bits uint64) string {
	return hex.EncodeToString(binary.LittleEndian.AppendUint64(nil, bits)) + "0000000000000000"
}

const (
	// These are endpoints with every index zero.
	bcOlive, bcBlue   = "0084000000000000", "1f00000000000000"
	etcRed, etcBlue   = "8000000200000000", "0000f80200000000"
	half, quarter     = "8000000000000000", "4000000000000000"
	astcConstantColor = "fcfdffffffffffff"
)

var compressedBlocks = []struct {
	formats []gpu.Format
	a, b    block
}{
	{[]gpu.Format{gpu.BC1, gpu.BC1SRGB}, block{bcOlive, [4]byte{132, 130, 0, 255}}, block{"0000ffffffffffff", [4]byte{}}},
	{
		[]gpu.Format{gpu.BC2, gpu.BC2SRGB},
		block{"8888888888888888" + bcOlive, [4]byte{132, 130, 0, 136}}, block{"ffffffffffffffff" + bcBlue, [4]byte{0, 0, 255, 255}},
	},
	{[]gpu.Format{gpu.BC3, gpu.BC3SRGB}, block{half + bcOlive, [4]byte{132, 130, 0, 128}}, block{quarter + bcBlue, [4]byte{0, 0, 255, 64}}},
	{[]gpu.Format{gpu.BC4, gpu.EACR11}, block{half, [4]byte{128, 0, 0, 255}}, block{quarter, [4]byte{64, 0, 0, 255}}},
	{[]gpu.Format{gpu.BC5, gpu.EACRG11}, block{half + quarter, [4]byte{128, 64, 0, 255}}, block{quarter + half, [4]byte{64, 128, 0, 255}}},
	{ // In the mode with plain 10-bit endpoints, 462 is a half and 495 is one.
		[]gpu.Format{gpu.BC6H},
		block{lowBits(3 | 462<<5 | 495<<15), [4]byte{128, 255, 0, 255}}, block{lowBits(3 | 495<<25), [4]byte{0, 0, 255, 255}},
	},
	{ // Mode 6 has 7-bit endpoints.
		[]gpu.Format{gpu.BC7, gpu.BC7SRGB},
		block{lowBits(1<<6 | 64<<7 | 32<<21 | 100<<49), [4]byte{128, 64, 0, 200}}, block{lowBits(1<<6 | 80<<35), [4]byte{0, 0, 160, 0}},
	},
	{[]gpu.Format{gpu.ETC2RGB8, gpu.ETC2RGB8SRGB}, block{etcRed, [4]byte{134, 2, 2, 255}}, block{etcBlue, [4]byte{2, 2, 255, 255}}},
	{[]gpu.Format{gpu.ETC2RGB8A1, gpu.ETC2RGB8A1SRGB}, block{etcRed, [4]byte{134, 2, 2, 255}}, block{"00000000ffff0000", [4]byte{}}},
	{[]gpu.Format{gpu.ETC2RGBA8, gpu.ETC2RGBA8SRGB}, block{half + etcRed, [4]byte{134, 2, 2, 128}}, block{quarter + etcBlue, [4]byte{2, 2, 255, 64}}},
	{
		[]gpu.Format{gpu.ASTC4x4, gpu.ASTC4x4SRGB, gpu.ASTC5x5, gpu.ASTC5x5SRGB, gpu.ASTC6x6, gpu.ASTC6x6SRGB, gpu.ASTC8x8, gpu.ASTC8x8SRGB},
		block{astcConstantColor + "808040400000c8c8", [4]byte{128, 64, 0, 200}}, block{astcConstantColor + "00000000ffffffff", [4]byte{0, 0, 255, 255}},
	},
}

func (b block) bytes() []byte {
	data, _ := hex.DecodeString(b.hex)
	return data
}

func (b block) sampled(format gpu.Format) []byte {
	for i, stored := range b.color[:3] {
		if format.Info().SRGB {
			b.color[i] = byte(255*math.Pow((float64(stored)/255+0.055)/1.055, 2.4) + 0.5)
		}
	}
	return b.color[:]
}

// testCompressed makes a chequer of four blocks, cut short at two edges, above a level of less than one.
func testCompressed(family gpu.Features) func(*rig) {
	return func(r *rig) {
		r.needs(family)
		untested := slices.DeleteFunc(gpu.Formats(), func(f gpu.Format) bool { return f.Info().Needs != family })
		for _, c := range compressedBlocks {
			for _, format := range c.formats {
				if format.Info().Needs != family {
					continue
				}
				untested = slices.DeleteFunc(untested, func(f gpu.Format) bool { return f == format })
				side := 2*format.Info().BlockSide - 1
				source := r.image(gpu.TextureDesc{Format: format, Width: side, Height: side, Levels: 2})
				source.Write(0, 1, slices.Concat(c.b.bytes(), c.a.bytes()))
				source.Write(0, 0, slices.Concat(c.a.bytes(), c.b.bytes()))
				source.Write(1, 0, c.b.bytes())
				a, b := c.a.sampled(format), c.b.sampled(format)
				const corners = "texelFetch(image, (textureSize(image, 0) - 1) * ivec2(x % 2, x / 2 % 2), x / 4)"
				r.expectNear(format.String(), r.show(source, gpu.Sampler{}, "sampler2D", corners, 5), slices.Concat(a, b, b, a, b)...)
			}
		}
		if len(untested) > 0 {
			r.Errorf("the suite lacks %v", untested)
		}
	}
}

// testAnisotropy reads a footprint of 8 texels by 1, which is level 3 without it.
func testAnisotropy(r *rig) {
	r.needs(gpu.Anisotropy)
	source := r.image(gpu.TextureDesc{Format: gpu.RGBA8, Width: 16, Height: 16, Levels: 5})
	for level, letter := range "GGRRR" {
		source.Write(level, 0, bytes.Repeat(palette[letter], 256>>(2*level)))
	}
	for anisotropy, want := range map[uint8]string{0: "R", 1: "R", gpu.MaxAnisotropy: "G"} {
		sampler := gpu.Sampler{Anisotropy: anisotropy}
		r.expect(sampler.String(), r.show(source, sampler, "sampler2D", "texture(image, uv * vec2(8, 1) / 16)", 1), want)
	}
}
