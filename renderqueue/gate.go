package renderqueue

import (
	"fmt"
	"slices"
	"time"

	"github.com/kiln-render/kiln/internal/clock"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
)

// Policy says what a pass does about an item whose PSO or textures are pending.
type Policy uint8

// The policies.
const (
	// Wait holds the frame until they are ready.
	Wait Policy = iota
	// Skip waits until the frame's deadline, then leaves the item out, unless it has been drawn before.
	Skip
	// Fallback waits until the deadline, then draws it with the best PSO that is ready.
	Fallback
)

// String returns "wait", "skip" or "fallback".
func (p Policy) String() string {
	if p > Fallback {
		return fmt.Sprintf("Policy(%d)", uint8(p))
	}
	return [...]string{"wait", "skip", "fallback"}[p]
}

// WaitForHlmsJobs is the gate. It waits as the policy says, for this queue's PSOs
// and no others, and settles what each item is drawn with. It stands outside passes.
func (q *Queue) WaitForHlmsJobs() error {
	r := q.pass.resources
	if q.resolveErr != nil {
		return q.resolveErr
	}
	wait := q.waitUntilDeadline
	if q.pass.tier.Patient() {
		wait = q.waitForAll
	}
	if err := wait(); err != nil {
		return err
	}
	r.counts.Pending += q.countPending()
	if err := q.choose(); err != nil {
		return err
	}
	return q.count()
}

// Wait is a gate that always waits, for handles that have been queued.
func (r *Resources) Wait(handles ...*pso.Handle) error {
	if !slices.ContainsFunc(handles, (*pso.Handle).Pending) {
		return nil
	}
	defer r.countWait(clock.Now())
	return r.tiers.Scheduler.Await(r.tiers.Frame.Context, handles...)
}

func (r *Resources) awaitFirst() error {
	start := clock.Now()
	waited, err := r.tiers.AwaitFirst()
	if waited {
		r.countWait(start)
	}
	return err
}

func (r *Resources) countWait(since time.Time) { r.counts.Wait += clock.Since(since) }

// waitForLoads waits until every binding has something on the device.
func (q *Queue) waitForLoads(has func(*tier.Binding) bool) error {
	// Each is asked before the wait, so that each reports its stall.
	lacking := false
	for _, b := range q.bindings {
		lacking = !has(b) || lacking
	}
	if !lacking {
		return nil
	}
	r, rest := q.pass.resources, q.bindings
	defer r.countWait(clock.Now())
	return r.tiers.AwaitLoads(r.tiers.Frame.Context, func() bool {
		for len(rest) > 0 && has(rest[0]) {
			rest = rest[1:]
		}
		return len(rest) == 0
	})
}

func loaded(b *tier.Binding) bool {
	mesh := b.HasMesh()
	return b.HasTextures() && mesh
}

func (q *Queue) waitForAll() error {
	r := q.pass.resources
	if err := r.tiers.Dispatch(); err != nil {
		return err
	}
	// Loads first: they need this thread, and the workers go on meanwhile.
	if err := q.waitForLoads(loaded); err != nil {
		return err
	}
	if err := r.Wait(q.pending()...); err != nil || !slices.ContainsFunc(q.bindings, (*tier.Binding).Misled) {
		return err
	}
	if err := q.need(); err != nil {
		return err
	}
	return q.waitForAll()
}

func (q *Queue) waitUntilDeadline() error {
	r := q.pass.resources
	t := r.tiers
	err := r.awaitFirst()
	if err == nil && t.FirstFrame() {
		err = q.waitForLoads((*tier.Binding).HasMesh)
	}
	if err != nil {
		return err
	}
	if err := t.Scheduler.Upload(); err != nil {
		return err
	}
	pending, start := q.pending(), clock.Now()
	if len(pending) == 0 || !start.Before(t.Frame.Deadline) && t.Pool.Workers() > 0 {
		return nil
	}
	defer r.countWait(start)
	return t.Scheduler.AwaitUntil(t.Frame.Context, t.Frame.Deadline, pending...)
}

// pending returns the PSOs that the items lack, until the next call.
func (q *Queue) pending() []*pso.Handle {
	clear(q.waitList)
	q.waitList = q.waitList[:0]
	for _, b := range q.bindings {
		if h := b.Pending(); h != nil {
			q.waitList = append(q.waitList, h)
		}
	}
	return q.waitList
}

func (q *Queue) countPending() int {
	pending := q.pending()
	slices.SortFunc(pending, func(a, b *pso.Handle) int {
		first, second := a.Key(), b.Key()
		return slices.Compare(first[:], second[:])
	})
	return len(slices.Compact(pending))
}

func (q *Queue) choose() error {
	q.pass.tier.RefractionPending = q.pass.RefractionPending
	r := q.pass.resources
	for _, b := range q.bindings {
		err := b.Choose()
		if h := b.LacksLastRung(); h != nil && err == nil {
			if err = r.Wait(h); err == nil {
				err = b.Choose()
			}
		}
		if err != nil {
			return err
		}
		r.counts.Unsettled = r.counts.Unsettled || b.MayImprove() || b.Behind()
	}
	return nil
}

// count settles between each draw's binding and its former one, and counts the items.
func (q *Queue) count() (err error) {
	counts := &q.pass.resources.counts
	q.shownVersion, q.rigid, q.itemData.wanted = q.sceneVersion, false, false
	for i := range q.draws {
		d := &q.draws[i]
		if d.shown = d.binding; d.former != nil {
			if d.shown, err = d.binding.Or(d.former); err != nil {
				return err
			}
		}
		q.rigid = q.rigid || d.shown.Look.Rigid
		q.itemData.wanted = q.itemData.wanted || d.shown.Look.Filler() != nil
		switch standing := d.binding.Standing(); {
		case !d.binding.Drawn() || q.pass.Desc.Caster:
		case d.shown != d.binding || standing == tier.StoodIn:
			counts.Fallback += d.count
		case standing == tier.LeftOut:
			counts.Skipped += d.count
		case standing == tier.General:
			counts.General += d.count
		}
	}
	return nil
}
