package scene

import (
	"errors"
	"fmt"

	"github.com/kiln-render/kiln/gpu"
)

// shape is a mesh that has been checked and measured.
type shape struct {
	mesh      *Mesh
	bounds    extent
	influence influence
	surfaces  int
}

func newShape(mesh *Mesh) (*shape, error) {
	if mesh == nil {
		return nil, errors.New("no mesh")
	}
	if err := mesh.check(); err != nil {
		return nil, fmt.Errorf("mesh %q: %w", mesh.Name, err)
	}
	s := &shape{mesh: mesh, bounds: boundsOf(mesh.Vertices)}
	s.influence.measure(mesh.Vertices, mesh.Skin)
	return s, nil
}

func boundsOf(vertices []gpu.Vertex) extent {
	box := emptyBox()
	for i := range vertices {
		box.include(&vertices[i].Position, &vertices[i].Position)
	}
	return box.extent()
}

func (m *Mesh) check() error {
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
		if !fits(len(target.Positions)) || !fits(len(target.Normals)) || !fits(len(target.Tangents)) {
			return fmt.Errorf("morph target %d is not as long as the %d vertices", i, count)
		}
	}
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
