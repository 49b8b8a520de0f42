package scene

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// SetMesh gives an item another mesh, from the next frame on. Given the item's own
// mesh, it says that this has been edited, for every item that draws it. A mesh
// with no indices draws nothing, and neither does one that an edit has made invalid.
// A large mesh that came by AddItem or Add may be edited once a frame has drawn it.
//
// A skinned item keeps its skin, so the mesh must suit that, and a morphed item
// keeps its weights. Steady use allocates nothing, but for swapping a morphed item's mesh.
func (s *Scene) SetMesh(item Item, mesh *Mesh) error {
	p, slot := s.findItem(item)
	if p == nil {
		return ErrStaleHandle
	}
	if err := s.setMesh(item.index, s.surfaceAt(p, slot), mesh); err != nil {
		return fmt.Errorf("%w item: %w", ErrInvalid, err)
	}
	return nil
}

func (s *Scene) setMesh(index uint32, old *Surface, mesh *Mesh) error {
	if mesh == nil {
		return errNoMesh
	}
	if mesh == old.Mesh {
		return s.meshEdited(old.key.shape, index)
	}
	known := s.surfaces.shapes[mesh]
	if known != nil && (known.glance != mesh.glance() || known.invalid) {
		if err := s.meshEdited(known, none); err != nil {
			return err
		}
	}
	next := known
	if next == nil {
		// The shape that the last call left over saves making one.
		if next = s.surfaces.spare; next == nil {
			next = new(shape)
		}
		if err := next.reuseFor(mesh); err != nil {
			return err
		}
	}
	if err := s.skinOf(index).check(next); err != nil {
		return err
	}
	if next.blank && known == nil {
		next.layout = old.key.shape.layout
	}
	if next == s.surfaces.spare {
		s.surfaces.spare = nil
	}

	p, slot := s.itemAt(index)
	key := old.key
	key.shape, key.morph = next, s.remorph(Item{index, p.generation[slot]}, key.morph, next)
	if old.users == 1 && s.surfaces.byKey[key] == nil && old.key.morph == key.morph && next.layout == old.key.shape.layout {
		s.surfaces.rekey(old, key)
	} else {
		s.setSurface(p, slot, key)
		old = s.surfaceAt(p, slot)
		old.MeshVersion = max(old.MeshVersion, 1)
	}
	s.reshaped(index)
	return nil
}

// meshEdited measures a mesh again for all its items. One of them may be given.
func (s *Scene) meshEdited(edited *shape, given uint32) error {
	before := edited.layout
	err := edited.remeasure()
	for index := range s.itemsOf(edited, given) {
		if err == nil {
			err = s.skinOf(index).check(edited)
		}
	}
	if err != nil {
		edited.invalid, edited.layout = true, before // which its surfaces still have
		edited.makeBlank()
	} else {
		s.surfaces.revise(edited, edited.layout != before)
	}
	for _, surface := range edited.surfaces { // some may have no item yet
		if surface.bounds = edited.bounds; surface.key.morph != nil {
			s.touchMorph(surface.key.morph)
		}
	}
	for index := range s.itemsOf(edited, given) {
		s.reshaped(index)
	}
	return err
}

// itemsOf yields the items that draw a shape. One of them may be given, to save a search.
func (s *Scene) itemsOf(drawn *shape, given uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		first, end := uint32(0), s.itemSlots
		if given != none && len(drawn.surfaces) == 1 && drawn.surfaces[0].users == 1 {
			first, end = given, given+1
		}
		for index := first; index < end; index++ {
			if p, slot := s.itemAt(index); p.generation[slot]%2 == 0 && s.surfaceAt(p, slot).key.shape == drawn && !yield(index) {
				return
			}
		}
	}
}

// reshaped has an item's bounds follow its mesh.
func (s *Scene) reshaped(index uint32) {
	p, slot := s.itemAt(index)
	switch surface := s.surfaceAt(p, slot); {
	case surface.key.morph != nil:
		s.touchMorph(surface.key.morph)
	case surface.Skinned:
		s.touchSkin(s.skinOf(index))
	default:
		s.placeItem(index)
	}
	s.changed = true
}

// remorph takes an item out of its morph, if it has one, and returns that of its new mesh.
func (s *Scene) remorph(item Item, old *morph, next *shape) *morph {
	p, slot := s.itemAt(item.index)
	var node *morphedNode
	if old != nil {
		node, old.items = old.node, slices.DeleteFunc(old.items, func(other Item) bool { return other == item })
	} else if a := s.attachmentOf(s.nodeOf(p.node[slot])); a != nil {
		node = a.morphed
	}
	if node == nil || len(next.mesh.Targets) == 0 {
		return nil
	}
	m := newMorph(next, node, s.skinOf(item.index))
	m.items = append(m.items, item)
	return m
}

// skinOf returns nil for an item that is not skinned.
func (s *Scene) skinOf(index uint32) *skin {
	if p, slot := s.itemAt(index); p.source[slot]&sourceSkinned != 0 {
		for _, k := range s.skins {
			if k.find(Item{index, p.generation[slot]}) != nil {
				return k
			}
		}
	}
	return nil
}

// check reports why the skin, which may be nil, cannot move a mesh.
func (k *skin) check(moved *shape) error {
	var err error
	switch mesh := moved.mesh; {
	case k == nil, moved.blank:
		return nil
	case len(moved.influence.joints) == 0:
		err = errors.New("the item is skinned, and no vertex has a joint")
	case !slices.EqualFunc(mesh.Blends, k.blends, slices.Equal):
		err = errors.New("its blends are not those that the item's skin was made for")
	case moved.jointsUsed() > len(k.joints):
		err = fmt.Errorf("it uses joint %d, but the skin has %d", moved.jointsUsed()-1, len(k.joints))
	default:
		return nil
	}
	return fmt.Errorf("mesh %q: %w", moved.mesh.Name, err)
}
