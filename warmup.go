package kiln

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/compose"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

// PSO names a pipeline state object, and one thing that draws with it.
type PSO struct {
	Key                  pso.Key
	Material, Mesh, Pass string
	// Optional marks a fallback, or a PSO that only other settings or some devices need.
	Optional bool
	// Spare marks a general shader that nothing in the scene could draw with. A library
	// that suits only the scene's materials may fail in it, and that is no error.
	Spare bool
}

// PSOs lists, each once, the PSOs that the workspace could draw the scene with under
// the present settings, Specialize too: from any side, in any variant. It builds none, and gives
// the same keys on every back end. See WarmUpOptions for thorough.
func (r *Renderer) PSOs(thorough bool) (list []PSO, err error) {
	err = r.withDevice(func() error {
		uses, err := r.collect(context.Background(), thorough, true)
		for _, use := range uses {
			list = append(list, PSO{use.Handle.Key(), use.Material, use.Mesh, use.Pass, use.Optional, use.Spare})
		}
		return err
	})
	return list, err
}

// collect returns each PSO once, those that the scene cannot do without first.
func (r *Renderer) collect(ctx context.Context, thorough, forCache bool) ([]renderqueue.Use, error) {
	if err := r.configure(); err != nil {
		return nil, err
	}
	r.shown = false
	r.describeFrame(ctx)
	var collected compose.Collection
	err := r.compositor.Collect(&r.frame, thorough, forCache, &collected)
	return collected.Take(), err
}

// BuildOptions steer a batch of builds. The zero value builds all, and waits.
type BuildOptions struct {
	// Background queues the builds behind all others, and returns at once.
	Background bool
	// Budget, unless 0, ends the wait early and with no error.
	Budget time.Duration
	// Select, unless nil, says which PSOs to build.
	Select func(pso.Key) bool
	// Progress is called on the render thread as each PSO is done.
	Progress func(done, total int)
	// CacheOnly says that no frame will follow, so nothing is uploaded and PSOs
	// over Options.MaxResidentPSOs are freed as soon as they have been saved. Textures
	// are uploaded all the same where the driver compiles for their sizes.
	CacheOnly bool
}

// WarmUpOptions steer Renderer.WarmUp.
type WarmUpOptions struct {
	BuildOptions
	// Thorough adds what a window may come to need: the fallbacks, the sky, debug
	// views, wireframe, and the PSOs that quads and jobs need at other sizes of picture.
	// A driver that compiles for each exact size of target still does so after a resize.
	Thorough bool
}

// WarmUp is a warm_up pass for each of the workspace's, run outside a frame: it builds
// all that PSOs lists. It also uploads the meshes and textures, so that
// the next frame waits for nothing. It touches no target. The error joins a
// *Failure for each PSO that failed, but a PSO.Spare; the others are built all the same.
func (r *Renderer) WarmUp(ctx context.Context, o WarmUpOptions) error {
	return r.withDevice(func() error {
		uses, err := r.collect(ctx, o.Thorough, o.CacheOnly)
		if err != nil {
			return err
		}
		if o.Select != nil {
			uses = slices.DeleteFunc(uses, func(use renderqueue.Use) bool { return !o.Select(use.Handle.Key()) })
		}
		if r.compositor.Trigger(uses, o.Background); o.Background {
			return nil
		}

		r.compositor.TakeOver()
		b := r.newBatch(ctx, o.BuildOptions, len(uses))
		defer b.cancel()
		if !o.CacheOnly || gpu.FeaturesOf(r.device).Has(gpu.SizePriming) {
			r.compositor.Preload()
			if uses, err = b.takeHeadStart(uses); err != nil {
				return b.result(err)
			}
			if err := r.resources.FinishUploads(b.ctx); err != nil {
				return b.result(err)
			}
		}
		for _, use := range uses {
			if err := b.wait(use); err != nil {
				return b.result(err)
			}
		}
		// Datablocks that could not even be turned into a request.
		for _, err := range r.resources.Failures() {
			if failure := new(Failure); errors.As(err, &failure) && failure.Handle == nil {
				b.failures = append(b.failures, err)
			}
		}
		return b.result(nil)
	})
}

// batch waits for builds one by one.
type batch struct {
	r           *Renderer
	options     BuildOptions
	caller, ctx context.Context
	cancel      context.CancelFunc
	done, total int
	failures    []error
}

func (r *Renderer) newBatch(ctx context.Context, o BuildOptions, total int) *batch {
	b := &batch{r: r, options: o, caller: ctx, ctx: ctx, cancel: func() {}, total: total}
	if o.Budget > 0 {
		b.ctx, b.cancel = context.WithTimeout(ctx, o.Budget)
	}
	return b
}

// headStart is about what decoding the first images takes, and nothing can be uploaded sooner.
const headStart = 50 * time.Millisecond

// takeHeadStart spends that time on the first draws of PSOs that are soon ready,
// as those from the disk cache are. It returns the others.
func (b *batch) takeHeadStart(uses []renderqueue.Use) (rest []renderqueue.Use, err error) {
	ctx, cancel := context.WithTimeout(b.ctx, headStart)
	defer cancel()
	err = b.r.tiers.Dispatch()
	for err == nil && len(uses) > 0 && ctx.Err() == nil && b.r.tiers.Scheduler.Await(ctx, uses[0].Handle) == nil {
		err, uses = b.wait(uses[0]), uses[1:]
	}
	return uses, err
}

func (b *batch) wait(use renderqueue.Use) error {
	r, h := b.r, use.Handle
	if err := r.tiers.Scheduler.Await(b.ctx, h); err != nil {
		return err
	}
	switch {
	case h.Err() != nil && use.Spare:
		kind := h.Request().Hlms
		r.log.Warn(fmt.Sprintf("a general %s shader fails, but nothing here is drawn with it; a piece can test %s", kind, hlms.TypeProperty(kind)), "cause", h.Err())
	case h.Err() != nil:
		b.failures = append(b.failures, &Failure{Use: use, Err: r.compositor.Explain(h)})
	case b.options.CacheOnly:
		r.pool.Trim()
		// The device frees pipelines between batches.
		if err := errors.Join(r.device.End(), r.device.Begin()); err != nil {
			return err
		}
	default:
		if err := r.compositor.Adopt(use); err != nil {
			return err
		}
	}
	b.step()
	return b.ctx.Err()
}

func (b *batch) step() {
	if b.done++; b.options.Progress != nil {
		b.options.Progress(b.done, b.total)
	}
}

// result joins the failures to what ended the batch, unless that was its budget.
func (b *batch) result(err error) error {
	if b.caller.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
		err = nil
	}
	return errors.Join(append(b.failures, err)...)
}
