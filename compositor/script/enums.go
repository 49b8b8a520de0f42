package script

import (
	"cmp"
	"fmt"
)

// A spelling lists the keyword for each value of E. A default may have none.
type spelling[E ~uint8] []string

func (s spelling[E]) valid(e E) bool { return int(e) < len(s) }

func (s spelling[E]) of(e E) string {
	if !s.valid(e) {
		return fmt.Sprintf("invalid(%d)", uint8(e))
	}
	return cmp.Or(s[e], "default")
}

// A PassKind is the type of a pass.
type PassKind uint8

// The kinds of pass.
const (
	RenderScene PassKind = iota
	Clear                // does nothing but its Load
	RenderQuad
	WarmUp
	Custom
	Compute
	GenerateMipmaps
	TextureCopy
	SetStencil // sets the stencil test of the passes after it
)

var passKinds = spelling[PassKind]{
	"render_scene", "clear", "render_quad", "warm_up", "custom", "compute", "generate_mipmaps", "texture_copy", "stencil",
}

func (p PassKind) String() string { return passKinds.of(p) }

func (p PassKind) hasTarget() bool { return p != Compute && p != TextureCopy }

// A Format is a texture's pixel format.
type Format uint8

// The formats.
const (
	TargetFormat Format = iota // that of the final output
	RGBA8
	RGBA8SRGB
	RGBA16F
	RGBA32F
	R8
	RG8
	R16F
	RG16F
	R32F
	RG32F
	RGB10A2
	RG11B10F
	Depth32F
	Depth32FStencil8
	NullFormat // of a texture that only lends its name to a target
)

var formats = spelling[Format]{
	"target_format", "PFG_RGBA8_UNORM", "PFG_RGBA8_UNORM_SRGB", "PFG_RGBA16_FLOAT", "PFG_RGBA32_FLOAT",
	"PFG_R8_UNORM", "PFG_RG8_UNORM", "PFG_R16_FLOAT", "PFG_RG16_FLOAT", "PFG_R32_FLOAT", "PFG_RG32_FLOAT",
	"PFG_R10G10B10A2_UNORM", "PFG_R11G11B10_FLOAT", "PFG_D32_FLOAT", "PFG_D32_FLOAT_S8X24_UINT", "PFG_NULL",
}

func (f Format) String() string { return formats.of(f) }

func (f Format) isDepth() bool { return f == Depth32F || f == Depth32FStencil8 }

// A TextureKind says how a texture's layers are arranged.
type TextureKind uint8

// The kinds of texture.
const (
	Texture2D TextureKind = iota
	TextureArray
	TextureCube
)

var textureKinds = spelling[TextureKind]{"", "2d_array", "cubemap"}

func (k TextureKind) String() string { return textureKinds.of(k) }

// Normals says which vector to the camera's far plane a quad's pixels are given.
type Normals uint8

// The vectors.
const (
	NoNormals             Normals = iota
	ViewCorners                   // in view space
	ViewCornersNormalized         // divided by the far distance, so that z is -1
	ViewCornersLeftHanded         // the same, but z is 1
	WorldCorners                  // a position in the world
	WorldCornersCentered          // less the camera's position
	CameraDirection               // and divided by the far distance
)

var normals = spelling[Normals]{
	"", "camera_far_corners_view_space", "camera_far_corners_view_space_normalized", "camera_far_corners_view_space_normalized_lh",
	"camera_far_corners_world_space", "camera_far_corners_world_space_centered", "camera_direction",
}

func (n Normals) String() string { return normals.of(n) }

// A LoadAction is what happens to a buffer before a pass.
type LoadAction uint8

// The load actions.
const (
	LoadDefault LoadAction = iota // LoadClear for a Clear pass, else LoadKeep; never in a Plan
	LoadKeep
	LoadClear
	LoadDontCare
)

var loadActions = spelling[LoadAction]{"", "load", "clear", "dont_care"}

func (l LoadAction) String() string { return loadActions.of(l) }

// A StoreAction is what happens to a buffer after a pass.
type StoreAction uint8

// The store actions.
const (
	StoreOrResolve StoreAction = iota // resolve if multisampled, else keep
	StoreKeep
	StoreDontCare
	StoreResolve
	StoreAndResolve
)

var storeActions = spelling[StoreAction]{"store_or_resolve", "store", "dont_care", "resolve", "store_and_resolve"}

func (s StoreAction) String() string { return storeActions.of(s) }

// A WarmUpMode says whether a warm-up pass gathers pipeline states, builds those gathered, or both.
type WarmUpMode uint8

// The warm-up modes.
const (
	CollectAndTrigger WarmUpMode = iota
	Collect
	Trigger
)

var warmUpModes = spelling[WarmUpMode]{"collect_and_trigger", "collect", "trigger"}

func (w WarmUpMode) String() string { return warmUpModes.of(w) }

// A ShadowUpdate says when a pass draws its shadow maps anew.
type ShadowUpdate uint8

// The shadow updates.
const (
	ShadowsFirst       ShadowUpdate = iota // if no earlier pass of the frame has
	ShadowsReuse                           // never
	ShadowsRecalculate                     // always
)

var shadowUpdates = spelling[ShadowUpdate]{"first", "reuse", "recalculate"}

func (s ShadowUpdate) String() string { return shadowUpdates.of(s) }

// A Policy is what a pass does about an item whose pipeline state is not ready.
type Policy uint8

// The policies.
const (
	PolicyDefault Policy = iota // the renderer's setting
	PolicyWait
	PolicySkip
	PolicyFallback
)

var policies = spelling[Policy]{"", "wait", "skip", "fallback"}

func (p Policy) String() string { return policies.of(p) }

// A Hint says what may run beside a custom pass.
type Hint uint8

// The hints.
const (
	Serial     Hint = iota // on the render thread, in the script's order
	Threadsafe             // on any thread, without the device
	SceneWrite             // as Serial, with nothing beside it
)

var hints = spelling[Hint]{"serial", "threadsafe", "scene_write"}

func (h Hint) String() string { return hints.of(h) }

// A Blend is how a quad combines with what its target holds.
type Blend uint8

// The blend modes.
const (
	BlendOff Blend = iota
	BlendAlpha
	BlendAdd
	BlendMultiply
)

var blends = spelling[Blend]{"off", "alpha", "add", "multiply"}

func (b Blend) String() string { return blends.of(b) }

// A Condition says on which devices a pass runs.
type Condition uint8

// The conditions.
const (
	AnyDevice Condition = iota
	WithCompute
	WithoutCompute
)

var conditions = spelling[Condition]{"", "compute", "no_compute"}

func (c Condition) String() string { return conditions.of(c) }

// A Filter is how a quad samples its inputs.
type Filter uint8

// The filters.
const (
	FilterLinear Filter = iota
	FilterNearest
)

var filters = spelling[Filter]{"linear", "nearest"}

func (f Filter) String() string { return filters.of(f) }
