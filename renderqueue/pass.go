package renderqueue

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// Pass holds the PSO handle of each of a stage's surfaces, under one pass hash.
type Pass struct {
	// Desc is filled in by the owner before each Prepare. Inputs holds the
	// textures of Desc.Textures, and Refraction that of hlms.RefractionMap; only
	// Execute reads them.
	Desc       hlms.Pass
	Inputs     []gpu.Texture
	Refraction gpu.Texture
	// RefractionPending says that the opaque picture cannot be captured yet.
	RefractionPending bool

	stage  *Stage
	filter scene.Filter
	policy Policy
	hash   *hlms.Hash
	ladder ladder

	// bindings are indexed by scene.Surface.ID.
	bindings []*binding
	synced   syncState
	// revision rises when a binding is made, which may change the order of draws.
	revision uint64
	accepted int
	refracts bool

	listenerValues []mgl32.Vec4
	listenerBlock  buffer
}

// syncState is all that can outdate a pass's bindings.
type syncState struct {
	hash                *hlms.Hash
	surfaces, materials uint64
	predict             bool
}

// binding is one surface in one pass.
type binding struct {
	drawable *drawable
	// hash and version are the pass's and the datablock's, when it was made.
	hash    *hlms.Hash
	version uint64

	// material is nil for a surface that this pass does not draw.
	material *material
	layout   gpu.Layout
	bucket   bucket
	// own is nil if the datablock is not valid, and invalid then says why.
	own     *pso.Handle
	invalid error
	// general and plain are the lower rungs, once they have been looked up.
	general, plain *pso.Handle

	// choice is what the gate has settled on, for this frame.
	choice choice
}

// choice is a rung of the ladder. With no handle, the items are left out.
type choice struct {
	handle   *pso.Handle
	material *material
	geometry *gpu.Mesh
	// inputs counts the pass's textures, which come first in the PSO's slots.
	inputs int
}

// NewPass returns a pass that draws the surfaces which the filter accepts.
func (s *Stage) NewPass(filter scene.Filter) *Pass {
	return &Pass{stage: s, filter: filter}
}

// Prepare hashes the pass and brings its bindings up to date, after Stage.Sync.
func (p *Pass) Prepare(policy Policy) error {
	r := p.stage.resources
	hash, err := r.hlms.HashPass(&p.Desc, p.hash)
	if err != nil {
		return err
	}
	p.hash, p.policy = hash, policy
	if err := p.ladder.prepare(p); err != nil {
		return err
	}
	if now := (syncState{hash, p.stage.surfacesVersion, r.revision, r.frame.Predict}); now != p.synced {
		p.synced = now
		p.sync()
	}
	p.listenerValues = uniformValues(p.listenerValues[:0], p.Desc.Uniforms)
	return p.listenerBlock.write(r.device, gpu.UniformBuffer, gpu.Bytes(p.listenerValues))
}

// Empty reports that the stage has no surface for this pass.
func (p *Pass) Empty() bool { return p.accepted == 0 }

// Refracts reports that some surface of the pass reads the opaque picture.
func (p *Pass) Refracts() bool { return p.refracts }

func (p *Pass) sync() {
	r, old := p.stage.resources, p.bindings
	p.bindings, p.accepted, p.refracts = make([]*binding, len(p.stage.drawables)), 0, false
	for id, d := range p.stage.drawables {
		if d == nil || !p.filter.Accepts(d.surface) {
			continue
		}
		p.accepted++
		p.refracts = p.refracts || d.material.datablock.Refracts && !p.Desc.Caster
		if id < len(old) && old[id] != nil && old[id].drawable == d {
			if b := old[id]; b.hash == p.hash && b.version == d.material.version {
				p.bindings[id], old[id] = b, nil
			} else {
				p.binding(id)
			}
		}
		if r.frame.Predict {
			p.predict(p.binding(id))
		}
	}
	// Released last, so that a build which is still wanted is not cancelled.
	for _, b := range old {
		if b != nil && b.own != nil {
			r.pool.Release(b.own)
		}
	}
}

// binding returns the binding of a surface. On a miss it merges the renderable's
// hash with the pass's, and gets a handle that nothing has queued yet.
func (p *Pass) binding(id int) *binding {
	if b := p.bindings[id]; b != nil {
		return b
	}
	r, d := p.stage.resources, p.stage.drawables[id]
	b := &binding{drawable: d, hash: p.hash, version: d.material.version, material: d.material, layout: d.layout()}
	p.bindings[id] = b
	p.revision++
	if p.Desc.Caster {
		if b.material = d.material.forCasting(r); b.material == nil {
			return b
		}
		if caster := b.material.datablock; len(caster.Uniforms)+len(caster.Textures)+len(caster.Pieces) == 0 {
			b.layout &^= gpu.WithExtra
		}
	}
	b.bucket = bucketOf(b.material.datablock)
	if b.own, b.invalid = r.handle(p.hash, b.renderable(b.material.datablock)); b.invalid != nil {
		r.reportFailure(failureKey{invalid: d.material}, p.use(b, nil), b.invalid)
	}
	return b
}

func (b *binding) renderable(d *hlms.Datablock) hlms.Renderable {
	surface := b.drawable.surface
	return hlms.Renderable{Datablock: d, Layout: b.layout, Topology: surface.Mesh.Topology, Tag: surface.Tag}
}

func (r *Resources) handle(pass *hlms.Hash, renderable hlms.Renderable) (*pso.Handle, error) {
	hash, err := r.hlms.HashRenderable(renderable)
	if err != nil {
		return nil, err
	}
	request, err := r.hlms.Merge(pass, hash)
	if err != nil {
		return nil, err
	}
	return r.pool.Handle(request), nil
}

// predict starts on all that a binding needs, and reports whether it is done.
func (p *Pass) predict(b *binding) (done bool) {
	if b.own == nil {
		return true
	}
	r := p.stage.resources
	r.pool.Queue(b.own, pso.Predicted)
	r.wantMesh(b.drawable.mesh)
	return b.material.preload(r) && b.drawable.mesh.whole && !b.own.Pending()
}

// Preload has the meshes and textures of every bound surface uploaded.
func (p *Pass) Preload() {
	for _, b := range p.bindings {
		if b != nil && b.own != nil {
			p.stage.resources.wantMesh(b.drawable.mesh)
			b.material.preload(p.stage.resources)
		}
	}
}

// Await starts on a surface's PSO and uploads, and reports whether they are
// done, with the error of a PSO that failed.
func (p *Pass) Await(surface *scene.Surface) (done bool, err error) {
	if p.hash == nil || !p.filter.Accepts(surface) {
		return true, nil
	}
	if surface.ID >= len(p.bindings) || p.stage.drawables[surface.ID] == nil || p.stage.drawables[surface.ID].surface != surface {
		return false, nil // the next Prepare will see it
	}
	b := p.binding(surface.ID)
	if b.invalid != nil {
		return true, &Failure{Use: p.use(b, nil), Err: b.invalid}
	}
	if b.own != nil && b.own.Err() != nil {
		return true, &Failure{Use: p.use(b, b.own), Err: b.own.Err()}
	}
	return p.predict(b), nil
}

// Collect visits the PSO of every surface of the pass, in view or not, and with
// fallbacks those of the lower rungs too. It queues nothing.
func (p *Pass) Collect(fallbacks bool, visit func(Use)) {
	for id, d := range p.stage.drawables {
		if d == nil || !p.filter.Accepts(d.surface) {
			continue
		}
		b := p.binding(id)
		if b.own == nil {
			continue
		}
		visit(p.use(b, b.own))
		if fallbacks && !b.material.datablock.NoFallback {
			for _, h := range [...]*pso.Handle{p.ladder.general(p, b), p.ladder.plain(p, b)} {
				if h != nil {
					visit(p.ladder.use(p, h))
				}
			}
		}
	}
	if fallbacks {
		p.ladder.collect(p, visit)
	}
}

func (p *Pass) use(b *binding, h *pso.Handle) Use {
	surface := b.drawable.surface
	return Use{Handle: h, Material: surface.Datablock.Name, Mesh: surface.Mesh.Name, Pass: p.Desc.Name}
}

// Release lets go of the pass's PSOs. Its queues must have been released.
func (p *Pass) Release() {
	r := p.stage.resources
	for _, b := range p.bindings {
		if b != nil && b.own != nil {
			r.pool.Release(b.own)
		}
	}
	p.ladder.release(r)
	p.listenerBlock.release()
	*p = Pass{stage: p.stage, filter: p.filter}
}
