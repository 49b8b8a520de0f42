package scene_test

import (
	"errors"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

func TestSetMeshKeepsTheSurfaceAndAllocatesNothing(t *testing.T) {
	s := scene.New()
	meshes := []*scene.Mesh{diamond(), points(vec3{}, vec3{4, 5, 6}), {}, points(make([]vec3, 20_000)...)}
	item := must(s.AddItem(root, meshes[0], paint, scene.ItemOptions{}))
	surface, surfaces, calls := must(s.SurfaceOf(item)), s.SurfacesVersion(), uint64(0)
	allocations := testing.AllocsPerRun(3, func() {
		for _, next := range [...]int{0, 2, 3, 3, 1, 1} {
			check(s.SetMesh(item, meshes[next]))
			s.Update(nil)
			calls++
		}
	})
	if allocations != 0 || s.SurfacesVersion() != surfaces || surface.MeshVersion != calls || surface.Mesh != meshes[1] {
		t.Errorf("%v allocations, and version %d after %d calls", allocations, surface.MeshVersion, calls)
	}
	wantBounds(t, s, vec3{}, vec3{4, 5, 6})
}

func TestEditsReachEveryItemOfAMesh(t *testing.T) {
	s, mesh := scene.New(), points(vec3{}, vec3{1, 1, 1})
	item := must(s.AddItem(root, mesh, paint, scene.ItemOptions{}))
	other := must(s.AddItem(must(s.AddNode(root, scene.At(10, 0, 0))), mesh, paint, scene.ItemOptions{Tag: 1}))
	for _, edit := range []struct {
		indices []uint32
		drawn   int
		want    error
	}{{nil, 0, nil}, {[]uint32{0, 1}, 2, nil}, {[]uint32{2}, 0, scene.ErrInvalid}, {[]uint32{0, 1}, 2, nil}} {
		mesh.Indices = edit.indices
		if err := s.SetMesh(item, mesh); !errors.Is(err, edit.want) || len(everything(s, scene.Filter{})) != edit.drawn {
			t.Errorf("indices %v: got %v, or did not draw %d", edit.indices, err, edit.drawn)
		}
	}
	before := must(s.SurfaceOf(other))
	mesh.Topology, mesh.Vertices[1].Position = gpu.Lines, vec3{2, 2, 2}
	if check(s.SetMesh(item, mesh)); must(s.SurfaceOf(other)) == before {
		t.Error("another topology kept its surface")
	}
	wantBounds(t, s, vec3{}, vec3{12, 2, 2})
}

func TestSetMeshKeepsSkinAndWeights(t *testing.T) {
	model := func(shift vec3) *scene.Model {
		m := arm()
		m.Nodes[0].Weights = []float32{1}
		m.Nodes[0].Primitives[0].Mesh.Targets = []scene.MorphTarget{{Positions: []vec3{5: shift}}}
		return m
	}
	s := scene.New()
	in := must(s.Add(model(vec3{})))
	item := in.Items()[0]
	check(s.SetTranslation(in.Root(), vec3{0, 0, 5}))
	if err := s.SetMesh(item, diamond()); !errors.Is(err, scene.ErrInvalid) {
		t.Errorf("a mesh with no joints gave %v", err)
	}
	check(s.SetMesh(item, &scene.Mesh{}))
	check(s.SetMesh(item, model(vec3{4, 0, 0}).Nodes[0].Primitives[0].Mesh))
	wantBounds(t, s, vec3{0, 0, 5}, vec3{5, 2, 5})
	check(s.SetWeights(found(in.Node(0)), 0.5))
	wantBounds(t, s, vec3{0, 0, 5}, vec3{3, 2, 5})
}

func TestEditsGoOnAfterOneThatFailed(t *testing.T) {
	s, model := scene.New(), arm()
	mesh := model.Nodes[0].Primitives[0].Mesh
	item, joints := must(s.Add(model)).Items()[0], mesh.Skin
	before := must(s.SurfaceOf(item))
	mesh.Skin, mesh.Extras = nil, make([]gpu.VertexExtra, len(mesh.Vertices))
	if err := s.SetMesh(item, mesh); !errors.Is(err, scene.ErrInvalid) {
		t.Fatalf("a mesh with no joints gave %v", err)
	}
	mesh.Skin = joints
	other := must(s.AddItem(root, mesh, paint, scene.ItemOptions{}))
	if drawn := len(everything(s, scene.Filter{})); drawn != 2 || must(s.SurfaceOf(item)) == before {
		t.Errorf("%d items are drawn, or another layout kept its surface", drawn)
	}
	mesh.Indices = nil
	if check(s.SetMesh(other, mesh)); len(everything(s, scene.Filter{})) != 0 {
		t.Error("an edit did not reach both items")
	}
}
