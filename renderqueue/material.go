package renderqueue

import (
	"maps"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
)

// standInLife is how many frames an unused stand-in keeps its texture copies.
const standInLife = 120

// material is a datablock on the device.
type material struct {
	source *hlms.Datablock
	// datablock is a copy of source, so that the shader, the uniforms and the textures
	// agree whenever the owner edits it, and whether or not Changed follows.
	datablock *hlms.Datablock
	users     int
	// version is the source's, when it was copied.
	version  uint64
	textures []*texture
	uniforms buffer
	written  bool

	// These are made on demand, and dropped when the datablock changes.
	standIn, plain, caster derived
	standInUsed            int
	// plainFinal records that the last rung has seen the textures' colours.
	plainFinal bool
}

// derived is a material made from another. It may be known to be nil.
type derived struct {
	*material
	known bool
}

func (r *Resources) newMaterial(d *hlms.Datablock) *material {
	if d == nil {
		return nil
	}
	m := &material{source: d}
	m.refresh(r)
	return m
}

func (r *Resources) acquireMaterial(d *hlms.Datablock) *material {
	m := r.materials[d]
	if m == nil {
		m = r.newMaterial(d)
		r.materials[d] = m
	}
	m.users++
	return m
}

func (r *Resources) releaseMaterial(m *material) {
	if m.users--; m.users == 0 {
		delete(r.materials, m.source)
		r.report.forgetInvalid(m)
		m.free(r)
	}
}

// refresh reads the datablock again. Textures that it still has stay on the device.
func (m *material) refresh(r *Resources) {
	m.datablock = clone(m.source)
	var textures []*texture
	for _, binding := range m.datablock.Textures {
		if binding.Texture != nil { // hashing reports the nil ones
			textures = append(textures, r.loader.acquire(binding.Texture))
		}
	}
	m.dropTexturesAndDerived(r)
	m.textures, m.version, m.written = textures, m.source.Version(), false
}

func clone(d *hlms.Datablock) *hlms.Datablock {
	c := *d
	c.Properties, c.Pieces = maps.Clone(d.Properties), maps.Clone(d.Pieces)
	c.Uniforms, c.Textures = slices.Clone(d.Uniforms), slices.Clone(d.Textures)
	return &c
}

func (m *material) outdated() bool { return m.version != m.source.Version() }

func (m *material) dropTexturesAndDerived(r *Resources) {
	for _, t := range m.textures {
		r.loader.release(t)
	}
	m.textures = nil
	m.standIn.drop(r)
	m.plain.drop(r)
	m.caster.drop(r)
}

func (m *material) free(r *Resources) {
	m.dropTexturesAndDerived(r)
	m.uniforms.release()
}

func (d *derived) drop(r *Resources) {
	if d.material != nil {
		d.free(r)
	}
	*d = derived{}
}

func (m *material) dropIdleStandIn(r *Resources) {
	if m.standIn.material != nil && r.number-m.standInUsed > standInLife {
		m.standIn.drop(r)
	}
}

// load has the textures loaded for this frame, and reports whether they all are.
func (m *material) load(r *Resources) bool { return m.request(r.loader.need) }

// preload is load for a material that no frame has asked for yet.
func (m *material) preload(r *Resources) bool { return m.request(r.loader.want) }

func (m *material) request(start func(*texture)) (loaded bool) {
	loaded = true
	for _, t := range m.textures {
		if !t.whole {
			start(t)
			loaded = false
		}
	}
	return loaded
}

// writeUniforms stands outside passes.
func (m *material) writeUniforms(r *Resources) error {
	if m.written {
		return nil
	}
	err := m.uniforms.write(r.device, gpu.UniformBuffer, gpu.Bytes(uniformValues(nil, m.datablock.Uniforms)))
	m.written = err == nil
	return err
}

func uniformValues(values []mgl32.Vec4, uniforms []hlms.Uniform) []mgl32.Vec4 {
	for _, u := range uniforms {
		values = append(values, u.Value)
	}
	return values
}

func (m *material) derive(r *Resources, d *derived, hook func(*hlms.Type) func(*hlms.Datablock) *hlms.Datablock) *material {
	if !d.known {
		d.known = true
		if t := r.hlms.Type(m.datablock.Type); t != nil && hook(t) != nil {
			d.material = r.newMaterial(hook(t)(m.datablock))
		}
	}
	return d.material
}

// general returns the material for the ubershader, or nil.
func (m *material) general(r *Resources) *material {
	m.standInUsed = r.number
	return m.derive(r, &m.standIn, func(t *hlms.Type) func(*hlms.Datablock) *hlms.Datablock { return t.Generalize })
}

// forCasting returns the material for shadow maps, or nil.
func (m *material) forCasting(r *Resources) *material {
	return m.derive(r, &m.caster, func(t *hlms.Type) func(*hlms.Datablock) *hlms.Datablock { return t.Caster })
}

// lastRung returns the material that needs no textures. It takes on their mean
// colours once they have been decoded.
func (m *material) lastRung(r *Resources) *material {
	loaded := m.preload(r)
	if m.plain.known && (m.plainFinal || !loaded) {
		return m.plain.material
	}
	plain := shading.Plain(m.datablock, func(source *hlms.Texture) mgl32.Vec4 {
		if t := r.loader.textures[source]; t != nil && t.whole {
			return t.average
		}
		return mgl32.Vec4{0.5, 0.5, 0.5, 1}
	})
	if m.plain.known {
		m.plain.datablock, m.plain.written = plain, false
	} else {
		m.plain = derived{r.newMaterial(plain), true}
	}
	m.plainFinal = loaded
	return m.plain.material
}
