package scene

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/gpu"
)

// Ray is a half-line in the world. Direction need not have unit length.
type Ray struct{ Origin, Direction mgl32.Vec3 }

// RayOptions narrow what a ray hits. The zero value hits every visible item, from either side.
type RayOptions struct {
	// MaxDistance of 0 is unlimited.
	MaxDistance float32
	// Mask must share a bit with the item's. 0 means all bits.
	Mask uint32
	// FrontFaces lets the ray through the faces that an item's material culls.
	FrontFaces bool
	// Skip, unless nil, lets it through the items that it reports. It must not change the scene.
	Skip func(Item) bool
}

// Hit is where a ray meets an item.
type Hit struct {
	Item Item
	Node Node
	// Instance is the one that the item was made with, or nil.
	Instance *Instance
	// Triangle counts the mesh's indices in threes.
	Triangle int
	Distance float32
	Point    mgl32.Vec3
	// Point64 is Point in double precision.
	Point64 mgl64.Vec3
	// Normal is the triangle's, on the side that the ray came from.
	Normal mgl32.Vec3
	// UV is of the mesh's first set.
	UV mgl32.Vec2
}

// RayFrom returns a ray for places far out in the world. Until the next call, the
// scene remembers the digits that its Origin lacks.
func (s *Scene) RayFrom(origin mgl64.Vec3, direction mgl32.Vec3) Ray {
	s.rays.mu.Lock()
	defer s.rays.mu.Unlock()
	s.rays.origin = origin
	return Ray{narrow(origin), direction}
}

// rayState is what rays change in a scene, though they may be concurrent.
type rayState struct {
	mu     sync.Mutex
	origin mgl64.Vec3
}

func (r *rayState) originOf(ray Ray) mgl64.Vec3 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if narrow(r.origin) == ray.Origin {
		return r.origin
	}
	return widen(ray.Origin)
}

// Raycast returns the nearest triangle that a ray meets, with skinned and morphed items
// as they are posed. It knows nothing of shaders, so it hits what they cut out.
//
// The first ray to reach a mesh's bounds sorts its triangles into a tree, which is
// fitted again for the first after each pose or edit.
func (s *Scene) Raycast(ray Ray, o RayOptions) (Hit, bool) {
	origin, direction := s.rays.originOf(ray), widen(ray.Direction)
	if !finite3(ray.Origin) || !finite3(ray.Direction) || direction == (mgl64.Vec3{}) || !(o.MaxDistance >= 0) {
		return Hit{}, false
	}
	s.refresh(nil)
	reach := min(cmp.Or(o.MaxDistance, math.MaxFloat32), math.MaxFloat32)
	c := cast{scene: s, options: o, probe: newProbe(origin.Sub(s.origin), direction.Normalize(), float64(reach))}

	// Nearest first, so that what is hidden behind a hit is never made into a tree.
	candidates := make([]candidate, 0, usualCount)
	for page := range s.summaries {
		bounds := s.summaries[page].bounds
		if e := bounds.extent(); !bounds.Empty() && c.enters(new(e.padded())) <= c.reach {
			candidates = c.appendCandidates(candidates, page)
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.item, b.item))
	})
	for _, next := range candidates {
		if next.distance > c.reach {
			break
		}
		c.try(next.item)
	}
	if c.collider == nil {
		return Hit{}, false
	}
	return c.hit(origin), true
}

// cast is a ray on its way, relative to the scene's origin.
type cast struct {
	scene   *Scene
	options RayOptions
	probe

	// The rest is of the nearest hit so far.
	item     Item
	collider *collider
	world    affine64
	triangle uint32
	crossing crossing
}

// candidate is an item whose bounds a ray enters.
type candidate struct {
	distance float64
	item     uint32
}

// padded is the extent's box, grown to make up for its rounding.
func (e *extent) padded() (b Box) {
	margin := tolerance * (abs(e.center[0]) + abs(e.center[1]) + abs(e.center[2]) + e.half[0] + e.half[1] + e.half[2])
	for axis := range 3 {
		b.Min[axis], b.Max[axis] = e.center[axis]-e.half[axis]-margin, e.center[axis]+e.half[axis]+margin
	}
	return b
}

// pageTree speeds rays through a page of items, once that has stood still for as many
// as the tree costs to make.
type pageTree struct {
	rays atomic.Int64
	mu   sync.Mutex
	made bool
	bvh
}

const raysWorthATree = 16

func (t *pageTree) outdate() {
	t.made = false
	t.rays.Store(0)
}

func (c *cast) appendCandidates(candidates []candidate, page int) []candidate {
	p, slots := c.scene.items[page], c.scene.slotsIn(page)
	boxOf := func(slot uint32) Box {
		if p.state[slot] > stateGroup {
			return emptyBox()
		}
		return p.bounds[slot].padded()
	}
	visit := func(slot uint32) {
		if distance := c.enters(new(boxOf(slot))); distance <= c.reach && p.state[slot] <= stateGroup {
			candidates = append(candidates, candidate{distance, uint32(page*pageSize) + slot})
		}
	}
	t := &p.tree
	if t.rays.Add(1) <= raysWorthATree {
		for slot := range uint32(slots) {
			visit(slot)
		}
		return candidates
	}
	t.mu.Lock()
	if !t.made {
		t.made = true
		t.fit(slots, boxOf)
	}
	t.mu.Unlock()
	t.walk(&c.probe, visit)
	return candidates
}

// try shortens the cast, if it meets the item.
func (c *cast) try(index uint32) {
	s := c.scene
	p, slot := s.itemAt(index)
	item, surface := Item{index, p.generation[slot]}, s.surfaceAt(p, slot)
	if surface.key.shape.layout.topology != gpu.Triangles || !(Filter{Mask: c.options.Mask}).Accepts(surface) ||
		c.options.Skip != nil && c.options.Skip(item) {
		return
	}
	world := affine64{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}
	if !surface.Skinned {
		world = s.world64(s.nodeAt(p.node[slot]))
	}
	local, invertible := c.within(&world)
	// In its own space, a mesh is never mirrored.
	mirrored := p.state[slot]&stateMirrored != 0 && (surface.Skinned || !invertible)
	cull := gpu.CullNone
	if c.options.FrontFaces {
		cull = surface.Datablock.Macroblock.Cull
	}

	mesh := s.colliderOf(item)
	visit := func(index uint32) {
		t := mesh.triangle(index)
		if !invertible {
			t = t.transformed(&world)
		}
		x, ok := t.cross(&local)
		if ok && (cull == gpu.CullNone || (cull == gpu.CullBack) == (x.front != mirrored)) {
			local.reach, c.reach = x.distance, x.distance
			c.item, c.collider, c.world, c.triangle, c.crossing = item, mesh, world, index, x
		}
	}
	if invertible {
		mesh.tree.walk(&local, visit)
		return
	}
	for index := range uint32(len(mesh.indices) / 3) { // flattened, but still drawn
		visit(index)
	}
}

// within returns the probe in the space of a matrix, or as it is if that has no inverse.
func (p *probe) within(m *affine64) (local probe, invertible bool) {
	x, y, z := m[0].Vec3(), m[1].Vec3(), m[2].Vec3()
	adjugate := mgl64.Mat3FromCols(y.Cross(z), z.Cross(x), x.Cross(y))
	det := x.Dot(y.Cross(z))
	if math.Abs(det) <= 1e-9*x.Len()*y.Len()*z.Len() {
		return *p, false
	}
	inverse := adjugate.Mul(1 / det)
	return newProbe(inverse.Mul3x1(p.origin.Sub(m.apply(mgl64.Vec3{}))), inverse.Mul3x1(p.direction), p.reach), true
}

func (c *cast) hit(origin mgl64.Vec3) Hit {
	s, x := c.scene, c.crossing
	p, slot := s.itemAt(c.item.index)
	t := c.collider.triangle(c.triangle).transformed(&c.world)
	normal := t[1].Sub(t[0]).Cross(t[2].Sub(t[0])).Normalize()
	if normal.Dot(c.direction) > 0 {
		normal = normal.Mul(-1)
	}
	point := origin.Add(c.direction.Mul(x.distance))
	h := Hit{
		Item: c.item, Node: s.nodeOf(p.node[slot]), Triangle: int(c.triangle),
		Distance: float32(x.distance), Point: narrow(point), Point64: point, Normal: narrow(normal),
	}
	if owner := p.ownerOf(slot); owner != nil && !owner.removed {
		h.Instance = owner
	}
	vertices := s.surfaceAt(p, slot).vertices()
	for corner, share := range [...]float64{1 - x.u - x.v, x.u, x.v} {
		if index := int(c.collider.indices[3*h.Triangle+corner]); index < len(vertices) {
			h.UV = h.UV.Add(vertices[index].UV.Mul(float32(share)))
		}
	}
	return h
}
