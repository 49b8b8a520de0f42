package renderqueue

import (
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
)

// ladder holds a pass's fallback PSOs. Below an item's own PSO is its type's
// ubershader, and below that the last rung, which needs no material state and is
// built before the pass first draws.
type ladder struct {
	// plainDesc is the pass as the last rung sees it: a target and nothing else.
	plainDesc hlms.Pass
	plainHash *hlms.Hash
	// hash is the pass hash that the ubershaders were made for.
	hash *hlms.Hash

	held map[*pso.Handle]struct{}
	// essential and inView must be ready before the pass draws; spare is built when idle.
	essential, inView, spare []*pso.Handle
	started, built           bool
}

func (l *ladder) prepare(p *Pass) (err error) {
	r := p.stage.resources
	if l.hash != p.hash {
		// Acquired before the old ones go, so that the last rung stays resident.
		old, oldPlain := *l, l.plainHash
		*l = ladder{hash: p.hash, held: map[*pso.Handle]struct{}{}}
		l.plainDesc = hlms.Pass{Name: p.Desc.Name, Target: p.Desc.Target, Caster: p.Desc.Caster, Internal: true}
		if l.plainHash, err = r.hlms.HashPass(&l.plainDesc, oldPlain); err != nil {
			return err
		}
		if old.started {
			l.start(p)
		}
		old.release(r)
	}
	if p.policy == Fallback && !l.started {
		l.start(p)
	}
	return nil
}

func (l *ladder) start(p *Pass) {
	l.started = true
	l.enumerate(p)
	pool := p.stage.resources.pool
	for _, h := range l.essential {
		pool.Pin(h)
		pool.Queue(h, pso.Urgent)
	}
	for _, h := range l.spare {
		pool.Queue(h, pso.Replay)
	}
}

// enumerate gets the handles that any scene may come to need: the last rung for
// each layout and blend, and each type's most common ubershader.
func (l *ladder) enumerate(p *Pass) {
	if l.essential != nil {
		return
	}
	r := p.stage.resources
	blends := []hlms.Blendblock{{}, hlms.AlphaBlend()}
	if p.Desc.Caster {
		blends = blends[:1]
	}
	for _, blend := range blends {
		plain := shading.Plain(&hlms.Datablock{Blendblock: blend}, func(*hlms.Texture) mgl32.Vec4 { return mgl32.Vec4{} })
		for layout := range gpu.Layouts {
			l.essential = l.add(r, l.essential, l.plainHash, hlms.Renderable{Datablock: plain, Layout: layout, Internal: true})
		}
		for _, topology := range [...]gpu.Topology{gpu.Lines, gpu.Points} {
			for _, layout := range [...]gpu.Layout{0, gpu.WithExtra} {
				l.spare = l.add(r, l.spare, l.plainHash, hlms.Renderable{Datablock: plain, Layout: layout, Topology: topology, Internal: true})
			}
		}
	}
	for _, t := range r.hlms.Types() {
		if t.Generalize == nil || p.Desc.Caster {
			continue
		}
		if standIn := t.Generalize(&hlms.Datablock{Type: t.Name}); standIn != nil {
			l.spare = l.add(r, l.spare, p.hash, hlms.Renderable{Datablock: standIn})
		}
	}
}

func (l *ladder) add(r *Resources, list []*pso.Handle, pass *hlms.Hash, renderable hlms.Renderable) []*pso.Handle {
	if h := l.hold(r, pass, renderable); h != nil {
		return append(list, h)
	}
	return list
}

// hold returns a handle that lasts as long as the pass hash, or nil.
func (l *ladder) hold(r *Resources, pass *hlms.Hash, renderable hlms.Renderable) *pso.Handle {
	h, err := r.handle(pass, renderable)
	if err != nil {
		r.reportFailure(failureKey{fallback: err.Error()}, Use{Material: "fallback", Pass: l.plainDesc.Name}, err)
		return nil
	}
	if _, held := l.held[h]; held {
		r.pool.Release(h)
	}
	l.held[h] = struct{}{}
	return h
}

// general returns a binding's ubershader, or nil if it has none.
func (l *ladder) general(p *Pass, b *binding) *pso.Handle {
	if b.general == nil && !p.Desc.Caster {
		r := p.stage.resources
		if standIn := b.material.general(r); standIn != nil {
			b.general = l.hold(r, p.hash, b.renderable(standIn.datablock))
		}
	}
	return b.general
}

// plain returns a binding's last rung.
func (l *ladder) plain(p *Pass, b *binding) *pso.Handle {
	if b.plain == nil {
		r := p.stage.resources
		renderable := b.renderable(b.material.lastRung(r).datablock)
		renderable.Internal = true
		b.plain = l.hold(r, l.plainHash, renderable)
	}
	return b.plain
}

func (l *ladder) collect(p *Pass, visit func(Use)) {
	l.enumerate(p)
	for _, list := range [...][]*pso.Handle{l.essential, l.spare} {
		for _, h := range list {
			visit(l.use(p, h))
		}
	}
}

func (l *ladder) use(p *Pass, h *pso.Handle) Use {
	return Use{
		Handle: h, Material: h.Request().Hlms + " fallback", Pass: p.Desc.Name,
		Optional: true, Essential: slices.Contains(l.essential, h),
	}
}

// include has the first draw wait for a binding's last rung too, if that is one of
// the rarer ones, as for lines.
func (l *ladder) include(p *Pass, b *binding) {
	if b.own == nil || !b.own.Pending() || b.material.datablock.NoFallback {
		return
	}
	if h := l.plain(p, b); h != nil && !slices.Contains(l.essential, h) && !slices.Contains(l.inView, h) {
		p.stage.resources.pool.Queue(h, pso.Urgent)
		l.inView = append(l.inView, h)
	}
}

// waitForLastRung is the one wait of the Fallback policy, before the first draw.
func (l *ladder) waitForLastRung(p *Pass) error {
	if l.built || !l.started {
		return nil
	}
	r := p.stage.resources
	rungs := slices.Concat(l.essential, l.inView)
	if err := r.Wait(rungs...); err != nil {
		return err
	}
	for _, h := range rungs {
		r.checkFailure(l.use(p, h))
		if err := r.pool.Adopt(h); err != nil {
			return err
		}
	}
	l.built = true
	return nil
}

func (l *ladder) release(r *Resources) {
	for h := range l.held {
		r.pool.Release(h)
	}
	*l = ladder{}
}
