package opengl

import (
	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// From EXT_texture_sRGB, which go-gl's core profile leaves out.
const (
	compressedSRGBAlphaDXT1 = 0x8c4d
	compressedSRGBAlphaDXT3 = 0x8c4e
	compressedSRGBAlphaDXT5 = 0x8c4f
)

// A compressed format has no channels or kind.
var formats = [...]struct{ internal, channels, kind uint32 }{
	gpu.RGBA8:            {gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE},
	gpu.RGBA8SRGB:        {gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE},
	gpu.RGBA16F:          {gl.RGBA16F, gl.RGBA, gl.HALF_FLOAT},
	gpu.RGBA32F:          {gl.RGBA32F, gl.RGBA, gl.FLOAT},
	gpu.Depth32F:         {gl.DEPTH_COMPONENT32F, gl.DEPTH_COMPONENT, gl.FLOAT},
	gpu.Depth32FStencil8: {gl.DEPTH32F_STENCIL8, gl.DEPTH_STENCIL, gl.FLOAT_32_UNSIGNED_INT_24_8_REV},
	gpu.R8:               {gl.R8, gl.RED, gl.UNSIGNED_BYTE},
	gpu.RG8:              {gl.RG8, gl.RG, gl.UNSIGNED_BYTE},
	gpu.R16F:             {gl.R16F, gl.RED, gl.HALF_FLOAT},
	gpu.RG16F:            {gl.RG16F, gl.RG, gl.HALF_FLOAT},
	gpu.R32F:             {gl.R32F, gl.RED, gl.FLOAT},
	gpu.RG32F:            {gl.RG32F, gl.RG, gl.FLOAT},
	gpu.RGB10A2:          {gl.RGB10_A2, gl.RGBA, gl.UNSIGNED_INT_2_10_10_10_REV},
	gpu.RG11B10F:         {gl.R11F_G11F_B10F, gl.RGB, gl.UNSIGNED_INT_10F_11F_11F_REV},

	gpu.BC1:     {internal: gl.COMPRESSED_RGBA_S3TC_DXT1_EXT},
	gpu.BC1SRGB: {internal: compressedSRGBAlphaDXT1},
	gpu.BC2:     {internal: gl.COMPRESSED_RGBA_S3TC_DXT3_EXT},
	gpu.BC2SRGB: {internal: compressedSRGBAlphaDXT3},
	gpu.BC3:     {internal: gl.COMPRESSED_RGBA_S3TC_DXT5_EXT},
	gpu.BC3SRGB: {internal: compressedSRGBAlphaDXT5},
	gpu.BC4:     {internal: gl.COMPRESSED_RED_RGTC1},
	gpu.BC5:     {internal: gl.COMPRESSED_RG_RGTC2},
	gpu.BC6H:    {internal: gl.COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT_ARB},
	gpu.BC7:     {internal: gl.COMPRESSED_RGBA_BPTC_UNORM_ARB},
	gpu.BC7SRGB: {internal: gl.COMPRESSED_SRGB_ALPHA_BPTC_UNORM_ARB},

	gpu.ETC2RGB8:       {internal: gl.COMPRESSED_RGB8_ETC2},
	gpu.ETC2RGB8SRGB:   {internal: gl.COMPRESSED_SRGB8_ETC2},
	gpu.ETC2RGB8A1:     {internal: gl.COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2},
	gpu.ETC2RGB8A1SRGB: {internal: gl.COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2},
	gpu.ETC2RGBA8:      {internal: gl.COMPRESSED_RGBA8_ETC2_EAC},
	gpu.ETC2RGBA8SRGB:  {internal: gl.COMPRESSED_SRGB8_ALPHA8_ETC2_EAC},
	gpu.EACR11:         {internal: gl.COMPRESSED_R11_EAC},
	gpu.EACRG11:        {internal: gl.COMPRESSED_RG11_EAC},

	gpu.ASTC4x4:     {internal: gl.COMPRESSED_RGBA_ASTC_4x4_KHR},
	gpu.ASTC4x4SRGB: {internal: gl.COMPRESSED_SRGB8_ALPHA8_ASTC_4x4_KHR},
	gpu.ASTC5x5:     {internal: gl.COMPRESSED_RGBA_ASTC_5x5_KHR},
	gpu.ASTC5x5SRGB: {internal: gl.COMPRESSED_SRGB8_ALPHA8_ASTC_5x5_KHR},
	gpu.ASTC6x6:     {internal: gl.COMPRESSED_RGBA_ASTC_6x6_KHR},
	gpu.ASTC6x6SRGB: {internal: gl.COMPRESSED_SRGB8_ALPHA8_ASTC_6x6_KHR},
	gpu.ASTC8x8:     {internal: gl.COMPRESSED_RGBA_ASTC_8x8_KHR},
	gpu.ASTC8x8SRGB: {internal: gl.COMPRESSED_SRGB8_ALPHA8_ASTC_8x8_KHR},
}

// formatUses needs no queries: GL 4.1 can do everything with the plain formats,
// and extensions bring the compressed ones.
func formatUses(d *driver) map[gpu.Format]gpu.FormatUse {
	brought := map[gpu.Features]bool{
		gpu.CompressedBC:   d.extensions["GL_EXT_texture_compression_s3tc"] && d.extensions["GL_ARB_texture_compression_bptc"],
		gpu.CompressedETC2: d.extensions["GL_ARB_ES3_compatibility"],
		gpu.CompressedASTC: d.extensions["GL_KHR_texture_compression_astc_ldr"],
	}
	uses := map[gpu.Format]gpu.FormatUse{}
	for _, format := range gpu.Formats() {
		if format.Compressed() && !brought[format.Info().Needs] {
			continue
		}
		if uses[format] = hal.PossibleUses(format); !d.computes() {
			uses[format] &^= gpu.Stored
		}
		// Desktop drivers offer the mobile formats by decoding them, and cannot be asked
		// whether they do. llvmpipe draws from BC7 some 20 times slower than from RGBA8.
		if format.Info().Needs != gpu.CompressedBC && brought[gpu.CompressedBC] || d.isLLVMpipe() && format >= gpu.BC6H {
			uses[format] &^= gpu.Native
		}
	}
	return uses
}
