package kiln

import (
	"cmp"
	"context"
	"errors"
	"image"
	"time"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/internal/compose"
	"github.com/kiln-render/kiln/internal/mipmap"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/renderqueue"
)

var errNoPicture = errors.New("no frame has been drawn yet")

// Frame advances animations by step and draws the scene. Present or Image then
// gets at the picture.
//
// A material whose PSO fails does not fail the frame: it is logged, left out, and
// listed by Failures. If ctx ends while the frame waits, the picture is incomplete.
func (r *Renderer) Frame(ctx context.Context, step time.Duration) (FrameStats, error) {
	start := time.Now()
	var cpu time.Duration
	err := r.withDevice(func() (err error) {
		r.shown = false
		r.clock += step.Seconds()
		r.describeFrame(ctx)
		r.frame.Step, r.frame.Deadline = step.Seconds(), start.Add(r.Settings.Deadline)
		if err := r.reloader.advance(r); err != nil {
			return err
		}
		cpu, err = r.compositor.Draw(&r.frame)
		r.awaiters.serve(r)
		r.pool.Step()
		r.releaseBackground()
		r.pool.Trim()
		return err
	})
	if err == nil && r.Settings.Finish {
		err = r.device.Finish()
	}
	if err != nil {
		return FrameStats{}, err
	}

	counts := r.resources.Counts()
	r.last = FrameStats{
		Total: time.Since(start), CPU: cpu, Wait: counts.Wait,
		Draws: counts.Draws, Instances: counts.Instances,
		Skipped: counts.Skipped, Fallback: counts.Fallback, Pending: counts.Pending,
	}
	r.drawnWith, r.shown = r.Settings, true
	r.trace.frame(r.frames, start)
	r.frames++
	return r.last, nil
}

// describeFrame turns the settings into the compositor's terms.
func (r *Renderer) describeFrame(ctx context.Context) {
	s := &r.Settings
	r.frame = compose.Frame{
		Frame:  renderqueue.Frame{Context: ctx, Predict: !r.options.NoPrediction, ForceFallback: s.ForceFallback, LastFrame: r.last.Total - r.last.Wait},
		Policy: s.Policy, Width: cmp.Or(s.Width, defaultWidth), Height: cmp.Or(s.Height, defaultHeight), Time: r.clock,
		Camera: s.Camera, CameraWorld: s.CameraWorld,
		Skybox: s.Skybox, Exposure: s.Exposure, ToneMap: shading.ToneMap(s.ToneMap),
		Background: s.Background.Vec3().Mul(s.Background.W()).Vec4(s.Background.W()),
		Debug:      shading.DebugView(s.DebugView), Wireframe: s.Wireframe, TintFallbacks: s.TintFallbacks,
	}
	if s.ForceFallback {
		r.frame.Policy = Fallback
	}
	if !s.NoEnvironment {
		r.frame.Environment = s.Environment.maps()
	}
}

func (r *Renderer) wantedConfig() compose.Config {
	return compose.Config{Workspace: r.config.Workspace, Samples: cmp.Or(r.Settings.Samples, defaultSamples), Shadows: r.Settings.Shadows}
}

// configure passes on a change in the settings that shape the passes.
func (r *Renderer) configure() error { return r.setConfig(r.wantedConfig()) }

func (r *Renderer) setConfig(config compose.Config) error {
	if config == r.config {
		return nil
	}
	if err := r.compositor.Configure(config); err != nil {
		return err
	}
	r.config = config
	return nil
}

// SetWorkspace changes the workspace; nil means the default. Unless the policy is
// Wait, the old one goes on drawing until the new one's PSOs are ready. If one of
// its quads fails, the old one stays, and ReloadErr says why.
func (r *Renderer) SetWorkspace(w *compositor.Workspace) error {
	if w == nil {
		w = compositor.DefaultWorkspace()
	}
	return r.withDevice(func() error { return r.setWorkspace(w) })
}

func (r *Renderer) setWorkspace(w *compositor.Workspace) error {
	config := r.wantedConfig()
	config.Workspace = w
	if err := r.setConfig(config); err != nil {
		return err
	}
	r.reloader.watchWorkspace(w)
	return nil
}

// Present shows the last frame in the device's window.
func (r *Renderer) Present() error {
	if err := r.enter(); err != nil {
		return err
	}
	defer r.leave()
	picture, _, _ := r.compositor.Output()
	if picture == nil {
		return errNoPicture
	}
	return r.device.Present(picture, !r.Settings.NoVSync)
}

// Image returns the last frame, in sRGB with straight alpha.
func (r *Renderer) Image() (img *image.NRGBA, err error) {
	err = r.withDevice(func() error {
		picture, width, height := r.compositor.Output()
		if picture == nil {
			return errNoPicture
		}
		img = image.NewNRGBA(image.Rect(0, 0, width, height))
		return picture.Read(img.Pix)
	})
	if err != nil {
		return nil, err
	}
	mipmap.Unpremultiply(img.Pix, true)
	return img, nil
}

// Idle reports that another frame would look like the last, so a window may sleep.
// It cannot see that a shader reads the time.
func (r *Renderer) Idle() bool {
	return r.shown && r.Settings == r.drawnWith && !r.scene.Busy() && !r.overlay.Busy() && r.resources.Settled() &&
		!r.compositor.Configuring() && !r.reloader.busy() && !r.awaiters.any()
}
