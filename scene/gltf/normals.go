package gltf

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// Directions are worked out in float64, where the squares of very small and
// very large models neither vanish nor overflow.

func wide(v mgl32.Vec3) mgl64.Vec3 { return mgl64.Vec3{float64(v[0]), float64(v[1]), float64(v[2])} }

func narrow(v mgl64.Vec3) mgl32.Vec3 { return mgl32.Vec3{float32(v[0]), float32(v[1]), float32(v[2])} }

// unit returns v's direction, or zero if it has none.
func unit(v mgl64.Vec3) mgl64.Vec3 {
	length := math.Sqrt(v.Dot(v))
	if length > 0 && length <= math.MaxFloat64 {
		return v.Mul(1 / length)
	}
	return mgl64.Vec3{}
}

// perpendicular returns some unit vector at right angles to the unit vector n.
func perpendicular(n mgl64.Vec3) mgl64.Vec3 {
	if math.Abs(n[0]) < 0.9 {
		return across(mgl64.Vec3{1, 0, 0}, n)
	}
	return across(mgl64.Vec3{0, 1, 0}, n)
}

// across returns the direction of v within the plane whose unit normal is n, or zero.
func across(v, n mgl64.Vec3) mgl64.Vec3 { return unit(v.Sub(n.Mul(n.Dot(v)))) }

// faceNormal returns zero for a triangle with no area.
func faceNormal(a, b, c mgl64.Vec3) mgl64.Vec3 { return unit(b.Sub(a).Cross(c.Sub(a))) }

// normalOrZ returns v's direction, or +Z if it has none.
func normalOrZ(v mgl64.Vec3) mgl32.Vec3 {
	if v = unit(v); v == (mgl64.Vec3{}) {
		return mgl32.Vec3{0, 0, 1}
	}
	return narrow(v)
}

// rearrange gives the mesh the vertices at these places, in every stream.
func rearrange(mesh *scene.Mesh, places []uint32) {
	mesh.Vertices, mesh.Extras, mesh.Skin = pick(mesh.Vertices, places), pick(mesh.Extras, places), pick(mesh.Skin, places)
	for i, t := range mesh.Targets {
		t.Positions, t.Normals, t.Tangents, t.Colors = pick(t.Positions, places), pick(t.Normals, places), pick(t.Tangents, places), pick(t.Colors, places)
		for slot, uvs := range t.UVs {
			t.UVs[slot] = pick(uvs, places)
		}
		mesh.Targets[i] = t
	}
}

// flatten gives each triangle vertices of its own, with its normal, at rest and in each morph target.
func flatten(mesh *scene.Mesh) {
	rearrange(mesh, mesh.Indices)
	for i := range mesh.Indices {
		mesh.Indices[i] = uint32(i)
	}
	for v := range slices.Chunk(mesh.Vertices, 3) {
		n := normalOrZ(faceNormal(wide(v[0].Position), wide(v[1].Position), wide(v[2].Position)))
		v[0].Normal, v[1].Normal, v[2].Normal = n, n, n
	}
	for k, t := range mesh.Targets {
		if len(t.Positions) == 0 {
			continue
		}
		moved := func(i int) mgl64.Vec3 { return wide(mesh.Vertices[i].Position).Add(wide(t.Positions[i])) }
		turns := make([]mgl32.Vec3, len(mesh.Vertices))
		for i := 0; i < len(turns); i += 3 {
			if n := faceNormal(moved(i), moved(i+1), moved(i+2)); n != (mgl64.Vec3{}) {
				turn := narrow(n).Sub(mesh.Vertices[i].Normal)
				turns[i], turns[i+1], turns[i+2] = turn, turn, turn
			}
		}
		mesh.Targets[k].Normals = turns
	}
}

// mendNormals makes every normal a unit vector. One with no length takes the
// direction of the triangles around it.
func mendNormals(mesh *scene.Mesh) {
	var lost []uint32
	for i := range mesh.Vertices {
		v := &mesh.Vertices[i]
		if v.Normal = narrow(unit(wide(v.Normal))); v.Normal == (mgl32.Vec3{}) {
			lost = append(lost, uint32(i))
		}
	}
	if len(lost) == 0 {
		return
	}
	sums := make([]mgl32.Vec3, len(mesh.Vertices))
	if mesh.Topology == gpu.Triangles {
		position := func(i uint32) mgl64.Vec3 { return wide(mesh.Vertices[i].Position) }
		for face := range slices.Chunk(mesh.Indices, 3) {
			n := narrow(faceNormal(position(face[0]), position(face[1]), position(face[2])))
			for _, i := range face {
				sums[i] = sums[i].Add(n)
			}
		}
	}
	for _, i := range lost {
		mesh.Vertices[i].Normal = normalOrZ(wide(sums[i]))
	}
}
