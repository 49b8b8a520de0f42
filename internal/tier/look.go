package tier

import (
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/pso"
)

// Look is what a draw binds. With no Handle, the items are left out.
type Look struct {
	Handle *pso.Handle
	Mesh   *gpu.Mesh
	Cull   gpu.Cull
	// Inputs counts the pass's textures, which come first in the PSO's slots.
	Inputs int
	// Rigid marks a skinned surface on a PSO that reads no joints. Its instances
	// must hold a transform.
	Rigid bool

	params *params
	// rung is nil for the last one.
	rung *rung
}

// Uniforms returns the buffer of gpu.MaterialBlock, or nil.
func (l *Look) Uniforms() gpu.Buffer { return l.params.uniforms.Buffer }

// Texture returns the texture of a slot after the pass's, or nil past the material's own.
func (l *Look) Texture(slot int) gpu.Texture {
	bindings := l.params.datablock.Textures
	switch {
	case slot >= len(bindings):
		return nil
	case l.params.targets == nil:
		return l.params.maps.At(slot)
	case isTarget(bindings[slot]):
		return l.params.targets.target(bindings[slot].Texture)
	}
	for _, earlier := range bindings[:slot] {
		if isTarget(earlier) {
			slot--
		}
	}
	return l.params.maps.At(slot)
}

// Datablock returns what is drawn, given a Handle. It must not be changed.
func (l *Look) Datablock() *hlms.Datablock { return l.params.datablock }

// Filler returns the type that has data for each of the draw's items, or nil.
func (l *Look) Filler() *hlms.Type {
	if l.Handle == nil {
		return nil
	}
	return l.params.filler
}

// Refracts reports that the draw reads the picture behind.
func (l *Look) Refracts() bool { return l.Handle != nil && l.params.datablock.Refracts }

// usable reports that this frame could draw with a rung.
func (b *Binding) usable(r *rung) bool {
	return r.needed == b.tiers.number && r.shader.ready() && r.params.maps.Drawable() && !b.lacksRefraction(r)
}

func (b *Binding) lacksRefraction(r *rung) bool {
	return b.pass.RefractionPending && r.params.datablock.Refracts
}

// grade ranks a usable rung above the last, which has 0. A blur shows more than
// what a general shader drops.
func (b *Binding) grade(r *rung) int {
	if r == nil {
		return 0
	}
	grade := 1
	if r == &b.own || b.covered {
		grade++
	}
	if r.params.maps.Sharp() {
		grade += 2
	}
	return grade
}

// Choose sets Look to the best that is on the device. It follows Need, and stands outside passes.
func (b *Binding) Choose() (err error) {
	b.Look = Look{}
	if !b.valid() || !b.HasMesh() {
		return nil
	}
	t := b.tiers
	if !b.pass.Patient() {
		b.HasTextures() // for its report, which a patient gate has had
	}
	if b.aim != nil && b.aim.shader.failed() {
		t.checkFailure(b.use(b.aim.shader), b.drawable)
	}
	if s := b.general.shader; s != nil && s.Err() != nil && !b.byChoice {
		t.checkFailure(b.pass.ladder.use(b.pass, s), nil)
	}

	look := Look{Cull: b.own.params.datablock.Macroblock.Cull}
	if look.rung = b.best(); look.rung != nil {
		look.Handle, look.params, look.Inputs = look.rung.shader.Handle, look.rung.params, b.inputs
	} else if s, kind := b.lastRung(); s != nil {
		look.Handle, look.params = s.Handle, b.drawable.material.lastRung(t)
		look.Rigid = (kind.layout^b.layout)&gpu.WithSkin != 0
	} else {
		return nil
	}
	return b.show(look)
}

func (b *Binding) show(look Look) (err error) {
	if look.Mesh, err = b.drawable.geometry.Buffers(b.pass.Patient()); err != nil {
		return err
	}
	if err := look.params.write(b.tiers); err != nil {
		return err
	}
	b.Look = look
	b.tiers.Pool.Show(look.Handle)
	return nil
}

func (b *Binding) best() *rung {
	first, second := &b.own, &b.general
	if b.aim != first && !b.promoted() {
		first, second = second, first
	}
	firstUsable, secondUsable := b.usable(first), b.usable(second)
	if secondUsable && (!firstUsable || b.grade(second) > b.grade(first)) {
		first, second, firstUsable, secondUsable = second, first, secondUsable, firstUsable
	}
	switch {
	case firstUsable && b.affords(first):
		return first
	case secondUsable && b.affords(second):
		return second
	default:
		return nil
	}
}

func (b *Binding) affords(r *rung) bool {
	return r == b.aim && b.pass.Patient() || b.tiers.FirstFrame() || b.tiers.Scheduler.MayDraw(r.shader.Handle)
}

func (b *Binding) lastRung() (*shader, rungKind) {
	if !b.fallsBack() {
		return nil, rungKind{}
	}
	return b.pass.ladder.nearest(b.pass, b.kind())
}

// LacksLastRung returns the PSO to wait for if the items would be left out for want
// of any last rung, as after a change of policy. It follows Choose.
func (b *Binding) LacksLastRung() *pso.Handle {
	if !b.valid() || b.Look.Handle != nil || !b.fallsBack() || b.pass.desc.Caster || !b.drawable.geometry.Whole() {
		return nil
	}
	if s := b.pass.ladder.built(b.pass.essential()); s != nil && s.Pending() && b.kind().topology == gpu.Triangles {
		return s.Handle
	}
	return nil
}

// Standing is how an item's look compares with what its mode asks for.
type Standing uint8

// The standings.
const (
	LeftOut Standing = iota
	StoodIn
	General
	Own
)

// Standing follows Choose.
func (b *Binding) Standing() Standing {
	switch {
	case b.Look.Handle == nil:
		return LeftOut
	case b.Look.rung == &b.own:
		return Own
	case b.Look.rung == &b.general && b.byChoice && !b.pass.forced():
		return General
	default:
		return StoodIn
	}
}

// MayImprove reports that a later frame will draw the surface better. It follows Choose.
func (b *Binding) MayImprove() bool {
	if !b.valid() || b.pass.forced() {
		return false
	}
	best := b.required()
	if best.shader.failed() && b.fallsBack() {
		best = b.standIn()
	}
	switch r := b.Look.rung; {
	case !best.shader.failed():
		return r != best && r != &b.own || !r.params.maps.Sharp()
	case b.fallsBack():
		last := b.pass.ladder.built(b.kind())
		return !last.failed() && b.Look.Handle != last.Handle
	default:
		return false
	}
}

// Behind reports that the surface is drawn in an earlier pose. It follows Choose.
func (b *Binding) Behind() bool { return b.Look.Handle != nil && b.drawable.geometry.Behind() }

// Keep is for the binding that drew an item in the last frame, when the item has
// another now. It keeps the look alive for this frame, and reports whether it can be drawn.
func (b *Binding) Keep(f residency.Footprint) bool {
	r := b.Look.rung
	if r == nil || b.feeds != b.pass.feeds || !r.shader.ready() {
		return false
	}
	if b.kept != b.tiers.number {
		b.kept = b.tiers.number
		b.need(r, f)
	}
	return true
}

// Or returns the binding to draw an item with: b, or the kept one that it had before,
// while that looks better. It follows Choose, and stands outside passes.
func (b *Binding) Or(former *Binding) (*Binding, error) {
	r := former.Look.rung
	if r == nil || !former.usable(r) || !former.drawable.geometry.Suits(former.layout) || !b.MayImprove() || b.grade(b.Look.rung) >= former.grade(r) {
		return b, nil
	}
	return former, former.show(former.Look)
}

// SlowDraw returns the way to report that the look's first draw has probably compiled
// something after all, which a device may tell some frames later.
func (b *Binding) SlowDraw() func(took time.Duration) {
	use := b.use(nil)
	use.Handle = b.Look.Handle
	return b.tiers.slowDraw(use)
}
