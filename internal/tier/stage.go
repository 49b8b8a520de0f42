package tier

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/residency"
	"github.com/kiln-render/kiln/scene"
)

// Stage mirrors a scene's surfaces.
type Stage struct {
	Scene  *scene.Scene
	Joints residency.Joints

	tiers *Tiers
	// drawables are indexed by scene.Surface.ID.
	drawables []*drawable
	// version is that of the scene's surfaces.
	version, sceneVersion uint64
	// passes are those that have been prepared.
	passes []*Pass
}

// drawable is a surface with its resources. Its geometry lasts as long as its bindings.
type drawable struct {
	surface  *scene.Surface
	material *material
	geometry residency.Geometry
	layout   gpu.Layout
	topology gpu.Topology
	users    int
	// stalled records that a frame has reported the mesh missing.
	stalled bool
}

// NewStage returns the mirror of a scene.
func (t *Tiers) NewStage(s *scene.Scene) *Stage { return &Stage{tiers: t, Scene: s} }

// Sync catches up with the scene, after its Update.
func (s *Stage) Sync() error {
	if version := s.Scene.Version(); version != s.sceneVersion {
		s.sceneVersion = version
		s.syncMeshes(s.Scene.Surfaces())
	}
	if version := s.Scene.SurfacesVersion(); version != s.version {
		s.version = version
		s.setSurfaces(s.Scene.Surfaces())
	}
	for _, p := range s.passes {
		p.rest()
	}
	return s.Joints.Sync(s.tiers.Residency, s.Scene)
}

func (s *Stage) syncMeshes(surfaces []*scene.Surface) {
	for id, d := range s.drawables {
		switch {
		case d == nil:
		case id < len(surfaces) && surfaces[id] == d.surface:
			d.geometry.Sync()
		default:
			d.geometry.Retire()
		}
	}
}

func (s *Stage) setSurfaces(surfaces []*scene.Surface) {
	t, old := s.tiers, s.drawables
	s.drawables = make([]*drawable, len(surfaces))
	for id, surface := range surfaces {
		switch {
		case id < len(old) && old[id] != nil && old[id].surface == surface:
			s.drawables[id], old[id] = old[id], nil
		case surface != nil:
			d := &drawable{surface: surface, material: t.acquireMaterial(surface.Datablock), geometry: t.Residency.Geometry(surface), users: 1}
			d.layout, d.topology = surface.Layout()
			s.drawables[id] = d
		}
	}
	// Released last, so that what the old and the new share is not made again.
	for _, d := range old {
		if d != nil {
			t.forgetDrawable(d)
			t.releaseMaterial(d.material)
			d.release()
		}
	}
}

// Release frees what only this stage uses. Its passes must have been released.
func (s *Stage) Release() {
	s.setSurfaces(nil)
	s.Joints.Release()
}

func (d *drawable) release() {
	if d.users--; d.users == 0 {
		d.geometry.Release()
	}
}
