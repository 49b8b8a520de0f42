package scene

// Update's arithmetic is four loops: composeNodes, multiplyAll, placeItems and boxAround.
// Each has a portable form here, and a vector form where there is one for the CPU.

// nodeJob sets world to parent times local.
type nodeJob struct {
	world, parent *affine
	local         *Transform
}

// productJob sets product to left times right.
type productJob struct{ product, left, right *affine }

// itemJob sets an item's bounds from its mesh's, and the state bits that follow from world.
type itemJob struct {
	bounds *extent
	state  *uint32
	world  *affine
	local  *extent
}

// batchSize keeps what a batch touches in the first-level cache.
const batchSize = 64

// batch collects jobs, so that the loops need know nothing of pages and lists.
// Nodes are computed in the order added, and before the items.
type batch struct {
	nodeCount, itemCount int
	branches             bool // or else leaves, of which none is another's parent
	indices              [batchSize]uint32
	nodes                [batchSize]nodeJob
	items                [batchSize]itemJob
}

// aboveRoot stands in for the world matrix of the root's parent.
var aboveRoot = identity()

// addNode adds a node and its items.
func (b *batch) addNode(s *Scene, p *nodePage, slot uint32) {
	if b.nodeCount == batchSize {
		b.flush(s)
	}
	world, parent := &p.world[slot], &aboveRoot
	if index := p.parent[slot]; index != none {
		parent = s.worldOf(index)
	}
	node := &b.nodes[b.nodeCount]
	node.world, node.parent, node.local = world, parent, &p.local[slot]
	b.indices[b.nodeCount] = p.first + slot
	b.nodeCount++

	for index := p.firstItem[slot]; index != none; {
		p, slot := s.itemAt(index)
		if p.source[slot]&sourceSkinned == 0 {
			if b.itemCount == batchSize {
				b.flush(s)
			}
			item := &b.items[b.itemCount]
			item.bounds, item.state, item.world, item.local = &p.bounds[slot], &p.state[slot], world, &s.surfaceAt(p, slot).bounds
			b.itemCount++
			s.itemMoved(index)
		}
		index = p.next[slot]
	}
}

func (b *batch) flush(s *Scene) {
	nodes := b.nodes[:b.nodeCount]
	composeNodes(nodes)
	far := s.anyFar.Load()
	for i := 0; b.branches && !far && i < len(nodes); i++ {
		if far = s.isFar(nodes[i].world); far {
			s.anyFar.Store(true)
		}
	}
	for i := 0; far && i < len(nodes); i++ {
		if b.branches { // its parent may have been sharpened since
			composeNodes(nodes[i : i+1])
		}
		s.sharpen(s.nodeAt(b.indices[i]))
	}
	placeItems(b.items[:b.itemCount])
	b.nodeCount, b.itemCount = 0, 0
}

func composeNodesPortable(jobs []nodeJob) {
	var local affine
	for _, job := range jobs {
		compose(&local, job.local)
		multiply(job.world, job.parent, &local)
	}
}

func multiplyAllPortable(jobs []productJob) {
	for _, job := range jobs {
		multiply(job.product, job.left, job.right)
	}
}

func placeItemsPortable(jobs []itemJob) {
	for _, job := range jobs {
		job.bounds.transform(job.world, job.local)
		det := determinant(job.world)
		setPlacement(job.state, det < 0, det == 0 && collapses(job.world) || !job.bounds.finite())
	}
}

// boxAroundPortable grows box to hold the bounds whose state lets them be drawn.
func boxAroundPortable(box *Box, bounds []extent, states []uint32) {
	for i, state := range states {
		if state > stateGroup {
			continue
		}
		e := &bounds[i]
		for axis := range 3 {
			if low := e.center[axis] - e.half[axis]; low < box.Min[axis] {
				box.Min[axis] = low
			}
			if high := e.center[axis] + e.half[axis]; high > box.Max[axis] {
				box.Max[axis] = high
			}
		}
	}
}
