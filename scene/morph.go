package scene

import (
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/gpu"
)

// morphedNode is the weights that a node's primitives share.
type morphedNode struct {
	weights []float32
	// morphs are those that have a surface.
	morphs []*morph
}

// Weights returns a new slice of the weights of a node's morph targets.
func (s *Scene) Weights(n Node) []float32 {
	if a := s.attachmentOf(n); a != nil && a.morphed != nil {
		return slices.Clone(a.morphed.weights)
	}
	return nil
}

// SetWeights sets the weights of the morph targets of a model's node. Those left out become 0.
func (s *Scene) SetWeights(n Node, weights ...float32) error {
	if p, _ := s.findNode(n); p == nil {
		return ErrStaleHandle
	}
	switch a := s.attachmentOf(n); {
	case a == nil || a.morphed == nil:
		return fmt.Errorf("%w weights: the node has no morph targets", ErrInvalid)
	case len(weights) > len(a.morphed.weights):
		return fmt.Errorf("%w weights: %d for %d morph targets", ErrInvalid, len(weights), len(a.morphed.weights))
	case !allFinite(weights...):
		return fmt.Errorf("%w weights: a value is not finite", ErrInvalid)
	default:
		s.setWeights(a.morphed, a.morphed.weights, weights)
		return nil
	}
}

// setWeights sets some of a node's own weights, and takes missing values as zero.
func (s *Scene) setWeights(n *morphedNode, weights, values []float32) {
	changed := false
	for i, old := range weights {
		weights[i] = 0
		if i < len(values) {
			weights[i] = values[i]
		}
		changed = changed || weights[i] != old
	}
	if changed {
		for _, m := range n.morphs {
			s.touchMorph(m)
		}
	}
}

// morph is one primitive of an instance's node, blended by that node's weights.
type morph struct {
	shape     *shape
	node      *morphedNode
	vertices  []gpu.Vertex
	extras    []gpu.VertexExtra // nil unless a target moves them
	bounds    extent
	influence influence
	version   uint64
	dirty     bool

	surfaces []*Surface // more than one only with material variants
	items    []Item     // more than one only with ModelNode.Instances
	skin     *skin
	collider collider
}

func newMorph(moved *shape, node *morphedNode, k *skin) *morph {
	m := &morph{shape: moved, node: node, skin: k}
	m.blend()
	return m
}

func (t MorphTarget) movesExtras() bool {
	return len(t.Colors)+len(t.UVs[1])+len(t.UVs[2])+len(t.UVs[3]) > 0
}

func (m *morph) blend() {
	if m.shape.blank {
		m.bounds, m.influence = m.shape.bounds, influence{}
		return
	}
	mesh := m.shape.mesh
	m.vertices = append(m.vertices[:0], mesh.Vertices...)
	if slices.ContainsFunc(mesh.Targets, MorphTarget.movesExtras) {
		m.extras = append(m.extras[:0], mesh.Extras...)
	} else {
		m.extras = nil
	}
	for i := range min(len(mesh.Targets), len(m.node.weights)) {
		target, weight := &mesh.Targets[i], m.node.weights[i]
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
		m.influence.measure(m.vertices, mesh.Skin)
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
	// One that has lost its surfaces may have lost its mesh too.
	s.dirtyMorphs = slices.DeleteFunc(s.dirtyMorphs, func(m *morph) bool { return len(m.surfaces) == 0 })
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
