package renderqueue

import (
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

// drawSides draws each item's back faces before its front ones. In a long run,
// items that are next in depth share the two draws.
func (q *Queue) drawSides(d *draw) {
	const mostPairs = 256
	share := (d.count + mostPairs - 1) / mostPairs
	for first, end := d.first, d.first+d.count; first < end; first += share {
		q.drawRun(d, gpu.CullFront, first, min(share, end-first))
		q.drawRun(d, gpu.CullBack, first, min(share, end-first))
	}
}

// hidesItself reports that a surface's far side could blend over its near side. d may be nil.
func hidesItself(surface *scene.Surface, d *hlms.Datablock) bool {
	return d != nil && d.Macroblock.Cull == gpu.CullNone && d.Macroblock.Depth.ReadOnly && d.Blendblock.DstColor == gpu.OneMinusSrcAlpha &&
		surface.Mesh.Topology == gpu.Triangles && (surface.Skinned || !flat(surface.Mesh))
}

// flat spares cards and sprites a second draw, and lets them stay instanced.
func flat(mesh *scene.Mesh) bool {
	const mostVertices = 1024 // since each sort asks
	if len(mesh.Indices) < 3 || len(mesh.Vertices) > mostVertices || len(mesh.Targets) > 0 {
		return false
	}
	origin := mesh.Vertices[mesh.Indices[0]].Position
	normal := mesh.Vertices[mesh.Indices[1]].Position.Sub(origin).Cross(mesh.Vertices[mesh.Indices[2]].Position.Sub(origin)).Normalize()
	return !slices.ContainsFunc(mesh.Vertices, func(v gpu.Vertex) bool {
		offset := v.Position.Sub(origin)
		return !(mgl32.Abs(offset.Dot(normal)) <= 1e-5*offset.Len()) // as with no normal
	})
}
