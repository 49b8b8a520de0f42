package kiln

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/kiln-render/kiln/scene"
)

// Await returns once the items can be drawn as they should be, in every pass: their
// PSOs are built and their meshes and textures are on the device. They may be
// hidden meanwhile, and in the scene or the overlay. A stale item, or one whose
// PSO failed, is an error.
//
// It is for any goroutine but the render thread, which must go on drawing frames.
func (r *Renderer) Await(ctx context.Context, items ...scene.Item) error {
	if r.checkCaller() == nil {
		return fmt.Errorf("%w: Await would stop the frames that it waits for; call WarmUp here", ErrWrongThread)
	}
	a := &awaiter{ctx: ctx, items: slices.Clone(items), result: make(chan error, 1)}
	r.awaiters.mu.Lock()
	r.awaiters.arrived = append(r.awaiters.arrived, a)
	r.awaiters.mu.Unlock()
	select {
	case err := <-a.result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-r.awaiters.closed:
		return ErrClosed
	}
}

type awaiter struct {
	ctx    context.Context
	items  []scene.Item
	errs   []error
	result chan error
}

// awaiters are the calls of Await in progress.
type awaiters struct {
	mu      sync.Mutex
	arrived []*awaiter
	// serving belongs to the render thread.
	serving []*awaiter
	closed  chan struct{}
}

func (w *awaiters) any() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.arrived)+len(w.serving) > 0
}

func (w *awaiters) serve(r *Renderer) {
	w.serving = slices.DeleteFunc(w.serving, func(a *awaiter) bool { return a.ctx.Err() != nil || a.poll(r) })
	// Newcomers wait for the next frame, which applies what they queued before.
	w.mu.Lock()
	defer w.mu.Unlock()
	w.serving, w.arrived = append(w.serving, w.arrived...), nil
}

// poll drops the items that are done, and reports whether all are.
func (a *awaiter) poll(r *Renderer) bool {
	var last *scene.Surface
	done := false
	a.items = slices.DeleteFunc(a.items, func(item scene.Item) bool {
		surface, err := r.scene.SurfaceOf(item)
		overlay := err != nil
		if overlay {
			surface, err = r.overlay.SurfaceOf(item)
		}
		switch {
		case err != nil:
			last, done = nil, true
		case surface != last:
			last = surface
			done, err = r.compositor.Await(surface, overlay)
		}
		if err != nil && done {
			a.errs = append(a.errs, err)
		}
		return done
	})
	if len(a.items) > 0 {
		return false
	}
	a.result <- errors.Join(a.errs...)
	return true
}
