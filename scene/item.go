package scene

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

// Item is a handle to a mesh drawn with a datablock at a node. The zero Item is stale.
type Item struct{ index, generation uint32 }

// Index tells the item from the scene's others while it lives. Indices are small, and
// are used again, so one can index a slice of the caller's.
func (i Item) Index() int { return int(i.index) }

// DefaultQueue is the render queue of an item that names none.
const DefaultQueue = 10

// ItemOptions say which passes draw an item.
type ItemOptions struct {
	// Queue is the render queue; lower ones draw first. 0 means DefaultQueue.
	Queue uint8
	// Mask is matched against a pass's visibility mask. 0 means all bits.
	Mask      uint32
	NoShadows bool
	// Tag is for listeners. Items with different tags never share a draw.
	Tag uint64
}

var errNoDatablock = fmt.Errorf("%w item: no datablock", ErrInvalid)

// An item's state is its Visible.Group, below the reasons not to draw it. Any of
// those puts the state beyond every group, so one comparison tests them all.
const (
	stateMirrored   = 1
	stateConcealed  = 1 << 29 // by its node's veil
	stateDegenerate = 1 << 30 // scaled to nothing, or beyond float32
	stateHidden     = 1 << 31 // by the user, or the slot is free
	stateGroup      = stateConcealed - 1
)

// sourceSkinned marks an item's source as an index of joints, not of a node.
const sourceSkinned = 1 << 31

type itemPage struct {
	// owners are the instances that made the items, and nil in a page that has none.
	// The pointers come first, so that the collector scans nothing else.
	owners *[pageSize]*Instance
	tree   pageTree

	bounds     [pageSize]extent // relative to the origin
	state      [pageSize]uint32
	source     [pageSize]uint32 // of the transform
	next       [pageSize]uint32 // on the same node, or the next free slot
	previous   [pageSize]uint32
	node       [pageSize]uint32
	generation [pageSize]uint32
	added      [pageSize]uint32 // the scene's version then
}

func (p *itemPage) ownerOf(slot uint32) *Instance {
	if p.owners == nil {
		return nil
	}
	return p.owners[slot]
}

func (p *itemPage) setOwner(slot uint32, in *Instance) {
	if p.owners == nil && in != nil {
		p.owners = new([pageSize]*Instance)
	}
	if p.owners != nil {
		p.owners[slot] = in
	}
}

// pageSummary is the box around the drawn items of a page.
type pageSummary struct {
	bounds Box
	stale  atomic.Bool
}

func (s *Scene) itemAt(index uint32) (*itemPage, uint32) {
	return s.items[index/pageSize], index % pageSize
}

// findItem returns a nil page for a stale handle.
func (s *Scene) findItem(item Item) (*itemPage, uint32) {
	if item.index < s.itemSlots {
		if p, slot := s.itemAt(item.index); p.generation[slot] == item.generation {
			return p, slot
		}
	}
	return nil, 0
}

func (s *Scene) itemRemoved(item Item) bool {
	p, _ := s.findItem(item)
	return p == nil
}

func (s *Scene) surfaceAt(p *itemPage, slot uint32) *Surface {
	return s.surfaces.byID[p.state[slot]&stateGroup>>1]
}

// itemMoved has the summary of an item's page refitted. Update's jobs call it concurrently.
func (s *Scene) itemMoved(index uint32) {
	if stale := &s.summaries[index/pageSize].stale; !stale.Load() {
		stale.Store(true)
	}
}

func (s *Scene) allocateItem() uint32 {
	if index := s.freeItem; index != none {
		p, slot := s.itemAt(index)
		s.freeItem = p.next[slot]
		p.generation[slot]++
		return index
	}
	index := s.itemSlots
	s.itemSlots++
	if index%pageSize == 0 {
		s.items = append(s.items, new(itemPage))
		s.summaries = append(s.summaries, pageSummary{})
	}
	p, slot := s.itemAt(index)
	p.generation[slot] = s.firstGeneration
	return index
}

// slotsIn returns how many slots of a page of items were ever used.
func (s *Scene) slotsIn(page int) int { return min(int(s.itemSlots)-page*pageSize, pageSize) }

// AddItem draws mesh at a node, unskinned and unmorphed; [Scene.Add] does the rest.
// The mesh is checked when the scene first meets it.
func (s *Scene) AddItem(n Node, mesh *Mesh, db *hlms.Datablock, o ItemOptions) (Item, error) {
	if p, _ := s.findNode(n); p == nil {
		return Item{}, ErrStaleHandle
	}
	if db == nil {
		return Item{}, errNoDatablock
	}
	shape, err := s.shapeOf(mesh)
	if err != nil {
		return Item{}, fmt.Errorf("%w item: %w", ErrInvalid, err)
	}
	return s.addItem(n, surfaceKey{shape: shape, datablock: db, options: o.withDefaults()}), nil
}

// CloneItem draws an item's mesh once more, at its node and in its pose, with another
// datablock: for an outline, say.
func (s *Scene) CloneItem(item Item, db *hlms.Datablock, o ItemOptions) (Item, error) {
	p, slot := s.findItem(item)
	switch {
	case p == nil:
		return Item{}, ErrStaleHandle
	case db == nil:
		return Item{}, errNoDatablock
	}
	key := s.surfaceAt(p, slot).key
	key.datablock, key.options = db, o.withDefaults()
	clone := s.addItem(s.nodeOf(p.node[slot]), key)
	if key.morph != nil {
		key.morph.items = append(slices.DeleteFunc(key.morph.items, s.itemRemoved), clone)
	}
	if key.skinned {
		s.skinOf(item.index).addItem(s, clone)
	}
	return clone, nil
}

func (o ItemOptions) withDefaults() ItemOptions {
	if o.Queue == 0 {
		o.Queue = DefaultQueue
	}
	if o.Mask == 0 {
		o.Mask = ^uint32(0)
	}
	return o
}

func (s *Scene) addItem(n Node, key surfaceKey) Item {
	index := s.allocateItem()
	p, slot := s.itemAt(index)
	p.state[slot] = uint32(s.surfaces.acquire(key).ID) << 1
	p.node[slot], p.source[slot], p.added[slot] = n.index, n.index, uint32(s.version)
	if key.skinned {
		p.source[slot] = sourceSkinned
	}

	nodePage, nodeSlot := s.nodeAt(n.index)
	p.conceal(slot, nodePage.veil[nodeSlot])
	first := &nodePage.firstItem[nodeSlot]
	if *first != none {
		nextPage, nextSlot := s.itemAt(*first)
		nextPage.previous[nextSlot] = index
	}
	p.previous[slot], p.next[slot], *first = none, *first, index
	// Touching the node instead would recompute its whole subtree.
	if !key.skinned && !nodePage.dirty.has(nodeSlot) {
		s.placeItem(index)
	}
	s.changed = true
	return Item{index, p.generation[slot]}
}

// RemoveItem removes an item and leaves its node.
func (s *Scene) RemoveItem(item Item) error {
	if p, _ := s.findItem(item); p == nil {
		return ErrStaleHandle
	}
	s.removeItem(item.index)
	return nil
}

func (s *Scene) removeItem(index uint32) {
	p, slot := s.itemAt(index)
	previous, next := p.previous[slot], p.next[slot]
	if next != none {
		nextPage, nextSlot := s.itemAt(next)
		nextPage.previous[nextSlot] = previous
	}
	if previous != none {
		previousPage, previousSlot := s.itemAt(previous)
		previousPage.next[previousSlot] = next
	} else {
		nodePage, nodeSlot := s.nodeAt(p.node[slot])
		nodePage.firstItem[nodeSlot] = next
	}
	s.surfaces.release(s.surfaceAt(p, slot))
	p.state[slot] = stateHidden
	p.setOwner(slot, nil)
	p.generation[slot]++
	p.next[slot], s.freeItem = s.freeItem, index
	s.itemMoved(index)
	s.changed = true
}

// SetDatablock changes the material of an item.
func (s *Scene) SetDatablock(item Item, db *hlms.Datablock) error {
	p, slot := s.findItem(item)
	switch {
	case p == nil:
		return ErrStaleHandle
	case db == nil:
		return errNoDatablock
	}
	s.setDatablock(p, slot, db)
	return nil
}

func (s *Scene) setDatablock(p *itemPage, slot uint32, db *hlms.Datablock) {
	key := s.surfaceAt(p, slot).key
	key.datablock = db
	s.setSurface(p, slot, key)
}

func (s *Scene) setSurface(p *itemPage, slot uint32, key surfaceKey) {
	old := s.surfaceAt(p, slot)
	if old.key == key {
		return
	}
	const surfaceBits = stateGroup &^ stateMirrored
	p.state[slot] = p.state[slot]&^surfaceBits | uint32(s.surfaces.acquire(key).ID)<<1
	s.surfaces.release(old)
	s.changed = true
}

// ItemOptions returns those of an item, with defaults filled in.
func (s *Scene) ItemOptions(item Item) (ItemOptions, error) {
	surface, err := s.SurfaceOf(item)
	if err != nil {
		return ItemOptions{}, err
	}
	return surface.key.options, nil
}

// SetItemOptions changes which passes draw an item.
func (s *Scene) SetItemOptions(item Item, o ItemOptions) error {
	p, slot := s.findItem(item)
	if p == nil {
		return ErrStaleHandle
	}
	key := s.surfaceAt(p, slot).key
	key.options = o.withDefaults()
	s.setSurface(p, slot, key)
	return nil
}

// ItemBounds returns the world box around an item as it is posed, hidden or not.
// It is empty for one that has no size.
func (s *Scene) ItemBounds(item Item) (Box, error) {
	p, slot := s.findItem(item)
	if p == nil {
		return emptyBox(), ErrStaleHandle
	}
	if s.refresh(nil); p.state[slot]&stateDegenerate != 0 {
		return emptyBox(), nil
	}
	return p.bounds[slot].box().moved(s.origin), nil
}

// SetVisible shows or hides an item.
func (s *Scene) SetVisible(item Item, visible bool) error {
	p, slot := s.findItem(item)
	if p == nil {
		return ErrStaleHandle
	}
	if hidden := p.state[slot]&stateHidden != 0; hidden == visible {
		p.state[slot] ^= stateHidden
		s.itemMoved(item.index)
		s.changed = true
	}
	return nil
}

// placeItem finds the bounds of one item that is not skinned, outside any batch.
func (s *Scene) placeItem(index uint32) {
	p, slot := s.itemAt(index)
	placeItems([]itemJob{{&p.bounds[slot], &p.state[slot], s.worldOf(p.node[slot]), &s.surfaceAt(p, slot).bounds}})
	s.itemMoved(index)
}

func setPlacement(state *uint32, mirrored, degenerate bool) {
	*state &^= stateMirrored | stateDegenerate
	if mirrored {
		*state |= stateMirrored
	}
	if degenerate {
		*state |= stateDegenerate
	}
}

// WriteInstances sets dst[i] to the transform of items[i], a [Visible.Item], relative to
// [Scene.Origin]. For a skinned item, dst[i][0][0] is the index of its first joint
// in [Scene.Joints] and the rest is zero. Calls may run concurrently after [Scene.Update].
func (s *Scene) WriteInstances(dst []gpu.Instance, items []uint32) {
	dst = dst[:len(items)]
	for i, index := range items {
		p, slot := s.itemAt(index)
		if source := p.source[slot]; source&sourceSkinned == 0 {
			dst[i] = *s.worldOf(source)
		} else {
			dst[i] = gpu.Instance{{float32(source &^ sourceSkinned)}}
		}
	}
}
