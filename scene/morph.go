package scene

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
)

// morph is one primitive of an instance's node, blended by that node's weights.
type morph struct {
	mesh      *Mesh
	weights   []float32 // shared by the node's primitives
	vertices  []gpu.Vertex
	extras    []gpu.VertexExtra // nil unless a target moves them
	bounds    extent
	influence influence
	version   uint64
	dirty     bool

	surfaces []*Surface // more than one only with material variants
	items    []Item     // more than one only with ModelNode.Instances
	skin     *skin
}

func newMorph(mesh *Mesh, weights []float32, k *skin) *morph {
	m := &morph{mesh: mesh, weights: weights, skin: k, vertices: make([]gpu.Vertex, len(mesh.Vertices))}
	if slices.ContainsFunc(mesh.Targets, MorphTarget.movesExtras) {
		m.extras = make([]gpu.VertexExtra, len(mesh.Extras))
	}
	m.blend()
	return m
}

func (t MorphTarget) movesExtras() bool {
	return len(t.Colors)+len(t.UVs[1])+len(t.UVs[2])+len(t.UVs[3]) > 0
}

func (m *morph) blend() {
	copy(m.extras, m.mesh.Extras)
	copy(m.vertices, m.mesh.Vertices)
	for i := range m.mesh.Targets {
		target, weight := &m.mesh.Targets[i], m.weights[i]
		if weight == 0 {
			continue
		}
		for v := range target.Positions {
			addScaled(m.vertices[v].Position[:], target.Positions[v][:], weight)
		}
		for v := range target.Normals {
			addScaled(m.vertices[v].Normal[:], target.Normals[v][:], weight)
		}
		for v := range target.Tangents {
			addScaled(m.vertices[v].Tangent[:], target.Tangents[v][:], weight)
		}
		for v, shift := range target.Colors {
			m.extras[v].Color = m.extras[v].Color.Add(shift.Mul(weight))
		}
		for v, shift := range target.UVs[0] {
			m.vertices[v].UV = m.vertices[v].UV.Add(shift.Mul(weight))
		}
		for set, shifts := range target.UVs[1:] {
			for v, shift := range shifts {
				m.extras[v].UV[set] = m.extras[v].UV[set].Add(shift.Mul(weight))
			}
		}
	}
	for v := range m.extras {
		for k, value := range m.extras[v].Color {
			m.extras[v].Color[k] = min(max(value, 0), 1) // as glTF asks
		}
	}
	if m.skin != nil {
		m.influence.measure(m.vertices, m.mesh.Skin)
	} else {
		m.bounds = boundsOf(m.vertices)
	}
	m.version++
}

// addScaled works on the first three components.
func addScaled(sum, v []float32, weight float32) {
	sum[0] += v[0] * weight
	sum[1] += v[1] * weight
	sum[2] += v[2] * weight
}

func (m *morph) publish(surface *Surface) {
	surface.Morphed, surface.MorphedExtras, surface.MorphVersion, surface.bounds = m.vertices, m.extras, m.version, m.bounds
}

func (s *Scene) touchMorph(m *morph) {
	if !m.dirty {
		m.dirty = true
		s.dirtyMorphs = append(s.dirtyMorphs, m)
		s.changed = true
	}
}

func (s *Scene) updateMorphs(p Parallel) {
	vertices := 0
	for _, m := range s.dirtyMorphs {
		vertices += len(m.vertices)
	}
	p.run(len(s.dirtyMorphs), vertices, s.update.morphJob)
	for _, m := range s.dirtyMorphs {
		m.dirty = false
		for _, surface := range m.surfaces {
			m.publish(surface)
		}
		if m.skin != nil {
			s.touchSkin(m.skin)
			continue
		}
		for _, item := range m.items {
			if p, _ := s.findItem(item); p != nil {
				s.placeItem(item.index)
			}
		}
	}
	clear(s.dirtyMorphs)
	s.dirtyMorphs = s.dirtyMorphs[:0]
}
