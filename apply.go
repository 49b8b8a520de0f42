package kiln

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/renderqueue"
)

const (
	// applyWindow is how many requests are decoded ahead of the one being waited for.
	applyWindow = 2 * MaxThreads
	// backgroundLimit is the default of ApplyOptions.Limit in the background.
	backgroundLimit = 256
)

// ApplyOptions steer Renderer.ApplyCache.
type ApplyOptions struct {
	BuildOptions
	// Limit is the most PSOs to build. 0 means all, or 256 in the background.
	Limit int
}

// Applied says what ApplyCache made of a cache's requests.
type Applied struct {
	// Queued counts those that were handed to the workers.
	Queued int
	// Kept has the reason for each that stays in the cache unbuilt: it needs an Hlms
	// type or a listener that is not registered (pso.ErrUnavailable), or this release
	// cannot read it (pso.ErrBadRequest).
	Kept []error
}

// ApplyCache builds the PSOs that Options.Cache lists, the most useful first. It
// needs no scene, and frees those over Options.MaxResidentPSOs as it goes.
// The error joins a *Failure for each PSO that failed.
func (r *Renderer) ApplyCache(ctx context.Context, o ApplyOptions) (applied Applied, err error) {
	if r.options.Cache == nil {
		return applied, errors.New("the renderer has no cache to apply")
	}
	err = r.withDevice(func() error {
		keys := r.options.Cache.Requests()
		if o.Select != nil {
			keys = slices.DeleteFunc(keys, func(key pso.Key) bool { return !o.Select(key) })
		}
		if o.Limit == 0 && o.Background {
			o.Limit = backgroundLimit
		}
		if o.Limit > 0 {
			keys = keys[:min(len(keys), o.Limit)]
		}
		if !o.Background {
			return r.applyNow(ctx, o.BuildOptions, keys, &applied)
		}
		for _, key := range keys {
			if h := r.replay(key, &applied); h != nil {
				r.background = append(r.background, h)
			}
		}
		return nil
	})
	return applied, err
}

func (r *Renderer) applyNow(ctx context.Context, o BuildOptions, keys []pso.Key, applied *Applied) error {
	o.CacheOnly = true // nothing says that a frame will draw with any of them
	b := r.newBatch(ctx, o, len(keys))
	defer b.cancel()
	// The most useful are held to the end, so that they are the last to be freed.
	var window, held []*pso.Handle
	defer func() {
		for _, h := range append(held, window...) {
			r.pool.Release(h)
		}
	}()
	for len(keys)+len(window) > 0 {
		if len(keys) > 0 && len(window) < applyWindow {
			if h := r.replay(keys[0], applied); h != nil {
				window = append(window, h)
			} else {
				b.step()
			}
			keys = keys[1:]
			continue
		}
		if err := b.wait(renderqueue.Use{Handle: window[0], Optional: true}); err != nil {
			return b.result(err)
		}
		if len(held) < backgroundLimit {
			held = append(held, window[0])
		} else {
			r.pool.Release(window[0])
		}
		window = window[1:]
	}
	return b.result(nil)
}

// replay queues a cached request, or returns nil if it cannot be built here.
func (r *Renderer) replay(key pso.Key, applied *Applied) *pso.Handle {
	data, _ := r.options.Cache.Peek(pso.RequestLayer, key)
	request, err := pso.DecodeRequest(data)
	if err == nil {
		err = r.pool.Check(request)
	}
	if err != nil {
		applied.Kept = append(applied.Kept, fmt.Errorf("PSO %s: %w", key, err))
		return nil
	}
	applied.Queued++
	h := r.pool.Handle(request)
	r.tiers.Scheduler.Build(h, schedule.Rank{Class: schedule.Replay})
	return h
}

// releaseBackground lets go of replayed PSOs as they finish, so that they can be evicted.
func (r *Renderer) releaseBackground() {
	r.background = slices.DeleteFunc(r.background, func(h *pso.Handle) bool {
		if r.pool.InProgress(h) {
			return false
		}
		r.pool.Release(h)
		return true
	})
}
