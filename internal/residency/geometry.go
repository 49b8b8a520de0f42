package residency

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// Geometry is a surface's mesh. A morphed surface has vertices, and perhaps extras,
// of its own, and shares the mesh's other streams.
type Geometry struct {
	*Mesh
	surface *scene.Surface

	morphed          gpu.Mesh
	vertices, extras Buffer
	morphVersion     uint64
}

// Geometry acquires the mesh of a surface.
func (s *Set) Geometry(surface *scene.Surface) Geometry {
	return Geometry{Mesh: s.Mesh(surface.Mesh), surface: surface}
}

// Buffers returns what to draw, once the mesh is whole. It stands outside passes.
func (g *Geometry) Buffers() (*gpu.Mesh, error) {
	if g.surface.Morphed == nil {
		return g.GPU(), nil
	}
	if g.vertices.Buffer == nil || g.morphVersion != g.surface.MorphVersion {
		if err := g.vertices.Write(g.set, gpu.VertexBuffer|gpu.PerFrame, gpu.Bytes(g.surface.Morphed)); err != nil {
			return nil, err
		}
		g.morphed = *g.GPU()
		if extras := g.surface.MorphedExtras; extras != nil {
			if err := g.extras.Write(g.set, gpu.VertexBuffer|gpu.PerFrame, gpu.Bytes(extras)); err != nil {
				return nil, err
			}
			g.morphed.Extras = g.extras.Buffer
		}
		g.morphed.Vertices, g.morphVersion = g.vertices.Buffer, g.surface.MorphVersion
	}
	return &g.morphed, nil
}

// Release lets go of the mesh.
func (g *Geometry) Release() {
	g.Mesh.Release()
	g.vertices.Release()
	g.extras.Release()
}
