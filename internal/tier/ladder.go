package tier

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
)

// rungKind is all that selects a last rung's PSO.
type rungKind struct {
	blended  bool
	layout   gpu.Layout
	topology gpu.Topology
}

// ladder holds a pass's last rungs, and the general shaders that any scene may come
// to need. Frame 0 waits for one last rung. An item that is shown before its own
// kind has been built is drawn by the nearest.
type ladder struct {
	// desc is the pass as the last rung sees it: a target and nothing else.
	desc hlms.Pass
	hash *hlms.Hash
	// rungs holds nil for a kind that cannot be made.
	rungs map[rungKind]*shader

	// generals were made for generalHash.
	generals    []*shader
	generalHash *hlms.Hash
	// stocked says that the spares have been queued.
	stocked bool
}

func (b *Binding) kind() rungKind {
	return rungKind{b.own.params.datablock.Blendblock != hlms.Blendblock{} && !b.pass.desc.Caster, b.layout, b.drawable.topology}
}

// essential is the kind that can stand in for every other of triangles. With no
// depth buffer, as in the overlay, blending draws opaque items just as well.
func (p *Pass) essential() rungKind {
	return rungKind{blended: p.desc.Target.Depth == gpu.NoFormat}
}

// irreplaceable lists the kinds for which the essential one is no substitute, or a poor one.
var irreplaceable = [...]rungKind{{blended: true}, {topology: gpu.Lines}, {topology: gpu.Points}}

func (l *ladder) prepare(p *Pass) error {
	t := p.tiers
	if l.hash == nil || l.desc.Target != p.desc.Target || l.desc.Caster != p.desc.Caster || l.desc.ReversedDepth != p.desc.ReversedDepth {
		desc := hlms.Pass{Name: p.desc.Name, Target: p.desc.Target, Caster: p.desc.Caster, ReversedDepth: p.desc.ReversedDepth, Internal: true}
		desc.Stencil = p.desc.Stencil
		hash, err := t.hlms.HashPass(&desc, nil)
		if err != nil {
			return err
		}
		l.release(t)
		*l = ladder{desc: desc, hash: hash, rungs: map[rungKind]*shader{}}
	}
	if l.generalHash != p.hash {
		t.release(l.generals...)
		l.generals, l.generalHash, l.stocked = nil, p.hash, false
	}
	t.hurried = t.hurried || !p.Patient()
	if p.policy != Fallback || p.forced() {
		return nil
	}

	// A shadow may come late, so no frame waits for one.
	if essential := l.rung(p, p.essential()); !p.desc.Caster || !t.FirstFrame() {
		l.ask(t, essential, schedule.Rank{Class: schedule.Blocks}, &t.first)
	}
	if t.FirstFrame() {
		return nil
	}
	if !p.desc.Caster && !p.desc.Internal {
		for _, kind := range irreplaceable {
			l.ask(t, l.rung(p, kind), schedule.Rank{Class: schedule.Appears}, &t.better)
		}
	}
	if !l.stocked {
		l.stocked = true
		l.spares(p, func(s *shader) { t.Scheduler.Build(s.Handle, schedule.Rank{Class: schedule.Replay}) })
	}
	return nil
}

// ask accepts nil. In frame 0, it adds the PSO to a list.
func (l *ladder) ask(t *Tiers, s *shader, rank schedule.Rank, list *[]*pso.Handle) {
	if s != nil {
		t.Scheduler.Build(s.Handle, rank)
		t.inFirstFrame(list, s.Handle)
	}
}

// need asks for the last rung of an item in view. It is the cheapest build that shows anything.
func (l *ladder) need(p *Pass, kind rungKind, pixels float32) {
	t := p.tiers
	list := &t.better
	if kind.topology != gpu.Triangles && !p.desc.Caster {
		list = &t.first
	}
	l.ask(t, l.rung(p, kind), schedule.Rank{Class: schedule.Blocks, Worth: pixels}, list)
}

// spares visits the last rung for each layout and blend, and each type's commonest general shader.
func (l *ladder) spares(p *Pass, visit func(*shader)) {
	kinds := []rungKind{{blended: p.essential().blended, topology: gpu.Lines}, {blended: p.essential().blended, topology: gpu.Points}}
	for layout := range gpu.Layouts {
		if p.desc.Internal && layout&gpu.WithSkin != 0 {
			continue
		}
		kinds = append(kinds, rungKind{blended: p.essential().blended, layout: layout})
		if !p.desc.Caster && !p.essential().blended {
			kinds = append(kinds, rungKind{blended: true, layout: layout})
		}
	}
	for _, kind := range kinds {
		if s := l.rung(p, kind); s != nil {
			visit(s)
		}
	}

	if l.generals == nil && !p.desc.Caster && !p.desc.Internal && !p.Inspecting {
		for _, kind := range p.tiers.hlms.Types() {
			if kind.Generalize == nil {
				continue
			}
			if standIn := kind.Generalize(&hlms.Datablock{Type: kind.Name}); standIn != nil {
				l.generals = append(l.generals, p.fallback(p.hash, hlms.Renderable{Datablock: standIn}))
			}
		}
	}
	for _, s := range l.generals {
		if s != nil {
			visit(s)
		}
	}
}

// fallback returns a shader that is never evicted, or nil. Those who could use it are many.
func (p *Pass) fallback(hash *hlms.Hash, renderable hlms.Renderable) *shader {
	t := p.tiers
	s, err := t.shader(hash, renderable)
	if err != nil {
		t.reportFailure(failureKey{fallback: err.Error()}, Use{Material: "fallback", Pass: p.desc.Name}, nil, err)
		return nil
	}
	t.Pool.Pin(s.Handle)
	return s
}

// rung returns the last rung of a kind, or nil. It queues nothing.
func (l *ladder) rung(p *Pass, kind rungKind) *shader {
	s, known := l.rungs[kind]
	if !known {
		var d hlms.Datablock
		if kind.blended {
			d.Blendblock = hlms.AlphaBlend()
		}
		s = p.fallback(l.hash, hlms.Renderable{Datablock: shading.Plain(&d, nil), Layout: kind.layout, Topology: kind.topology, Internal: true})
		l.rungs[kind] = s
	}
	return s
}

// built is rung for a kind that has been asked for, and otherwise nil.
func (l *ladder) built(kind rungKind) *shader { return l.rungs[kind] }

// nearest returns the ready rung that is most like a kind, or nil. It gives up the
// vertex colours first, then the blend, and then the skinning.
func (l *ladder) nearest(p *Pass, want rungKind) (*shader, rungKind) {
	for _, skin := range [...]gpu.Layout{0, gpu.WithSkin} {
		for _, blended := range [...]bool{want.blended, !want.blended} {
			for _, extra := range [...]gpu.Layout{0, gpu.WithExtra} {
				kind := rungKind{blended, want.layout &^ (skin | extra), want.topology}
				switch s := l.rungs[kind]; {
				case s.ready():
					return s, kind
				case s != nil:
					p.tiers.checkFailure(l.use(p, s), nil)
				}
			}
		}
	}
	return nil, want
}

func (l *ladder) collect(p *Pass, visit func(Use)) {
	l.spares(p, func(s *shader) {
		use := l.use(p, s)
		use.Spare = slices.Contains(l.generals, s)
		visit(use)
	})
}

func (l *ladder) use(p *Pass, s *shader) Use {
	return Use{
		Handle: s.Handle, Material: s.Request().Hlms + " fallback", Pass: p.desc.Name,
		Optional: true, Essential: s == l.rung(p, p.essential()),
	}
}

func (l *ladder) release(t *Tiers) {
	for _, s := range l.rungs {
		t.release(s)
	}
	t.release(l.generals...)
	*l = ladder{}
}
