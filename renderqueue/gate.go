package renderqueue

import (
	"fmt"
	"slices"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// Policy says what a pass does about an item whose PSO or textures are pending.
type Policy uint8

// The policies.
const (
	// Wait holds the frame until they are ready.
	Wait Policy = iota
	// Skip waits until the frame's deadline, then leaves the item out.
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

// backlogForUbershader is how many pending PSOs make it worth building an
// ubershader ahead of them: it costs about as much as they do.
const backlogForUbershader = 4

// WaitForHlmsJobs is the gate. It waits as the policy says, for this queue's PSOs
// and no others, and settles what each item is drawn with. It stands outside passes.
func (q *Queue) WaitForHlmsJobs() error {
	p, r := q.pass, q.pass.stage.resources
	if err := p.ladder.waitForLastRung(p); err != nil {
		return err
	}
	forced := r.frame.ForceFallback && p.policy == Fallback
	patient := p.policy == Wait || forced

	uploads := &r.uploads
	if patient || r.number == 0 {
		uploads = nil
	}
	loaded := true
	clear(q.waitList)
	q.waitList = q.waitList[:0]
	for _, b := range q.bindings {
		if b.own == nil {
			continue
		}
		r.wantMesh(b.drawable.mesh)
		if _, err := b.drawable.mesh.upload(r.device, uploads); err != nil {
			return err
		}
		h, m := p.aim(b, forced)
		if h != nil && h.Pending() {
			q.waitList = append(q.waitList, h)
		}
		loaded = m.load(r) && loaded
	}

	if err := q.wait(patient, loaded, forced); err != nil {
		return err
	}
	pending := q.countPending()
	r.counts.Pending += pending
	if p.policy == Fallback && pending >= backlogForUbershader {
		q.promoteUbershaders()
	}
	for i, b := range q.bindings {
		if err := p.choose(b, patient, forced); err != nil {
			return err
		}
		if !forced && p.mayImprove(b) {
			r.counts.Unsettled = true
		}
		switch items := int(q.itemsIn[q.groups[i]]); {
		case b.material == nil || p.Desc.Caster:
		case b.choice.handle == nil:
			r.counts.Skipped += items
		case b.choice.handle != b.own:
			r.counts.Fallback += items
		}
	}
	return nil
}

// mayImprove reports that a binding is drawn with less than the best rung that has not failed.
func (p *Pass) mayImprove(b *binding) bool {
	rungs := []*pso.Handle{b.own, b.general, b.plain}
	if p.policy != Fallback || b.own == nil || b.material.datablock.NoFallback {
		rungs = rungs[:1]
	}
	for _, h := range rungs {
		if h != nil && h.Err() == nil {
			return h != b.choice.handle
		}
	}
	return false
}

// Wait is a gate that always waits, for handles that have been queued.
func (r *Resources) Wait(handles ...*pso.Handle) error {
	if !slices.ContainsFunc(handles, (*pso.Handle).Pending) {
		return nil
	}
	start := time.Now()
	defer func() { r.counts.Wait += time.Since(start) }()
	return r.pool.Wait(r.frame.Context, handles...)
}

// aim returns what the gate would like to draw a binding with.
func (p *Pass) aim(b *binding, forced bool) (*pso.Handle, *material) {
	r := p.stage.resources
	switch {
	case !forced:
		return b.own, b.material
	case b.general != nil:
		return b.general, b.material.general(r)
	default:
		return b.plain, b.material // for the mean colours of its textures
	}
}

func (q *Queue) wait(patient, loaded, forced bool) error {
	p, r := q.pass, q.pass.stage.resources
	if len(q.waitList) == 0 && (loaded || !patient) {
		return nil
	}
	start := time.Now()
	if !patient && !start.Before(r.frame.Deadline) && r.pool.Workers() > 0 {
		return nil
	}
	defer func() { r.counts.Wait += time.Since(start) }()
	if !patient {
		return r.pool.WaitUntil(r.frame.Context, r.frame.Deadline, q.waitList...)
	}

	// Textures first: they need this thread, and the workers go on meanwhile.
	next := 0
	err := r.waitForTextures(r.frame.Context, func() bool {
		for ; next < len(q.bindings); next++ {
			if b := q.bindings[next]; b.own != nil {
				if _, m := p.aim(b, forced); !m.load(r) {
					return false
				}
			}
		}
		return true
	})
	if err != nil {
		return err
	}
	return r.pool.Wait(r.frame.Context, q.waitList...)
}

// countPending counts the distinct handles of the wait list that are still pending.
func (q *Queue) countPending() int {
	q.waitList = slices.DeleteFunc(q.waitList, func(h *pso.Handle) bool { return !h.Pending() })
	slices.SortFunc(q.waitList, func(a, b *pso.Handle) int {
		first, second := a.Key(), b.Key()
		return slices.Compare(first[:], second[:])
	})
	return len(slices.Compact(q.waitList))
}

// promoteUbershaders makes urgent those that enough pending surfaces would use.
func (q *Queue) promoteUbershaders() {
	clear(q.demand)
	for _, b := range q.bindings {
		if b.general == nil || !b.general.Pending() || !b.own.Pending() {
			continue
		}
		if q.demand[b.general]++; q.demand[b.general] == backlogForUbershader {
			q.pass.stage.resources.pool.Queue(b.general, pso.Urgent)
		}
	}
}

// choose climbs down the ladder until a rung is ready.
func (p *Pass) choose(b *binding, patient, forced bool) (err error) {
	r := p.stage.resources
	b.choice = choice{}
	if b.own == nil || !b.drawable.mesh.whole {
		return nil
	}
	rationed := !patient && r.number > 0
	usable := func(h *pso.Handle, m *material) bool {
		if h.Err() != nil {
			use := p.use(b, h)
			if h != b.own {
				use = p.ladder.use(p, h)
			}
			r.checkFailure(use)
		}
		return h.Pipeline() != nil && m.load(r) && (!m.datablock.Refracts || !p.RefractionPending) &&
			(!rationed || r.rationer.allows(h))
	}

	switch {
	case !forced && usable(b.own, b.material):
		b.choice = choice{handle: b.own, material: b.material, inputs: len(p.Desc.Textures)}
	case p.policy != Fallback || b.material.datablock.NoFallback:
		return nil
	default:
		if b.choice = p.fallBack(b, usable); b.choice.handle == nil {
			return nil
		}
	}
	if b.choice.geometry, err = b.drawable.geometry(r); err != nil {
		return err
	}
	return b.choice.material.writeUniforms(r)
}

func (p *Pass) fallBack(b *binding, usable func(*pso.Handle, *material) bool) choice {
	r := p.stage.resources
	if h := p.ladder.general(p, b); h != nil {
		r.pool.Queue(h, pso.Predicted)
		if !h.Pending() {
			if standIn := b.material.general(r); usable(h, standIn) {
				return choice{handle: h, material: standIn, inputs: len(p.Desc.Textures)}
			}
		}
	}
	if h := p.ladder.plain(p, b); h != nil {
		r.pool.Queue(h, pso.Urgent)
		if h.Pipeline() != nil {
			return choice{handle: h, material: b.material.lastRung(r)}
		}
	}
	return choice{}
}
