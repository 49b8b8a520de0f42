package compositor

import (
	"slices"

	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
)

// fuse is the partition pass. It joins a clear to the next pass's load, and
// passes on one target, so that each run costs the device one pass.
type fuse struct {
	runs []run
}

type run struct {
	batch *batch
	nodes []*execgraph.Node
}

func (f *fuse) Init(t *execgraph.Topology) bool { return t.Name() == kindNode }

func (f *fuse) Run(n *execgraph.Node) {
	next, ok := execgraph.Payload[*batch](n)
	if !ok {
		return
	}
	if len(f.runs) == 0 || !f.runs[len(f.runs)-1].batch.accepts(next.first()) {
		f.runs = append(f.runs, run{batch: new(batch)})
	}
	r := &f.runs[len(f.runs)-1]
	r.batch.passes, r.nodes = append(r.batch.passes, next.passes...), append(r.nodes, n)
}

func (f *fuse) Commit(b *execgraph.Builder) error {
	for _, r := range f.runs {
		if len(r.nodes) > 1 {
			b.Replace(r.nodes, r.batch.spec())
		}
	}
	return nil
}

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
		if l.color == gpu.Keep || first.numInitial > 0 {
			reads = append(reads, first.color)
		}
	}
	if first.depth != nil && (usesDepth || l.depth != gpu.Keep) {
		writes = append(writes, first.depth)
		if l.depth == gpu.Keep || first.numInitial > 0 {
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

// markLive walks a frame backwards, and returns what is needed at its start.
func markLive(batches []placedBatch, atEnd map[*target]bool) map[*target]bool {
	needed := map[*target]bool{}
	for t := range atEnd {
		needed[t] = true
	}
	for _, b := range slices.Backward(batches) {
		reads, writes := b.effects()
		hasSideEffects := b.first().warmUp || b.first().custom != nil
		if !hasSideEffects && !slices.ContainsFunc(writes, func(t *target) bool { return needed[t] }) {
			continue
		}
		for _, p := range b.passes {
			p.live = true
		}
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
			lives[t].last = at
		}
	}

	var owners []*target
	for _, t := range order {
		if t.alias = nil; lives[t].lasting {
			continue
		}
		free := slices.IndexFunc(owners, func(owner *target) bool { return owner.shape == t.shape && lives[owner].last < lives[t].first })
		if free < 0 {
			owners = append(owners, t)
			continue
		}
		t.release()
		t.alias = owners[free]
		lives[t.alias].last = lives[t].last
	}
	return nil
}

// interleave is the global pass that frees passes from the script's order, which
// only their executions need. Passes then cull and sort side by side, and all have
// asked for their PSOs before the first gate waits.
func interleave(b *execgraph.PlanBuilder) error {
	byKind := map[string][]*execgraph.Instance{}
	for _, instance := range b.Instances() {
		kind := instance.Node().Kind()
		byKind[kind] = append(byKind[kind], instance)
	}
	executes := inOrder(byKind[kindExecute])
	for _, outer := range slices.Concat(byKind[kindNode], byKind[kindBatch]) {
		for _, next := range slices.Clone(outer.Successors()) {
			if next.Node().Kind() == outer.Node().Kind() {
				b.Disconnect(outer, next)
			}
		}
	}
	for _, prepare := range byKind[kindPrepare] {
		for _, node := range byKind[kindNode] {
			b.Connect(prepare, node)
		}
	}
	for i := 1; i < len(executes); i++ {
		b.Connect(executes[i-1], executes[i])
	}
	// Through the last resolve, so that the edges do not grow with the square of the passes.
	resolves := inOrder(byKind[kindResolve])
	for i := 1; i < len(resolves); i++ {
		b.Connect(resolves[i-1], resolves[i])
	}
	for _, gate := range byKind[kindGate] {
		b.Connect(resolves[len(resolves)-1], gate)
	}
	return nil
}

// inOrder sorts tasks into the order of their passes in the script.
func inOrder(tasks []*execgraph.Instance) []*execgraph.Instance {
	position := func(task *execgraph.Instance) int {
		if p, ok := execgraph.Payload[*pass](task.Parent().Node()); ok {
			return p.index
		}
		b, _ := execgraph.Payload[*batch](task.Parent().Node())
		return b.first().index
	}
	slices.SortFunc(tasks, func(a, b *execgraph.Instance) int { return position(a) - position(b) })
	return tasks
}

// sceneWritesFirst is the global pass that keeps users' scene writes out of the
// middle of a frame. One that is not ordered after the workspace runs before it.
func sceneWritesFirst(b *execgraph.PlanBuilder) error {
	workspace := b.Root().Find(WorkspaceNode)
	if workspace == nil {
		return nil
	}
	later := map[*execgraph.Instance]bool{workspace: true}
	for queue := []*execgraph.Instance{workspace}; len(queue) > 0; queue = queue[1:] {
		for _, next := range queue[0].Successors() {
			if !later[next] {
				later[next], queue = true, append(queue, next)
			}
		}
	}
	for _, top := range b.Root().Children() {
		if !later[top] && writesScene(top) {
			b.Connect(top, workspace)
		}
	}
	return nil
}

func writesScene(instance *execgraph.Instance) bool {
	return instance.Hints()&execgraph.SceneWrite != 0 || slices.ContainsFunc(instance.Children(), writesScene)
}
