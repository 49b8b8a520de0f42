package renderqueue

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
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
	// bindings are those of the groups, and waitList is scratch for the gate.
	bindings   []*tier.Binding
	waitList   []*pso.Handle
	resolveErr error
	footprints footprints
	formers    formers
	// shownVersion is the scene's, when the gate last settled the draws.
	shownVersion uint64

	sorter    sorter
	draws     []draw
	steps     []Step
	instances []gpu.Instance
	gather    func(chunk int)
	uploaded  bool
	// rigid says that some skinned item is drawn without its joints.
	rigid    bool
	itemData itemData

	instanceBuffer   residency.Buffer
	block, veilBlock passBlock
}

// draw is one command: a run of instances of a surface. It names the binding,
// not the pipeline, which may not exist yet.
type draw struct {
	binding *tier.Binding
	// former, unless nil, drew these items before, and shown is the one of the two that the gate chose.
	former, shown      *tier.Binding
	bucket             bucket
	mirrored, twoSided bool
	first, count       int
}

// NewQueue returns a queue for one view of the pass.
func (p *Pass) NewQueue() *Queue {
	q := &Queue{pass: p}
	q.gather = func(chunk int) {
		start := chunk * instanceChunk
		end := min(start+instanceChunk, len(q.instances))
		p.stage.Scene.WriteInstances(q.instances[start:end], q.sorter.items[start:end])
	}
	return q
}

// Cull finds the items in view. Any thread may call it, after Pass.Prepare.
func (q *Queue) Cull(view *scene.View, parallel scene.Parallel) {
	s := q.pass.stage.Scene
	if q.culled && q.view == *view && q.sceneVersion == s.Version() {
		return
	}
	q.view, q.sceneVersion, q.culled, q.stale = *view, s.Version(), true, true
	q.footprints.known = unmeasured
	q.visible = q.culler.Cull(s, view, q.pass.filter, parallel)

	for _, group := range q.groups {
		q.itemsIn[group] = 0
	}
	q.groups = q.groups[:0]
	q.itemsIn = extend(q.itemsIn, 2*q.pass.tier.Surfaces())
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
	q.pass.tier.RefractionPending = q.pass.RefractionPending
	clear(q.bindings)
	q.bindings = q.bindings[:0]
	settled := true
	for _, group := range q.groups {
		b := q.bindingOf(group)
		q.bindings, settled = append(q.bindings, b), b.Settled() && settled
	}
	q.measure(settled)
	q.resolveErr = q.need()
	q.recallFormers(settled)
}

func (q *Queue) bindingOf(group uint32) *tier.Binding { return q.pass.tier.Binding(int(group >> 1)) }

func (q *Queue) need() error {
	for i, b := range q.bindings {
		if err := b.Need(q.footprints.of(q.groups[i])); err != nil {
			return err
		}
	}
	return nil
}

// Sort orders the items: by render queue; then opaque ones by PSO and from front
// to back; then the rest from back to front, where they overlap.
// Any thread may call it, once every queue of the pass has been resolved.
func (q *Queue) Sort() {
	if revision := q.pass.tier.Revision(); revision != q.passRevision {
		q.passRevision, q.stale = revision, true
	}
	if q.stale {
		clear(q.draws)
		q.draws = q.draws[:0]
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
	groups, stretches := q.sorter.groups, q.sorter.stretches
	q.steps = q.steps[:0]
	for first, end := 0, 0; first < len(groups); {
		if len(stretches) > 0 && stretches[0].item == first {
			q.steps, stretches = append(q.steps, Step{First: len(q.draws), Veils: stretches[0].veils}), stretches[1:]
		}
		limit := len(groups)
		if len(stretches) > 0 {
			limit = stretches[0].item
		}
		for end < limit && groups[end] == groups[first] {
			end++
		}
		group := groups[first]
		state := &q.sorter.byGroup[group]
		d := draw{binding: q.bindingOf(group), bucket: state.bucket, mirrored: group&1 == 1, twoSided: state.twoSided, first: first}
		d.former, d.count = q.formers.run(q.sorter.items[first:end])
		d.shown = cmp.Or(d.former, d.binding) // for the next frame, should this one end before the gate
		q.draws = append(q.draws, d)
		first += d.count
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
	p := q.pass
	for i, texture := range p.Inputs[:min(len(p.Inputs), len(p.Desc.Textures))] {
		p.inputs[p.Desc.Textures[i].Name] = texture
	}
	if err := p.resources.makeNothingBehind(); err != nil {
		return err
	}
	if q.rigid {
		q.stiffen()
	}
	if err := q.uploadInstances(); err != nil {
		return err
	}
	return q.block.write(p.resources, block)
}

func (q *Queue) uploadInstances() (err error) {
	instances := q.instances
	if q.itemData.wanted {
		instances, err = q.fillItems()
	} else if q.uploaded {
		return nil
	}
	if err == nil {
		err = q.instanceBuffer.Write(q.pass.resources.tiers.Residency, gpu.VertexBuffer|gpu.PerFrame, gpu.Bytes(instances))
	}
	q.uploaded = err == nil && !q.itemData.wanted
	return err
}

// UploadVeils is Upload for the block that the draws of a [Step] with Veils read in their layer.
func (q *Queue) UploadVeils(block []byte) error { return q.veilBlock.write(q.pass.resources, block) }

// stiffen has the rigid draws follow their first joints, for this frame.
func (q *Queue) stiffen() {
	joints := q.pass.stage.Scene.Joints()
	for _, d := range q.draws {
		if d.shown.Look.Rigid {
			for i := d.first; i < d.first+d.count; i++ {
				q.instances[i] = joints[int(q.instances[i][0][0])]
			}
		}
	}
	q.rigid, q.uploaded, q.stale = false, false, true
}

// Release frees the queue's buffers.
func (q *Queue) Release() {
	q.instanceBuffer.Release()
	q.itemData.table.Release()
	q.block.Release()
	q.veilBlock.Release()
	q.uploaded = false
}

// passBlock is gpu.PassBlock. It has the size that shaders declare, however little is written.
type passBlock struct{ residency.Buffer }

func (b *passBlock) write(r *Resources, block []byte) error {
	if len(block) > shading.PassBlockSize {
		return fmt.Errorf("the pass block has %d bytes, and the limit is %d", len(block), shading.PassBlockSize)
	}
	const kind = gpu.UniformBuffer | gpu.PerFrame
	if err := b.Reserve(r.tiers.Residency, kind, shading.PassBlockSize); err != nil {
		return err
	}
	return b.Write(r.tiers.Residency, kind, block)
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
