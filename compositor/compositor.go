// Package compositor runs a workspace, a script of passes in Ogre-Next's syntax,
// as an execution graph.
//
// Populate passes expand the workspace into nodes, nodes into passes, and passes
// into tasks. A partition pass fuses passes on one target. Global passes drop what
// nobody reads, share transient targets, and let every pass ask for its PSOs
// before the first gate waits. docs/compositor.md describes the scripts.
//
// Programs make a [Workspace] and hand it to package kiln, which owns the [Compositor].
package compositor

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/ibl"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// WorkspaceNode is the name of the node, in the top definition, that draws the frame.
const WorkspaceNode = "workspace"

// CustomPass runs a script's "pass custom", on the render thread and outside any
// pass of the device. Depth is nil if no scene is drawn to the target.
type CustomPass func(device gpu.Device, color, depth gpu.Texture, width, height int) error

// Options is what a compositor works with.
type Options struct {
	Device    gpu.Device
	Pool      *pso.Pool
	Resources *renderqueue.Resources
	// Overlay is drawn last, over the output, in pixels from the top left.
	Scene, Overlay *scene.Scene
	CustomPasses   map[string]CustomPass
	Logger         *slog.Logger
}

// Config is a workspace with the settings that shape its passes.
type Config struct {
	Workspace *Workspace
	// Samples is what msaa_auto stands for.
	Samples int
	Shadows bool
}

// Frame is what may change from one frame to the next.
type Frame struct {
	renderqueue.Frame
	Policy        renderqueue.Policy
	Width, Height int
	// Step is the seconds by which animations advance, and Time their sum.
	Step, Time float64

	Camera scene.Camera
	// CameraWorld of zero frames the whole scene.
	CameraWorld mgl32.Mat4

	Environment   *ibl.Maps
	Skybox        bool
	Exposure      float32
	ToneMap       shading.ToneMap
	Background    mgl32.Vec4
	Debug         shading.DebugView
	Wireframe     bool
	TintFallbacks bool
}

// Compositor draws frames. Its methods belong to the render thread, between the
// device's Begin and End.
type Compositor struct {
	Options
	stage, overlay *renderqueue.Stage
	environment    environment

	top      *execgraph.Def
	registry execgraph.Registry
	graph    *execgraph.Graph

	frame Frame
	// current draws; next takes over when its PSOs are ready.
	current, next *instance
	drawn         bool
	deviceTime    time.Duration
}

// New returns a compositor.
func New(options Options, config Config) (*Compositor, error) {
	c := &Compositor{Options: options, top: execgraph.NewDef("frame")}
	c.stage, c.overlay = c.Resources.NewStage(c.Scene), c.Resources.NewStage(c.Overlay)
	var err error
	if c.current, err = c.instantiate(config); err != nil {
		return nil, err
	}
	err = c.top.Edit(func(b *execgraph.Builder) { b.Add(execgraph.Spec{Name: WorkspaceNode, Kind: kindWorkspace}) })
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
	output := c.current.output
	return output.texture(), output.desc.Width, output.desc.Height
}

// Configure changes the workspace. Once frames are being drawn, the old one goes
// on until Advance finds the new one's PSOs ready.
func (c *Compositor) Configure(config Config) error {
	next, err := c.instantiate(config)
	if err != nil {
		return err
	}
	c.next.release()
	c.next = next
	if !c.drawn {
		c.swap()
	}
	return nil
}

// Configuring reports that a new workspace has yet to take over.
func (c *Compositor) Configuring() bool { return c.next != nil }

func (c *Compositor) swap() {
	// The output lives on, so that there is always a picture to show.
	c.next.output.device, c.current.output.device = c.current.output.device, nil
	c.next.output.desc = c.current.output.desc
	c.current.release()
	c.current, c.next = c.next, nil
	c.graph.Invalidate()
}

// Advance moves a change of workspace along, before a frame. It reports true once,
// when the change has ended: with an error and the old workspace kept if a PSO of
// the new one's quads failed.
func (c *Compositor) Advance(frame *Frame) (ended bool, err error) {
	if c.next == nil {
		return false, nil
	}
	var uses []renderqueue.Use
	fallbacks := frame.Policy == renderqueue.Fallback
	err = c.collect(c.next, frame, coverage{fallbacks: fallbacks}, func(use renderqueue.Use) {
		if !use.Optional || use.Essential {
			c.Pool.Queue(use.Handle, pso.Predicted)
			uses = append(uses, use)
		}
	})
	for _, use := range uses {
		if err != nil {
			break
		}
		if frame.Policy == renderqueue.Wait {
			if err := c.Pool.Wait(frame.Context, use.Handle); err != nil {
				return false, err
			}
		} else if use.Handle.Pending() {
			return false, nil
		}
	}
	if err == nil {
		err = c.next.quadFailure()
	}
	if err != nil {
		c.next.release()
		c.next = nil
		return true, err
	}
	for _, use := range uses {
		// One first draw a frame, as for any other PSO that arrives.
		if frame.Policy != renderqueue.Wait && use.Handle.Pipeline() != nil && !use.Handle.Drawn() {
			return false, c.Pool.Adopt(use.Handle)
		}
	}
	c.swap()
	return true, nil
}

// Draw runs the graph once. It returns the time that went on updating, culling,
// sorting and recording, as opposed to the gates and the device.
func (c *Compositor) Draw(frame *Frame) (cpu time.Duration, err error) {
	c.frame, c.drawn, c.deviceTime = *frame, true, 0
	start := time.Now()
	err = c.graph.Execute()
	cpu = time.Since(start) - c.deviceTime
	return cpu, errors.Join(err, c.Resources.FinishFrame())
}

// onDevice marks a serial task whose time is not the frame's CPU time.
func (c *Compositor) onDevice(task func() error) func(*execgraph.Context) error {
	return func(*execgraph.Context) error {
		start := time.Now()
		err := task()
		c.deviceTime += time.Since(start)
		return err
	}
}

// coverage says how far a warm-up looks beyond the present settings.
type coverage struct {
	fallbacks, anySize bool
}

// Collect is the warm-up's collector. It visits every PSO that the workspace
// could draw the scene with, wherever the camera is, and queues none. A thorough
// one adds those of the Fallback policy, the sky and outputs of other sizes.
func (c *Compositor) Collect(frame *Frame, thorough bool, visit func(renderqueue.Use)) error {
	if c.next != nil {
		c.swap()
	}
	c.Scene.ApplyQueued()
	c.Overlay.ApplyQueued()
	return c.collect(c.current, frame, coverage{fallbacks: thorough || frame.Policy == renderqueue.Fallback, anySize: thorough}, visit)
}

func (c *Compositor) collect(in *instance, frame *Frame, cover coverage, visit func(renderqueue.Use)) error {
	c.frame = *frame
	c.frame.Predict, c.frame.Policy = false, renderqueue.Wait
	c.Scene.Update(nil)
	c.Overlay.Update(nil)
	if err := c.sync(in); err != nil {
		return err
	}
	for _, p := range in.passes {
		if err := p.prepare(&c.frame); err != nil {
			return err
		}
		p.collect(cover, visit)
	}
	return nil
}

// Preload has the meshes and textures that Collect met uploaded.
func (c *Compositor) Preload() {
	for _, p := range c.current.passes {
		if queued := p.queuePass(); queued != nil {
			queued.Preload()
		}
	}
}

// Explain names the script's file and line in the error of a quad's PSO.
func (c *Compositor) Explain(h *pso.Handle) error {
	for _, p := range c.current.passes {
		if q, ok := p.work.(*quadPass); ok && q.quad.Owns(h) {
			return q.material.explain(h.Err())
		}
	}
	return h.Err()
}

// sync catches up with the scenes and the output's size.
func (c *Compositor) sync(in *instance) error {
	limit := c.Device.Caps().MaxTextureSize
	if w, h := c.frame.Width, c.frame.Height; min(w, h) < 1 || max(w, h) > limit {
		return fmt.Errorf("the picture is %dx%d, and each side must be from 1 to %d on this device", w, h, limit)
	}
	c.Resources.Prepare(c.frame.Frame)
	for _, t := range in.targets {
		t.resize(c.frame.Width, c.frame.Height)
	}
	return errors.Join(c.stage.Sync(), c.overlay.Sync())
}

// Await starts on all that a surface needs in every pass, and reports whether it is done.
func (c *Compositor) Await(surface *scene.Surface) (done bool, err error) {
	done = true
	for _, p := range c.current.passes {
		if queued := p.queuePass(); queued != nil && p.live && !p.overlay {
			passDone, passErr := queued.Await(surface)
			done, err = done && passDone, errors.Join(err, passErr)
		}
	}
	return done, err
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
