package ktx2

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/texblock"
)

// encoding is how an inflated level holds its texels: in blocks, or else one by one.
type encoding struct {
	codec *texblock.Codec
	// format is set for blocks that a device might keep compressed.
	format gpu.Format

	texelSize int
	// fields locate red, green, blue and alpha in a little-endian texel.
	fields [4]field
}

type field struct{ shift, bits uint8 }

func (e *encoding) size(width, height int) int {
	if e.codec != nil {
		return e.codec.Size(width, height)
	}
	return width * height * e.texelSize
}

// decode returns RGBA8 in memory of its own.
func (e *encoding) decode(data []byte, width, height int) []byte {
	if e.codec != nil {
		return e.codec.Decode(data, width, height)
	}
	out := make([]byte, 4*width*height)
	if e.fields == plainFormats[37].fields {
		copy(out, data)
		return out
	}
	for c, f := range e.fields {
		most, whole := uint64(1)<<f.bits-1, int(f.shift/8)
		for i := range width * height {
			switch f.bits {
			case 0:
				out[4*i+c] = byte(c / 3 * 255)
			case 8:
				out[4*i+c] = data[i*e.texelSize+whole]
			default:
				var texel [8]byte
				copy(texel[:], data[i*e.texelSize:])
				value := binary.LittleEndian.Uint64(texel[:]) >> f.shift & most
				out[4*i+c] = byte(uint32(value*255+most/2) / uint32(most))
			}
		}
	}
	return out
}

func plain(size int, fields ...field) encoding {
	e := encoding{texelSize: size}
	copy(e.fields[:], fields)
	return e
}

// plainFormats goes by VkFormat, and has those that are UNORM.
var plainFormats = map[uint32]encoding{
	2:  plain(2, field{12, 4}, field{8, 4}, field{4, 4}, field{0, 4}),
	3:  plain(2, field{4, 4}, field{8, 4}, field{12, 4}, field{0, 4}),
	4:  plain(2, field{11, 5}, field{5, 6}, field{0, 5}),
	5:  plain(2, field{0, 5}, field{5, 6}, field{11, 5}),
	6:  plain(2, field{11, 5}, field{6, 5}, field{1, 5}, field{0, 1}),
	7:  plain(2, field{1, 5}, field{6, 5}, field{11, 5}, field{0, 1}),
	8:  plain(2, field{10, 5}, field{5, 5}, field{0, 5}, field{15, 1}),
	9:  plain(1, field{0, 8}),
	16: plain(2, field{0, 8}, field{8, 8}),
	23: plain(3, field{0, 8}, field{8, 8}, field{16, 8}),
	30: plain(3, field{16, 8}, field{8, 8}, field{0, 8}),
	37: plain(4, field{0, 8}, field{8, 8}, field{16, 8}, field{24, 8}),
	44: plain(4, field{16, 8}, field{8, 8}, field{0, 8}, field{24, 8}),
	51: plain(4, field{0, 8}, field{8, 8}, field{16, 8}, field{24, 8}),
	58: plain(4, field{20, 10}, field{10, 10}, field{0, 10}, field{30, 2}),
	64: plain(4, field{0, 10}, field{10, 10}, field{20, 10}, field{30, 2}),
	70: plain(2, field{0, 16}),
	77: plain(4, field{0, 16}, field{16, 16}),
	84: plain(6, field{0, 16}, field{16, 16}, field{32, 16}),
	91: plain(8, field{0, 16}, field{16, 16}, field{32, 16}, field{48, 16}),
}

func blocks(format gpu.Format) encoding { return encoding{codec: texblock.Of(format), format: format} }

// blockFormats goes by VkFormat too.
var blockFormats = map[uint32]encoding{
	131: {codec: texblock.BC1Opaque}, 133: blocks(gpu.BC1), 135: blocks(gpu.BC2), 137: blocks(gpu.BC3),
	139: {codec: texblock.BC4}, 141: {codec: texblock.BC5}, 145: blocks(gpu.BC7),
	147: blocks(gpu.ETC2RGB8), 149: blocks(gpu.ETC2RGB8A1), 151: blocks(gpu.ETC2RGBA8),
	153: {codec: texblock.EACR11}, 155: {codec: texblock.EACRG11},
}

// linearTwins gives the UNORM format of each sRGB one, but for ASTC.
var linearTwins = map[uint32]uint32{
	15: 9, 22: 16, 29: 23, 36: 30, 43: 37, 50: 44, 57: 51,
	132: 131, 134: 133, 136: 135, 138: 137, 146: 145, 148: 147, 150: 149, 152: 151,
}

// firstASTC is followed by its sRGB twin, and so on for each of astcFootprints.
const firstASTC = 157

var astcFootprints = [...]struct {
	width, height int
	format        gpu.Format
}{
	{4, 4, gpu.ASTC4x4}, {5, 4, 0}, {5, 5, gpu.ASTC5x5}, {6, 5, 0}, {6, 6, gpu.ASTC6x6}, {8, 5, 0}, {8, 6, 0},
	{8, 8, gpu.ASTC8x8}, {10, 5, 0}, {10, 6, 0}, {10, 8, 0}, {10, 10, 0}, {12, 10, 0}, {12, 12, 0},
}

// refusals names the kinds of format that are not read, by ranges of VkFormat.
var refusals = []struct {
	first, last uint32
	name        string
}{
	{76, 76, "floating point"}, {83, 83, "floating point"}, {90, 90, "floating point"}, {97, 97, "floating point"},
	{100, 100, "floating point"}, {103, 103, "floating point"}, {106, 106, "floating point"}, {109, 109, "floating point"},
	{122, 123, "floating point"}, {10, 121, "signed or integer"}, {124, 130, "depth or stencil"},
	{143, 144, "BC6H"}, {140, 142, "signed BC4 or BC5"}, {154, 156, "signed EAC"},
	{1000054000, 1000054007, "PVRTC"}, {1000066000, 1000066013, "HDR ASTC"}, {1000288000, 1000288029, "3D ASTC"},
}

func encodingOf(vkFormat uint32) (encoding, error) {
	if i := vkFormat - firstASTC; i/2 < uint32(len(astcFootprints)) {
		f := astcFootprints[i/2]
		return encoding{codec: texblock.ASTC(f.width, f.height, i%2 == 1), format: f.format}, nil
	}
	linear := cmp.Or(linearTwins[vkFormat], vkFormat)
	if e, known := plainFormats[linear]; known {
		return e, nil
	}
	if e, known := blockFormats[linear]; known {
		return e, nil
	}
	for _, r := range refusals {
		if r.first <= vkFormat && vkFormat <= r.last {
			return encoding{}, fmt.Errorf("VkFormat %d (%s) is not supported", vkFormat, r.name)
		}
	}
	return encoding{}, fmt.Errorf("VkFormat %d is not supported", vkFormat)
}

// Values in a data format descriptor.
const (
	etc1sModel, uastcModel, uastcHDRModel = 163, 166, 167
	linearTransfer, srgbTransfer          = 1, 2
	premultipliedFlag                     = 1

	etc1sGreen                      = 4
	uastcRedAndAlpha, uastcRedGreen = 5, 6
)

// describe reads the descriptor, which alone tells the universal formats apart.
func (f *File) describe(vkFormat uint32, descriptor []byte) (err error) {
	const firstSample, sampleSize = 28, 16
	if len(descriptor) < firstSample+sampleSize {
		return fmt.Errorf("the format descriptor has only %d bytes", len(descriptor))
	}
	model, transfer, flags := descriptor[12], descriptor[14], descriptor[15]
	samples := (min(4+int(binary.LittleEndian.Uint16(descriptor[10:])), len(descriptor)) - firstSample) / sampleSize
	channel := func(sample int) byte { return descriptor[firstSample+sample*sampleSize+3] & 15 }
	f.SRGB, f.Linear = transfer == srgbTransfer, transfer == linearTransfer
	f.layout = layout{channels: identity, premultiplied: flags&premultipliedFlag != 0, srgb: f.SRGB}

	switch {
	case (f.scheme == basisLZScheme) != (vkFormat == 0 && model == etc1sModel):
		return errors.New("ETC1S is supported only with BasisLZ, and BasisLZ only with ETC1S")
	case vkFormat != 0:
		f.encoding, err = encodingOf(vkFormat)
		if e := &f.encoding; e.codec == texblock.BC5 || e.codec == texblock.EACRG11 || e.fields[1].bits != 0 && e.fields[2].bits == 0 {
			f.layout.channels = "rg01"
		}
	case model == etc1sModel && samples < 2:
		f.encoding = blocks(gpu.ETC1S)
	case model == etc1sModel:
		if f.encoding = blocks(gpu.ETC1SAlpha); channel(1) == etc1sGreen {
			f.layout.channels = "ra01"
		}
	case model == uastcModel:
		f.encoding = blocks(gpu.UASTC)
		switch channel(0) {
		case uastcRedAndAlpha:
			f.layout.channels = "ra01"
		case uastcRedGreen:
			f.layout.channels = "rg01"
		}
	case model == uastcHDRModel || model == uastcHDRModel+1:
		return errors.New("HDR UASTC is not supported")
	default:
		return fmt.Errorf("colour model %d is not supported, only ETC1S and UASTC", model)
	}
	return err
}
