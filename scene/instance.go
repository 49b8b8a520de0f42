package scene

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Instance is a model in a scene. It belongs to the scene's thread. Once it is
// removed, its methods return [ErrStaleHandle] or do nothing.
type Instance struct {
	scene *Scene
	model *Model
	root  Node
	// nodes are by index in the model, and zero for those that were left out.
	nodes   []Node
	items   []Item
	lights  []*attachment
	skins   []*skin
	morphed map[int]*morphedNode
	varying []varyingPrimitive
	// pinned keeps the surfaces of every variant in the scene, selected or not.
	pinned  []*Surface
	removed bool

	player   player
	controls controls
}

type morphedNode struct {
	weights []float32
	morphs  []*morph
}

type varyingPrimitive struct {
	*Primitive
	items []Item
}

// Instances returns a new slice of the models in the scene, in the order added.
func (s *Scene) Instances() []*Instance {
	return slices.SortedFunc(maps.Keys(s.instances), func(a, b *Instance) int { return cmp.Compare(s.instances[a], s.instances[b]) })
}

// Root returns the node that holds the model's own. Move it to move the instance.
func (in *Instance) Root() Node { return in.root }

// Model returns the model that this is an instance of.
func (in *Instance) Model() *Model { return in.model }

// Items returns a new slice of the items that the instance was made with, in the
// order of the model's nodes and their primitives.
func (in *Instance) Items() []Item { return slices.Clone(in.items) }

// Remove takes the instance out of its scene, as removing its root does.
func (in *Instance) Remove() error { return in.scene.RemoveNode(in.root) }

// release runs when the root is removed, after the rest of the subtree.
func (in *Instance) release() {
	in.Pause()
	delete(in.scene.instances, in)
	for _, surface := range in.pinned {
		in.scene.surfaces.release(surface)
	}
	for _, k := range in.skins {
		k.removed, in.scene.skinsRemoved = true, true
	}
	*in = Instance{scene: in.scene, model: in.model, root: in.root, removed: true}
}

// SetVariant selects a material variant by its index in Model.Variants, or none with -1.
func (in *Instance) SetVariant(index int) error {
	if in.removed {
		return ErrStaleHandle
	}
	if index < -1 || index >= len(in.model.Variants) {
		return fmt.Errorf("%w variant %d: model %q has %d", ErrInvalid, index, in.model.Name, len(in.model.Variants))
	}
	for _, primitive := range in.varying {
		db, ok := primitive.Variants[index]
		if !ok {
			db = primitive.Datablock
		}
		for _, item := range primitive.items {
			if p, slot := in.scene.findItem(item); p != nil {
				in.scene.setDatablock(p, slot, in.controls.own(db))
			}
		}
	}
	return nil
}

// SetVisible shows or hides the instance's items and lights.
func (in *Instance) SetVisible(visible bool) {
	s := in.scene
	for _, item := range in.items {
		_ = s.SetVisible(item, visible) // fails only for an item that the user removed
	}
	for _, a := range in.lights {
		if a.lightHidden == visible {
			a.lightHidden, s.attachmentsChanged, s.changed = !visible, true, true
		}
	}
}
