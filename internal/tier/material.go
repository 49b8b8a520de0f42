package tier

import (
	"maps"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/internal/shading"
)

// material follows a datablock through its changes.
type material struct {
	source *hlms.Datablock
	users  int
	// copied is the source's version, and anisotropy the renderer's, when own was made.
	// version counts those times.
	copied, version uint64
	anisotropy      anisotropy
	own             *params
	// These are made on demand. covered says that standIn looks the same as own.
	standIn, plain, caster derived
	covered                bool
	// underived says that the type would now derive them otherwise.
	underived bool
}

// derived is made from a material's own params. It may be known to be nil.
type derived struct {
	*params
	known bool
}

// params is a datablock on the device. Its values may change, but not what selects
// its shader, nor its textures, so whoever holds it can go on drawing with it.
type params struct {
	datablock *hlms.Datablock
	// filler is the datablock's type, if that has data for each item.
	filler   *hlms.Type
	users    int
	uniforms residency.Buffer
	written  bool
	// maps is nil until the textures are asked for. needed is the last frame that did.
	maps   *residency.Maps
	needed int
	// targets is set once written, if the workspace draws some of the textures.
	targets *targets
	// stalled records that a frame has reported the textures missing.
	stalled bool
}

func (t *Tiers) acquireMaterial(d *hlms.Datablock) *material {
	m := t.materials[d]
	if m == nil {
		m = &material{source: d}
		m.refresh(t)
		t.materials[d] = m
	}
	m.users++
	return m
}

func (t *Tiers) releaseMaterial(m *material) {
	if m.users--; m.users > 0 {
		return
	}
	delete(t.materials, m.source)
	t.forget(failureKey{invalid: m})
	for _, p := range [...]*params{m.own, m.standIn.params, m.plain.params, m.caster.params} {
		p.release()
	}
}

func (m *material) outdated() bool { return m.copied != m.source.Version() }

// refresh copies the source, so that the shader, the uniforms and the textures
// agree whenever the owner edits it, and whether or not Changed follows.
func (m *material) refresh(t *Tiers) {
	m.own = m.own.revised(t, filtered(clone(m.source), t.anisotropy.asked))
	m.copied, m.anisotropy = m.source.Version(), t.anisotropy
	m.version++
	m.standIn.known, m.plain.known, m.caster.known, m.underived = false, false, false, false
}

// Rederive is for when the types' Covers and Caster have changed their answers.
func (t *Tiers) Rederive() {
	for _, m := range t.materials {
		m.underived = true
	}
}

func clone(d *hlms.Datablock) *hlms.Datablock {
	c := *d
	c.Properties, c.Pieces = maps.Clone(d.Properties), maps.Clone(d.Pieces)
	c.Uniforms, c.Textures = slices.Clone(d.Uniforms), slices.Clone(d.Textures)
	return &c
}

// rest lets go of the textures of whichever tier the material has stopped using.
func (m *material) rest() {
	idle, busy := m.own, m.standIn.params
	if busy == nil {
		return
	}
	if idle.needed > busy.needed {
		idle, busy = busy, idle
	}
	if idle.needed > 0 && idle.needed < busy.needed {
		idle.releaseMaps()
		idle.needed = 0
	}
}

func (d *derived) set(t *Tiers, datablock *hlms.Datablock) {
	d.params, d.known = d.revised(t, datablock), true
}

// general returns the params for the general shader, or nil.
func (m *material) general(t *Tiers) *params {
	if !m.standIn.known {
		var standIn *hlms.Datablock
		d := m.own.datablock
		if kind := t.hlms.Type(d.Type); kind != nil && kind.Generalize != nil {
			standIn = kind.Generalize(filtered(d, t.anisotropy.used))
			if m.covered = len(d.Pieces) == 0; kind.Covers != nil {
				m.covered = kind.Covers(d)
			}
			m.covered = m.covered && !slices.ContainsFunc(d.Textures, isTarget)
		}
		m.standIn.set(t, standIn)
	}
	return m.standIn.params
}

// forCasting returns the params for shadow maps, or nil.
func (m *material) forCasting(t *Tiers) *params {
	if !m.caster.known {
		var caster *hlms.Datablock
		if kind := t.hlms.Type(m.own.datablock.Type); kind != nil && kind.Caster != nil {
			caster = kind.Caster(m.own.datablock)
		}
		m.caster.set(t, caster)
	}
	return m.caster.params
}

// lastRung returns the params that need no textures. They take on each one's mean
// colour as it becomes known.
func (m *material) lastRung(t *Tiers) *params {
	if !m.plain.known {
		final := true
		m.plain.set(t, shading.Plain(m.own.datablock, func(texture *hlms.Texture) (mgl32.Vec4, bool) {
			mean, known := t.Residency.Average(texture)
			final = final && known
			return mean, known
		}))
		m.plain.known = final
	}
	return m.plain.params
}

// revised takes over the caller's use of p, and returns the params of d. Either may be nil.
func (p *params) revised(t *Tiers, d *hlms.Datablock) *params {
	var next *params
	switch {
	case d == nil:
	case p != nil && differOnlyInValues(p.datablock, d):
		p.written = p.written && slices.Equal(p.datablock.Uniforms, d.Uniforms)
		p.datablock = d
		if old := p.maps; old != nil && !p.written {
			p.maps = t.Residency.Maps(d) // a UV transform may have changed
			old.Release()
		}
		return p
	default:
		next = &params{datablock: d, users: 1}
		if kind := t.hlms.Type(d.Type); kind != nil && kind.ItemData > 0 {
			next.filler = kind
		}
	}
	p.release()
	return next
}

func differOnlyInValues(a, b *hlms.Datablock) bool {
	return a.Type == b.Type && a.Macroblock == b.Macroblock && a.Blendblock == b.Blendblock && a.Refracts == b.Refracts &&
		maps.Equal(a.Properties, b.Properties) && maps.Equal(a.Pieces, b.Pieces) && residency.SameTextures(a, b) &&
		slices.EqualFunc(a.Uniforms, b.Uniforms, func(a, b hlms.Uniform) bool { return a.Name == b.Name })
}

func (p *params) acquire() *params {
	p.users++
	return p
}

// release accepts nil.
func (p *params) release() {
	if p == nil {
		return
	}
	if p.users--; p.users == 0 {
		p.releaseMaps()
		p.uniforms.Release()
	}
}

func (p *params) textures(t *Tiers) *residency.Maps {
	if p.maps == nil {
		p.maps = t.Residency.Maps(p.datablock)
	}
	return p.maps
}

func (p *params) releaseMaps() {
	if p.maps != nil {
		p.maps.Release()
	}
	p.maps, p.stalled = nil, false
}

// write stands outside passes.
func (p *params) write(t *Tiers) error {
	if p.written {
		return nil
	}
	if p.targets == nil && slices.ContainsFunc(p.datablock.Textures, isTarget) {
		if err := t.makeBlanks(p.datablock); err != nil {
			return err
		}
		p.targets = &t.targets
	}
	err := p.uniforms.Write(t.Residency, gpu.UniformBuffer, gpu.Bytes(Values(nil, p.datablock.Uniforms)))
	p.written = err == nil
	return err
}

// Values appends the values of uniforms.
func Values(values []mgl32.Vec4, uniforms []hlms.Uniform) []mgl32.Vec4 {
	for _, u := range uniforms {
		values = append(values, u.Value)
	}
	return values
}
