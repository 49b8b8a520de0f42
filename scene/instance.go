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
	skins   []*skin
	varying []varyingPrimitive
	// pinned keeps the surfaces of every variant in the scene, selected or not.
	pinned          []*Surface
	hidden, removed bool

	player   player
	controls controls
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

// Node returns the node made for Model.Nodes[index], which for a glTF file is
// its own index, unless the instance's scene lacks it or it has been removed.
func (in *Instance) Node(index int) (Node, bool) {
	if index >= 0 && index < len(in.nodes) && in.nodes[index] != (Node{}) {
		if p, _ := in.scene.findNode(in.nodes[index]); p != nil {
			return in.nodes[index], true
		}
	}
	return Node{}, false
}

// FindNode returns the first of the instance's nodes that has this name.
func (in *Instance) FindNode(name string) (Node, bool) {
	for i := range in.nodes {
		if name != "" && in.model.Nodes[i].Name == name {
			if n, ok := in.Node(i); ok {
				return n, true
			}
		}
	}
	return Node{}, false
}

// NodeIndex is the inverse of [Instance.Node], and so leads to a node's name.
func (in *Instance) NodeIndex(n Node) (int, bool) {
	i := slices.Index(in.nodes, n)
	_, ok := in.Node(i)
	return i, ok
}

// Items returns a new slice of the items that the instance was made with, in the
// order of the model's nodes and their primitives.
func (in *Instance) Items() []Item { return slices.Clone(in.items) }

// Remove takes the instance out of its scene, as removing its root does. What has
// been attached to it goes too. What has been moved out stays, unless it is skinned.
func (in *Instance) Remove() error { return in.scene.RemoveNode(in.root) }

// release runs when the root is removed, after the rest of the subtree.
func (in *Instance) release() {
	in.Pause()
	delete(in.scene.instances, in)
	in.scene.releaseRig(in.model)
	for _, surface := range in.pinned {
		in.scene.surfaces.release(surface)
	}
	for _, k := range in.skins {
		in.scene.removeSkin(k)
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

// SetVisible shows or hides the instance's items and lights, and all that is attached to it.
func (in *Instance) SetVisible(visible bool) {
	if in.removed {
		return
	}
	s := in.scene
	in.hidden = !visible
	s.spreadVeil(in.root.index)
	for _, item := range in.items {
		if s.SetVisible(item, visible) == nil { // unless the user has removed it
			p, slot := s.itemAt(item.index)
			nodePage, nodeSlot := s.nodeAt(p.node[slot])
			p.conceal(slot, nodePage.veil[nodeSlot]) // it may have been moved into another that is hidden
		}
	}
}
