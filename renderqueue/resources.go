// Package renderqueue turns a scene's visible items into draws.
//
// [Resources] keeps what is on the device. A [Stage] mirrors one scene, a [Pass]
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
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// uploadBudget is what a frame that must not stall may spend on uploads.
const uploadBudget = 2 * time.Millisecond

// Resources holds the meshes, textures and materials that are on the device,
// and the state of the frame in progress.
type Resources struct {
	device gpu.Device
	hlms   *hlms.Hlms
	pool   *pso.Pool
	log    *slog.Logger

	meshes    map[*scene.Mesh]*mesh
	materials map[*hlms.Datablock]*material
	// meshBacklog holds the meshes that are wanted and not yet whole.
	meshBacklog []*mesh
	loader      loader
	triangle    *mesh
	identity    buffer
	// revision rises when a datablock changes.
	revision uint64

	frame    Frame
	number   int
	counts   Counts
	uploads  budget
	rationer rationer
	encoder  encoder
	report   report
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
	// Pending counts the PSOs that were needed and not ready.
	Pending int
	// Unsettled says that a later frame will draw some item better.
	Unsettled bool
	// Wait is the time at the gates.
	Wait time.Duration
}

// NewResources returns an empty set of resources.
func NewResources(device gpu.Device, h *hlms.Hlms, pool *pso.Pool, log *slog.Logger) *Resources {
	r := &Resources{
		device: device, hlms: h, pool: pool, log: log,
		meshes: map[*scene.Mesh]*mesh{}, materials: map[*hlms.Datablock]*material{},
	}
	r.loader.init(device, log)
	r.encoder.device = device
	r.triangle = r.acquireMesh(screenTriangle)
	return r
}

// Prepare sets the frame, or the warm-up, that the next calls belong to, and
// picks up the datablocks that have changed.
func (r *Resources) Prepare(frame Frame) {
	r.frame, r.counts, r.uploads = frame, Counts{}, budget{left: uploadBudget}
	for _, m := range r.materials {
		if m.outdated() {
			r.report.forgetInvalid(m)
			m.refresh(r)
			r.revision++
		}
		m.dropIdleStandIn(r)
	}
	r.rationer.startFrame(frame.LastFrame)
}

// FinishFrame spends what is left of the frame's budget on uploads.
func (r *Resources) FinishFrame() error {
	r.number++
	r.shareCores()
	return r.upload(&r.uploads)
}

// Counts returns the counts of the current frame.
func (r *Resources) Counts() Counts { return r.counts }

// Uploads returns how many meshes and textures are wanted and not yet on the device.
func (r *Resources) Uploads() int { return len(r.meshBacklog) + r.loader.backlog() }

// Settled reports that a later frame would draw every item as the last one did.
func (r *Resources) Settled() bool {
	for _, m := range r.materials {
		if m.outdated() {
			return false
		}
	}
	return !r.counts.Unsettled && r.Uploads() == 0
}

// FinishUploads returns once Uploads is 0.
func (r *Resources) FinishUploads(ctx context.Context) error {
	if err := r.upload(nil); err != nil {
		return err
	}
	return r.waitForTextures(ctx, func() bool { return r.loader.backlog() == 0 })
}

// upload takes textures first: the meshes in view have had their turn at the gates.
func (r *Resources) upload(b *budget) error {
	if err := r.loader.pump(b); err != nil {
		return err
	}
	for len(r.meshBacklog) > 0 {
		if whole, err := r.meshBacklog[0].upload(r.device, b); err != nil || !whole {
			return err
		}
		r.meshBacklog[0], r.meshBacklog = nil, r.meshBacklog[1:]
	}
	return nil
}

// Close waits for the decoders. Stages, passes and quads must have been released.
func (r *Resources) Close() {
	r.releaseMesh(r.triangle)
	r.identity.release()
	r.loader.close()
}

// budget is time for uploads. A nil budget never runs out.
type budget struct {
	left time.Duration
}

func (b *budget) spent() bool { return b != nil && b.left <= 0 }

func (b *budget) charge(since time.Time) {
	if b != nil {
		b.left -= time.Since(since)
	}
}

// buffer is a device buffer that grows to fit what is written.
type buffer struct {
	gpu.Buffer
	size int
}

func (b *buffer) write(device gpu.Device, kind gpu.BufferKind, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if len(data) > b.size {
		size := len(data)
		if b.size > 0 && kind != gpu.UniformBuffer {
			size += size / 4
		}
		b.release()
		made, err := device.NewBuffer(kind, size)
		if err != nil {
			return err
		}
		b.Buffer, b.size = made, size
	}
	b.Write(0, data)
	return nil
}

func (b *buffer) release() {
	if b.Buffer != nil {
		b.Release()
	}
	*b = buffer{}
}
