package renderqueue

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// jointMapWidth is in texels. The templates know it too.
const jointMapWidth = 1024

// Stage mirrors a scene's surfaces on the device.
type Stage struct {
	resources *Resources
	scene     *scene.Scene
	// drawables are indexed by scene.Surface.ID.
	drawables       []*drawable
	surfacesVersion uint64

	joints        gpu.Texture
	jointRows     int
	jointsVersion uint64
	lastJointRow  []byte
}

// drawable is a surface with its resources.
type drawable struct {
	surface  *scene.Surface
	mesh     *mesh
	material *material

	// A morphed surface has vertices of its own, and shares the mesh's other streams.
	morphed      gpu.Mesh
	vertices     buffer
	morphVersion uint64
}

// NewStage returns the mirror of a scene.
func (r *Resources) NewStage(s *scene.Scene) *Stage { return &Stage{resources: r, scene: s} }

// Sync catches up with the scene, after its Update.
func (s *Stage) Sync() error {
	if version := s.scene.SurfacesVersion(); version != s.surfacesVersion {
		s.surfacesVersion = version
		s.setSurfaces(s.scene.Surfaces())
	}
	if version := s.scene.JointsVersion(); version != s.jointsVersion {
		s.jointsVersion = version
		return s.writeJoints(gpu.Bytes(s.scene.Joints()))
	}
	return nil
}

func (s *Stage) setSurfaces(surfaces []*scene.Surface) {
	r, old := s.resources, s.drawables
	s.drawables = make([]*drawable, len(surfaces))
	for id, surface := range surfaces {
		switch {
		case id < len(old) && old[id] != nil && old[id].surface == surface:
			s.drawables[id], old[id] = old[id], nil
		case surface != nil:
			s.drawables[id] = &drawable{surface: surface, mesh: r.acquireMesh(surface.Mesh), material: r.acquireMaterial(surface.Datablock)}
		}
	}
	// Released last, so that what the old and the new share stays on the device.
	for _, d := range old {
		if d != nil {
			r.releaseMesh(d.mesh)
			r.releaseMaterial(d.material)
			d.vertices.release()
		}
	}
}

func (s *Stage) writeJoints(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	const rowBytes = jointMapWidth * 16
	whole := len(data) / rowBytes
	if whole+1 > s.jointRows {
		s.releaseJoints()
		rows := 1
		for rows < whole+1 {
			rows *= 2
		}
		joints, err := s.resources.device.NewTexture(gpu.TextureDesc{Format: gpu.RGBA32F, Width: jointMapWidth, Height: rows})
		if err != nil {
			return err
		}
		s.joints, s.jointRows, s.lastJointRow = joints, rows, make([]byte, rowBytes)
	}
	if whole > 0 {
		s.joints.Write(0, 0, data[:whole*rowBytes])
	}
	copy(s.lastJointRow, data[whole*rowBytes:])
	s.joints.Write(0, whole, s.lastJointRow)
	return nil
}

func (s *Stage) releaseJoints() {
	if s.joints != nil {
		s.joints.Release()
	}
	s.joints, s.jointRows = nil, 0
}

// Release frees what only this stage uses. Its passes must have been released.
func (s *Stage) Release() {
	s.setSurfaces(nil)
	s.releaseJoints()
}

func (d *drawable) layout() (layout gpu.Layout) {
	if len(d.surface.Mesh.Extras) > 0 {
		layout |= gpu.WithExtra
	}
	if d.surface.Skinned {
		layout |= gpu.WithSkin
	}
	return layout
}

// geometry returns the buffers to draw, once the mesh is whole.
func (d *drawable) geometry(r *Resources) (*gpu.Mesh, error) {
	if d.surface.Morphed == nil {
		return &d.mesh.gpu, nil
	}
	if d.vertices.Buffer == nil || d.morphVersion != d.surface.MorphVersion {
		if err := d.vertices.write(r.device, gpu.VertexBuffer, gpu.Bytes(d.surface.Morphed)); err != nil {
			return nil, err
		}
		d.morphed, d.morphVersion = d.mesh.gpu, d.surface.MorphVersion
		d.morphed.Vertices = d.vertices.Buffer
	}
	return &d.morphed, nil
}
