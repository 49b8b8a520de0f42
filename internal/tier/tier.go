// Package tier chooses which shader draws an item now, and which is worth building next.
//
// From best to worst, a surface can be drawn by its own PSO, by its type's general
// shader, or by the last rung, which needs nothing of the material. A [Stage]
// mirrors a scene, a [Pass] has a [Binding] for each of its surfaces, and in each
// frame a binding in view goes through Need, which asks for what it lacks, and
// Choose, which takes the best that is there.
//
// Everything belongs to the render thread, between the device's Begin and End.
package tier

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/pso"
)

// Mode is kiln.Specialize.
type Mode uint8

// The modes.
const (
	Always Mode = iota
	Auto
	Never
)

// Policy is renderqueue.Policy.
type Policy uint8

// The policies.
const (
	Wait Policy = iota
	Skip
	Fallback
)

// Frame is renderqueue.Frame.
type Frame struct {
	Context       context.Context
	Deadline      time.Time
	LastFrame     time.Duration
	Predict       bool
	ForceFallback bool
}

// Tiers is what a renderer's passes share.
type Tiers struct {
	Device    gpu.Device
	Pool      *pso.Pool
	Scheduler *schedule.Scheduler
	Residency *residency.Set
	Report
	// Mode may change between frames. MaxResident, unless 0, is the pool's.
	Mode        Mode
	MaxResident int
	Frame       Frame
	// Presenting is how long the last frame took to show. A driver may do its drawing then.
	Presenting time.Duration
	// OnRequest, unless nil, sees each request that nothing used before.
	OnRequest func(r *pso.Request, material string)

	hlms       *hlms.Hlms
	materials  map[*hlms.Datablock]*material
	anisotropy anisotropy
	// revision rises when a datablock changes.
	revision uint64
	shaders  map[*pso.Handle]*shader
	// retired are the bindings that their passes have let go of, and that a queue may still show.
	retired []*Binding
	// first is what frame 0 waits for, whatever the policy, and better what it would like to.
	first, better []*pso.Handle
	// hurried says that some pass of this frame does not wait for its items.
	hurried bool
	// standIns are the general shaders that this frame's pending items would use.
	standIns []*shader
	promoter
	targets
	// number counts frames from 1, so that a stamp of 0 is never this frame's.
	number int
}

// New returns the tiers of a pool, with a scheduler and a residency set of their own.
func New(device gpu.Device, h *hlms.Hlms, pool *pso.Pool, log *slog.Logger) *Tiers {
	t := &Tiers{
		Device: device, Pool: pool, Scheduler: schedule.New(pool), hlms: h, number: 1,
		materials: map[*hlms.Datablock]*material{}, shaders: map[*pso.Handle]*shader{},
	}
	t.Residency = residency.New(device, t.Scheduler, log)
	t.log, t.rasteriser = log, rasteriserOf(device.Caps())
	return t
}

// FirstFrame reports that no frame has been finished yet.
func (t *Tiers) FirstFrame() bool { return t.number == 1 }

// StartFrame starts a frame or a warm-up, and picks up the datablocks that have changed.
func (t *Tiers) StartFrame(frame Frame) {
	t.Frame, t.first, t.better, t.hurried = frame, nil, nil, false
	t.Scheduler.StartFrame(frame.LastFrame)
	// Warm-ups finish no frame, so they would pile up.
	t.sweep(func(b *Binding) bool { return b.Look.rung != nil })
	for _, m := range t.materials {
		if m.outdated() || m.anisotropy != t.anisotropy || m.underived {
			t.forget(failureKey{invalid: m})
			m.refresh(t)
			t.revision++
		}
		m.rest()
	}
}

// Outdated reports that a datablock has changed since StartFrame.
func (t *Tiers) Outdated() bool {
	for _, m := range t.materials {
		if m.outdated() {
			return true
		}
	}
	return false
}

// Dispatch starts on all that has been asked for.
func (t *Tiers) Dispatch() error {
	defer t.Scheduler.Dispatch()
	return t.plan()
}

func (t *Tiers) plan() error {
	t.rankStandIns()
	return t.Residency.Plan()
}

// AwaitLoads loads at full speed until done, or until nothing is left to load.
func (t *Tiers) AwaitLoads(ctx context.Context, done func() bool) error {
	for !done() {
		if err := t.Dispatch(); err != nil || t.Scheduler.Loads() == 0 {
			return err
		}
		if err := t.Scheduler.AwaitLoads(ctx, done); err != nil {
			return err
		}
	}
	return nil
}

// AwaitFirst is Dispatch under Skip and Fallback. In frame 0 it waits for the PSOs
// without which something would be left out, and for as many better last rungs as
// idle workers can build meanwhile. It reports whether there were any.
func (t *Tiers) AwaitFirst() (waited bool, err error) {
	first := t.first
	for _, h := range t.better {
		if len(first) > 0 && len(first) < t.Pool.Workers() && !slices.Contains(first, h) {
			first = append(first, h)
		}
	}
	t.first, t.better = nil, nil
	if first = slices.DeleteFunc(first, func(h *pso.Handle) bool { return !h.Pending() }); len(first) == 0 || !t.hurried {
		return false, t.Dispatch()
	}
	if err := t.plan(); err != nil {
		return false, err
	}
	return true, t.Scheduler.AwaitFirst(t.Frame.Context, first...)
}

// inFirstFrame adds a pending PSO to one of frame 0's lists.
func (t *Tiers) inFirstFrame(list *[]*pso.Handle, h *pso.Handle) {
	if t.FirstFrame() && h.Pending() && !slices.Contains(*list, h) {
		*list = append(*list, h)
	}
}

// FinishFrame promotes what has earned it, and spends what is left of the frame's budget.
func (t *Tiers) FinishFrame() error {
	t.promote()
	t.sweep(func(b *Binding) bool { return b.kept == t.number })
	err := errors.Join(t.Dispatch(), t.Scheduler.Upload())
	t.Residency.FinishFrame()
	t.Scheduler.FinishFrame()
	t.number++
	t.frame++
	return err
}

// sweep releases the retired bindings, but for the looks of those to keep.
func (t *Tiers) sweep(keep func(*Binding) bool) {
	t.retired = slices.DeleteFunc(t.retired, func(b *Binding) bool {
		if keep(b) {
			b.releaseUnseen()
			return false
		}
		b.release()
		return true
	})
}

// Close waits for the decoders. Stages, passes and quads must have been released.
func (t *Tiers) Close() {
	t.sweep(func(*Binding) bool { return false })
	t.releaseBlanks()
	t.Residency.Close()
	t.Scheduler.Close(context.Background())
}
