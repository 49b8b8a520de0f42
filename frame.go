package kiln

import (
	"cmp"
	"context"
	"errors"
	"image"
	"time"

	"github.com/kiln-render/kiln/internal/clock"
	"github.com/kiln-render/kiln/internal/compose"
	"github.com/kiln-render/kiln/internal/mipmap"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
)

var errNoPicture = errors.New("no frame has been drawn yet")

// Frame advances animations by step and draws the scene. Present or Image then
// gets at the picture.
//
// A material whose PSO fails does not fail the frame: it is logged and listed by
// Failures. Fallback draws its items with a stand-in, and the other policies leave
// them out. If ctx ends while the frame waits, the picture is incomplete.
func (r *Renderer) Frame(ctx context.Context, step time.Duration) (FrameStats, error) {
	start := clock.Now()
	var cpu time.Duration
	err := r.withDevice(func() (err error) {
		changed := !r.still()
		r.shown, r.updated = false, false
		r.passTimer.startFrame()
		r.clock += step.Seconds()
		r.describeFrame(ctx)
		r.frame.Step, r.frame.Deadline, r.frame.Changed = step.Seconds(), start.Add(r.Settings.Deadline), changed
		r.reloader.advance(r)
		if err := r.advanceWorkspace(); err != nil {
			return err
		}
		cpu, err = r.compositor.Draw(&r.frame)
		r.awaiters.serve(r)
		r.releaseBackground()
		r.pool.Trim()
		return err
	})
	if err == nil && r.Settings.Finish {
		err = r.device.Finish()
	}
	r.tiers.Scheduler.Resume()
	if err != nil {
		return FrameStats{}, err
	}

	counts := r.resources.Counts()
	r.last = FrameStats{
		Total: clock.Since(start), CPU: cpu, Wait: counts.Wait, Device: r.passTimer.endFrame(),
		Draws: counts.Draws, Instances: counts.Instances,
		Skipped: counts.Skipped, Fallback: counts.Fallback, General: counts.General, Pending: counts.Pending,
	}
	r.last.TextureBytes, r.last.TextureBudget = r.tiers.Residency.Memory()
	r.drawnWith, r.shown, r.presenting = r.Settings, true, 0
	r.trace.frame(r.frames, start)
	r.frames++
	return r.last, nil
}

// describeFrame turns the settings into the compositor's terms.
func (r *Renderer) describeFrame(ctx context.Context) {
	s, busy := &r.Settings, r.last.Total-r.last.Wait
	r.tiers.Mode, r.tiers.Presenting = tier.Mode(s.Specialize), r.presenting
	r.frame = compose.Frame{
		Frame:  renderqueue.Frame{Context: ctx, Predict: !r.options.NoPrediction, ForceFallback: s.ForceFallback, LastFrame: busy},
		Policy: s.Policy, Width: cmp.Or(s.Width, defaultWidth), Height: cmp.Or(s.Height, defaultHeight), Time: r.clock,
		Camera: s.Camera, CameraWorld: s.CameraWorld, CameraOrigin: s.CameraOrigin,
		Skybox: s.Skybox, Exposure: s.Exposure, MipBias: s.MipBias, ToneMap: shading.ToneMap(s.ToneMap),
		Background: s.Background.Vec3().Mul(s.Background.W()).Vec4(s.Background.W()),
		Debug:      shading.DebugView(s.DebugView), Wireframe: s.Wireframe, TintFallbacks: s.TintFallbacks,
		ShadowDistance: s.ShadowDistance, RenderScale: s.RenderScale, EnvironmentRotation: s.EnvironmentRotation,
	}
	if r.preExposes {
		r.frame.PreExposure, r.frame.Exposure = shading.SplitExposure(s.Exposure)
	}
	r.tiers.SetFiltering(s.Anisotropy, s.MipBias)
	if s.ForceFallback {
		r.frame.Policy = Fallback
	}
	if !s.NoEnvironment {
		r.frame.Environment = s.Environment.maps()
	}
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
	defer r.countPresenting(clock.Now())
	return r.device.Present(picture, !r.Settings.NoVSync)
}

func (r *Renderer) countPresenting(since time.Time) { r.presenting += clock.Since(since) }

// Image returns the last frame, in sRGB with straight alpha.
func (r *Renderer) Image() (img *image.NRGBA, err error) {
	err = r.withDevice(func() error {
		picture, width, height := r.compositor.Output()
		if picture == nil {
			return errNoPicture
		}
		img = image.NewNRGBA(image.Rect(0, 0, width, height))
		defer r.countPresenting(clock.Now())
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
func (r *Renderer) Idle() bool { return r.still() && !r.compositor.Adapting() }

func (r *Renderer) still() bool {
	return r.shown && !r.updated && r.Settings == r.drawnWith && !r.scene.Busy() && !r.overlay.Busy() && r.compositor.Settled() &&
		!r.reloader.busy() && !r.awaiters.any()
}
