package scene

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
)

// skin is a Skin bound to the nodes of one instance.
type skin struct {
	joints      []Node
	inverseBind []affine
	// reach is the longest translation, on any axis, in inverseBind.
	reach   float32
	blends  [][]JointWeight // whose matrices come before the joints'
	items   []skinnedItem
	first   int // in Scene.joints
	version uint64
	dirty   bool
	removed bool
}

type skinnedItem struct {
	Item
	collider *collider
}

// addItem also forgets the items that have been removed.
func (k *skin) addItem(s *Scene, item Item) {
	if len(k.items) == cap(k.items) {
		k.items = slices.DeleteFunc(k.items, func(old skinnedItem) bool { return s.itemRemoved(old.Item) })
	}
	k.items = append(k.items, skinnedItem{item, new(collider)})
	s.touchSkin(k)
}

// find returns nil for an item that the skin does not move.
func (k *skin) find(item Item) *skinnedItem {
	for i := range k.items {
		if k.items[i].Item == item {
			return &k.items[i]
		}
	}
	return nil
}

func (k *skin) matrices() int { return len(k.blends) + len(k.joints) }

// jointSet is those of a skin's joints that are in one word of a page's bits.
type jointSet struct {
	skin  *skin
	word  uint32
	slots uint64
}

// addJoint takes all of one skin's before the next's.
func (p *nodePage) addJoint(slot uint32, k *skin) {
	for i := len(p.joints) - 1; i >= 0 && p.joints[i].skin == k; i-- {
		if p.joints[i].word == slot/64 {
			p.joints[i].slots |= 1 << (slot % 64)
			return
		}
	}
	p.joints = append(p.joints, jointSet{k, slot / 64, 1 << (slot % 64)})
}

// influence is the part of a mesh that each joint moves.
//
// A skinned vertex is a weighted mean of the places that its joints would each
// put it. So the box around those parts, each moved by its joint, holds the mesh.
type influence struct {
	// joints ends with the last joint that has any weight.
	joints []jointInfluence
	// Weights that do not sum to 1 scale that mean by their sum.
	lowestSum, highestSum float32
}

type jointInfluence struct {
	bounds Box
	extent extent // the same
	weight float32
}

func (f *influence) measure(vertices []gpu.Vertex, skins []gpu.VertexSkin) {
	*f = influence{joints: f.joints[:0], lowestSum: 1, highestSum: 1}
	for i := range skins {
		position := &vertices[i].Position
		var sum float32
		for k, weight := range &skins[i].Weights {
			if weight == 0 {
				continue
			}
			joint := int(skins[i].Joints[k])
			for len(f.joints) <= joint {
				f.joints = append(f.joints, jointInfluence{bounds: emptyBox()})
			}
			f.joints[joint].bounds.include(position, position)
			f.joints[joint].weight += weight
			sum += weight
		}
		f.lowestSum, f.highestSum = min(f.lowestSum, sum), max(f.highestSum, sum)
	}
	for i := range f.joints {
		f.joints[i].extent = f.joints[i].bounds.extent()
	}
}

// jointBatch is how many joints go to the vector loops at once.
const jointBatch = 32

// pose returns the world box of the mesh, and whether most of it is mirrored.
// The box is empty if every joint is scaled to nothing.
func (f *influence) pose(matrices []affine) (box Box, mirrored bool) {
	var (
		jobs       [jointBatch]itemJob
		parts      [jointBatch]extent
		states     [jointBatch]uint32
		handedness float32
		shown      bool
	)
	box = emptyBox()
	for first := 0; first < len(f.joints); first += jointBatch {
		joints := f.joints[first:min(first+jointBatch, len(f.joints))]
		for i := range joints { // through a pointer to the job, the arrays would escape
			jobs[i].bounds, jobs[i].state, jobs[i].world, jobs[i].local = &parts[i], &states[i], &matrices[first+i], &joints[i].extent
		}
		clear(states[:])
		placeItems(jobs[:len(joints)])
		for i := range joints {
			switch weight, state := joints[i].weight, states[i]; {
			case weight == 0:
				states[i] = stateHidden
			case state == 0:
				handedness, shown = handedness+weight, true
			case state == stateMirrored:
				handedness, shown = handedness-weight, true
			case parts[i].finite():
				states[i] = 0 // scaled to a point, which still pulls on vertices
			default:
				return emptyBox(), false
			}
		}
		boxAround(&box, parts[:], states[:len(joints)])
	}
	if !shown {
		return emptyBox(), false
	}
	if mean := box; f.lowestSum != 1 || f.highestSum != 1 {
		for _, sum := range [...]float32{f.lowestSum, f.highestSum} {
			low, high := mean.Min.Mul(sum), mean.Max.Mul(sum)
			box.include(&low, &high)
		}
	}
	return box, handedness < 0
}

// Joints returns the skinning matrices of all skinned items, relative to
// [Scene.Origin]. It is valid from [Scene.Update] until the next change.
func (s *Scene) Joints() []gpu.Instance { return s.joints }

// JointsVersion rises when [Scene.Joints] changes.
func (s *Scene) JointsVersion() uint64 { return s.jointsVersion }

// addSkin binds source to nodes, which are by index in the model.
func (s *Scene) addSkin(source *Skin, inverseBind []affine, blends [][]JointWeight, nodes []Node) *skin {
	k := &skin{blends: blends, joints: make([]Node, len(source.Joints)), inverseBind: inverseBind}
	for i, joint := range source.Joints {
		k.joints[i] = nodes[joint]
		p, slot := s.nodeAt(nodes[joint].index)
		p.addJoint(slot, k)
		k.reach = max(k.reach, float32(longest(widen(column(&inverseBind[i], 3)))))
	}
	k.first = len(s.joints)
	s.joints = append(s.joints, make([]affine, k.matrices())...)
	s.skins = append(s.skins, k)
	s.touchSkin(k)
	return k
}

func (s *Scene) touchSkin(k *skin) {
	if !k.dirty && !k.removed {
		k.dirty = true
		s.dirtySkins = append(s.dirtySkins, k)
	}
}

// removeSkin also removes its items, wherever their nodes have gone.
func (s *Scene) removeSkin(k *skin) {
	k.removed, s.skinsRemoved = true, true
	var swept *nodePage
	for _, joint := range k.joints {
		if p, _ := s.nodeAt(joint.index); p != swept {
			p.joints, swept = slices.DeleteFunc(p.joints, func(set jointSet) bool { return set.skin == k }), p
		}
	}
	for _, item := range k.items {
		if !s.itemRemoved(item.Item) {
			s.removeItem(item.index)
		}
	}
}

// packSkins closes the gaps that removed skins left in the joints.
func (s *Scene) packSkins() {
	removed := func(k *skin) bool { return k.removed }
	s.skins, s.dirtySkins = slices.DeleteFunc(s.skins, removed), slices.DeleteFunc(s.dirtySkins, removed)
	end := 0
	for _, k := range s.skins {
		if k.first != end {
			copy(s.joints[end:], s.joints[k.first:k.first+k.matrices()])
			k.first = end
			s.touchSkin(k)
		}
		end += k.matrices()
	}
	s.joints = s.joints[:end]
	s.jointsVersion++
}

const skinsPerJob = 16

func (s *Scene) updateSkins(p Parallel) {
	if s.skinsRemoved {
		s.skinsRemoved = false
		s.packSkins()
	}
	if len(s.dirtySkins) == 0 {
		return
	}
	joints := 0
	for _, k := range s.dirtySkins {
		joints += k.matrices()
	}
	p.run(jobsFor(len(s.dirtySkins), skinsPerJob), joints, s.update.skinJob)
	clear(s.dirtySkins)
	s.dirtySkins = s.dirtySkins[:0]
	s.jointsVersion++
}

func (s *Scene) updateSkin(k *skin) {
	k.dirty = false
	k.version++
	matrices := s.joints[k.first:][:k.matrices()]
	joints := matrices[len(k.blends):]
	s.placeJoints(k, joints)
	for i, blend := range k.blends {
		matrices[i] = affine{}
		for _, part := range blend {
			for row, values := range &joints[part.Joint] {
				matrices[i][row] = matrices[i][row].Add(values.Mul(part.Weight))
			}
		}
	}
	for _, item := range k.items {
		p, slot := s.findItem(item.Item)
		if p == nil {
			continue
		}
		box, mirrored := s.surfaceAt(p, slot).influence().pose(matrices)
		p.bounds[slot], p.source[slot] = box.extent(), sourceSkinned|uint32(k.first)
		setPlacement(&p.state[slot], mirrored, box.Empty() || !p.bounds[slot].finite())
		s.itemMoved(item.index)
	}
}

// placeJoints leaves a joint whose node was removed where it was.
func (s *Scene) placeJoints(k *skin, joints []affine) {
	var jobs [jointBatch]productJob
	count := 0
	for i, joint := range k.joints {
		if p, slot := s.findNode(joint); p != nil {
			job := &jobs[count%jointBatch]
			job.product, job.left, job.right = &joints[i], &p.world[slot], &k.inverseBind[i]
			if count++; count%jointBatch == 0 {
				multiplyAll(jobs[:])
			}
		}
	}
	multiplyAll(jobs[:count%jointBatch])
	for i := 0; k.reach > s.far && i < len(joints); i++ {
		if p, slot := s.findNode(k.joints[i]); p != nil && s.isFar(&k.inverseBind[i]) { // it may cancel the joint's own translation
			world := s.world64(p, slot)
			setTranslation(&joints[i], world.apply(widen(column(&k.inverseBind[i], 3))))
		}
	}
}
