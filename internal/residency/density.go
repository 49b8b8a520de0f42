package residency

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

const (
	uvSets = 4
	// densitySamples is how many triangles stand for a mesh.
	densitySamples = 256
	// ignoredArea is the part of a mesh that may be blurred: nearly every mesh has
	// a few triangles whose UVs have collapsed.
	ignoredArea = 0.05
)

// density is how far a UV set runs along one unit of a mesh, or 0 if that is unknown,
// and how many times further U runs than V.
type density struct{ mean, aspect float32 }

// density is measured where the set is stretched the most, and so needs the finest level.
func (m *Mesh) density(uvSet int) density {
	if !m.measured[uvSet] {
		m.measured[uvSet], m.densities[uvSet] = true, measureDensity(m.source, uvSet)
	}
	return m.densities[uvSet]
}

func measureDensity(mesh *scene.Mesh, uvSet int) density {
	if mesh.Topology != gpu.Triangles {
		return density{}
	}
	uv := func(i uint32) mgl32.Vec2 {
		if uvSet > 0 && len(mesh.Extras) > 0 {
			return mesh.Extras[i].UV[uvSet-1]
		}
		return mesh.Vertices[i].UV
	}
	type sample struct{ area, uvPerArea, aspect float32 }
	samples, total := make([]sample, 0, densitySamples), float32(0)
	triangles := len(mesh.Indices) / 3
	for i := range min(triangles, densitySamples) {
		at := i
		if triangles > densitySamples { // by the golden ratio, since a stride could follow one column of a grid
			at = int(uint64(uint32(i)*0x9e3779b9) * uint64(triangles) >> 32)
		}
		a, b, c := mesh.Indices[3*at], mesh.Indices[3*at+1], mesh.Indices[3*at+2]
		origin := mesh.Vertices[a].Position
		ab, ac := mesh.Vertices[b].Position.Sub(origin), mesh.Vertices[c].Position.Sub(origin)
		area := ab.Cross(ac).Len()
		u, v := uv(b).Sub(uv(a)), uv(c).Sub(uv(a))
		if area > 0 {
			aspect := ac.Mul(u[0]).Sub(ab.Mul(v[0])).Len() / ac.Mul(u[1]).Sub(ab.Mul(v[1])).Len()
			samples, total = append(samples, sample{area, mgl32.Abs(u[0]*v[1]-u[1]*v[0]) / area, aspect}), total+area
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.uvPerArea, b.uvPerArea) })
	ignored := total * ignoredArea
	for _, s := range samples {
		if ignored -= s.area; ignored < 0 {
			return density{float32(math.Sqrt(float64(s.uvPerArea))), s.aspect}
		}
	}
	return density{}
}
