package scene

import (
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

func TestLargeMeshIsMeasuredOnceUnlessEdited(t *testing.T) {
	mesh := &Mesh{Vertices: make([]gpu.Vertex, largeMesh), Skin: make([]gpu.VertexSkin, largeMesh), Indices: []uint32{0, 1, 2}}
	mesh.Skin[0].Weights[0] = 1
	measure := func() *shape {
		s, err := newShape(mesh)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	if first, second := measure(), measure(); &first.influence.joints[0] != &second.influence.joints[0] {
		t.Error("it was measured twice")
	}
	for i := range mesh.Vertices {
		mesh.Vertices[i].Position = mgl32.Vec3{5, 0, 0}
	}
	if measure().bounds != boundsOf(mesh.Vertices) {
		t.Error("the bounds are stale after it was moved")
	}
	if mesh.Indices[2] = largeMesh; mesh.Measure() == nil {
		t.Error("a bad index passed")
	}
}
