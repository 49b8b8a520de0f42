package gltf

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// hasTangents is false also for the zeros that some exporters write in their place.
func hasTangents(mesh *scene.Mesh) bool {
	return slices.ContainsFunc(mesh.Vertices, func(v gpu.Vertex) bool { return v.Tangent.Vec3() != mgl32.Vec3{} })
}

// mendTangents makes every tangent a unit vector that is not along its normal, with a sign of 1 or -1.
func mendTangents(mesh *scene.Mesh) {
	for i := range mesh.Vertices {
		v := &mesh.Vertices[i]
		n, t := wide(v.Normal), unit(wide(v.Tangent.Vec3()))
		if side := t.Cross(n); side.Dot(side) < 1e-8 {
			t = perpendicular(n)
		}
		sign := float32(1)
		if v.Tangent[3] < 0 {
			sign = -1
		}
		v.Tangent = narrow(t).Vec4(sign)
	}
}

// The two ways in which a triangle can lie in UV space.
const (
	upright = iota
	mirrored
	// collapsed marks a triangle with no area there. It takes what its vertices have.
	collapsed
)

// generateTangents follows MikkTSpace. A vertex's tangent is the mean of its
// triangles' directions of rising U, each laid in the plane of the normal and
// weighted by its angle. Equal vertices count as one, and mirrored triangles
// count apart, so a vertex on a mirror seam is split in two.
func generateTangents(mesh *scene.Mesh, uvSlot int) {
	uv := func(i uint32) mgl32.Vec2 {
		if uvSlot == 0 {
			return mesh.Vertices[i].UV
		}
		return mesh.Extras[i].UV[uvSlot-1]
	}
	first := weld(mesh.Vertices, uv)
	sums := make([][2]mgl32.Vec3, len(first))
	sides := make([]uint8, len(mesh.Indices)/3)
	for f := range sides {
		face := mesh.Indices[3*f:][:3]
		var p [3]mgl64.Vec3
		for k, i := range face {
			p[k] = wide(mesh.Vertices[i].Position)
		}
		d1, d2 := wide(uv(face[1]).Sub(uv(face[0])).Vec3(0)), wide(uv(face[2]).Sub(uv(face[0])).Vec3(0))
		area := d1[0]*d2[1] - d2[0]*d1[1]
		alongU := unit(p[1].Sub(p[0]).Mul(d2[1]).Sub(p[2].Sub(p[0]).Mul(d1[1])).Mul(area))
		switch {
		case alongU == mgl64.Vec3{}:
			sides[f] = collapsed
			continue
		case area > 0: // V runs down an image and a normal map's Y runs up it
			sides[f] = mirrored
		}
		for k, i := range face {
			n := wide(mesh.Vertices[i].Normal)
			cosine := across(p[(k+1)%3].Sub(p[k]), n).Dot(across(p[(k+2)%3].Sub(p[k]), n))
			sum := &sums[first[i]][sides[f]]
			*sum = sum.Add(narrow(across(alongU, n).Mul(math.Acos(mgl64.Clamp(cosine, -1, 1)))))
		}
	}

	sources, vertexSides := splitSeams(mesh.Indices, sides, len(first))
	if len(sources) > len(first) {
		rearrange(mesh, sources)
	}
	for i, source := range sources {
		sum, side := sums[first[source]], vertexSides[i]
		if side == collapsed {
			if side = upright; sum[upright] == (mgl32.Vec3{}) && sum[mirrored] != (mgl32.Vec3{}) {
				side = mirrored
			}
		}
		mesh.Vertices[i].Tangent = sum[side].Vec4([]float32{upright: 1, mirrored: -1}[side])
	}
}

// weld returns, for each vertex, the first one with the same position, normal and UV.
func weld(vertices []gpu.Vertex, uv func(uint32) mgl32.Vec2) []uint32 {
	// Bits hash several times as fast as floats. Adding zero makes -0 into 0.
	seen := make(map[[8]uint32]uint32, len(vertices))
	first := make([]uint32, len(vertices))
	for i, v := range vertices {
		var key [8]uint32
		st := uv(uint32(i))
		for k, x := range [...]float32{v.Position[0], v.Position[1], v.Position[2], v.Normal[0], v.Normal[1], v.Normal[2], st[0], st[1]} {
			key[k] = math.Float32bits(x + 0)
		}
		earlier, ok := seen[key]
		if !ok {
			earlier, seen[key] = uint32(i), uint32(i)
		}
		first[i] = earlier
	}
	return first
}

// splitSeams adds a twin for each vertex that triangles of both sides use, and
// changes indices to suit. It returns each vertex's original and its side.
func splitSeams(indices []uint32, faceSides []uint8, count int) (sources []uint32, sides []uint8) {
	sources, sides = sequence(count), slices.Repeat([]uint8{collapsed}, count)
	twins := map[uint32]uint32{}
	for corner, i := range indices {
		switch side := faceSides[corner/3]; {
		case side == collapsed || side == sides[i]:
		case sides[i] == collapsed:
			sides[i] = side
		default:
			if _, ok := twins[i]; !ok {
				twins[i] = uint32(len(sources))
				sources, sides = append(sources, i), append(sides, side)
			}
			indices[corner] = twins[i]
		}
	}
	return sources, sides
}
