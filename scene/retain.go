package scene

import (
	"fmt"

	"github.com/kiln-render/kiln/hlms"
)

// Retain keeps a model ready without showing it, until release is called. Its meshes
// and textures stay on the device, as far as the texture budget allows, and its PSOs
// are predicted, warmed up and cached, in all its scenes and variants.
func (s *Scene) Retain(m *Model) (release func(), err error) {
	if m == nil {
		return nil, fmt.Errorf("%w model: nil", ErrInvalid)
	}
	checked, err := s.checkModel(m)
	if err != nil {
		return nil, fmt.Errorf("%w model %q: %w", ErrInvalid, m.Name, err)
	}
	var keys []surfaceKey
	for _, node := range m.Nodes {
		for _, p := range node.Primitives {
			key := surfaceKey{shape: checked.shapes[p.Mesh], datablock: p.Datablock, options: ItemOptions{}.withDefaults()}
			key.skinned = node.Skin != nil && len(key.shape.influence.joints) > 0
			keys = append(keys, key)
			for _, variant := range p.variantIndices() {
				key.datablock = p.Variants[variant]
				keys = append(keys, key)
			}
		}
	}
	return s.retain(keys...), nil
}

// RetainMesh is [Scene.Retain] for the items that [Scene.AddItem] would make of these.
func (s *Scene) RetainMesh(mesh *Mesh, db *hlms.Datablock, o ItemOptions) (release func(), err error) {
	if db == nil {
		return nil, errNoDatablock
	}
	shape, err := s.shapeOf(mesh)
	if err != nil {
		return nil, fmt.Errorf("%w item: %w", ErrInvalid, err)
	}
	return s.retain(surfaceKey{shape: shape, datablock: db, options: o.withDefaults()}), nil
}

// retain holds surfaces as an item does. Releasing them again does nothing.
func (s *Scene) retain(keys ...surfaceKey) (release func()) {
	held := make([]*Surface, len(keys))
	for i, key := range keys {
		held[i] = s.surfaces.acquire(key)
	}
	s.changed = true
	return func() {
		for _, surface := range held {
			s.surfaces.release(surface)
		}
		held, s.changed = nil, true
	}
}
