package tier

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
)

// Binding is one surface in one pass.
type Binding struct {
	// Look is what Choose has settled on.
	Look Look

	tiers    *Tiers
	pass     *Pass
	drawable *drawable
	// These are the pass's and the datablock's, when the binding was made.
	hash    *hlms.Hash
	feeds   *feeds
	inputs  int
	mode    Mode
	version uint64

	layout gpu.Layout
	// own has no params for a surface that the pass does not draw, and no shader for
	// one that is invalid. general is looked up on demand, and may have neither.
	own, general rung
	invalid      error
	lookedUp     bool
	// covered says that the general shader draws the same picture as the own PSO, and
	// byChoice that the mode is content with it.
	covered, byChoice bool

	// aim is the rung that this frame asks for. It is nil when that is the last.
	aim *rung
	// kept is the last frame in which items that have moved on still showed this look.
	kept int
}

// rung is a shader with what it reads. needed is the last frame that could draw with it.
type rung struct {
	shader *shader
	params *params
	needed int
}

func (p *Pass) newBinding(d *drawable, hash *hlms.Hash, mode Mode) *Binding {
	t := p.tiers
	d.users++
	b := &Binding{
		tiers: t, pass: p, drawable: d, hash: hash, feeds: p.feeds, inputs: len(p.desc.Textures),
		mode: mode, version: d.material.version, layout: d.layout,
	}
	own := d.material.own
	if p.desc.Caster {
		if own = d.material.forCasting(t); own == nil {
			return b
		}
		if caster := own.datablock; len(caster.Uniforms)+len(caster.Textures)+len(caster.Pieces) == 0 {
			b.layout &^= gpu.WithExtra
		}
	}
	b.own.params = own.acquire()
	if b.own.shader, b.invalid = t.shader(hash, b.renderable(own)); b.invalid != nil {
		t.reportFailure(failureKey{invalid: d.material}, b.use(nil), nil, b.invalid)
	} else if mode != Always && !own.datablock.NoFallback {
		// A general shader reads RGBA8 copies, which take four to eight times the memory.
		b.byChoice = (mode == Never || !t.Residency.Compresses(own.datablock)) && b.standIn().shader != nil && b.covered
	}
	return b
}

func (b *Binding) renderable(p *params) hlms.Renderable {
	return hlms.Renderable{Datablock: p.datablock, Layout: b.layout, Topology: b.drawable.topology, Tag: b.drawable.surface.Tag}
}

// standIn looks the general rung up.
func (b *Binding) standIn() *rung {
	if b.lookedUp || b.pass.desc.Caster {
		return &b.general
	}
	b.lookedUp = true
	t, m := b.tiers, b.drawable.material
	if p := m.general(t); p != nil {
		if s := b.pass.fallback(b.hash, b.renderable(p)); s != nil {
			b.general, b.covered = rung{shader: s, params: p.acquire()}, m.covered
		}
	}
	return &b.general
}

func (b *Binding) valid() bool { return b.own.shader != nil }

// Drawn reports that the pass draws such a surface, or would if it were valid.
func (b *Binding) Drawn() bool { return b.own.params != nil }

// Datablock returns what the binding draws, or nil. It must not be changed.
func (b *Binding) Datablock() *hlms.Datablock {
	if !b.Drawn() {
		return nil
	}
	return b.own.params.datablock
}

// Queue returns the surface's render queue.
func (b *Binding) Queue() uint8 { return b.drawable.surface.Queue }

// Tag returns the surface's.
func (b *Binding) Tag() uint64 { return b.drawable.surface.Tag }

// Key groups draws. It does not depend on which builds have finished.
func (b *Binding) Key() pso.Key {
	switch {
	case b.byChoice:
		return b.general.shader.Key()
	case b.valid():
		return b.own.shader.Key()
	default:
		return pso.Key{}
	}
}

// required returns the rung without which the mode counts the item as stalled.
func (b *Binding) required() *rung {
	if b.byChoice && !b.general.shader.failed() {
		return &b.general
	}
	return &b.own
}

// promoted reports that an own PSO is there to be used, although it is not required.
func (b *Binding) promoted() bool {
	return b.byChoice && b.mode == Auto && b.own.shader.ready() && !b.own.shader.benched
}

func (b *Binding) fallsBack() bool {
	return b.pass.policy == Fallback && !b.own.params.datablock.NoFallback
}

func (b *Binding) aimed() *rung {
	switch {
	case b.pass.forced():
		if b.standIn().shader.failed() {
			return nil
		}
		return &b.general
	case b.promoted() && (b.Look.rung == &b.own || b.general.shader.Pending() || b.atHand(&b.own)):
		return &b.own
	default:
		return b.required()
	}
}

// atHand reports that a rung can be drawn with at its best, and at no extra cost.
func (b *Binding) atHand(r *rung) bool {
	return r.params.textures(b.tiers).Sharp() && r.shader.Drawn() && !b.lacksRefraction(r)
}

// Settled reports that the binding lacks nothing that it aims at.
func (b *Binding) Settled() bool {
	if !b.valid() {
		return true
	}
	aim := b.aimed()
	return aim != nil && b.atHand(aim) && b.drawable.geometry.Whole()
}

// Need says that this frame shows the surface, and asks for all that it lacks. It never waits.
func (b *Binding) Need(f residency.Footprint) error {
	if !b.valid() {
		return nil
	}
	t := b.tiers
	b.aim = b.aimed()
	shaded := b.shaded(f.Pixels)
	if b.pass.pixels() > 0 {
		t.covered += b.cost(shaded)
	}
	if b.pass.veils && shading.Veils(b.Datablock()) {
		b.pass.veiled = t.number
	}
	if b.aim == nil {
		b.need(&rung{params: b.own.params}, f) // for their mean colours
		b.pass.ladder.need(b.pass, b.kind(), f.Pixels)
		return b.drawable.geometry.Need(f)
	}

	anotherPSO := b.needAim(f, shaded)
	if b.byChoice && b.mode == Auto && b.aim != &b.own && !b.pass.forced() {
		t.cover(b.own.shader, shaded, true)
		t.generalBuild = max(t.generalBuild, b.general.shader.Took())
		if b.promoted() {
			b.need(&b.own, f)
		}
	}
	if !b.pass.Patient() && b.Look.rung != nil && b.Look.rung != b.aim && (b.Look.rung != &b.own || !b.atHand(b.aim)) {
		b.need(b.Look.rung, f) // it stays until another is as good
	}
	if b.fallsBack() && !b.pass.forced() {
		b.needFallbacks(f, anotherPSO)
	}
	return b.drawable.geometry.Need(f)
}

// needAim reports whether the binding is the frame's first to aim at its PSO.
func (b *Binding) needAim(f residency.Footprint, shaded float32) (first bool) {
	t, s := b.tiers, b.aim.shader
	rank := schedule.Rank{Class: schedule.Improves, Worth: f.Pixels}
	if b.aim == &b.general {
		rank.Class = schedule.StandsIn
	}
	if b.pass.forced() {
		t.Scheduler.Build(s.Handle, rank)
	} else if stall := t.Scheduler.Need(s.Handle, rank); stall != pso.NoStall {
		t.reportPending(b.use(s), stall)
	}
	b.need(b.aim, f)
	return t.cover(s, shaded, b.aim != b.required() && b.aim == &b.own)
}

func (b *Binding) need(r *rung, f residency.Footprint) {
	t := b.tiers
	r.needed, r.params.needed = t.number, t.number
	r.params.textures(t).Need(b.drawable.geometry.Mesh, f)
	if r.shader != nil {
		t.Pool.Touch(r.shader.Handle)
	}
}

func (b *Binding) needFallbacks(f residency.Footprint, anotherPSO bool) {
	if b.aim == &b.own && !b.own.shader.ready() && !b.standIn().shader.failed() {
		general := b.general.shader
		if general.Pending() {
			b.tiers.standInFor(general, f.Pixels, anotherPSO)
		}
		if general.ahead || general.ready() {
			b.need(&b.general, f)
		}
	}
	if b.Look.rung == nil && !b.usable(b.aim) && !b.usable(&b.general) {
		b.pass.ladder.need(b.pass, b.kind(), f.Pixels)
	}
}

// Pending returns the PSO that the binding aims at, if it is pending. It follows Need.
func (b *Binding) Pending() *pso.Handle {
	if !b.valid() {
		return nil
	}
	s := b.pass.ladder.built(b.kind())
	if b.aim != nil {
		s = b.aim.shader
	}
	if s == nil || !s.Pending() {
		return nil
	}
	return s.Handle
}

// Misled reports that the binding's aim has failed since Need, and that it has another.
func (b *Binding) Misled() bool {
	return b.valid() && b.aim == &b.general && b.aim.shader.failed()
}

// HasMesh reports that the mesh is on the device. It follows Need.
func (b *Binding) HasMesh() bool {
	d := b.drawable
	if !b.valid() || d.geometry.Whole() {
		return true
	}
	if !d.stalled {
		d.stalled = true
		b.tiers.reportMissing(b.use(b.required().shader), "mesh", d.surface.Mesh.Name)
	}
	return false
}

// HasTextures reports that those of the aim are on the device, in a patient pass with
// all the levels that the view needs. It follows Need.
func (b *Binding) HasTextures() bool {
	if !b.valid() {
		return true
	}
	p := b.own.params
	if b.aim != nil {
		p = b.aim.params
	}
	if p.maps.Sharp() || !b.pass.Patient() && p.maps.Drawable() {
		p.stalled = false
		return true
	}
	if !p.stalled {
		p.stalled = true
		b.tiers.reportMissing(b.use(b.required().shader), "texture", p.maps.Missing())
	}
	return false
}

// use accepts nil.
func (b *Binding) use(s *shader) Use {
	surface := b.drawable.surface
	use := Use{Material: surface.Datablock.Name, Mesh: surface.Mesh.Name, Pass: b.pass.desc.Name}
	if s != nil {
		use.Handle = s.Handle
	}
	return use
}

// releaseUnseen lets go of all but what Look draws with.
func (b *Binding) releaseUnseen() {
	for _, r := range [...]*rung{&b.own, &b.general} {
		if r != b.Look.rung {
			b.tiers.release(r.shader)
			r.params.release()
			*r = rung{}
		}
	}
}

func (b *Binding) release() {
	b.Look = Look{}
	b.releaseUnseen()
	b.drawable.release()
}
