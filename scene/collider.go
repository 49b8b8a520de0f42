package scene

import (
	"slices"
	"sync"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/gpu"
)

// collider is a mesh as rays see it. It is made by the first that comes near, and
// made again by the first after a change. Rays may be concurrent.
type collider struct {
	mu      sync.Mutex
	version colliderVersion
	// positions are in the mesh's space, or if it is skinned, relative to the origin.
	positions []mgl32.Vec3
	// indices is a copy, so that a ray between an edit and its SetMesh is harmless.
	indices []uint32
	tree    bvh
}

type colliderVersion struct {
	shape               *shape
	morph               *morph
	mesh, weights, pose uint64
}

// colliderOf returns that of an item, up to date. Items that are not posed share their mesh's.
func (s *Scene) colliderOf(item Item) *collider {
	p, slot := s.itemAt(item.index)
	surface := s.surfaceAt(p, slot)
	drawn := surface.key.shape
	c, version := &drawn.collider, colliderVersion{shape: drawn, mesh: drawn.revision}
	if m := surface.key.morph; m != nil {
		c, version.morph, version.weights = &m.collider, m, m.version
	}
	var joints []affine
	if surface.Skinned {
		first := int(p.source[slot] &^ sourceSkinned)
		at, _ := slices.BinarySearchFunc(s.skins, first, func(k *skin, first int) int { return k.first - first })
		k := s.skins[at]
		c, version.pose, joints = k.find(item).collider, k.version, s.joints[first:][:k.matrices()]
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.version != version {
		c.version = version
		c.make(surface, joints)
	}
	return c
}

// vertices returns them as they are morphed.
func (s *Surface) vertices() []gpu.Vertex {
	if s.Morphed != nil {
		return s.Morphed
	}
	return s.Mesh.Vertices
}

func (c *collider) make(surface *Surface, joints []affine) {
	vertices, mesh := surface.vertices(), surface.Mesh
	c.positions = slices.Grow(c.positions[:0], len(vertices))[:len(vertices)]
	for i := range vertices {
		if c.positions[i] = vertices[i].Position; joints != nil && i < len(mesh.Skin) {
			c.positions[i] = skinned(c.positions[i], &mesh.Skin[i], joints)
		}
	}
	c.indices = append(c.indices[:0], mesh.Indices...)
	if len(c.indices) > 0 && int(slices.Max(c.indices)) >= len(vertices) {
		c.indices = c.indices[:0]
	}
	c.tree.fit(len(c.indices)/3, func(triangle uint32) Box {
		box := emptyBox()
		for _, index := range c.indices[3*triangle:][:3] {
			box.include(&c.positions[index], &c.positions[index])
		}
		return box
	})
}

// skinned does what the vertex shader does.
func skinned(position mgl32.Vec3, by *gpu.VertexSkin, joints []affine) (sum mgl32.Vec3) {
	x, y, z := position.Elem()
	for k, weight := range &by.Weights {
		if joint := int(by.Joints[k]); weight != 0 && joint < len(joints) {
			for axis := range sum {
				row := &joints[joint][axis]
				sum[axis] += weight * (row[0]*x + row[1]*y + row[2]*z + row[3])
			}
		}
	}
	return sum
}

type triangle [3]mgl64.Vec3

func (c *collider) triangle(index uint32) triangle {
	corners := c.indices[3*index:][:3]
	return triangle{widen(c.positions[corners[0]]), widen(c.positions[corners[1]]), widen(c.positions[corners[2]])}
}

func (t triangle) transformed(m *affine64) triangle {
	return triangle{m.apply(t[0]), m.apply(t[1]), m.apply(t[2])}
}

// crossing is where a probe meets a triangle.
type crossing struct {
	distance float64
	// u and v are the shares of the second and third corners.
	u, v  float64
	front bool
}

// cross is Möller and Trumbore's test. Edges are a little wide, so that no ray slips between two triangles.
func (t triangle) cross(p *probe) (x crossing, ok bool) {
	const edge = 1e-9
	ab, ac, from := t[1].Sub(t[0]), t[2].Sub(t[0]), p.origin.Sub(t[0])
	normal, across := ab.Cross(ac), from.Cross(p.direction)
	facing := -normal.Dot(p.direction)
	x = crossing{distance: from.Dot(normal) / facing, u: ac.Dot(across) / facing, v: -ab.Dot(across) / facing, front: facing > 0}
	return x, x.u >= -edge && x.v >= -edge && x.u+x.v <= 1+edge && x.distance >= 0 && x.distance <= p.reach
}
