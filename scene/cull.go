package scene

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"
)

// Filter selects the surfaces that a pass draws. The zero value accepts all.
type Filter struct {
	// Mask must share a bit with the surface's. 0 means all bits.
	Mask uint32
	// FirstQueue and LastQueue are inclusive. No item is in queue 0, so a
	// LastQueue of 0 means no limit.
	FirstQueue, LastQueue uint8
	// Casters leaves out what casts no shadow.
	Casters bool
}

// Accepts reports whether the pass draws a surface. It rejects nil.
func (f Filter) Accepts(s *Surface) bool {
	return s != nil &&
		(f.Mask == 0 || f.Mask&s.Mask != 0) &&
		s.Queue >= f.FirstQueue && (f.LastQueue == 0 || s.Queue <= f.LastQueue) &&
		(!f.Casters || !s.NoShadows)
}

// Visible is an item that may be in view.
type Visible struct {
	// Item is for [Scene.WriteInstances].
	Item uint32
	// Group is Surface.ID<<1, plus 1 if the item is mirrored.
	Group uint32
	// Depth is how far ahead of the eye the centre of its bounds is. It may be negative.
	Depth float32
}

// Culler finds the items in a view. The zero value is ready to use. It must not
// be copied after that.
type Culler struct {
	scene    *Scene
	frustum  [6]plane
	depth    plane
	accepted []bool // by group
	pages    []pageInView
	visible  []Visible
	job      func(int)
}

// pageInView is a page of items whose summary is at least partly in view.
type pageInView struct {
	index int
	// cuts has a bit for each plane that passes through the summary. Only those
	// can reject an item.
	cuts  uint8
	found int
}

// Cull returns the items that the filter accepts and whose bounds may be in
// view, in order of Visible.Item. The slice is valid until the next call.
// Different cullers may run concurrently after [Scene.Update].
func (c *Culler) Cull(s *Scene, v *View, f Filter, p Parallel) []Visible {
	s.refresh(p)
	if c.job == nil {
		c.job = c.cullPage
	}
	shift := s.origin.Sub(v.Origin)
	c.scene, c.frustum = s, frustumOf(v, shift)
	c.depth = newPlane(v.View.Row(2).Mul(-1))
	c.depth.offset += float32(widen(c.depth.normal).Dot(shift))
	c.accepted = c.accepted[:0]
	for _, surface := range s.Surfaces() {
		accepted := f.Accepts(surface)
		c.accepted = append(c.accepted, accepted, accepted)
	}
	c.findPages()

	// Each page writes to a range of its own, and the gaps are closed afterwards.
	// Room for every page saves growing as the camera turns.
	c.visible = slices.Grow(c.visible[:0], int(s.itemSlots))[:s.itemSlots]
	p.run(len(c.pages), len(c.pages)*pageSize/4, c.job)
	end := 0
	for i, page := range c.pages {
		if start := i * pageSize; start != end {
			copy(c.visible[end:], c.visible[start:start+page.found])
		}
		end += page.found
	}
	c.scene = nil
	return c.visible[:end]
}

func (c *Culler) findPages() {
	summaries := c.scene.summaries
	c.pages = slices.Grow(c.pages[:0], len(summaries))
pages:
	for i := range summaries {
		if summaries[i].bounds.Empty() {
			continue
		}
		page, e := pageInView{index: i}, summaries[i].bounds.extent()
		for k := range c.frustum {
			distance, reach := c.frustum[k].distance(&e.center), c.frustum[k].reach(&e.half)
			// A summary can be far larger than its items, and its rounding too.
			if distance+reach*(1+tolerance) < 0 {
				continue pages
			}
			if distance < reach {
				page.cuts |= 1 << k
			}
		}
		c.pages = append(c.pages, page)
	}
}

func (c *Culler) cullPage(i int) {
	page := &c.pages[i]
	var cutting [6]plane
	planes := cutting[:0]
	for k := range c.frustum {
		if page.cuts>>k&1 != 0 {
			planes = append(planes, c.frustum[k])
		}
	}
	p, first := c.scene.items[page.index], uint32(page.index*pageSize)
	out, found, accepted := c.visible[i*pageSize:], 0, c.accepted
items:
	for slot, state := range p.state[:c.scene.slotsIn(page.index)] {
		if uint(state) >= uint(len(accepted)) || !accepted[state] {
			continue
		}
		e := &p.bounds[slot]
		for k := range planes {
			if planes[k].distance(&e.center)+planes[k].reach(&e.half) < 0 {
				continue items
			}
		}
		out[found] = Visible{first + uint32(slot), state, c.depth.distance(&e.center)}
		found++
	}
	page.found = found
}

// plane is positive on its inner side.
type plane struct {
	normal, absNormal mgl32.Vec3
	offset            float32
}

func newPlane(v mgl32.Vec4) plane {
	return plane{v.Vec3(), mgl32.Vec3{abs(v[0]), abs(v[1]), abs(v[2])}, v[3]}
}

func (p *plane) distance(point *mgl32.Vec3) float32 {
	return p.normal[0]*point[0] + p.normal[1]*point[1] + p.normal[2]*point[2] + p.offset
}

// reach returns how far a box extends along the normal from its centre.
func (p *plane) reach(half *mgl32.Vec3) float32 {
	return p.absNormal[0]*half[0] + p.absNormal[1]*half[1] + p.absNormal[2]*half[2]
}

// tolerance is a few roundings of a float32. Culling errs by so much towards keeping.
const tolerance = 1e-6

// frustumOf takes the planes to world space in float64. Taking them from the
// product of the matrices would lose the far plane, a tiny difference of two rows.
// The planes are relative to shift.
func frustumOf(v *View, shift mgl64.Vec3) (frustum [6]plane) {
	x, y, z, w := v.Projection.Rows()
	far := w.Sub(z)
	if !v.Ortho && v.Far > v.Near {
		far = mgl32.Vec4{2: 1, 3: v.Far} // with a tiny Near, even the projection has lost it
	}
	for i, inView := range [...]mgl32.Vec4{w.Add(x), w.Sub(x), w.Add(y), w.Sub(y), z, far} {
		var inWorld mgl32.Vec4
		var magnitude float64
		for col := range inWorld {
			var sum float64
			for row, weight := range inView {
				term := float64(weight) * float64(v.View.At(row, col))
				sum += term
				if col == 3 {
					magnitude += math.Abs(term)
				}
			}
			inWorld[col] = float32(sum)
		}
		inWorld[3] += float32(widen(inWorld.Vec3()).Dot(shift) + magnitude*tolerance)
		frustum[i] = newPlane(inWorld)
	}
	return frustum
}
