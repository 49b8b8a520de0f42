package opengl

import (
	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

var textureKinds = [...]uint32{gpu.Texture2D: gl.TEXTURE_2D, gpu.TextureArray: gl.TEXTURE_2D_ARRAY, gpu.TextureCube: gl.TEXTURE_CUBE_MAP}

var topologies = [...]uint32{gpu.Triangles: gl.TRIANGLES, gpu.Lines: gl.LINES, gpu.Points: gl.POINTS}

var factors = [...]uint32{
	gpu.Zero:             gl.ZERO,
	gpu.One:              gl.ONE,
	gpu.SrcAlpha:         gl.SRC_ALPHA,
	gpu.OneMinusSrcAlpha: gl.ONE_MINUS_SRC_ALPHA,
	gpu.SrcColor:         gl.SRC_COLOR,
	gpu.OneMinusSrcColor: gl.ONE_MINUS_SRC_COLOR,
	gpu.DstAlpha:         gl.DST_ALPHA,
	gpu.OneMinusDstAlpha: gl.ONE_MINUS_DST_ALPHA,
	gpu.DstColor:         gl.DST_COLOR,
	gpu.OneMinusDstColor: gl.ONE_MINUS_DST_COLOR,
}

var comparisons = [...]uint32{
	gpu.LessEqual:    gl.LEQUAL,
	gpu.Less:         gl.LESS,
	gpu.Equal:        gl.EQUAL,
	gpu.GreaterEqual: gl.GEQUAL,
	gpu.Greater:      gl.GREATER,
	gpu.Always:       gl.ALWAYS,
	gpu.NotEqual:     gl.NOTEQUAL,
	gpu.Never:        gl.NEVER,
}

var stencilOps = [...]uint32{
	gpu.StencilKeep:          gl.KEEP,
	gpu.StencilZero:          gl.ZERO,
	gpu.StencilReplace:       gl.REPLACE,
	gpu.StencilIncrement:     gl.INCR,
	gpu.StencilDecrement:     gl.DECR,
	gpu.StencilInvert:        gl.INVERT,
	gpu.StencilIncrementWrap: gl.INCR_WRAP,
	gpu.StencilDecrementWrap: gl.DECR_WRAP,
}

var wraps = [...]int32{gpu.Repeat: gl.REPEAT, gpu.Clamp: gl.CLAMP_TO_EDGE, gpu.Mirror: gl.MIRRORED_REPEAT}

// filters is indexed by the filter within a level, then by that between levels.
var filters = [...][3]int32{
	gpu.Linear:  {gpu.Linear: gl.LINEAR_MIPMAP_LINEAR, gpu.Nearest: gl.LINEAR_MIPMAP_NEAREST, gpu.NoMipmaps: gl.LINEAR},
	gpu.Nearest: {gpu.Linear: gl.NEAREST_MIPMAP_LINEAR, gpu.Nearest: gl.NEAREST_MIPMAP_NEAREST, gpu.NoMipmaps: gl.NEAREST},
}

var shaderKinds = [...]uint32{gpu.VertexStage: gl.VERTEX_SHADER, gpu.PixelStage: gl.FRAGMENT_SHADER, gpu.ComputeStage: gl.COMPUTE_SHADER}
