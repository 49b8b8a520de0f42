// Package renderqueue turns a scene's visible items into draws.
//
// [Resources] is what passes share. A [Stage] mirrors one scene, a [Pass]
// holds the PSO handles of that scene's surfaces under one pass hash, and a
// [Queue] is one view of a pass. Each frame a queue goes through
//
//	Cull             any thread
//	Resolve          asks for PSOs, and gets pending handles at once
//	Sort, Record     any thread
//	WaitForHlmsJobs  the gate; no draw has reached the driver yet
//	Execute
//
// Everything not marked otherwise belongs to the render thread, between the
// device's Begin and End. Programs use this package through package kiln.
package renderqueue

import (
	"context"
	"log/slog"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// These let package kiln reach the tiers.
type (
	tiersLink = tier.Link[tier.Tiers]
	passLink  = tier.Link[tier.Pass]
	quadLink  = tier.Link[tier.Quad]
)

// Resources holds the meshes, textures and materials that are on the device,
// and the state of the frame in progress.
type Resources struct {
	tiersLink
	tiers  *tier.Tiers
	device gpu.Device
	counts Counts

	triangle *residency.Mesh
	identity residency.Buffer
	// nothingBehind is the picture behind for a draw that has its slot, and does not refract.
	nothingBehind gpu.Texture
	// pipeline is the one that the device's pass has bound.
	pipeline gpu.Pipeline
}

// Frame is what holds for one frame.
type Frame struct {
	Context context.Context
	// Deadline is when the gates of Skip and Fallback stop waiting.
	Deadline time.Time
	// LastFrame is how long the frame before took, less its waits.
	LastFrame time.Duration
	// Predict queues the PSOs of every surface, in view or not.
	Predict bool
	// ForceFallback draws every scene item with its best fallback.
	ForceFallback bool
}

// Counts is what a frame has done so far.
type Counts struct {
	Draws, Instances int
	// Skipped and Fallback count items.
	Skipped, Fallback int
	// General counts the items that a general shader has drawn by choice.
	General int
	// Pending counts the PSOs that were needed and not ready.
	Pending int
	// Unsettled says that a later frame will draw some item better.
	Unsettled bool
	// Wait is the time at the gates.
	Wait time.Duration
}

// NewResources returns an empty set of resources.
func NewResources(device gpu.Device, h *hlms.Hlms, pool *pso.Pool, log *slog.Logger) *Resources {
	t := tier.New(device, h, pool, log)
	t.Scheduler.Eager = true
	return &Resources{tiersLink: tier.LinkTo(t), tiers: t, device: device, triangle: t.Residency.Mesh(screenTriangle)}
}

// Prepare sets the frame, or the warm-up, that the next calls belong to, and
// picks up the datablocks that have changed.
func (r *Resources) Prepare(frame Frame) {
	r.counts = Counts{}
	r.tiers.StartFrame(tier.Frame(frame))
}

// FinishFrame spends what is left of the frame's budget on uploads.
func (r *Resources) FinishFrame() error { return r.tiers.FinishFrame() }

// Counts returns the counts of the current frame.
func (r *Resources) Counts() Counts { return r.counts }

// Uploads returns how many meshes and textures are wanted and not yet on the device.
func (r *Resources) Uploads() int { return r.tiers.Scheduler.Loads() }

// Settled reports that a later frame would draw every item as the last one did.
func (r *Resources) Settled() bool {
	return !r.counts.Unsettled && r.Uploads() == 0 && !r.tiers.Outdated()
}

// FinishUploads returns once Uploads is 0.
func (r *Resources) FinishUploads(ctx context.Context) error {
	return r.tiers.AwaitLoads(ctx, func() bool { return false })
}

// Close waits for the decoders. Stages, passes and quads must have been released.
func (r *Resources) Close() {
	r.identity.Release()
	if r.nothingBehind != nil {
		r.nothingBehind.Release()
	}
	r.tiers.Close()
}

// Stage mirrors a scene's surfaces on the device.
type Stage struct {
	resources *Resources
	tier      *tier.Stage
}

// NewStage returns the mirror of a scene.
func (r *Resources) NewStage(s *scene.Scene) *Stage { return &Stage{r, r.tiers.NewStage(s)} }

// Sync catches up with the scene, after its Update.
func (s *Stage) Sync() error { return s.tier.Sync() }

// Release frees what only this stage uses. Its passes must have been released.
func (s *Stage) Release() { s.tier.Release() }
