package scene

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/glance"
)

// largeMesh is the number of vertices and indices from which measures are kept.
const largeMesh = 1 << 14

// shape is a mesh that has been checked and measured.
type shape struct {
	// firstVersion is the MeshVersion of a new surface: 1 once the mesh has been edited.
	firstVersion uint64
	mesh         *Mesh
	measures
	layout   layout
	surfaces []*Surface
	// invalid says that an edit broke the mesh, and borrowed that measured shares the influence.
	invalid, borrowed bool
	// blank says that it is invalid or has no indices.
	blank bool
	// revision rises when the mesh is edited or replaced.
	revision uint64
	collider collider
}

// layout is what a mesh has in it that selects a PSO. An empty mesh keeps the one before.
type layout struct {
	topology gpu.Topology
	extras   bool
}

var errNoMesh = errors.New("no mesh")

// nowhere is the bounds of an empty mesh. Not being finite, they make its items degenerate.
var nowhere = extent{center: mgl32.Vec3{float32(math.NaN())}}

type measures struct {
	bounds extent
	// radius is the farthest vertex's distance from the centre of bounds.
	radius    float32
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
		return nil, errNoMesh
	}
	s := &shape{mesh: mesh}
	if s.recall() {
		return s, nil
	}
	if err := s.measure(); err != nil {
		return nil, err
	}
	if mesh.large() {
		key := weak.Make(mesh)
		if _, replaced := measured.Swap(key, s.measures); !replaced {
			runtime.AddCleanup(mesh, func(key weak.Pointer[Mesh]) { measured.Delete(key) }, key)
		}
		s.borrowed = true
	}
	return s, nil
}

func (m *Mesh) large() bool { return len(m.Vertices)+len(m.Indices) >= largeMesh && len(m.Blends) == 0 }

func (m *Mesh) glance() uint64 {
	return glance.At(gpu.Bytes(m.Vertices), gpu.Bytes(m.Extras), gpu.Bytes(m.Skin), gpu.Bytes(m.Indices))
}

func (m *Mesh) layout() layout { return layout{m.Topology, len(m.Extras) > 0} }

// recall takes the measures that a large mesh had, if it is still the same.
func (s *shape) recall() bool {
	if !s.mesh.large() || s.mesh.checkLengths() != nil {
		return false
	}
	known, ok := measured.Load(weak.Make(s.mesh))
	if !ok || known.(measures).glance != s.mesh.glance() {
		return false
	}
	s.measures, s.layout, s.borrowed = known.(measures), s.mesh.layout(), true
	return true
}

func (s *shape) measure() error {
	mesh := s.mesh
	err := mesh.checkLengths()
	if err == nil {
		err = mesh.checkValues()
	}
	if err != nil {
		return fmt.Errorf("mesh %q: %w", mesh.Name, err)
	}
	if s.borrowed {
		s.influence, s.borrowed = influence{}, false
	}
	s.bounds, s.blendJoints, s.glance, s.layout = boundsOf(mesh.Vertices), 0, mesh.glance(), mesh.layout()
	s.radius = radiusOf(mesh.Vertices, s.bounds.center)
	s.influence.measure(mesh.Vertices, mesh.Skin)
	for _, blend := range mesh.Blends {
		for _, part := range blend {
			s.blendJoints = max(s.blendJoints, int(part.Joint)+1)
		}
	}
	return nil
}

// reuseFor makes a shape that has no surface into that of a mesh, which may be empty.
func (s *shape) reuseFor(mesh *Mesh) error {
	s.mesh, s.layout, s.invalid, s.blank = mesh, mesh.layout(), false, false
	if s.revision++; s.recall() {
		return nil
	}
	return s.remeasure()
}

// remeasure follows an edit, which may have emptied the mesh.
func (s *shape) remeasure() error {
	s.revision++
	if s.mesh.large() {
		measured.Delete(weak.Make(s.mesh))
	}
	if s.invalid, s.blank = false, false; len(s.mesh.Indices) == 0 {
		s.makeBlank()
		return nil
	}
	return s.measure()
}

func (s *shape) makeBlank() {
	s.blank, s.bounds, s.glance, s.influence.joints = true, nowhere, s.mesh.glance(), s.influence.joints[:0]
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

func radiusOf(vertices []gpu.Vertex, center mgl32.Vec3) float32 {
	var most float32
	for i := range vertices {
		p := &vertices[i].Position
		if x, y, z := p[0]-center[0], p[1]-center[1], p[2]-center[2]; x*x+y*y+z*z > most {
			most = x*x + y*y + z*z
		}
	}
	return float32(math.Sqrt(float64(most)))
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
	for i, blend := range m.Blends {
		for _, part := range blend {
			if part.Weight < 0 || !finite(part.Weight) {
				return fmt.Errorf("blend %d has a joint weight of %v", i, part.Weight)
			}
		}
	}
	return nil
}
