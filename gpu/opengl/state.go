package opengl

import (
	"fmt"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

// scratchUnit is the texture unit for uploads, clear of those that draws use.
const scratchUnit = gpu.MaxTextures

// state mirrors the context during a batch, so that a change of pipeline makes
// only the calls that it must. Its zero value is what Begin sets. It holds objects
// and not their names, which GL reuses.
type state struct {
	program   *program
	blend     gpu.Blend
	depth     gpu.Depth
	stencil   gpu.StencilState
	wireframe bool
	raster    gpu.Raster
	units     [gpu.MaxTextures]struct {
		texture *texture
		sampler gpu.Sampler
	}
	activeUnit int
	// stencilReference changes only while the test is off.
	stencilReference uint8
}

var switchesOff = [...]uint32{
	gl.SCISSOR_TEST, gl.RASTERIZER_DISCARD, gl.COLOR_LOGIC_OP, gl.DEPTH_CLAMP,
	gl.PRIMITIVE_RESTART, gl.PROGRAM_POINT_SIZE, gl.LINE_SMOOTH, gl.POLYGON_SMOOTH,
	gl.POLYGON_OFFSET_FILL, gl.POLYGON_OFFSET_LINE, gl.POLYGON_OFFSET_POINT,
	gl.SAMPLE_ALPHA_TO_COVERAGE, gl.SAMPLE_ALPHA_TO_ONE, gl.SAMPLE_COVERAGE, gl.SAMPLE_MASK, gl.SAMPLE_SHADING,
	gl.CLIP_DISTANCE0, gl.CLIP_DISTANCE1, gl.CLIP_DISTANCE2, gl.CLIP_DISTANCE3,
	gl.CLIP_DISTANCE4, gl.CLIP_DISTANCE5, gl.CLIP_DISTANCE6, gl.CLIP_DISTANCE7,
}

var pixelStoreZeros = [...]uint32{
	gl.PACK_SWAP_BYTES, gl.PACK_ROW_LENGTH, gl.PACK_SKIP_ROWS, gl.PACK_SKIP_PIXELS, gl.PACK_IMAGE_HEIGHT, gl.PACK_SKIP_IMAGES,
	gl.UNPACK_SWAP_BYTES, gl.UNPACK_ROW_LENGTH, gl.UNPACK_SKIP_ROWS, gl.UNPACK_SKIP_PIXELS, gl.UNPACK_IMAGE_HEIGHT, gl.UNPACK_SKIP_IMAGES,
}

// resetHostState gives GL's default to all that matters to Kiln and that only
// a host changes. Errors that the host left are not Kiln's to report.
func (q *queue) resetHostState() error {
	if q.backend.logsErrors() {
		q.drainDebugLog()
	}
	if takeErrorCode() == gl.CONTEXT_LOST {
		return fmt.Errorf("opengl: %w", gpu.ErrDeviceLost)
	}
	for _, name := range switchesOff {
		gl.Disable(name)
	}
	gl.Enable(gl.MULTISAMPLE)
	gl.ColorMask(true, true, true, true)
	gl.BlendEquation(gl.FUNC_ADD)
	gl.DepthRange(0, 1)
	gl.PointSize(1)
	gl.LineWidth(1)
	gl.ProvokingVertex(gl.LAST_VERTEX_CONVENTION)
	q.resetClipControl()

	for _, name := range pixelStoreZeros {
		gl.PixelStorei(name, 0)
	}
	gl.BindBuffer(gl.PIXEL_PACK_BUFFER, 0)
	gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, 0)
	return nil
}

func (q *queue) resetClipControl() {
	if q.backend.extensions.clipControl {
		gl.ClipControl(gl.LOWER_LEFT, gl.NEGATIVE_ONE_TO_ONE)
	}
}

// resetOwnState gives GL's default to all that Kiln changes and that could
// surprise a host.
func resetOwnState() {
	gl.UseProgram(0)
	gl.BindVertexArray(0)
	gl.BindBuffer(gl.ARRAY_BUFFER, 0)
	for unit := range uint32(gpu.MaxTextures) {
		gl.BindSampler(unit, 0)
	}
	gl.ActiveTexture(gl.TEXTURE0)
	gl.Disable(gl.FRAMEBUFFER_SRGB)
	gl.Enable(gl.DITHER)
	gl.Disable(gl.BLEND)
	gl.BlendFunc(gl.ONE, gl.ZERO)
	gl.Disable(gl.DEPTH_TEST)
	gl.DepthFunc(gl.LESS)
	gl.DepthMask(true)
	gl.Disable(gl.STENCIL_TEST)
	gl.StencilFunc(gl.ALWAYS, 0, ^uint32(0))
	gl.StencilOp(gl.KEEP, gl.KEEP, gl.KEEP)
	gl.StencilMask(^uint32(0))
	gl.Disable(gl.TEXTURE_CUBE_MAP_SEAMLESS)
	gl.PixelStorei(gl.PACK_ALIGNMENT, 4)
	gl.PixelStorei(gl.UNPACK_ALIGNMENT, 4)
	gl.Disable(gl.CULL_FACE)
	gl.CullFace(gl.BACK)
	gl.FrontFace(gl.CCW)
	gl.PolygonMode(gl.FRONT_AND_BACK, gl.FILL)
	gl.ProvokingVertex(gl.LAST_VERTEX_CONVENTION)
}

// Begin starts a batch, from any state.
func (q *queue) Begin() error {
	if err := q.resetHostState(); err != nil {
		return err
	}
	resetOwnState()
	gl.Disable(gl.DITHER)
	gl.Enable(gl.FRAMEBUFFER_SRGB)
	gl.Enable(gl.DEPTH_TEST) // with no depth attachment, GL skips the test
	gl.DepthFunc(gl.LEQUAL)
	gl.Enable(gl.CULL_FACE)
	gl.FrontFace(gl.CW)
	gl.ProvokingVertex(gl.FIRST_VERTEX_CONVENTION) // as in Vulkan
	gl.Enable(gl.TEXTURE_CUBE_MAP_SEAMLESS)        // likewise
	gl.PixelStorei(gl.PACK_ALIGNMENT, 1)
	gl.PixelStorei(gl.UNPACK_ALIGNMENT, 1)
	if q.backend.extensions.clipControl {
		gl.ClipControl(gl.LOWER_LEFT, gl.ZERO_TO_ONE)
	}
	gl.BindVertexArray(q.vertices.name)
	q.state = state{}
	return nil
}

// end returns the batch's first error.
func (q *queue) end() error {
	resetOwnState()
	q.resetClipControl()
	gl.BindFramebuffer(gl.FRAMEBUFFER, 0)
	q.keep(q.driverError())
	err := q.err
	q.err = nil
	return err
}

func enable(name uint32, on bool) {
	if on {
		gl.Enable(name)
	} else {
		gl.Disable(name)
	}
}

func (s *state) setProgram(p *program) {
	if p != s.program {
		gl.UseProgram(p.name)
		s.program = p
	}
}

func (s *state) setBlend(blend gpu.Blend) {
	if blend == s.blend {
		return
	}
	enable(gl.BLEND, blend != gpu.Blend{})
	gl.BlendFuncSeparate(factors[blend.SrcColor], factors[blend.DstColor], factors[blend.SrcAlpha], factors[blend.DstAlpha])
	s.blend = blend
}

func (s *state) setDepth(depth gpu.Depth) {
	if depth != s.depth {
		gl.DepthFunc(comparisons[depth.Compare])
		gl.DepthMask(!depth.ReadOnly)
		s.depth = depth
	}
}

func (s *state) setStencil(stencil gpu.StencilState) {
	if stencil == s.stencil {
		return
	}
	s.stencil = stencil
	if stencil == (gpu.StencilState{}) {
		gl.Disable(gl.STENCIL_TEST)
		gl.StencilMask(^uint32(0))
		return
	}
	gl.Enable(gl.STENCIL_TEST)
	gl.StencilMask(uint32(stencil.WriteMask))
	s.setStencilFace(gl.FRONT, stencil.Front)
	s.setStencilFace(gl.BACK, stencil.Back)
}

func (s *state) setStencilFace(which uint32, face gpu.StencilFace) {
	gl.StencilFuncSeparate(which, comparisons[face.Compare], int32(s.stencilReference), uint32(s.stencil.ReadMask))
	gl.StencilOpSeparate(which, stencilOps[face.Fail], stencilOps[face.DepthFail], stencilOps[face.Pass])
}

func (s *state) setWireframe(on bool) {
	if on == s.wireframe {
		return
	}
	mode := uint32(gl.FILL)
	if on {
		mode = gl.LINE
	}
	gl.PolygonMode(gl.FRONT_AND_BACK, mode)
	s.wireframe = on
}

func (s *state) setRaster(raster gpu.Raster) {
	if raster.Cull != s.raster.Cull {
		enable(gl.CULL_FACE, raster.Cull != gpu.CullNone)
		face := uint32(gl.BACK)
		if raster.Cull == gpu.CullFront {
			face = gl.FRONT
		}
		gl.CullFace(face)
	}
	if raster.Mirrored != s.raster.Mirrored {
		// kilnClip turns the picture upside down, which reverses every winding.
		front := uint32(gl.CW)
		if raster.Mirrored {
			front = gl.CCW
		}
		gl.FrontFace(front)
	}
	s.raster = raster
}

func (s *state) setActiveUnit(unit int) {
	if unit != s.activeUnit {
		gl.ActiveTexture(gl.TEXTURE0 + uint32(unit))
		s.activeUnit = unit
	}
}
