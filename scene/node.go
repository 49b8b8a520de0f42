package scene

import (
	"fmt"
	"math"

	"github.com/go-gl/mathgl/mgl32"
)

// Node is a handle to a place in the hierarchy. The zero Node is the root.
type Node struct{ index, generation uint32 }

var errNotFinite = fmt.Errorf("%w transform: a value is not finite", ErrInvalid)

// pageBits has a bit for each slot of a page.
type pageBits [pageSize / 64]uint64

func (b *pageBits) has(slot uint32) bool { return b[slot/64]&(1<<(slot%64)) != 0 }
func (b *pageBits) set(slot uint32)      { b[slot/64] |= 1 << (slot % 64) }
func (b *pageBits) clear(slot uint32)    { b[slot/64] &^= 1 << (slot % 64) }

func (b *pageBits) meets(other *pageBits) bool {
	var common uint64
	for w, word := range b {
		common |= word & other[w]
	}
	return common != 0
}

type nodePage struct {
	// These are nil in most pages. The pointers come first, so that the collector
	// scans nothing else.
	attachments *[pageSize]*attachment
	precise     *[pageSize]*precise
	farWorld    *[pageSize]affine64
	joints      []jointSet

	first    uint32 // the index of slot 0
	listed   bool   // in Scene.dirtyPages
	dirty    pageBits
	branches pageBits // nodes that have children
	trunks   pageBits
	lit      pageBits // nodes that have had a light
	moved    pageBits // by the latest update of the page

	world      [pageSize]affine
	local      [pageSize]Transform
	generation [pageSize]uint32
	parent     [pageSize]uint32
	firstItem  [pageSize]uint32
	links      [pageSize]nodeLinks
	veil       [pageSize]veil
}

// nodeLinks makes a list of a node's children. Free slots are chained by next.
type nodeLinks struct{ firstChild, previous, next uint32 }

func (p *nodePage) reset(slot, parent uint32, t Transform) {
	p.local[slot], p.parent[slot], p.firstItem[slot] = t, parent, none
	p.links[slot] = nodeLinks{none, none, none}
}

func (s *Scene) nodeAt(index uint32) (*nodePage, uint32) {
	return s.nodes[index/pageSize], index % pageSize
}

func (s *Scene) linksOf(index uint32) *nodeLinks {
	return &s.nodes[index/pageSize].links[index%pageSize]
}

func (s *Scene) worldOf(index uint32) *affine {
	return &s.nodes[index/pageSize].world[index%pageSize]
}

// findNode returns a nil page for a stale handle.
func (s *Scene) findNode(n Node) (*nodePage, uint32) {
	if n.index < s.nodeSlots {
		if p, slot := s.nodeAt(n.index); p.generation[slot] == n.generation {
			return p, slot
		}
	}
	return nil, 0
}

// touch has the next update recompute a node and its subtree.
func (s *Scene) touch(p *nodePage, slot uint32) {
	p.dirty.set(slot)
	if !p.listed {
		p.listed = true
		s.dirtyPages = append(s.dirtyPages, p)
	}
}

func (s *Scene) allocateNode() uint32 {
	if index := s.freeNode; index != none {
		p, slot := s.nodeAt(index)
		s.freeNode = p.links[slot].next
		p.generation[slot]++
		return index
	}
	index := s.nodeSlots
	s.nodeSlots++
	if index%pageSize == 0 {
		s.nodes = append(s.nodes, &nodePage{first: index})
	}
	p, slot := s.nodeAt(index)
	p.generation[slot] = s.firstGeneration
	return index
}

// AddNode adds a child to parent.
func (s *Scene) AddNode(parent Node, t Transform) (Node, error) {
	if p, _ := s.findNode(parent); p == nil {
		return Node{}, ErrStaleHandle
	}
	if !t.finite() {
		return Node{}, errNotFinite
	}
	return s.addNode(parent, t.scaled()), nil
}

// meantZero is a scale that equals zero, but that no literal is left with.
var meantZero = mgl32.Vec3{float32(math.Copysign(0, -1))}

// scaled fills in a Scale that a literal left out.
func (t Transform) scaled() Transform {
	if math.Float32bits(t.Scale[0])|math.Float32bits(t.Scale[1])|math.Float32bits(t.Scale[2]) == 0 {
		t.Scale = mgl32.Vec3{1, 1, 1}
	}
	return t
}

func (s *Scene) addNode(parent Node, t Transform) Node {
	index := s.allocateNode()
	p, slot := s.nodeAt(index)
	p.reset(slot, parent.index, t.withDefaults())
	s.touch(p, slot)
	s.link(index, parent.index)
	p.veil[slot] = s.veilOf(p, slot)
	return Node{index, p.generation[slot]}
}

// RemoveNode removes a node and its subtree, with their items, lights, cameras
// and instances. The root cannot be removed.
func (s *Scene) RemoveNode(n Node) error {
	if p, _ := s.findNode(n); p == nil {
		return ErrStaleHandle
	}
	if n.index == 0 {
		return fmt.Errorf("%w node: the root cannot be removed", ErrInvalid)
	}
	// Leaves go first, which needs no stack however deep the subtree.
	for index := n.index; ; {
		p, slot := s.nodeAt(index)
		if child := p.links[slot].firstChild; child != none {
			index = child
			continue
		}
		s.removeLeaf(p, slot)
		if index == n.index {
			return nil
		}
		index = p.parent[slot]
	}
}

func (s *Scene) removeLeaf(p *nodePage, slot uint32) {
	for p.firstItem[slot] != none {
		s.removeItem(p.firstItem[slot])
	}
	s.detach(p, slot)
	s.unlink(p, slot)
	if p.precise != nil {
		p.precise[slot] = nil
	}
	p.dirty.clear(slot)
	p.generation[slot]++
	p.links[slot].next, s.freeNode = s.freeNode, p.first+slot
	s.changed = true
}

// SetTransform places a node relative to its parent.
func (s *Scene) SetTransform(n Node, t Transform) error {
	p, slot := s.findNode(n)
	switch {
	case p == nil:
		return ErrStaleHandle
	case !t.finite():
		return errNotFinite
	}
	p.local[slot] = t.scaled().withDefaults()
	s.touch(p, slot)
	return nil
}

// SetTranslation changes only the translation of a node.
func (s *Scene) SetTranslation(n Node, translation mgl32.Vec3) error {
	p, slot := s.findNode(n)
	switch {
	case p == nil:
		return ErrStaleHandle
	case !finite3(translation):
		return errNotFinite
	}
	p.local[slot].Translation = translation
	s.touch(p, slot)
	return nil
}

// SetRotation changes only the rotation of a node. Zero is the identity.
func (s *Scene) SetRotation(n Node, rotation mgl32.Quat) error {
	p, slot := s.findNode(n)
	if p == nil {
		return ErrStaleHandle
	}
	if !moderate(&rotation) {
		if rotation = normalized(rotation); !moderate(&rotation) {
			return errNotFinite
		}
	}
	p.local[slot].Rotation = rotation
	s.touch(p, slot)
	return nil
}

// SetScale changes only the scale of a node. Zero hides its subtree.
func (s *Scene) SetScale(n Node, scale mgl32.Vec3) error {
	p, slot := s.findNode(n)
	switch {
	case p == nil:
		return ErrStaleHandle
	case !finite3(scale):
		return errNotFinite
	}
	p.local[slot].Scale = scale
	s.touch(p, slot)
	return nil
}

// Transform returns the place of a node relative to its parent. A scale of zero
// comes back as negative zero, which SetTransform does not take for a missing one.
func (s *Scene) Transform(n Node) (Transform, error) {
	p, slot := s.findNode(n)
	if p == nil {
		return Transform{}, ErrStaleHandle
	}
	t := p.local[slot]
	if t.Scale == (mgl32.Vec3{}) {
		t.Scale = meantZero
	}
	return t, nil
}

// WorldMatrix returns the place of a node in the world, with every change so far.
func (s *Scene) WorldMatrix(n Node) (mgl32.Mat4, error) {
	if p, _ := s.findNode(n); p == nil {
		return mgl32.Mat4{}, ErrStaleHandle
	}
	s.refreshing.Lock()
	s.updateNodes(nil)
	s.refreshing.Unlock()
	return s.inWorld(n.index), nil
}
