package opengl

import (
	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

var formats = [...]struct{ internal, channels, kind uint32 }{
	gpu.RGBA8:     {gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE},
	gpu.RGBA8SRGB: {gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE},
	gpu.RGBA16F:   {gl.RGBA16F, gl.RGBA, gl.HALF_FLOAT},
	gpu.RGBA32F:   {gl.RGBA32F, gl.RGBA, gl.FLOAT},
	gpu.Depth32F:  {gl.DEPTH_COMPONENT32F, gl.DEPTH_COMPONENT, gl.FLOAT},
}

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
}

var wraps = [...]int32{gpu.Repeat: gl.REPEAT, gpu.Clamp: gl.CLAMP_TO_EDGE, gpu.Mirror: gl.MIRRORED_REPEAT}

// filters is indexed by the filter within a level, then by that between levels.
var filters = [...][3]int32{
	gpu.Linear:  {gpu.Linear: gl.LINEAR_MIPMAP_LINEAR, gpu.Nearest: gl.LINEAR_MIPMAP_NEAREST, gpu.NoMipmaps: gl.LINEAR},
	gpu.Nearest: {gpu.Linear: gl.NEAREST_MIPMAP_LINEAR, gpu.Nearest: gl.NEAREST_MIPMAP_NEAREST, gpu.NoMipmaps: gl.NEAREST},
}

var shaderKinds = [...]uint32{gpu.VertexStage: gl.VERTEX_SHADER, gpu.PixelStage: gl.FRAGMENT_SHADER}
