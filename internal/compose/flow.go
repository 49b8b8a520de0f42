package compose

import (
	"maps"
	"slices"

	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
)

// Each texture and buffer is a port of the graph, and each batch's execute node says
// which it reads and writes. What it writes and does not read, it replaces. The
// global passes below, and those of order.go, know nothing else of the passes.

// host stands for all that a custom pass may do. Every other batch reads it, so that
// none changes places with one.
var host = execgraph.NewPort[struct{}]("host")

// sceneContents stands for the scene, which each pass has done with by its gate.
var sceneContents = execgraph.NewPort[struct{}]("scene")

// ports returns what a batch reads and writes.
func (b *batch) ports() (reads, writes []execgraph.AnyPort) {
	first := b.first()
	if first.warmUp {
		return nil, nil
	}
	use := func(list *[]execgraph.AnyPort, port execgraph.AnyPort) {
		if !slices.Contains(*list, port) {
			*list = append(*list, port)
		}
	}
	draw := func(t *target, replaces bool) {
		if use(&writes, t.whole().port); !replaces || t != t.whole() || first.mayRest() {
			use(&reads, t.whole().port)
		}
	}
	usesDepth := false
	for _, p := range b.passes {
		for _, t := range p.reads {
			use(&reads, t.port)
		}
		for _, t := range p.writes {
			draw(t, true)
		}
		for _, buf := range p.readsBuffers {
			use(&reads, buf.port)
		}
		for _, buf := range p.writesBuffers {
			use(&writes, buf.port)
		}
		usesDepth = usesDepth || p.usesDepth()
	}
	l := b.load()
	for i, t := range first.colors() {
		if t != nil {
			draw(t, l.colorAt(i).action != gpu.Keep)
		}
	}
	if first.depth != nil && (usesDepth || l.depth != gpu.Keep || l.stencil != gpu.Keep) {
		draw(first.depth, l.depth != gpu.Keep && (l.stencil != gpu.Keep || !first.hasStencil()))
	}
	if first.writesScene {
		writes = append(writes, sceneContents)
	}
	if first.custom != nil {
		return reads, append(writes, host)
	}
	return append(reads, host), writes
}

// portSet is a set of textures and buffers.
type portSet map[execgraph.AnyPort]bool

// dropUnread is the global pass that removes batches whose results nobody reads.
func (c *Compositor) dropUnread(b *execgraph.PlanBuilder) error {
	in, executes := c.current, tasksOf(b.Plan, kindExecute)
	for _, p := range in.passes {
		p.live = false
	}
	// What a frame needs at its start, the frame before needs at its end.
	carried := portSet{in.output.port: true}
	for _, t := range in.sampled {
		carried[t.port] = true
	}
	for known := 0; known < len(carried); {
		known = len(carried)
		maps.Copy(carried, markLive(executes, carried))
	}
	for _, execute := range executes {
		if !batchOf(execute).first().live {
			b.Drop(execute.Parent())
		}
	}
	return nil
}

// markLive walks a frame backwards, marking the passes whose results are read and
// the results that are not. It returns what is needed at the frame's start.
func markLive(executes []*execgraph.Instance, atEnd portSet) portSet {
	needed := maps.Clone(atEnd)
	for _, execute := range slices.Backward(executes) {
		b, writes := batchOf(execute), execute.Writes()
		hasSideEffects := b.first().warmUp || slices.Contains(writes, execgraph.AnyPort(host))
		if !hasSideEffects && !slices.ContainsFunc(writes, func(port execgraph.AnyPort) bool { return needed[port] }) {
			continue
		}
		for _, p := range b.passes {
			p.live = true
		}
		b.unread = portSet{}
		for _, port := range writes {
			b.unread[port] = !hasSideEffects && !needed[port]
			delete(needed, port)
		}
		for _, port := range execute.Reads() {
			needed[port] = true
		}
	}
	return needed
}

// life is when a frame uses a port.
type life struct {
	users []*execgraph.Instance
	// first and last are places in the script's order.
	first, last int
	// lasting says that it is read before it is replaced.
	lasting bool
}

func livesOf(executes []*execgraph.Instance) map[execgraph.AnyPort]*life {
	lives := map[execgraph.AnyPort]*life{}
	for at, execute := range executes {
		reads := execute.Reads()
		for _, port := range slices.Concat(reads, execute.Writes()) {
			if lives[port] == nil {
				lives[port] = &life{first: at, lasting: slices.Contains(reads, port)}
			}
			lives[port].last, lives[port].users = at, append(lives[port].users, execute)
		}
	}
	return lives
}

// shareTargets is the global pass that lets transient targets share memory: those
// of one shape that a frame replaces before it reads them, and uses at different times.
func (c *Compositor) shareTargets(b *execgraph.PlanBuilder) error {
	in, executes := c.current, tasksOf(b.Plan, kindExecute)
	lives := livesOf(executes)
	for _, buf := range in.buffers {
		buf.used = lives[buf.port] != nil
	}
	var transient []*target
	for _, t := range in.targets {
		life := lives[t.port]
		if t.used, t.alias = life != nil || t == in.output, nil; life != nil && !life.lasting && !t.unshared {
			transient = append(transient, t)
		}
	}
	// A quad neither reads nor writes its target's depth, but its PSO expects one.
	for _, execute := range executes {
		if first := batchOf(execute).first(); first.depth != nil && !first.warmUp {
			first.depth.whole().used = true
		}
	}

	slices.SortStableFunc(transient, func(a, b *target) int { return lives[a.port].first - lives[b.port].first })
	var owners []*target
	tenants := map[*target]*life{}
	for _, t := range transient {
		own := lives[t.port]
		free := slices.IndexFunc(owners, func(owner *target) bool {
			return owner.shape == t.shape && owner.pinned == t.pinned && tenants[owner].last < own.first
		})
		if free < 0 {
			owners, tenants[t] = append(owners, t), own
			continue
		}
		t.alias = owners[free]
		for _, earlier := range tenants[t.alias].users {
			b.Connect(earlier, own.users[0])
		}
		tenants[t.alias] = own
	}
	return nil
}
