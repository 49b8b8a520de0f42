// Package compose runs a [compositor.Workspace] as an execution graph, for package kiln.
//
// Populate passes expand the workspace into nodes, nodes into passes, and passes
// into tasks. A partition pass fuses passes on one target. Textures and buffers are
// ports, by which global passes drop what nobody reads, order the rest and share
// transient targets.
package compose

import (
	"errors"
	"log/slog"
	"time"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/clock"
	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// Options is what a compositor works with.
type Options struct {
	Device    gpu.Device
	Resources *renderqueue.Resources
	// Overlay is drawn last, over the output, in pixels from the top left.
	Scene, Overlay *scene.Scene
	NoOverlay      bool
	CustomPasses   map[string]compositor.CustomPass
	Logger         *slog.Logger
	// StockShaders promises that no template, library, type or listener is the
	// user's, so that only a datablock's own pieces could make a caster read the time.
	StockShaders bool
	// NoVeils says that the templates lack the quads that blend Unlit items after the tone curve.
	NoVeils bool
}

// Config is a workspace with the settings that shape its passes.
type Config struct {
	Workspace *compositor.Workspace
	// Samples is what msaa_auto stands for.
	Samples int
	// SamplesGiven says that the user asked for them, and is to be warned if they go unused.
	SamplesGiven bool
	Shadows      bool
	Effects      Effects
}

// Frame is what may change from one frame to the next.
type Frame struct {
	renderqueue.Frame
	Policy        renderqueue.Policy
	Width, Height int
	// Step is the seconds by which animations advance, and Time their sum.
	Step, Time float64
	// Changed says that the picture may differ from the last.
	Changed bool

	Camera scene.Camera
	// CameraWorld of zero frames the whole scene.
	CameraWorld  mgl32.Mat4
	CameraOrigin mgl64.Vec3

	Environment *ibl.Maps
	Skybox      bool
	// Exposure and PreExposure are the parts of shading.SplitExposure.
	Exposure, PreExposure float32
	MipBias               float32
	ToneMap               shading.ToneMap
	Background            mgl32.Vec4
	Debug                 shading.DebugView
	Wireframe             bool
	TintFallbacks         bool
	// ShadowDistance of 0 is as far as the camera sees.
	ShadowDistance float32
	// RenderScale counts only between 0 and 1.
	RenderScale, EnvironmentRotation float32
}

// Compositor draws frames. Its methods belong to the render thread, between the
// device's Begin and End.
type Compositor struct {
	Options
	// Stages hold users' nodes.
	Stages struct{ BeforeSimulation, Simulation, AfterSimulation *execgraph.Def }

	tiers          *tier.Tiers
	stage, overlay *renderqueue.Stage
	environment    environment

	top        *execgraph.Def
	viewDefs   viewDefs
	shaderPass *execgraph.Def
	registry   execgraph.Registry
	graph      *execgraph.Graph

	frame   Frame
	shown   []shownView
	current *instance
	change
	// deferred says that the last frame did without a quad or an environment that was pending.
	drawn, deferred bool
	deviceTime      time.Duration
	// adapting is the seconds for which auto exposure will go on changing the picture.
	adapting float64

	// These are the program's. edited says that they have changed since the last frame.
	cameras map[string]compositor.Camera
	params  map[param]mgl32.Vec4
	edited  bool
}

// New returns a compositor.
func New(options Options, config Config) (*Compositor, error) {
	c := &Compositor{Options: options, tiers: tier.Of(options.Resources), top: execgraph.NewDef("frame")}
	c.Stages.BeforeSimulation, c.Stages.Simulation, c.Stages.AfterSimulation =
		execgraph.NewDef("before simulation"), execgraph.NewDef("simulation"), execgraph.NewDef("after simulation")
	c.stage, c.overlay = c.Resources.NewStage(c.Scene), c.Resources.NewStage(c.Overlay)
	c.cameras, c.params = map[string]compositor.Camera{}, map[param]mgl32.Vec4{}
	c.tiers.Targets = map[*hlms.Texture]gpu.Texture{}
	var err error
	if c.shaderPass, err = c.newShaderPass(); err != nil {
		return nil, err
	}
	if c.viewDefs, err = newViewDefs(); err != nil {
		return nil, err
	}
	if c.current, err = c.instantiate(config); err != nil {
		return nil, err
	}
	err = c.top.Edit(func(b *execgraph.Builder) { b.Add(execgraph.Spec{Name: compositor.WorkspaceNode, Kind: kindWorkspace}) })
	if err != nil {
		return nil, err
	}
	c.graph = execgraph.New(c.top, execgraph.Options{Pipeline: execgraph.Pipeline{Registry: &c.registry, Private: c.privatePasses()}})
	return c, nil
}

// Graph returns the frame's graph, its top definition and the registry for users' passes.
func (c *Compositor) Graph() (*execgraph.Graph, *execgraph.Def, *execgraph.Registry) {
	return c.graph, c.top, &c.registry
}

// Output returns the last frame's picture and its size, or nil before the first.
func (c *Compositor) Output() (picture gpu.Texture, width, height int) {
	memory := c.current.output.memory
	if memory == nil {
		return nil, 0, 0
	}
	return memory.Texture, memory.desc.Width, memory.desc.Height
}

// Draw runs the graph once. It returns the time that went on updating, culling,
// sorting and recording, as opposed to the gates and the device.
func (c *Compositor) Draw(frame *Frame) (cpu time.Duration, err error) {
	c.frame, c.drawn, c.deferred, c.deviceTime = *frame, true, false, 0
	c.frame.Environment = c.environment.choose(c.tiers.Residency, frame, frame.Policy == renderqueue.Wait || frame.ForceFallback)
	c.edited = false
	start := clock.Now()
	err = c.graph.Execute()
	c.rememberViews()
	c.deferred = c.deferred || c.frame.Environment != frame.Environment
	cpu = clock.Since(start) - c.deviceTime
	return cpu, errors.Join(err, c.Resources.FinishFrame())
}

// mayDefer reports that a pass should go on without a quad that is pending. Frame 0
// has no picture to stay as it was.
func (c *Compositor) mayDefer(policy renderqueue.Policy) bool {
	return policy != renderqueue.Wait && !c.frame.ForceFallback && !c.tiers.FirstFrame()
}

// onDevice marks a serial task whose time is not the frame's CPU time.
func (c *Compositor) onDevice(task func(*execgraph.Context) error) func(*execgraph.Context) error {
	return func(ctx *execgraph.Context) error {
		start := clock.Now()
		err := task(ctx)
		c.deviceTime += clock.Since(start)
		return err
	}
}

// Close releases everything.
func (c *Compositor) Close() {
	c.graph.Close()
	c.current.release()
	c.next.release()
	c.environment.release()
	c.stage.Release()
	c.overlay.Release()
}
