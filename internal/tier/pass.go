package tier

import (
	"slices"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/scene"
)

// Pass holds a binding for each of a stage's surfaces, under one pass hash.
type Pass struct {
	// Width and Height are the viewport's. While they are 0, nothing is measured.
	Width, Height int
	// Inspecting marks a view, such as a wireframe, that no material earns a PSO for.
	Inspecting bool
	// KeepsInputs promises that a texture which leaves the description stays on the
	// device, so that items can keep the PSO that reads it until they have another.
	KeepsInputs bool
	// Curved says that the target is yet to go through the tone curve, so veils need a layer.
	Curved bool
	// RefractionPending says that the picture behind cannot be captured yet.
	RefractionPending bool

	tiers  *Tiers
	stage  *Stage
	filter scene.Filter
	desc   *hlms.Pass
	policy Policy
	mode   Mode
	hash   *hlms.Hash
	// feeds is what the pass gives its PSOs. It is replaced when older ones could not use it.
	feeds  *feeds
	ladder ladder
	// views are the PSOs of CollectViews.
	views []*shader

	// bindings are indexed by scene.Surface.ID.
	bindings        []*Binding
	synced          syncState
	revision        uint64
	accepted        int
	refracts, veils bool
	// prepared is the frame of the last Prepare.
	prepared int
	// veiled is the last frame that showed a veil.
	veiled int
}

// restAfter is how many frames a pass may miss and still find its former looks.
const restAfter = 8

// syncState is all that can outdate a pass's bindings.
type syncState struct {
	hash                *hlms.Hash
	mode                Mode
	surfaces, materials uint64
	predict             bool
}

// feeds is a pass's target, listener block and textures.
type feeds struct{ hlms.Pass }

func (f *feeds) serve(desc *hlms.Pass, keepsInputs bool) bool {
	return f != nil && f.Target == desc.Target && f.ReversedDepth == desc.ReversedDepth &&
		(keepsInputs || slices.Equal(f.Textures, desc.Textures)) &&
		slices.EqualFunc(f.Uniforms, desc.Uniforms, func(a, b hlms.Uniform) bool { return a.Name == b.Name })
}

// NewPass returns a pass that draws the surfaces which the filter accepts. Its
// owner fills desc in before each Prepare.
func (s *Stage) NewPass(filter scene.Filter, desc *hlms.Pass) *Pass {
	return &Pass{tiers: s.tiers, stage: s, filter: filter, desc: desc}
}

// Prepare hashes the pass and brings its bindings up to date, after Stage.Sync.
func (p *Pass) Prepare(policy Policy) error {
	t := p.tiers
	hash, err := t.hlms.HashPass(p.desc, p.hash)
	if err != nil {
		return err
	}
	if hash != p.hash && !p.feeds.serve(p.desc, p.KeepsInputs) {
		p.feeds = &feeds{hlms.Pass{
			Target: p.desc.Target, ReversedDepth: p.desc.ReversedDepth, Textures: slices.Clone(p.desc.Textures), Uniforms: slices.Clone(p.desc.Uniforms),
		}}
	}
	if p.hash == nil {
		p.stage.passes = append(p.stage.passes, p)
	}
	p.hash, p.policy, p.mode, p.prepared = hash, policy, p.modeFor(p.Inspecting), t.number
	if err := p.ladder.prepare(p); err != nil {
		return err
	}
	if now := (syncState{hash, p.mode, p.stage.version, t.revision, t.Frame.Predict}); now != p.synced {
		p.synced = now
		p.sync()
	}
	t.screen = max(t.screen, p.pixels())
	return nil
}

func (p *Pass) modeFor(inspecting bool) Mode {
	switch {
	case p.desc.Caster || p.desc.Internal:
		return Always // they have few shaders, and small ones
	case inspecting:
		return Never
	default:
		return p.tiers.Mode
	}
}

// pixels is 0 for a shadow map, whose pixels cost little.
func (p *Pass) pixels() float32 {
	if p.desc.Caster {
		return 0
	}
	return float32(p.Width * p.Height)
}

func (p *Pass) forced() bool { return p.tiers.Frame.ForceFallback && p.policy == Fallback }

// Patient reports that the pass waits for all that its items aim at.
func (p *Pass) Patient() bool { return p.policy == Wait || p.forced() }

// Promotes reports that what items cover decides which get a PSO.
func (p *Pass) Promotes() bool { return p.mode == Auto }

// Empty reports that the stage has no surface for this pass.
func (p *Pass) Empty() bool { return p.accepted == 0 }

// Refracts reports that some surface of the pass reads the picture behind.
func (p *Pass) Refracts() bool { return p.refracts }

// Veils reports that some surface of the pass needs the layer.
func (p *Pass) Veils() bool { return p.veils }

// ShowsVeils reports that one of those is in view. It follows the bindings' Need.
func (p *Pass) ShowsVeils() bool { return p.veils && p.veiled == p.tiers.number }

// Surfaces is one more than the highest scene.Surface.ID.
func (p *Pass) Surfaces() int { return len(p.bindings) }

// Revision rises when a binding is made, which may change the order of draws.
func (p *Pass) Revision() uint64 { return p.revision }

func (p *Pass) sync() {
	t, old := p.tiers, p.bindings
	p.bindings, p.accepted, p.refracts, p.veils = make([]*Binding, len(p.stage.drawables)), 0, false, false
	for id, d := range p.stage.drawables {
		if d == nil || !p.filter.Accepts(d.surface) {
			continue
		}
		p.accepted++
		p.refracts = p.refracts || d.material.own.datablock.Refracts && !p.desc.Caster
		p.veils = p.veils || p.Curved && shading.Veils(d.material.own.datablock)
		if id < len(old) && old[id] != nil && old[id].drawable == d {
			if b := old[id]; b.hash == p.hash && b.mode == p.mode && b.version == d.material.version {
				p.bindings[id], old[id] = b, nil
			} else {
				p.Binding(id) // so that a build which is still wanted is not cancelled
			}
		}
		if t.Frame.Predict {
			p.Binding(id).predict()
		}
	}
	for _, b := range old {
		if b != nil {
			t.retired = append(t.retired, b)
		}
	}
}

// rest has a pass that no frame runs let go of the surfaces and datablocks that have
// gone, whose meshes and textures it would hold for ever.
func (p *Pass) rest() {
	t, drawables := p.tiers, p.stage.drawables
	resting := syncState{surfaces: p.stage.version, materials: t.revision}
	if t.number-p.prepared <= restAfter || p.synced == resting {
		return
	}
	p.synced = resting
	for id, b := range p.bindings {
		if b != nil && (id >= len(drawables) || drawables[id] != b.drawable || b.version != b.drawable.material.version) {
			t.retired, p.bindings[id] = append(t.retired, b), nil
		}
	}
}

// Binding returns the binding of a surface. It queues nothing.
func (p *Pass) Binding(id int) *Binding {
	if p.bindings[id] == nil {
		p.bindings[id] = p.newBinding(p.stage.drawables[id], p.hash, p.mode)
		p.revision++
	}
	return p.bindings[id]
}

// Release lets go of the pass's PSOs.
func (p *Pass) Release() {
	for _, b := range p.bindings {
		if b != nil {
			b.release()
		}
	}
	p.ladder.release(p.tiers)
	p.tiers.release(p.views...)
	p.stage.passes = slices.DeleteFunc(p.stage.passes, func(other *Pass) bool { return other == p })
	*p = *p.stage.NewPass(p.filter, p.desc)
}
