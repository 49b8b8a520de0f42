package renderqueue

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/pso"
)

// bucket is what a draw needs of those before it.
type bucket uint8

const (
	opaque bucket = iota
	veiling
	blended
	refracting
)

// with returns the bucket for looks of two. Nothing but veils can be drawn in their layer.
func (b bucket) with(other bucket) bucket {
	if b == other {
		return b
	}
	return max(b, other, blended)
}

func (p *Pass) bucketOf(d *hlms.Datablock) bucket {
	switch {
	case d == nil:
		return opaque
	case d.Refracts:
		return refracting
	case p.tier.Curved && shading.Veils(d):
		return veiling
	case d.Blendblock != hlms.Blendblock{}:
		return blended
	default:
		return opaque
	}
}

// sorter orders visible items in two stable steps. A radix sort by depth comes
// first. Then the items are dealt into lanes: one for each opaque group, so that
// its items become one instanced draw, and one for all the rest of a render queue.
//
// Nothing depends on which PSOs are ready, and ties are broken by item.
type sorter struct {
	// items and groups are the result: what to draw, in order.
	items, groups []uint32
	// stretches divide them, from the first that is not opaque on.
	stretches []stretch

	entries, spare []entry
	counts         [digits][radix]uint32
	lanes          []lane
	// byGroup is indexed by group.
	byGroup []groupState
	cursors []uint32
	rounds  rounds
}

// entry is a depth key above an index in Queue.visible.
type entry uint64

type groupState struct {
	bucket bucket
	// roams says that pieces may move the items out of their bounds, and twoSided
	// that each is drawn twice, its far side first.
	roams, twoSided bool
	// flip inverts the depth key, for drawing from back to front.
	flip    uint32
	nearest entry
	cursor  uint32
}

// lane is a group's place in the order.
type lane struct {
	group   uint32
	queue   uint8
	byDepth bool
	key     pso.Key
	// reach is the depth of the far side of its nearest item, and psoReach the greatest of its PSO's.
	reach, psoReach float32
}

const (
	digitBits = 11
	radix     = 1 << digitBits
	digits    = 3
	// Below this many items, clearing the counts costs more than comparing.
	radixThreshold = 512
)

func (s *sorter) sort(q *Queue) {
	s.byGroup = extend(s.byGroup, len(q.itemsIn))
	for i, group := range q.groups {
		d := q.bindings[i].Datablock()
		// A former look that blends or refracts could not be drawn among the opaque.
		state := groupState{bucket: max(q.pass.bucketOf(d), q.formers.buckets[group]), nearest: math.MaxUint64}
		if state.bucket != opaque {
			state.flip, state.roams = math.MaxUint32, d != nil && len(d.Pieces) > 0
			state.twoSided = !q.pass.Desc.Internal && hidesItself(q.pass.stage.Scene.Surfaces()[group>>1], d)
		}
		s.byGroup[group] = state
	}
	s.entries = resize(s.entries, len(q.visible))
	for i := range q.visible {
		v := &q.visible[i]
		state := &s.byGroup[v.Group]
		key := depthKey(v.Depth) ^ state.flip
		s.entries[i] = entry(key)<<32 | entry(i)
		state.nearest = min(state.nearest, s.entries[i])
	}
	if len(s.entries) < radixThreshold {
		slices.Sort(s.entries)
	} else {
		s.radixSort()
	}

	s.layLanes(q)
	s.items, s.groups = resize(s.items, len(s.entries)), resize(s.groups, len(s.entries))
	for _, e := range s.entries {
		v := &q.visible[uint32(e)]
		at := &s.cursors[s.byGroup[v.Group].cursor]
		s.items[*at], s.groups[*at] = v.Item, v.Group
		*at++
	}
	s.divide(q)
}

// divide finds the stretches, once the cursors have reached the ends of their lanes.
func (s *sorter) divide(q *Queue) {
	s.stretches = s.stretches[:0]
	start, plain := 0, true
	for i, l := range s.lanes {
		state := &s.byGroup[l.group]
		plain = plain && (state.bucket == opaque || state.bucket == blended)
		if i+1 < len(s.lanes) && s.byGroup[s.lanes[i+1].group].cursor == state.cursor {
			continue
		}
		end := int(s.cursors[state.cursor])
		if !plain {
			s.rounds.arrange(q, start, end)
		} else if last := len(s.stretches) - 1; last < 0 && l.byDepth || last >= 0 && s.stretches[last].veils {
			s.stretches = append(s.stretches, stretch{item: start})
		}
		start, plain = end, true
	}
}

// depthKey maps floats to integers of the same order.
func depthKey(depth float32) uint32 {
	bits := math.Float32bits(depth)
	return bits ^ (uint32(int32(bits)>>31) | 1<<31)
}

func (e entry) digit(place int) uint32 { return uint32(e>>(32+place*digitBits)) % radix }

func (s *sorter) radixSort() {
	clear(s.counts[:])
	for _, e := range s.entries {
		s.counts[0][e.digit(0)]++
		s.counts[1][e.digit(1)]++
		s.counts[2][e.digit(2)]++
	}
	for place := range digits {
		counts := &s.counts[place]
		if int(counts[s.entries[0].digit(place)]) == len(s.entries) {
			continue // every key has the same digit here
		}
		var start uint32
		for digit, count := range counts {
			counts[digit], start = start, start+count
		}
		s.spare = resize(s.spare, len(s.entries))
		for _, e := range s.entries {
			at := &counts[e.digit(place)]
			s.spare[*at] = e
			*at++
		}
		s.entries, s.spare = s.spare, s.entries
	}
}

// layLanes gives each group a cursor, at the start of its lane.
func (s *sorter) layLanes(q *Queue) {
	s.orderLanes(q)
	s.cursors = s.cursors[:0]
	var start uint32
	for i, l := range s.lanes {
		if i == 0 || !l.byDepth || !s.lanes[i-1].byDepth || l.queue != s.lanes[i-1].queue {
			s.cursors = append(s.cursors, start)
		}
		s.byGroup[l.group].cursor = uint32(len(s.cursors) - 1)
		start += q.itemsIn[l.group]
	}
}

// orderLanes keeps each PSO's lanes together. It goes by the items' far sides, so that
// floors and walls come after what stands before them.
func (s *sorter) orderLanes(q *Queue) {
	s.lanes = s.lanes[:0]
	for i, group := range q.groups {
		b, state := q.bindings[i], &s.byGroup[group]
		nearest := q.visible[uint32(state.nearest)]
		_, radius := q.pass.stage.Scene.BoundsOf(nearest)
		s.lanes = append(s.lanes, lane{group: group, queue: b.Queue(), byDepth: state.bucket != opaque, key: b.Key(), reach: nearest.Depth + radius})
	}
	slices.SortFunc(s.lanes, compareLanes)
	for i := range slices.Backward(s.lanes) {
		l := &s.lanes[i]
		if l.psoReach = l.reach; i+1 < len(s.lanes) && l.sharesPSO(&s.lanes[i+1]) {
			l.psoReach = s.lanes[i+1].psoReach
		}
	}
	slices.SortFunc(s.lanes, compareLanes)
}

func (l *lane) sharesPSO(other *lane) bool {
	return l.queue == other.queue && l.byDepth == other.byDepth && l.key == other.key
}

func compareLanes(a, b lane) int {
	return cmp.Or(cmp.Compare(a.queue, b.queue), falseFirst(a.byDepth, b.byDepth), cmp.Compare(a.psoReach, b.psoReach),
		bytes.Compare(a.key[:], b.key[:]), cmp.Compare(a.reach, b.reach), cmp.Compare(a.group, b.group))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
