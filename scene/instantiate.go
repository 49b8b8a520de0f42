package scene

import (
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/scene/internal/forest"
)

// Add puts the default scene of a model under the root, in its rest pose.
func (s *Scene) Add(m *Model) (*Instance, error) {
	index := 0
	if m != nil && len(m.Scenes) > 0 {
		index = m.DefaultScene
	}
	return s.AddScene(m, index, Node{})
}

// AddScene puts one of a model's scenes under parent, in its rest pose. A model
// without scenes has only scene 0, of all its nodes. An error leaves s unchanged.
func (s *Scene) AddScene(m *Model, index int, parent Node) (*Instance, error) {
	if p, _ := s.findNode(parent); p == nil {
		return nil, ErrStaleHandle
	}
	if m == nil {
		return nil, fmt.Errorf("%w model: nil", ErrInvalid)
	}
	if index < 0 || index >= max(len(m.Scenes), 1) {
		return nil, fmt.Errorf("%w model %q: there is no scene %d", ErrInvalid, m.Name, index)
	}
	checked, err := s.checkModel(m)
	if err != nil {
		return nil, fmt.Errorf("%w model %q: %w", ErrInvalid, m.Name, err)
	}

	in := &Instance{scene: s, model: m, root: s.addNode(parent, Transform{}), nodes: make([]Node, len(m.Nodes))}
	in.controls, in.player.rig = newControls(m.Controls), s.acquireRig(m)
	s.attach(in.root).instance = in
	s.spreadVeil(in.root.index)
	s.instances[in] = s.instancesAdded
	s.instancesAdded++
	b := builder{in, checked, map[skinKey]*skin{}}
	shown, needed := checked.selectNodes(index)
	for _, i := range checked.Order {
		if !needed[i] {
			continue
		}
		parent := in.root
		if checked.Parents[i] != forest.NoParent {
			parent = in.nodes[checked.Parents[i]]
		}
		in.nodes[i] = s.addNode(parent, m.Nodes[i].Transform)
		if m.Nodes[i].Precise != nil {
			p, slot := s.nodeAt(in.nodes[i].index)
			p.refine(slot, m.Nodes[i].Precise)
		}
		s.setNodeHidden(in.nodes[i], m.Nodes[i].Hidden)
	}
	for i := range m.Nodes {
		if shown[i] {
			b.addContents(i)
		}
	}
	return in, nil
}

// selectNodes finds the nodes that a scene shows, and those that it needs: also
// the joints of its skins, wherever they are, and the ancestors of all these.
func (c *checkedModel) selectNodes(scene int) (shown, needed []bool) {
	shown = slices.Repeat([]bool{len(c.Scenes) == 0}, len(c.Nodes))
	if len(c.Scenes) > 0 {
		for _, root := range c.Scenes[scene].Roots {
			shown[root] = true
		}
	}
	needed = make([]bool, len(c.Nodes))
	need := func(i int) {
		for ; i != forest.NoParent && !needed[i]; i = c.Parents[i] {
			needed[i] = true
		}
	}
	seen := map[*Skin]bool{nil: true}
	for _, i := range c.Order {
		if parent := c.Parents[i]; parent != forest.NoParent && shown[parent] {
			shown[i] = true
		}
		if !shown[i] {
			continue
		}
		need(i)
		if skin := c.Nodes[i].Skin; !seen[skin] {
			seen[skin] = true
			for _, joint := range skin.Joints {
				need(joint)
			}
		}
	}
	return shown, needed
}

// builder fills the nodes of a new instance.
type builder struct {
	*Instance
	checked *checkedModel
	bound   map[skinKey]*skin
}

// skinKey has a mesh only if that has blends, which it shares with no other.
type skinKey struct {
	skin *Skin
	mesh *Mesh
}

func (b *builder) addContents(index int) {
	s, source, node := b.scene, &b.model.Nodes[index], b.nodes[index]
	if source.Light != nil {
		s.setLight(node, source.Light)
	}
	if source.Camera != nil {
		s.setCamera(node, source.Camera)
	}

	places := []Node{node}
	// A skin ignores the transform of its node, and so would ignore these.
	if len(source.Instances) > 0 && source.Skin == nil {
		places = make([]Node, len(source.Instances))
		for i, t := range source.Instances {
			places[i] = s.addNode(node, t)
		}
	}
	for i := range source.Primitives {
		b.addPrimitive(index, &source.Primitives[i], places)
	}
}

func (b *builder) addPrimitive(index int, p *Primitive, places []Node) {
	s, source := b.scene, &b.model.Nodes[index]
	key := surfaceKey{shape: b.checked.shapes[p.Mesh], datablock: b.controls.own(p.Datablock), options: ItemOptions{}.withDefaults()}

	var k *skin
	if source.Skin != nil && len(key.shape.influence.joints) > 0 {
		k, key.skinned = b.skinFor(source.Skin, p.Mesh), true
	}
	if len(p.Mesh.Targets) > 0 {
		key.morph = newMorph(key.shape, b.morphedNodeFor(index), k)
	}

	items := make([]Item, len(places))
	for i, place := range places {
		items[i] = s.addItem(place, key)
		page, slot := s.itemAt(items[i].index)
		page.setOwner(slot, b.Instance)
	}
	b.items = append(b.items, items...)
	if k != nil {
		k.addItem(s, items[0])
	}
	if key.morph != nil {
		key.morph.items = slices.Clone(items)
	}
	if len(p.Variants) > 0 {
		b.varying = append(b.varying, varyingPrimitive{p, items})
		b.pinned = append(b.pinned, s.surfaces.acquire(key))
		for _, variant := range p.variantIndices() {
			key.datablock = b.controls.own(p.Variants[variant])
			b.pinned = append(b.pinned, s.surfaces.acquire(key))
		}
	}
}

func (b *builder) skinFor(source *Skin, mesh *Mesh) *skin {
	key := skinKey{skin: source}
	if len(mesh.Blends) > 0 {
		key.mesh = mesh
	}
	if b.bound[key] == nil {
		b.bound[key] = b.scene.addSkin(source, b.player.rig.inverseBind(source), mesh.Blends, b.nodes)
		b.skins = append(b.skins, b.bound[key])
	}
	return b.bound[key]
}

func (b *builder) morphedNodeFor(index int) *morphedNode {
	a := b.scene.attach(b.nodes[index])
	if a.morphed == nil {
		a.morphed = &morphedNode{weights: b.model.Nodes[index].restWeights()}
	}
	return a.morphed
}
