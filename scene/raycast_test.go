package scene_test

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// sheet faces +Z and spans 0 to 1, in so many squares each way. Its UVs are its x and y.
func sheet(squares int) *scene.Mesh {
	mesh, side := &scene.Mesh{Name: "sheet"}, uint32(squares+1)
	for i := range side * side {
		uv := mgl32.Vec2{float32(i%side) / float32(squares), float32(i/side) / float32(squares)}
		mesh.Vertices = append(mesh.Vertices, gpu.Vertex{Position: uv.Vec3(0), UV: uv})
		if i%side > 0 && i >= side {
			mesh.Indices = append(mesh.Indices, i-side-1, i-side, i-1, i-1, i-side, i)
		}
	}
	return mesh
}

func down(x, y float32) scene.Ray {
	return scene.Ray{Origin: vec3{x, y, 10}, Direction: vec3{0, 0, -3}}
}

func place(s *scene.Scene, mesh *scene.Mesh, t scene.Transform, o scene.ItemOptions) scene.Item {
	return must(s.AddItem(must(s.AddNode(root, t)), mesh, paint, o))
}

// wantDistance takes 0 for a miss.
func wantDistance(t *testing.T, s *scene.Scene, ray scene.Ray, o scene.RayOptions, want float32) scene.Hit {
	t.Helper()
	hit, ok := s.Raycast(ray, o)
	if ok != (want != 0) || mgl32.Abs(hit.Distance-want) > 1e-4 {
		t.Errorf("%v hit at %v, want %v", ray, hit.Distance, want)
	}
	return hit
}

func TestHit(t *testing.T) {
	s := scene.New()
	item := place(s, sheet(1), scene.Transform{Translation: vec3{0, 0, 2}, Scale: vec3{4, 2, 7}}, scene.ItemOptions{})
	want := scene.Hit{
		Item: item, Node: must(s.NodeOf(item)), Triangle: 1, Distance: 8,
		Point: vec3{3, 1, 2}, Point64: mgl64.Vec3{3, 1, 2}, Normal: vec3{0, 0, 1}, UV: mgl32.Vec2{0.75, 0.5},
	}
	if got, _ := s.Raycast(down(3, 1), scene.RayOptions{}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for _, bad := range []scene.Ray{{}, {Origin: vec3{3, 1, 2}}, {Origin: vec3{nan}, Direction: vec3{1}}, {Direction: vec3{infinity}}} {
		wantDistance(t, s, bad, scene.RayOptions{}, 0)
	}
}

func TestWhatARayPassesThrough(t *testing.T) {
	s, all := scene.New(), scene.RayOptions{}
	top := place(s, sheet(1), scene.At(0, 0, 2), scene.ItemOptions{Mask: 1})
	place(s, sheet(1), scene.Transform{Translation: vec3{1, 0, 1}, Scale: vec3{-1, 1, 1}}, scene.ItemOptions{Mask: 2})
	place(s, sheet(1), scene.Transform{Scale: vec3{1, 1, 0}}, scene.ItemOptions{Mask: 4})
	place(s, points(vec3{0, 0, 5}, vec3{9, 0, 5}, vec3{0, 9, 5}), scene.At(0, 0, 0), scene.ItemOptions{})
	ray, up := down(0.3, 0.4), scene.Ray{Origin: vec3{0.3, 0.4, -1}, Direction: vec3{0, 0, 1}}

	wantDistance(t, s, ray, all, 8)
	wantDistance(t, s, ray, scene.RayOptions{MaxDistance: 7.9}, 0)
	wantDistance(t, s, ray, scene.RayOptions{MaxDistance: infinity, Skip: func(i scene.Item) bool { return i == top }}, 9)
	wantDistance(t, s, ray, scene.RayOptions{Mask: 2, FrontFaces: true}, 9)
	wantDistance(t, s, ray, scene.RayOptions{Mask: 4, FrontFaces: true}, 10)
	wantDistance(t, s, up, scene.RayOptions{FrontFaces: true}, 0)
	if hit := wantDistance(t, s, up, all, 1); hit.Normal != (vec3{0, 0, -1}) {
		t.Errorf("from behind, the normal is %v", hit.Normal)
	}
	for range 40 { // until the page has a tree, which must follow the change
		wantDistance(t, s, ray, all, 8)
	}
	check(s.SetVisible(top, false))
	for range 40 {
		wantDistance(t, s, ray, all, 9)
	}
}

func TestNoRaySlipsBetweenTriangles(t *testing.T) {
	s, mesh := scene.New(), sheet(7)
	place(s, mesh, scene.At(0, 0, 0), scene.ItemOptions{})
	for _, v := range mesh.Vertices {
		wantDistance(t, s, down(v.Position[0], v.Position[1]), scene.RayOptions{}, 10)
	}
}

func TestRaysFollowPosesAndEdits(t *testing.T) {
	s, all := scene.New(), scene.RayOptions{}
	mesh := sheet(4)
	mesh.Targets = []scene.MorphTarget{{}}
	for range mesh.Vertices {
		mesh.Skin = append(mesh.Skin, gpu.VertexSkin{Joints: [4]uint16{0, 1}, Weights: mgl32.Vec4{0.5, 0.5}})
		mesh.Targets[0].Positions = append(mesh.Targets[0].Positions, vec3{0, 0, 1})
	}
	m := arm()
	m.Nodes[0].Primitives[0].Mesh = mesh
	m.Animations = []scene.Animation{{Channels: []scene.Channel{{Node: 2, Times: []float32{0, 1}, Values: []float32{0, 1, 0, 8, 1, 4}}}}}
	first, still, in := must(s.Add(m)), must(s.Add(m)), must(s.Add(m))
	check(first.Remove())
	in.Seek(1)
	if hit := wantDistance(t, s, down(4.5, 0.25), all, 8); hit.Instance != in || hit.UV != (mgl32.Vec2{0.5, 0.25}) {
		t.Errorf("got %+v", hit)
	}
	in.Seek(0.5)
	wantDistance(t, s, down(4.5, 0.25), all, 0)
	wantDistance(t, s, down(2.5, 0.25), all, 9)
	node, _ := in.Node(0)
	check(s.SetWeights(node, 3))
	wantDistance(t, s, down(2.5, 0.25), all, 6)
	if hit := wantDistance(t, s, down(0.5, 0.25), all, 10); hit.Instance != still {
		t.Error("want the instance that is at rest")
	}

	clone := must(s.CloneItem(in.Items()[0], paint, scene.ItemOptions{Mask: 1}))
	check(s.SetVisible(in.Items()[0], false))
	if wantDistance(t, s, down(2.5, 0.25), all, 6).Item != clone {
		t.Error("want the clone")
	}

	repeated := oneNode(mesh)
	repeated.Nodes[0].Weights, repeated.Nodes[0].Instances = []float32{2}, []scene.Transform{scene.At(10, 0, 0), scene.At(20, 0, 1)}
	items := must(s.Add(repeated)).Items()
	if wantDistance(t, s, down(10.5, 0.5), all, 8).Item != items[0] || wantDistance(t, s, down(20.5, 0.5), all, 7).Item != items[1] {
		t.Error("want an item for each place")
	}

	edited := sheet(4)
	item := place(s, edited, scene.At(30, 0, 0), scene.ItemOptions{})
	wantDistance(t, s, down(30.5, 0.5), all, 10)
	edited.Vertices[12].Position[2] = 3
	check(s.SetMesh(item, edited))
	wantDistance(t, s, down(30.5, 0.5), all, 7)
	edited.Vertices = nil // and SetMesh is yet to come
	wantDistance(t, s, down(30.5, 0.5), all, 7)
	for _, squares := range []int{4, 2, 4} {
		next := sheet(squares)
		next.Vertices[len(next.Vertices)/2].Position[2] = float32(squares)
		check(s.SetMesh(item, next))
		wantDistance(t, s, down(30.5, 0.5), all, float32(10-squares))
	}
}

func TestRaysFarFromTheOrigin(t *testing.T) {
	far := mgl64.Vec3{1e8 + 0.3, -2e7 + 0.1, 5e7}
	for _, follows := range []bool{false, true} {
		s := scene.New()
		item := place(s, sheet(2), scene.At(0, 0, 0), scene.ItemOptions{})
		check(s.SetTranslation64(must(s.NodeOf(item)), far))
		if follows {
			s.Follow(far)
		}
		hit := wantDistance(t, s, s.RayFrom(far.Add(mgl64.Vec3{0.25, 0.75, 1.5}), vec3{0, 0, -1}), scene.RayOptions{}, 1.5)
		if !near(hit.UV.Vec3(0), vec3{0.25, 0.75}) || hit.Point64.Sub(far).Sub(mgl64.Vec3{0.25, 0.75}).Len() > 1e-6 {
			t.Errorf("got %+v", hit)
		}
		wantDistance(t, s, s.RayFrom(far.Add(mgl64.Vec3{-0.01, 0.75, 1.5}), vec3{0, 0, -1}), scene.RayOptions{}, 0)
	}
}

// nearestDrawn tries every triangle, where the vertex shader would put it.
func nearestDrawn(triangles [][3]vec3, ray scene.Ray) (nearest float32) {
	for _, t := range triangles {
		normal := t[1].Sub(t[0]).Cross(t[2].Sub(t[0]))
		distance := t[0].Sub(ray.Origin).Dot(normal) / ray.Direction.Dot(normal)
		point, inside := ray.Origin.Add(ray.Direction.Mul(distance)), distance > 0
		for i := 0; inside && i < 3; i++ {
			inside = t[(i+1)%3].Sub(t[i]).Cross(point.Sub(t[i])).Dot(normal) >= 0
		}
		if inside && (nearest == 0 || distance < nearest) {
			nearest = distance
		}
	}
	return nearest
}

func TestConcurrentRaysAgreeWithEveryTriangle(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 2)), scene.New()
	vector := func(size float32) vec3 {
		return vec3{random.Float32() - 0.5, random.Float32() - 0.5, random.Float32() - 0.5}.Mul(size)
	}
	crumpled := sheet(4)
	for i := range crumpled.Vertices {
		crumpled.Vertices[i].Position = crumpled.Vertices[i].Position.Add(vector(0.4))
	}
	for range 60 {
		place(s, crumpled, scene.Transform{Translation: vector(6), Rotation: mgl32.Quat{W: 0.2, V: vector(1)}, Scale: vector(8)}, scene.ItemOptions{})
	}
	var triangles [][3]vec3
	for _, v := range everything(s, scene.Filter{}) {
		for at, i := drawnVertices(s, v), crumpled.Indices; len(i) > 0; i = i[3:] {
			triangles = append(triangles, [3]vec3{at[i[0]], at[i[1]], at[i[2]]})
		}
	}
	var group sync.WaitGroup
	hits := 0
	for range 100 {
		ray := scene.Ray{Origin: vector(6), Direction: vector(1).Normalize()}
		want := nearestDrawn(triangles, ray)
		if want != 0 {
			hits++
		}
		group.Go(func() { wantDistance(t, s, ray, scene.RayOptions{}, want) })
	}
	group.Wait()
	if hits < 20 {
		t.Errorf("only %d rays hit anything", hits)
	}
	if n := testing.AllocsPerRun(10, func() { s.Raycast(down(0, 0), scene.RayOptions{}) }); n != 0 {
		t.Errorf("%v allocations a ray", n)
	}
}

// BenchmarkRaycast casts slanting rays, each to another place, into a million triangles.
func BenchmarkRaycast(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	hills := sheet(708)
	for i := range hills.Vertices {
		p := &hills.Vertices[i].Position
		p[2] = float32(math.Sin(40*float64(p[0]))*math.Cos(31*float64(p[1])))/20 + random.Float32()/1000
	}
	terrain := func() *scene.Scene {
		s := scene.New()
		place(s, hills, scene.At(0, 0, 0), scene.ItemOptions{})
		return s
	}
	scattered, piece := scene.New(), sheet(5)
	for range 20_000 {
		at := vec3{random.Float32(), random.Float32(), random.Float32() / 10}
		place(scattered, piece, scene.Transform{Translation: at, Scale: vec3{0.01, 0.01, 1}}, scene.ItemOptions{})
	}
	cast := func(s *scene.Scene) (hits float64) {
		eye := vec3{random.Float32(), -0.2, 0.3}
		if _, ok := s.Raycast(scene.Ray{Origin: eye, Direction: vec3{random.Float32(), random.Float32()}.Sub(eye)}, scene.RayOptions{}); ok {
			return 1
		}
		return 0
	}
	b.Run("first", func(b *testing.B) {
		check(hills.Measure())
		for b.Loop() {
			cast(terrain())
		}
	})
	for _, c := range []struct {
		name string
		*scene.Scene
	}{{"oneMesh", terrain()}, {"20000Items", scattered}} {
		b.Run(c.name, func(b *testing.B) {
			cast(c.Scene)
			var hits float64
			for b.Loop() {
				hits += cast(c.Scene)
			}
			b.ReportMetric(hits/float64(b.N), "hits/op")
		})
	}
}
