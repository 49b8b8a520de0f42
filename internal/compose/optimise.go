package compose

import (
	"maps"
	"slices"

	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
)

// placedBatch is a batch and its place in the plan.
type placedBatch struct {
	*batch
	instance *execgraph.Instance
}

func batchesOf(plan *execgraph.Plan) []placedBatch {
	var batches []placedBatch
	for _, instance := range plan.Instances() {
		if b, ok := execgraph.Payload[*batch](instance.Node()); ok && instance.Node().Kind() == kindBatch {
			batches = append(batches, placedBatch{b, instance})
		}
	}
	slices.SortFunc(batches, func(a, b placedBatch) int { return a.first().index - b.first().index })
	return batches
}

// effects returns the targets whose earlier contents a batch reads, and those that
// it writes. Whatever it writes and does not read, it replaces.
func (b *batch) effects() (reads, writes []*target) {
	first := b.first()
	if first.warmUp {
		return nil, nil
	}
	usesDepth := false
	for _, p := range b.passes {
		reads = append(reads, p.reads...)
		usesDepth = usesDepth || p.queuePass() != nil || p.custom != nil
	}
	l := b.load()
	if first.color != nil {
		writes = append(writes, first.color)
		if l.color == gpu.Keep || first.mayRest() {
			reads = append(reads, first.color)
		}
	}
	if first.depth != nil && (usesDepth || l.depth != gpu.Keep) {
		writes = append(writes, first.depth)
		if l.depth == gpu.Keep || first.mayRest() {
			reads = append(reads, first.depth)
		}
	}
	return reads, writes
}

// dropUnread is the global pass that removes batches whose results nobody reads.
func (c *Compositor) dropUnread(b *execgraph.PlanBuilder) error {
	in := c.current
	batches := batchesOf(b.Plan)
	for _, p := range in.passes {
		p.live = false
	}
	// What a frame needs at its start, the frame before needs at its end.
	carried := map[*target]bool{in.output: true}
	for known := 0; known < len(carried); {
		known = len(carried)
		for t := range markLive(batches, carried) {
			carried[t] = true
		}
	}
	for _, placed := range batches {
		if !placed.first().live {
			b.Drop(placed.instance)
		}
	}
	return nil
}

// markLive walks a frame backwards, marking the passes whose results are read and
// the results that are not. It returns what is needed at the frame's start.
func markLive(batches []placedBatch, atEnd map[*target]bool) map[*target]bool {
	needed := maps.Clone(atEnd)
	for _, b := range slices.Backward(batches) {
		reads, writes := b.effects()
		first := b.first()
		hasSideEffects := first.warmUp || first.custom != nil
		if !hasSideEffects && !slices.ContainsFunc(writes, func(t *target) bool { return needed[t] }) {
			continue
		}
		for _, p := range b.passes {
			p.live = true
		}
		unread := func(t *target) bool { return !hasSideEffects && slices.Contains(writes, t) && !needed[t] }
		b.discardColor, b.discardDepth = unread(first.color), unread(first.depth)
		for _, t := range writes {
			delete(needed, t)
		}
		for _, t := range reads {
			needed[t] = true
		}
	}
	return needed
}

// shareTargets is the global pass that lets transient targets share memory: those
// of one shape that a frame replaces before it reads them, and uses at different times.
func (c *Compositor) shareTargets(b *execgraph.PlanBuilder) error {
	in := c.current
	for _, t := range in.targets {
		t.used, t.alias = t == in.output, nil
	}
	type life struct {
		first, last int
		lasting     bool
	}
	lives := map[*target]*life{in.output: {lasting: true}}
	var order []*target
	for at, placed := range batchesOf(b.Plan) {
		reads, writes := placed.effects()
		for _, t := range slices.Concat(reads, writes) {
			if lives[t] == nil {
				lives[t] = &life{first: at, lasting: slices.Contains(reads, t)}
				order = append(order, t)
			}
			t.used, lives[t].last = true, at
		}
		// A quad neither reads nor writes its target's depth, but its PSO expects one.
		if first := placed.first(); first.depth != nil && !first.warmUp {
			first.depth.used = true
		}
	}

	var owners []*target
	for _, t := range order {
		if lives[t].lasting {
			continue
		}
		free := slices.IndexFunc(owners, func(owner *target) bool { return owner.shape == t.shape && lives[owner].last < lives[t].first })
		if free < 0 {
			owners = append(owners, t)
			continue
		}
		t.alias = owners[free]
		lives[t.alias].last = lives[t].last
	}
	return nil
}
