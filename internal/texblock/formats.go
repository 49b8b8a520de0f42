package texblock

import "github.com/kiln-render/kiln/gpu"

// pair is a format in its two forms.
type pair struct {
	linear, srgb gpu.Format
	codec        *Codec
	// targets are what a universal format transcodes to, the best first.
	targets []target
}

type target struct {
	linear    gpu.Format
	transcode func(out, block []byte)
}

// pairs lists the formats that may stay compressed on a device. The others lack a
// channel that shaders read, or are in no device's table.
var pairs = []pair{
	{gpu.RGBA8, gpu.RGBA8SRGB, nil, nil},
	{gpu.BC1, gpu.BC1SRGB, BC1, nil},
	{gpu.BC2, gpu.BC2SRGB, BC2, nil},
	{gpu.BC3, gpu.BC3SRGB, BC3, nil},
	{gpu.BC7, gpu.BC7SRGB, BC7, nil},
	{gpu.ETC2RGB8, gpu.ETC2RGB8SRGB, ETC2RGB8, nil},
	{gpu.ETC2RGB8A1, gpu.ETC2RGB8A1SRGB, ETC2RGB8A1, nil},
	{gpu.ETC2RGBA8, gpu.ETC2RGBA8SRGB, ETC2RGBA8, nil},
	{gpu.ASTC4x4, gpu.ASTC4x4SRGB, ASTC(4, 4, false), nil},
	{gpu.ASTC5x5, gpu.ASTC5x5SRGB, ASTC(5, 5, false), nil},
	{gpu.ASTC6x6, gpu.ASTC6x6SRGB, ASTC(6, 6, false), nil},
	{gpu.ASTC8x8, gpu.ASTC8x8SRGB, ASTC(8, 8, false), nil},
	{gpu.ETC1S, gpu.ETC1SSRGB, ETC1S, []target{{gpu.ETC2RGB8, etc1sToETC2}, {gpu.BC7, etc1sToBC7}}},
	{gpu.ETC1SAlpha, gpu.ETC1SAlphaSRGB, ETC1SAlpha, []target{{gpu.ETC2RGBA8, etc1sAlphaToETC2}, {gpu.BC7, etc1sAlphaToBC7}}},
	{gpu.UASTC, gpu.UASTCSRGB, UASTC, []target{{gpu.ASTC4x4, uastcToASTC}, {gpu.BC7, uastcToBC7}}},
}

// pairOf returns RGBA8's for a format that is not listed.
func pairOf(format gpu.Format) *pair {
	for i := range pairs {
		if p := &pairs[i]; format == p.linear || format == p.srgb {
			return p
		}
	}
	return &pairs[0]
}

// Of returns the codec of a format that may stay compressed, or nil.
func Of(format gpu.Format) *Codec { return pairOf(format).codec }

// Form returns the sRGB or the linear form of such a format, or else of RGBA8.
func Form(format gpu.Format, srgb bool) gpu.Format {
	if srgb {
		return pairOf(format).srgb
	}
	return pairOf(format).linear
}

// Resident returns the format in which a device keeps a texture that is stored in another.
func Resident(stored gpu.Format, caps *gpu.Caps) gpu.Format {
	const use = gpu.Filtered | gpu.Native
	if !stored.Compressed() || caps.Can(stored, use) {
		return stored
	}
	srgb := stored.Info().SRGB
	for _, to := range pairOf(stored).targets {
		if format := Form(to.linear, srgb); caps.Can(format, use) {
			return format
		}
	}
	return Form(gpu.RGBA8, srgb)
}

// Transcode returns blocks in another format, or nil if there is no way there.
// It may return data itself.
func Transcode(data []byte, from, to gpu.Format) []byte {
	source, destination := pairOf(from), pairOf(to)
	if source.codec != nil && source == destination {
		return data
	}
	for _, target := range source.targets {
		if target.linear == destination.linear {
			inSize, outSize := source.codec.size, destination.codec.size
			out := make([]byte, len(data)/inSize*outSize)
			for i := range len(data) / inSize {
				target.transcode(out[i*outSize:][:outSize], data[i*inSize:][:inSize])
			}
			return out
		}
	}
	return nil
}
