package renderqueue

import (
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// instanceChunk is how many instances one parallel step gathers.
const instanceChunk = 8192

// Queue is one view of a pass, with its command buffer. While the scene, the view
// and the bindings stay the same, so does the command buffer, at no cost.
type Queue struct {
	pass *Pass

	view         scene.View
	sceneVersion uint64
	passRevision uint64
	culled       bool
	// stale says that the command buffer is behind visible.
	stale bool

	culler  scene.Culler
	visible []scene.Visible
	// groups are those with visible items, and itemsIn counts them by group.
	groups  []uint32
	itemsIn []uint32
	// bindings are those of the groups. waitList and demand are scratch for the gate.
	bindings []*binding
	waitList []*pso.Handle
	demand   map[*pso.Handle]int

	sorter    sorter
	draws     []draw
	instances []gpu.Instance
	gather    func(chunk int)
	uploaded  bool

	instanceBuffer buffer
	block          passBlock
}

// draw is one command: a run of instances of a surface. It names the binding,
// not the pipeline, which may not exist yet.
type draw struct {
	binding      *binding
	mirrored     bool
	first, count int
}

// NewQueue returns a queue for one view of the pass.
func (p *Pass) NewQueue() *Queue {
	q := &Queue{pass: p, demand: map[*pso.Handle]int{}}
	q.gather = func(chunk int) {
		start := chunk * instanceChunk
		end := min(start+instanceChunk, len(q.instances))
		p.stage.scene.WriteInstances(q.instances[start:end], q.sorter.items[start:end])
	}
	return q
}

// Cull finds the items in view. Any thread may call it, after Pass.Prepare.
func (q *Queue) Cull(view *scene.View, parallel scene.Parallel) {
	s := q.pass.stage.scene
	if q.culled && q.view == *view && q.sceneVersion == s.Version() {
		return
	}
	q.view, q.sceneVersion, q.culled, q.stale = *view, s.Version(), true, true
	q.visible = q.culler.Cull(s, view, q.pass.filter, parallel)

	for _, group := range q.groups {
		q.itemsIn[group] = 0
	}
	q.groups = q.groups[:0]
	q.itemsIn = extend(q.itemsIn, 2*len(q.pass.bindings))
	for i := range q.visible {
		group := q.visible[i].Group
		if q.itemsIn[group] == 0 {
			q.groups = append(q.groups, group)
		}
		q.itemsIn[group]++
	}
}

// Resolve asks for the PSO of each visible item. It never waits.
func (q *Queue) Resolve() {
	p, r := q.pass, q.pass.stage.resources
	if p.policy == Fallback && !p.ladder.built {
		// Ahead of the items' own PSOs, which the gate must not wait behind.
		for _, group := range q.groups {
			p.ladder.include(p, p.binding(int(group>>1)))
		}
	}
	q.bindings = q.bindings[:0]
	for _, group := range q.groups {
		b := p.binding(int(group >> 1))
		q.bindings = append(q.bindings, b)
		switch {
		case b.own == nil:
		case r.frame.ForceFallback && p.policy == Fallback:
			for _, h := range [...]*pso.Handle{p.ladder.general(p, b), p.ladder.plain(p, b)} {
				if h != nil {
					r.pool.Queue(h, pso.Urgent)
				}
			}
		default:
			if stall := r.pool.Need(b.own); stall != pso.NoStall {
				r.reportStall(p.use(b, b.own), stall)
			}
			b.material.load(r)
		}
	}
}

// Sort orders the items: by render queue; then opaque ones by PSO and from front
// to back; then those that refract, and those that blend, from back to front.
// Any thread may call it, once every queue of the pass has been resolved.
func (q *Queue) Sort() {
	if q.passRevision != q.pass.revision {
		q.passRevision, q.stale = q.pass.revision, true
	}
	if q.stale {
		q.sorter.sort(q)
	}
}

// Record writes the command buffer, with one instanced draw for each run of equal
// items. Any thread may call it, after Sort.
func (q *Queue) Record(parallel scene.Parallel) {
	if !q.stale {
		return
	}
	q.stale, q.uploaded = false, false
	clear(q.draws)
	q.draws = q.draws[:0]
	groups := q.sorter.groups
	for first := 0; first < len(groups); {
		end := first + 1
		for end < len(groups) && groups[end] == groups[first] {
			end++
		}
		group := groups[first]
		q.draws = append(q.draws, draw{binding: q.pass.bindings[group>>1], mirrored: group&1 == 1, first: first, count: end - first})
		first = end
	}

	q.instances = resize(q.instances, len(groups))
	chunks := (len(groups) + instanceChunk - 1) / instanceChunk
	if parallel != nil && chunks > 1 {
		parallel(chunks, q.gather)
		return
	}
	for chunk := range chunks {
		q.gather(chunk)
	}
}

// Upload writes the instances, and the bytes of gpu.PassBlock as far as shaders
// read them. It stands outside passes.
func (q *Queue) Upload(block []byte) error {
	device := q.pass.stage.resources.device
	if !q.uploaded {
		if err := q.instanceBuffer.write(device, gpu.VertexBuffer, gpu.Bytes(q.instances)); err != nil {
			return err
		}
		q.uploaded = true
	}
	return q.block.write(device, block)
}

// Release frees the queue's buffers.
func (q *Queue) Release() {
	q.instanceBuffer.release()
	q.block.release()
	q.uploaded = false
}

// passBlock is gpu.PassBlock. It has the size that shaders declare, however little is written.
type passBlock struct {
	buffer gpu.Buffer
}

func (b *passBlock) write(device gpu.Device, block []byte) (err error) {
	if len(block) > shading.PassBlockSize {
		return fmt.Errorf("the pass block has %d bytes, and the limit is %d", len(block), shading.PassBlockSize)
	}
	if b.buffer == nil {
		if b.buffer, err = device.NewBuffer(gpu.UniformBuffer, shading.PassBlockSize); err != nil {
			return err
		}
	}
	b.buffer.Write(0, block)
	return nil
}

func (b *passBlock) release() {
	if b.buffer != nil {
		b.buffer.Release()
	}
	b.buffer = nil
}

// resize returns a slice of length n, whose contents mean nothing.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// extend returns s with zeros added, if it is shorter than n.
func extend[T any](s []T, n int) []T {
	if len(s) >= n {
		return s
	}
	return append(s, make([]T, n-len(s))...)
}
