// Package shading is the CPU side of the built-in templates: the pass's uniform
// block, the placing of shadow maps, and the engine's own datablocks.
package shading

import (
	"image"
	"math"
	"unsafe"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/scene"
)

// ToneMap is a tone curve. The shaders know the numbers.
type ToneMap uint8

// The curves.
const (
	ACES ToneMap = iota
	Neutral
	Linear
)

// DebugView is a material input shown in place of the lit colour. The shaders
// know the numbers.
type DebugView uint8

// The views.
const (
	DebugOff DebugView = iota
	DebugNormals
	DebugBaseColor
	DebugRoughness
	DebugMetallic
	DebugOcclusion
	DebugEmissive
	DebugUV
	DebugTangents
	DebugAlpha
)

// PassInput is what a pass's shaders need to know.
type PassInput struct {
	// View may be nil in a pass that draws no scene and no sky.
	View          *scene.View
	Width, Height int
	// Corner is the top left of the viewport, whose size that is.
	Corner image.Point
	// Samples is the device's sample count for a scene pass's target, or for a quad's input0.
	Samples int

	// Lights are relative to the view's origin. Those with no bit outside HiddenLights are left out.
	Lights       []scene.PlacedLight
	HiddenLights uint32
	// Environment and Shadows are nil for none. Shadows was fitted to Lights.
	Environment *ibl.Maps
	Shadows     *ShadowPlan
	// EnvironmentRotation is about +Y, in radians.
	EnvironmentRotation float32

	// Exposure and PreExposure are the parts of [SplitExposure]. For each, 0 means 1.
	Exposure, PreExposure float32
	MipBias               float32
	// ToneMap is the curve that will be applied to the pass's target. Unlit
	// materials apply its inverse, so as to skip it.
	ToneMap ToneMap
	// Background is linear and premultiplied. It goes behind the picture after the curve.
	Background mgl32.Vec4

	Time  float32
	Debug DebugView
	// TintFallbacks colours what ubershaders and the last rung draw.
	TintFallbacks bool
}

// environmentAngle is within one turn, and 0 for a rotation that is not finite.
func (in *PassInput) environmentAngle() float32 {
	if angle := math.Mod(float64(in.EnvironmentRotation), 2*math.Pi); !math.IsNaN(angle) {
		return float32(angle)
	}
	return 0
}

// passUniforms is the std140 layout of PassBlock in Common/Pass_piece_all.glsl.
type passUniforms struct {
	viewProjection                          mgl32.Mat4
	eye, forward, right, up                 mgl32.Vec4
	viewport, background, fallbackTint      mgl32.Vec4
	exposure, time, environmentLastLevel, _ float32
	lightCount, toneMap, debugView, samples int32
	cascadeEnds                             mgl32.Vec2
	lastCascade, shadowedLights             int32
	shadowMaps                              [7]blockShadow
	lights                                  [blockLights]lightUniforms
	origin, relativeEye, relativeForward    mgl32.Vec4
	relativeViewProjection                  mgl32.Mat4
	reversedDepth                           mgl32.Vec4
	preExposure, mipBias                    float32
	environmentTurns                        float32
	lastDebugView                           int32
	clusters, clusterDepth                  mgl32.Vec4
	shadowDepth, shadowFilter, keyLight     mgl32.Vec4
}

// PassBlockSize is the size of the uniform buffer that holds a PassBlock.
const PassBlockSize = int(unsafe.Sizeof(passUniforms{}))

// PassBlock encodes gpu.PassBlock. The zero value is ready to use. It belongs to
// one goroutine at a time.
type PassBlock struct {
	uniforms passUniforms
	lightMap lightMap
}

// Set encodes in, but for its lights, and returns the block. The bytes are valid until
// the next Set. Steady use allocates nothing.
func (b *PassBlock) Set(in *PassInput) []byte {
	u := &b.uniforms
	view := in.View
	if view == nil {
		view = &noView
	}
	u.setView(view)
	width, height := float32(max(in.Width, 1)), float32(max(in.Height, 1))
	u.viewport = mgl32.Vec4{width, height, 1 / width, 1 / height}
	u.background, u.time = in.Background, in.Time
	u.toneMap, u.debugView, u.samples = int32(in.ToneMap), int32(in.Debug), int32(max(in.Samples, 1))
	u.exposure, u.preExposure, u.mipBias = orOne(in.Exposure), orOne(in.PreExposure), in.MipBias
	u.environmentTurns, u.fallbackTint = in.environmentAngle()/(2*math.Pi), mgl32.Vec4{}
	if in.TintFallbacks {
		u.fallbackTint = mgl32.Vec4{1, 0, 1, 0.25}
	}
	if in.Debug != DebugOff { // or it stays, as below
		u.lastDebugView = u.debugView
	}
	if in.Environment != nil { // or it stays, for items that keep their former PSO for a while
		u.environmentLastLevel = float32(len(in.Environment.Lighting[0].Levels) - 1)
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(u)), PassBlockSize)
}

var noView = scene.View{View: mgl32.Ident4(), Projection: mgl32.Ident4()}

func (u *passUniforms) setView(v *scene.View) {
	u.viewProjection = v.Projection.Mul4(v.View)
	u.forward = v.View.Row(2).Mul(-1)
	u.eye = v.Eye.Vec4(1)
	u.reversedDepth = reversedDepth(v)
	halfWidth, halfHeight := 1/v.Projection[0], 1/v.Projection[5]
	if v.Ortho {
		u.eye = v.View.Row(2).Vec3().Vec4(0)
		// Parallel rays would all see one point of the sky, so it gets a 45 degree lens.
		const tangent = math.Sqrt2 - 1
		halfWidth, halfHeight = tangent*halfWidth/halfHeight, tangent
	}
	u.right = v.View.Row(0).Vec3().Mul(halfWidth).Vec4(0)
	u.up = v.View.Row(1).Vec3().Mul(halfHeight).Vec4(0)
	u.setOrigin(mgl32.Vec3{float32(v.Origin[0]), float32(v.Origin[1]), float32(v.Origin[2])})
}

// setOrigin keeps the view as it is for the engine, and takes it to the world for users' pieces.
func (u *passUniforms) setOrigin(origin mgl32.Vec3) {
	u.origin, u.relativeEye, u.relativeForward, u.relativeViewProjection = origin.Vec4(1), u.eye, u.forward, u.viewProjection
	zero := origin.Mul(-1).Vec4(1)
	u.eye = u.eye.Add(origin.Mul(u.eye[3]).Vec4(0))
	u.forward[3] = u.forward.Dot(zero)
	u.viewProjection.SetCol(3, u.viewProjection.Mul4x1(zero))
}

// reversedDepth returns the plane whose distance, over a position's w, is 1 at Near and 0 at Far.
func reversedDepth(v *scene.View) mgl32.Vec4 {
	if p := &v.Projection; v.Far <= v.Near || p[2] != 0 || p[6] != 0 { // a mirror tilts the near plane
		return v.View.Transpose().Mul4x1(p.Row(3).Sub(p.Row(2)))
	}
	scale := 1 / (v.Far - v.Near)
	if !v.Ortho {
		scale *= v.Near
	}
	return v.View.Row(2).Add(mgl32.Vec4{3: v.Far}).Mul(scale)
}
