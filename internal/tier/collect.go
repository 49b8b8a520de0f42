package tier

import (
	"iter"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/scene"
)

// This file looks ahead: at every surface of a pass, whether in view or not.

// predict starts on all that a binding needs, and reports whether it is done.
func (b *Binding) predict() (done bool) {
	if !b.valid() {
		return true
	}
	required := b.required()
	b.tiers.Scheduler.Build(required.shader.Handle, schedule.Rank{Class: schedule.Predicted})
	return b.preload() && !required.shader.Pending()
}

func (b *Binding) preload() (done bool) {
	maps := b.required().params.textures(b.tiers)
	b.drawable.geometry.Want()
	maps.Want()
	return b.drawable.geometry.Whole() && maps.Preloaded()
}

// Preload has the meshes and textures of every bound surface uploaded.
func (p *Pass) Preload() {
	for _, b := range p.bindings {
		if b != nil && b.valid() {
			b.preload()
		}
	}
}

// TextureUpdates rises when a texture that the pass reads is given another image.
func (p *Pass) TextureUpdates() (sum uint64) {
	if !p.tiers.Residency.Updated() {
		return 0
	}
	for _, b := range p.bindings {
		if b != nil && b.valid() && b.own.params.maps != nil {
			sum += b.own.params.maps.Updates()
		}
	}
	return sum
}

// Inherit is for a pass that is to take over from another, and has none of its former
// looks. It reports whether the materials in view have the textures that it requires.
func (p *Pass) Inherit() (done bool) {
	done = true
	for _, b := range p.bindings {
		if b != nil && b.valid() && max(b.own.params.needed, b.required().params.needed) >= p.tiers.number-1 {
			done = b.preload() && done
		}
	}
	return done
}

// Await starts on a surface's PSO and uploads, and reports whether they are done,
// with the failure of its PSO.
func (p *Pass) Await(surface *scene.Surface) (done bool, failure *Failure) {
	if p.hash == nil || !p.filter.Accepts(surface) {
		return true, nil
	}
	if surface.ID >= len(p.bindings) || p.stage.drawables[surface.ID] == nil || p.stage.drawables[surface.ID].surface != surface {
		return false, nil // the next Prepare will see it
	}
	b := p.Binding(surface.ID)
	if b.invalid != nil {
		return true, &Failure{b.use(nil), b.invalid}
	}
	if b.valid() && b.required().shader.failed() {
		return true, &Failure{b.use(b.required().shader), b.required().shader.Err()}
	}
	return b.predict(), nil
}

func (p *Pass) drawables(yield func(int, *drawable) bool) {
	for id, d := range p.stage.drawables {
		if d != nil && p.filter.Accepts(d.surface) && !yield(id, d) {
			return
		}
	}
}

// Collect visits the PSO that each surface requires under the pass's mode, and
// with fallbacks those of the lower rungs too. It queues nothing.
func (p *Pass) Collect(fallbacks bool, visit func(Use)) {
	for id := range p.drawables {
		b := p.Binding(id)
		if !b.valid() {
			continue
		}
		visit(b.use(b.required().shader))
		if !fallbacks || b.own.params.datablock.NoFallback {
			continue
		}
		for _, s := range [...]*shader{b.standIn().shader, p.ladder.rung(p, b.kind())} {
			if s != nil && s != b.required().shader {
				use := p.ladder.use(p, s)
				use.Essential = use.Essential || b.required().shader.failed()
				visit(use)
			}
		}
	}
	if fallbacks {
		p.ladder.collect(p, visit)
	}
}

// CollectViews visits what the surfaces would require under other descriptions of
// the pass, each with its Inspecting. The handles last until the next call.
func (p *Pass) CollectViews(views iter.Seq2[*hlms.Pass, bool], visit func(Use)) {
	t, old := p.tiers, p.views
	p.views = nil
	for desc, inspecting := range views {
		hash, err := t.hlms.HashPass(desc, nil)
		if err != nil {
			continue // the frame that uses the view will say so
		}
		for _, d := range p.drawables {
			b := p.newBinding(d, hash, p.modeFor(inspecting))
			if b.valid() {
				s := b.required().shader
				s.users++
				p.views = append(p.views, s)
				use := b.use(s)
				use.Optional = true
				visit(use)
			}
			b.release()
		}
	}
	t.release(old...)
}
