package residency

import (
	"cmp"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/scene"
)

// Geometry is a surface's mesh. A morphed surface has vertices, and perhaps extras,
// of its own, and shares the mesh's other streams.
type Geometry struct {
	*Mesh
	surface *scene.Surface
	// meshVersion is the surface's, as of the last Sync.
	meshVersion uint64

	morphed          gpu.Mesh
	vertices, extras Buffer
	morphVersion     uint64
	// posing uploads a large morph. posedAt is the frame that last did.
	posing  schedule.Load
	posedAt int
}

// Geometry acquires the mesh of a surface.
func (s *Set) Geometry(surface *scene.Surface) Geometry {
	g := Geometry{Mesh: s.Mesh(surface.Mesh), surface: surface, meshVersion: surface.MeshVersion}
	if surface.MeshVersion > 0 && (g.users == 1 || !g.whole) {
		g.outdate()
	}
	return g
}

// Sync follows scene.SetMesh. It comes before any surface of the frame is acquired.
func (g *Geometry) Sync() {
	if g.meshVersion != g.surface.MeshVersion {
		g.meshVersion, g.Mesh = g.surface.MeshVersion, g.become(g.surface.Mesh)
		g.morphed.Vertices = nil
		if len(g.surface.MorphedExtras) == 0 {
			g.extras.Release()
		}
	}
}

// Retire is Sync for a surface that has left its scene. Items may still look as they
// did on it, so an edit, perhaps to another layout, must go to other buffers.
func (g *Geometry) Retire() {
	if g.unwatched = true; g.meshVersion != g.surface.MeshVersion {
		g.abandon()
	}
}

// Need is the mesh's. Large morphs take turns at the frame's budget, the one that
// has waited longest first.
func (g *Geometry) Need(f Footprint) error {
	if s := g.set; g.Behind() {
		if g.posing.Upload == nil {
			g.posing.Upload = func() (bool, error) { return true, g.pose() }
		}
		s.scheduler.Load(&g.posing, schedule.Rank{Class: schedule.Appears, Worth: float32(s.frame - g.posedAt)})
	}
	return g.Mesh.Need(f)
}

// Behind reports that a large morph has an earlier pose on the device.
func (g *Geometry) Behind() bool {
	return g.vertices.size > uploadChunk && g.morphed.Vertices != nil && g.morphVersion != g.surface.MorphVersion
}

// Buffers returns what to draw, once the mesh is whole. Only if patient is a large
// morph sure to be up to date. It stands outside passes.
func (g *Geometry) Buffers(patient bool) (*gpu.Mesh, error) {
	if g.surface.Morphed == nil {
		return g.GPU(), nil
	}
	if patient || !g.Behind() {
		if err := g.pose(); err != nil {
			return nil, err
		}
	}
	g.morphed = *g.GPU()
	g.morphed.Vertices, g.morphed.Extras = g.vertices.Buffer, cmp.Or(g.extras.Buffer, g.morphed.Extras)
	return &g.morphed, nil
}

func (g *Geometry) pose() error {
	if g.morphed.Vertices != nil && g.morphVersion == g.surface.MorphVersion {
		return nil
	}
	if err := g.vertices.Write(g.set, gpu.VertexBuffer|gpu.PerFrame, gpu.Bytes(g.surface.Morphed)); err != nil {
		return err
	}
	if err := g.extras.Write(g.set, gpu.VertexBuffer|gpu.PerFrame, gpu.Bytes(g.surface.MorphedExtras)); err != nil {
		return err
	}
	g.morphed.Vertices, g.morphVersion, g.posedAt = g.vertices.Buffer, g.surface.MorphVersion, g.set.frame
	return nil
}

// Release lets go of the mesh.
func (g *Geometry) Release() {
	if g.posing.Upload != nil {
		g.set.scheduler.Cancel(&g.posing)
	}
	g.Mesh.Release()
	g.vertices.Release()
	g.extras.Release()
}
