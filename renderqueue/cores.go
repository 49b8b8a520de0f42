package renderqueue

import (
	"context"
	"runtime"
)

// shareCores leaves one core to the frames, and divides the rest between image
// decoders and PSO builds. If only one is spare, they take turns on it.
func (r *Resources) shareCores() {
	spare := max(runtime.GOMAXPROCS(0)-1, 1)
	decoders := r.loader.demand((spare + 1) / 2)
	r.pool.LimitBusy(spare - decoders)
	if r.loader.cores = decoders; decoders > 0 {
		r.loader.cores = min(decoders, spare-r.pool.Stats().Building)
	}
}

// waitForTextures lets decoders and workers have every core until done, since no
// frame is being drawn meanwhile.
func (r *Resources) waitForTextures(ctx context.Context, done func() bool) error {
	r.pool.LimitBusy(r.pool.Workers())
	return r.loader.wait(ctx, done)
}
