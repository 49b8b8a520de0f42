package renderqueue

import "github.com/kiln-render/kiln/internal/tier"

// formers remembers how items looked, for those that have moved to a binding which
// is not ready: by a change of datablock, of its contents, or of the pass.
type formers struct {
	// byItem is indexed by scene.Visible.Item, and items lists its entries that are set.
	byItem []*tier.Binding
	items  []uint32
	// buckets has, for each group with former looks, the one that suits them all and its own.
	buckets map[uint32]bucket
	// shown is scratch, indexed like byItem.
	shown []*tier.Binding
}

// recallFormers reads the last frame's draws, before Sort replaces them.
func (q *Queue) recallFormers(settled bool) {
	f := &q.formers
	q.stale = q.stale || len(f.items) > 0
	for _, item := range f.items {
		f.byItem[item] = nil
	}
	f.items = f.items[:0]
	clear(f.buckets)
	if settled || q.pass.tier.Patient() || len(q.visible) == 0 {
		return
	}

	size := int(q.visible[len(q.visible)-1].Item) + 1
	f.shown, f.byItem = extend(f.shown, size), extend(f.byItem, size)
	defer clear(f.shown)
	for _, d := range q.draws {
		for _, item := range q.sorter.items[d.first : d.first+d.count] {
			if int(item) < size {
				f.shown[item] = d.shown
			}
		}
	}
	for _, v := range q.visible {
		former, b := f.shown[v.Item], q.bindingOf(v.Group)
		if former == nil || former == b || b.Settled() || q.pass.stage.Scene.AddedSince(v.Item, q.shownVersion) ||
			!former.Keep(q.footprints.of(v.Group)) {
			continue
		}
		if f.buckets == nil {
			f.buckets = map[uint32]bucket{}
		}
		f.byItem[v.Item], f.items, q.stale = former, append(f.items, v.Item), true
		shared, ok := f.buckets[v.Group]
		if !ok {
			shared = q.pass.bucketOf(b.Datablock())
		}
		f.buckets[v.Group] = shared.with(q.pass.bucketOf(former.Look.Datablock()))
	}
}

// run returns the former binding of the first item, and how many in a row share it.
func (f *formers) run(items []uint32) (former *tier.Binding, count int) {
	if len(f.items) == 0 {
		return nil, len(items)
	}
	for former = f.byItem[items[0]]; count < len(items) && f.byItem[items[count]] == former; {
		count++
	}
	return former, count
}
