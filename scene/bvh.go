package scene

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// bvh is a bounding volume hierarchy over numbered things.
type bvh struct {
	// nodes are depth first, so a branch's first child follows it.
	nodes []bvhNode
	order []uint32
	// builtCost is what cost returned when the tree was new.
	builtCost float64
}

type bvhNode struct {
	box Box
	// A leaf has count things from order[at]. A branch has none, and its second child at nodes[at].
	at, count uint32
}

const leafSize = 4

// fit makes the tree hold so many things. It keeps its branches while they serve
// nearly as well as they did, since a posed mesh moves but stays joined up.
func (t *bvh) fit(count int, boxOf func(i uint32) Box) {
	if count == len(t.order) {
		if t.refit(boxOf); t.cost() <= 2*t.builtCost {
			return
		}
	}
	centres := make([]centre, count)
	for i := range centres {
		box := boxOf(uint32(i))
		for axis := range 3 {
			centres[i].point[axis] = box.Min[axis]/2 + box.Max[axis]/2
		}
		centres[i].index = uint32(i)
	}
	t.nodes, t.order = slices.Grow(t.nodes[:0], count*3/4), slices.Grow(t.order[:0], count)
	if count > 0 {
		t.split(centres, boxOfCentres(centres))
	}
	t.refit(boxOf)
	t.builtCost = t.cost()
}

type centre struct {
	point mgl32.Vec3
	index uint32
}

func boxOfCentres(centres []centre) Box {
	box := emptyBox()
	for i := range centres {
		box.include(&centres[i].point, &centres[i].point)
	}
	return box
}

// split halves the cell that holds the centres. That builds several times as fast as
// weighing areas does, and the first ray waits for it.
func (t *bvh) split(centres []centre, cell Box) {
	node := len(t.nodes)
	t.nodes = append(t.nodes, bvhNode{at: uint32(len(t.order)), count: uint32(len(centres))})
	if len(centres) <= leafSize {
		for _, c := range centres {
			t.order = append(t.order, c.index)
		}
		return
	}
	low, high, below := halve(centres, cell)
	if below == 0 || below == len(centres) {
		if low, high, below = halve(centres, boxOfCentres(centres)); below == 0 || below == len(centres) {
			below = len(centres) / 2 // they are all in one place
		}
	}
	t.split(centres[:below], low)
	t.nodes[node] = bvhNode{at: uint32(len(t.nodes))}
	t.split(centres[below:], high)
}

// halve cuts a cell across its longest side, and puts the centres in the low half first.
func halve(centres []centre, cell Box) (low, high Box, below int) {
	axis, size := 0, cell.Max.Sub(cell.Min)
	for other := range size {
		if size[other] > size[axis] {
			axis = other
		}
	}
	middle := cell.Min[axis]/2 + cell.Max[axis]/2
	for i := range centres {
		if centres[i].point[axis] < middle {
			centres[i], centres[below] = centres[below], centres[i]
			below++
		}
	}
	low, high = cell, cell
	low.Max[axis], high.Min[axis] = middle, middle
	return low, high, below
}

func (t *bvh) refit(boxOf func(i uint32) Box) {
	for i := len(t.nodes) - 1; i >= 0; i-- {
		n := &t.nodes[i]
		if n.count == 0 {
			n.box = t.nodes[i+1].box
			n.box.include(&t.nodes[n.at].box.Min, &t.nodes[n.at].box.Max)
			continue
		}
		n.box = emptyBox()
		for _, index := range t.order[n.at:][:n.count] {
			box := boxOf(index)
			n.box.include(&box.Min, &box.Max)
		}
	}
}

// cost is about how many nodes a ray through the whole meets.
func (t *bvh) cost() (sum float64) {
	area := func(b *Box) float64 {
		x, y, z := float64(b.Max[0]-b.Min[0]), float64(b.Max[1]-b.Min[1]), float64(b.Max[2]-b.Min[2])
		if x < 0 {
			return 0
		}
		return x*y + y*z + z*x
	}
	for i := range t.nodes {
		sum += area(&t.nodes[i].box)
	}
	if sum == 0 {
		return 0
	}
	return sum / area(&t.nodes[0].box)
}

// probe is a ray in doubles. Distances along it are in lengths of its direction.
type probe struct {
	origin, direction, inverse mgl64.Vec3
	// slack grows each box, so that a ray along its face meets it.
	slack float64
	// reach falls as hits are found.
	reach float64
}

func newProbe(origin, direction mgl64.Vec3, reach float64) probe {
	p := probe{origin: origin, direction: direction, slack: longest(origin)*1e-12 + 1e-30, reach: reach}
	for axis, x := range direction {
		p.inverse[axis] = mgl64.Clamp(1/x, -1e200, 1e200)
	}
	return p
}

// enters returns how far along it meets a box, which is infinite if not within its reach.
func (p *probe) enters(b *Box) float64 {
	near, far := 0.0, p.reach
	for axis := range 3 {
		in := (float64(b.Min[axis]) - p.origin[axis] - p.slack) * p.inverse[axis]
		out := (float64(b.Max[axis]) - p.origin[axis] + p.slack) * p.inverse[axis]
		if p.inverse[axis] < 0 {
			in, out = out, in
		}
		if in > near {
			near = in
		}
		if out < far {
			far = out
		}
	}
	if near > far*(1+1e-12) {
		return math.Inf(1)
	}
	return near
}

// walk visits the things in the leaves that the probe meets, nearer branches first.
func (t *bvh) walk(p *probe, visit func(i uint32)) {
	if len(t.nodes) > 0 {
		t.walkFrom(0, p, visit)
	}
}

func (t *bvh) walkFrom(index uint32, p *probe, visit func(i uint32)) {
	n := &t.nodes[index]
	if n.count > 0 {
		for _, i := range t.order[n.at:][:n.count] {
			visit(i)
		}
		return
	}
	first, second := index+1, n.at
	near, far := p.enters(&t.nodes[first].box), p.enters(&t.nodes[second].box)
	if far < near {
		first, second, near, far = second, first, far, near
	}
	if near <= p.reach {
		t.walkFrom(first, p, visit)
	}
	if far <= p.reach {
		t.walkFrom(second, p, visit)
	}
}
