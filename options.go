package kiln

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// Options is what stays fixed for a renderer's life. The zero value is ready to use.
type Options struct {
	// Settings are the first values of Renderer.Settings.
	Settings Settings

	Threading hlms.Threading
	// Threads is the number of workers. The default follows the cores and the driver.
	Threads int
	// NoPrediction leaves each PSO to be discovered by the frame that draws with it.
	// Normally, adding an item or changing a material queues its PSOs at once.
	NoPrediction bool
	// MaxResidentPSOs is how many PSOs are kept before unused ones are freed. The
	// default is 1024.
	MaxResidentPSOs int
	// BuildTimeout is how long one PSO may take before it fails as hung. The
	// default is two minutes.
	BuildTimeout time.Duration

	// TextureBudget is the bytes of device memory that textures may take. The
	// default is half of the device's, or 1 GiB if that is unknown.
	TextureBudget int64

	// Cache keeps PSOs and textures' small levels between runs. It stays the caller's, to close after the renderer.
	Cache *diskcache.Cache

	// Workspace replaces the default one.
	Workspace *compositor.Workspace
	// NoOverlay leaves Renderer.Overlay undrawn, so that frame 0 need not prepare for it.
	NoOverlay bool
	// CustomPasses run the workspace's "pass custom ID", by ID.
	CustomPasses map[string]compositor.CustomPass

	// Types are Hlms types beside the built-in Pbs and Unlit.
	Types     []hlms.Type
	Listeners []hlms.Listener
	// Templates is a folder, laid out as WriteTemplates does, whose subfolders
	// replace the built-in ones of the same name.
	Templates string
	// Libraries are folders of piece files for every type.
	Libraries []string
	// Properties are set for every shader, unless a pass, a listener or a datablock sets the same.
	Properties map[string]int32
	// HotReload watches Templates, Libraries and the workspace's files.
	HotReload bool

	// DumpShaders is a folder to write each generated shader to, with its properties.
	DumpShaders string
	// Trace records what each thread does, for Renderer.WriteTrace.
	Trace bool
	// TimePasses has the device time each pass, for Renderer.PassTimes. Trace includes it.
	TimePasses bool
	// OnBuild sees each phase of each build, on the thread that does it.
	OnBuild func(pso.Event)
	// Logger gets warnings and failures. Nil means slog.Default.
	Logger *slog.Logger
}

// Settings may change between any two frames. The zero value draws the whole
// scene at 1280x720, antialiased, in a studio light, on a transparent background.
type Settings struct {
	Width, Height int
	// RenderScale, between 0 and 1, shrinks the targets that follow the picture's size, for a
	// quicker and coarser frame. The picture and the overlay keep theirs, and it selects no PSO.
	RenderScale float32
	// Samples is the MSAA count: 1 for none. The default is 4.
	Samples int
	Shadows bool
	// ShadowDistance is how far from the camera shadows fade out; the nearer, the sharper.
	// With 0 they reach as far as it sees, and are coarse in the distance.
	ShadowDistance float32

	// Policy is what a frame does about a pending PSO, unless its pass has its own.
	Policy Policy
	// Deadline is how long after its start a frame may wait, under Skip and Fallback.
	Deadline time.Duration
	// Specialize says which materials get a PSO of their own.
	Specialize Specialize
	// ForceFallback draws every item with its best fallback, to compare pictures.
	ForceFallback bool
	// TintFallbacks colours the items that a general shader or the last rung draws.
	TintFallbacks bool

	Camera scene.Camera
	// CameraWorld places the camera, as scene.Orbit.World does. While it is zero,
	// the camera frames the whole scene.
	CameraWorld mgl32.Mat4
	// CameraOrigin is the point of the world that CameraWorld is relative to, for places
	// too far out for a float32.
	CameraOrigin mgl64.Vec3

	// Environment lights the scene. Nil means a generated studio.
	Environment *Environment
	// EnvironmentRotation turns it, with its sky and its shadow, about +Y, in radians.
	EnvironmentRotation float32
	// NoEnvironment leaves only the scene's own lights.
	NoEnvironment bool
	Skybox        bool
	// Background is linear, with straight alpha. The tone curve does not touch it.
	Background mgl32.Vec4
	// Exposure multiplies the light. 0 means 1.
	Exposure float32
	ToneMap  ToneMap

	// Bloom, SSAO and AutoExposure add effects to the default workspace. Under AutoExposure,
	// Exposure multiplies the metered result, which follows a change in about a second of
	// Frame's steps, and at once with a step of 0.
	Bloom, SSAO, AutoExposure bool

	// Anisotropy is the most samples, up to 16, that a trilinear map takes where it is seen
	// at a slant. The default is 8, or 1 on a software rasteriser, and selects no PSO. Any
	// other value above 1 does, as if each samplerblock without one of its own had it.
	Anisotropy int
	// MipBias is added to the level at which maps are read. Below 0 is sharper, and shimmers.
	MipBias float32

	DebugView DebugView
	Wireframe bool

	// NoVSync lets Present return without waiting for the display.
	NoVSync bool
	// Finish makes Frame wait for the device, so that FrameStats.Total includes its work.
	Finish bool
}

// Policy says what a frame does about an item whose PSO or textures are pending.
type Policy = renderqueue.Policy

// The policies.
const (
	// Wait holds the frame until they are ready.
	Wait = renderqueue.Wait
	// Skip leaves the item out, or as it was in the frame before.
	Skip = renderqueue.Skip
	// Fallback draws it as it was, or with a general shader, or else in its plain base colour.
	Fallback = renderqueue.Fallback
)

// Specialize says which materials get a PSO of their own, and which are drawn by
// their type's general shader. One that the general shader cannot draw exactly, such
// as one with pieces, always gets its own.
type Specialize uint8

// The modes.
const (
	// SpecializeAlways builds a PSO for each kind of material.
	SpecializeAlways = Specialize(tier.Always)
	// SpecializeAuto builds one in the background, once the pixels that the material has
	// covered would have repaid it. One that is ready anyway, as after ApplyCache, is used
	// at once. No frame waits for either, and only the hottest 896 are used in a frame.
	SpecializeAuto = Specialize(tier.Auto)
	// SpecializeNever builds and uses none.
	SpecializeNever = Specialize(tier.Never)
)

// String returns "always", "auto" or "never".
func (s Specialize) String() string {
	if s > SpecializeNever {
		return fmt.Sprintf("Specialize(%d)", uint8(s))
	}
	return [...]string{"always", "auto", "never"}[s]
}

// ToneMap is a curve from scene light to display light.
type ToneMap uint8

// The curves.
const (
	ACES = ToneMap(shading.ACES)
	// Neutral is Khronos PBR Neutral.
	Neutral = ToneMap(shading.Neutral)
	// Linear only clips.
	Linear = ToneMap(shading.Linear)
)

// DebugView is a material input, shown in place of the lit colour.
type DebugView uint8

// The debug views.
const (
	DebugOff       = DebugView(shading.DebugOff)
	DebugNormals   = DebugView(shading.DebugNormals)
	DebugBaseColor = DebugView(shading.DebugBaseColor)
	DebugRoughness = DebugView(shading.DebugRoughness)
	DebugMetallic  = DebugView(shading.DebugMetallic)
	DebugOcclusion = DebugView(shading.DebugOcclusion)
	DebugEmissive  = DebugView(shading.DebugEmissive)
	// DebugUV shows the first set in red and green, under a checker of eighths.
	DebugUV       = DebugView(shading.DebugUV)
	DebugTangents = DebugView(shading.DebugTangents)
	DebugAlpha    = DebugView(shading.DebugAlpha)
)

const defaultWidth, defaultHeight, defaultSamples = 1280, 720, 4
