package scene_test

import (
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

type vec3 = mgl32.Vec3

var (
	root  scene.Node
	paint = &hlms.Datablock{Name: "paint"}
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func points(positions ...vec3) *scene.Mesh {
	mesh := &scene.Mesh{Name: "points", Topology: gpu.Points}
	for i, position := range positions {
		mesh.Vertices = append(mesh.Vertices, gpu.Vertex{Position: position})
		mesh.Indices = append(mesh.Indices, uint32(i))
	}
	return mesh
}

// diamond has a vertex 1 along each half axis.
func diamond() *scene.Mesh {
	return points(vec3{1, 0, 0}, vec3{-1, 0, 0}, vec3{0, 1, 0}, vec3{0, -1, 0}, vec3{0, 0, 1}, vec3{0, 0, -1})
}

func oneNode(mesh *scene.Mesh) *scene.Model {
	return &scene.Model{Name: "test", Nodes: []scene.ModelNode{{Primitives: []scene.Primitive{{Mesh: mesh, Datablock: paint}}}}}
}

// arm is a strip 2 high in node 0. Its joints, node 1 at the origin and its child
// 2 at height 1, are outside its only scene.
func arm() *scene.Model {
	mesh := points(vec3{0, 0, 0}, vec3{1, 0, 0}, vec3{0, 1, 0}, vec3{1, 1, 0}, vec3{0, 2, 0}, vec3{1, 2, 0})
	for _, v := range mesh.Vertices {
		share := v.Position[1] / 2
		mesh.Skin = append(mesh.Skin, gpu.VertexSkin{Joints: [4]uint16{0, 1}, Weights: mgl32.Vec4{1 - share, share}})
	}
	m := oneNode(mesh)
	m.Nodes[0].Skin = &scene.Skin{Joints: []int{1, 2}, InverseBind: []mgl32.Mat4{mgl32.Ident4(), mgl32.Translate3D(0, -1, 0)}}
	m.Nodes = append(m.Nodes, scene.ModelNode{Children: []int{2}}, scene.ModelNode{Transform: scene.At(0, 1, 0)})
	m.Scenes = []scene.ModelScene{{Roots: []int{0}}}
	return m
}

// everything culls with a view that holds the whole scene.
func everything(s *scene.Scene, f scene.Filter) []scene.Visible {
	s.Update(nil)
	view := scene.Camera{}.View(scene.FrameAll(s.Bounds(), 0, 1).World(), 1, s.Bounds())
	return new(scene.Culler).Cull(s, &view, f, nil)
}

func instanceOf(s *scene.Scene, v scene.Visible) gpu.Instance {
	var instance [1]gpu.Instance
	s.WriteInstances(instance[:], []uint32{v.Item})
	return instance[0]
}

func apply(m gpu.Instance, p vec3) vec3 {
	return vec3{m[0].Dot(p.Vec4(1)), m[1].Dot(p.Vec4(1)), m[2].Dot(p.Vec4(1))}
}

// drawnVertices does what the vertex shader would.
func drawnVertices(s *scene.Scene, v scene.Visible) (positions []vec3) {
	surface, instance := s.Surfaces()[v.Group>>1], instanceOf(s, v)
	vertices := surface.Mesh.Vertices
	if surface.Morphed != nil {
		vertices = surface.Morphed
	}
	for i, vertex := range vertices {
		position := apply(instance, vertex.Position)
		if surface.Skinned {
			position = vec3{}
			for k, weight := range surface.Mesh.Skin[i].Weights {
				joint := s.Joints()[int(instance[0][0])+int(surface.Mesh.Skin[i].Joints[k])]
				position = position.Add(apply(joint, vertex.Position).Mul(weight))
			}
		}
		positions = append(positions, position)
	}
	return positions
}

func near(a, b vec3) bool { return a.Sub(b).Len() <= 1e-4*(1+b.Len()) }

func holds(box scene.Box, p vec3) bool {
	for axis := range p {
		if slack := 1e-4 * (1 + p.Len()); p[axis] < box.Min[axis]-slack || p[axis] > box.Max[axis]+slack {
			return false
		}
	}
	return true
}

func wantBounds(t *testing.T, s *scene.Scene, low, high vec3) {
	t.Helper()
	if got := s.Bounds(); !near(got.Min, low) || !near(got.Max, high) {
		t.Errorf("bounds are %v, want %v to %v", got, low, high)
	}
}

func liveSurfaces(s *scene.Scene) (count int) {
	for _, surface := range s.Surfaces() {
		if surface != nil {
			count++
		}
	}
	return count
}
