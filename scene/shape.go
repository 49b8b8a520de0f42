package scene

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/glance"
)

// largeMesh is the number of vertices and indices from which measures are kept.
const largeMesh = 1 << 14

// shape is a mesh that has been checked and measured.
type shape struct {
	mesh *Mesh
	measures
	surfaces int
}

type measures struct {
	bounds    extent
	influence influence
	// blendJoints is how many joints a skin needs for the mesh's blends.
	blendJoints int
	glance      uint64
}

// measured maps weak pointers to large meshes to their measures.
var measured sync.Map

// Measure checks the mesh and finds its bounds, which would otherwise fall to the
// render thread when a scene first holds it: about 10 ms for two million triangles.
// Any goroutine may call it, and package gltf does. The work is done again if
// the mesh has since been edited. In a slice of over 4 MiB, an edit to only a few
// elements may go unnoticed, and belongs in a copy of the Mesh.
func (m *Mesh) Measure() error {
	_, err := newShape(m)
	return err
}

func newShape(mesh *Mesh) (*shape, error) {
	if mesh == nil {
		return nil, errors.New("no mesh")
	}
	if err := mesh.checkLengths(); err != nil {
		return nil, fmt.Errorf("mesh %q: %w", mesh.Name, err)
	}
	s, large := &shape{mesh: mesh}, len(mesh.Vertices)+len(mesh.Indices) >= largeMesh && len(mesh.Blends) == 0
	if large {
		s.glance = glance.At(gpu.Bytes(mesh.Vertices), gpu.Bytes(mesh.Skin), gpu.Bytes(mesh.Indices))
		if known, ok := measured.Load(weak.Make(mesh)); ok && known.(measures).glance == s.glance {
			s.measures = known.(measures)
			return s, nil
		}
	}
	if err := mesh.checkValues(); err != nil {
		return nil, fmt.Errorf("mesh %q: %w", mesh.Name, err)
	}
	s.bounds = boundsOf(mesh.Vertices)
	s.influence.measure(mesh.Vertices, mesh.Skin)
	for i, blend := range mesh.Blends {
		for _, part := range blend {
			if part.Weight < 0 || !finite(part.Weight) {
				return nil, fmt.Errorf("mesh %q: blend %d has a joint weight of %v", mesh.Name, i, part.Weight)
			}
			s.blendJoints = max(s.blendJoints, int(part.Joint)+1)
		}
	}
	if large {
		key := weak.Make(mesh)
		if _, replaced := measured.Swap(key, s.measures); !replaced {
			runtime.AddCleanup(mesh, func(key weak.Pointer[Mesh]) { measured.Delete(key) }, key)
		}
	}
	return s, nil
}

// jointsUsed returns how many joints a skin must have.
func (s *shape) jointsUsed() int {
	return max(len(s.influence.joints)-len(s.mesh.Blends), s.blendJoints)
}

func boundsOf(vertices []gpu.Vertex) extent {
	box := emptyBox()
	for i := range vertices {
		box.include(&vertices[i].Position, &vertices[i].Position)
	}
	return box.extent()
}

func (m *Mesh) checkLengths() error {
	if m.Topology > gpu.Points {
		return fmt.Errorf("unknown topology %d", m.Topology)
	}
	count := len(m.Vertices)
	corners := [...]int{gpu.Triangles: 3, gpu.Lines: 2, gpu.Points: 1}[m.Topology]
	fits := func(length int) bool { return length == 0 || length == count }
	switch {
	case count == 0:
		return errors.New("no vertices")
	case len(m.Indices) == 0:
		return errors.New("no indices")
	case len(m.Indices)%corners != 0:
		return fmt.Errorf("%d indices are not a multiple of %d", len(m.Indices), corners)
	case !fits(len(m.Extras)):
		return fmt.Errorf("%d extras for %d vertices", len(m.Extras), count)
	case !fits(len(m.Skin)):
		return fmt.Errorf("%d sets of joints for %d vertices", len(m.Skin), count)
	}
	for i, target := range m.Targets {
		lengths := []int{len(target.Positions), len(target.Normals), len(target.Tangents), len(target.Colors)}
		for _, uvs := range target.UVs {
			lengths = append(lengths, len(uvs))
		}
		if target.movesExtras() && len(m.Extras) == 0 {
			return fmt.Errorf("morph target %d moves extras, and there are none", i)
		}
		if slices.ContainsFunc(lengths, func(length int) bool { return !fits(length) }) {
			return fmt.Errorf("morph target %d is not as long as the %d vertices", i, count)
		}
	}
	return nil
}

func (m *Mesh) checkValues() error {
	count := len(m.Vertices)
	for i, index := range m.Indices {
		if uint(index) >= uint(count) {
			return fmt.Errorf("index %d is %d, but there are %d vertices", i, index, count)
		}
	}
	for i := range m.Vertices {
		if !finite3(m.Vertices[i].Position) {
			return fmt.Errorf("the position of vertex %d is not finite", i)
		}
	}
	for i := range m.Skin {
		for _, weight := range m.Skin[i].Weights {
			if weight < 0 || !finite(weight) {
				return fmt.Errorf("vertex %d has a joint weight of %v", i, weight)
			}
		}
	}
	return nil
}
