package demo

import (
	"fmt"
	"image"
	"maps"
	"math"
	"math/bits"
	"reflect"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/scene"
)

func build(t testing.TB, name string) (*scene.Scene, *Demo) {
	t.Helper()
	s := scene.New()
	d, err := Build(name, s)
	if err != nil {
		t.Fatal(err)
	}
	return s, d
}

func step(t *testing.T, s *scene.Scene, d *Demo, seconds float64) {
	t.Helper()
	if d.Step != nil {
		if err := d.Step(s, seconds); err != nil {
			t.Fatal(err)
		}
	}
	s.Update(nil)
}

// countShaders counts the combinations of what selects a shader.
func countShaders(s *scene.Scene) int {
	seen := map[string]bool{}
	for _, f := range s.Surfaces() {
		db := f.Datablock
		seen[fmt.Sprint(db.Type, db.Properties, db.Blendblock, f.Skinned, len(f.Mesh.Extras) > 0)] = true
	}
	return len(seen)
}

// drawn returns the items in view, and their triangles.
func drawn(s *scene.Scene, view scene.View) (items, triangles int) {
	for _, v := range new(scene.Culler).Cull(s, &view, scene.Filter{}, nil) {
		items++
		triangles += len(s.Surfaces()[v.Group>>1].Mesh.Indices) / 3
	}
	return items, triangles
}

func inView(view scene.View, point mgl32.Vec3) bool {
	p := mgl32.TransformCoordinate(point, view.Projection.Mul4(view.View))
	return mgl32.Abs(p[0]) < 1 && mgl32.Abs(p[1]) < 1 && p[2] > 0 && p[2] < 1
}

func TestUnknownNameListsTheNames(t *testing.T) {
	for _, name := range []string{"teapot", "12", "kinds-", "kinds-0", "kinds--1", "kinds-10001", "kinds-1e3"} {
		if _, err := Generate(name); err == nil || !strings.Contains(err.Error(), strings.Join(Names(), ", demo:")) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestEachKindIsInViewAndNeedsItsOwnShader(t *testing.T) {
	for name, count := range map[string]int{"kinds-1": 1, "kinds": 48, "kinds-2000": 2000} {
		s, d := build(t, name)
		if items, _ := drawn(s, d.View(s, 0, 1)); items != count || countShaders(s) != count {
			t.Errorf("%s: %d items in view, %d shaders", name, items, countShaders(s))
		}
	}
	used := map[string]int32{}
	for _, d := range MixedKinds(48) {
		maps.Copy(used, d.Properties)
	}
	for _, extension := range []string{"specular", "clearcoat", "sheen", "transmission", "volume", "iridescence", "anisotropy", "clearcoat_map"} {
		if used[extension] == 0 {
			t.Errorf("none of 48 kinds has %s", extension)
		}
	}
}

func TestMaterials(t *testing.T) {
	s, d := build(t, "")
	count := 0
	for _, row := range exhibits() {
		count += len(row)
	}
	if got := countShaders(s); got != count || got < 32 {
		t.Errorf("%d exhibits need %d shaders", count, got)
	}
	for _, aspect := range []float32{0.5, 1, 16.0 / 9, 3} {
		if items, triangles := drawn(s, d.View(s, 0, aspect)); items != 2*count+1 || triangles > 42_000 {
			t.Errorf("aspect %v: %d items, %d triangles", aspect, items, triangles)
		}
	}

	joints := s.JointsVersion()
	s.Animate(0.5)
	s.Update(nil)
	morphed := false
	for _, f := range s.Surfaces() {
		morphed = morphed || f.MorphVersion > 1
	}
	if !morphed || s.JointsVersion() == joints {
		t.Errorf("morphed: %v; skinned: %v", morphed, s.JointsVersion() != joints)
	}
}

func TestStreamingArrivalsAreNewAndInView(t *testing.T) {
	s, d := build(t, "streaming")
	step(t, s, d, 0)
	for arrived := 0; arrived <= StreamingKinds; arrived++ {
		seconds := float64(arrived) / 10
		step(t, s, d, seconds)
		if len(s.Surfaces()) != arrived+1 || countShaders(s) != arrived+1 {
			t.Fatalf("at %v s: %d surfaces, %d shaders", seconds, len(s.Surfaces()), countShaders(s))
		}
		if arrived == 0 {
			continue
		}
		column, row := float32((arrived-1)%streamColumns), float32((arrived-1)/streamColumns)
		if middle := (mgl32.Vec3{column*1.5 - 3, 0.5, 5.25 - row*1.5}); !inView(d.View(s, seconds, 1), middle) {
			t.Errorf("arrival %d is out of view", arrived)
		}
	}
}

func TestStreamingSettles(t *testing.T) {
	s, d := build(t, "streaming")
	step(t, s, d, math.Inf(1))
	if d.Camera(d.Settled) != d.Camera(1e9) {
		t.Error("the camera still moves")
	}
	view := d.View(s, d.Settled, 1)
	if items, triangles := drawn(s, view); items != StreamingKinds+1 || triangles > 5000 {
		t.Errorf("%d items, %d triangles", items, triangles)
	}
	for _, corner := range []mgl32.Vec3{{-3.5, 0, 5.75}, {3.5, 1, 5.75}, {3.5, 1, -5.75}} {
		if !inView(view, corner) {
			t.Errorf("%v is out of view", corner)
		}
	}
	samplers, powersOfTwo := map[hlms.Samplerblock]bool{}, map[bool]bool{}
	for _, f := range s.Surfaces() {
		for _, b := range f.Datablock.Textures {
			samplers[b.Samplerblock], powersOfTwo[bits.OnesCount(uint(b.Texture.Width)) == 1] = true, true
		}
	}
	if len(samplers) != len(streamSamplers) || len(powersOfTwo) != 2 {
		t.Errorf("samplers %v, powers of two %v", samplers, powersOfTwo)
	}
}

func TestCubes(t *testing.T) {
	for materials, shaders := range map[int]int{1: 1, 16: 16, 64: 64, 256: 64, 2192: 2000, 4096: 3904} {
		s := scene.New()
		d, err := Cubes(s, CubesOptions{Items: 5000, Materials: materials, Aspect: 0.5})
		if err != nil {
			t.Fatal(err)
		}
		items, _ := drawn(s, d.View(s, 0, 0.5))
		if items != 5000 || len(s.Surfaces()) != materials || countShaders(s) != shaders {
			t.Errorf("%d materials: %d items, %d surfaces, %d shaders", materials, items, len(s.Surfaces()), countShaders(s))
		}
	}
	for _, o := range []CubesOptions{{Items: -1}, {Materials: -1}, {Materials: 4097}, {Aspect: -1}} {
		if _, err := Cubes(scene.New(), o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}

func TestMovingCubesTurnByTheFrame(t *testing.T) {
	s := scene.New()
	d, err := Cubes(s, CubesOptions{Items: 4, Moving: true})
	if err != nil {
		t.Fatal(err)
	}
	step(t, s, d, 10.0/CubesFrameRate)
	got := make([]gpu.Instance, 1)
	s.WriteInstances(got, []uint32{1})
	want := mgl32.Translate3D(1, 1, 0).Mul4(mgl32.HomogRotate3D(0.8, mgl32.Vec3{1, 1, 0}.Normalize()))
	for r, row := range got[0] {
		if row.Sub(want.Row(r)).Len() > 1e-5 {
			t.Errorf("row %d is %v, want %v", r, row, want.Row(r))
		}
	}
}

func TestMeshesFaceOutAndTexturesAreRepeatable(t *testing.T) {
	for _, name := range Names() {
		s, d := build(t, name)
		step(t, s, d, 100)
		meshes, textures := map[*scene.Mesh]bool{}, map[*hlms.Texture]bool{}
		for _, f := range s.Surfaces() {
			meshes[f.Mesh] = true
			for _, b := range f.Datablock.Textures {
				textures[b.Texture] = true
			}
		}
		for mesh := range meshes {
			checkMesh(t, mesh)
		}
		for texture := range textures {
			first, err := texture.Decode()
			second, _ := texture.Decode()
			if err != nil || first.Bounds() != image.Rect(0, 0, texture.Width, texture.Height) || !reflect.DeepEqual(first, second) {
				t.Errorf("texture %q is of the wrong size or differs each time; error %v", texture.Name, err)
			}
		}
	}
}

func checkMesh(t *testing.T, mesh *scene.Mesh) {
	t.Helper()
	var volume float32
	for i := 0; i < len(mesh.Indices); i += 3 {
		a, b, c := mesh.Vertices[mesh.Indices[i]], mesh.Vertices[mesh.Indices[i+1]], mesh.Vertices[mesh.Indices[i+2]]
		face := b.Position.Sub(a.Position).Cross(c.Position.Sub(a.Position))
		volume += face.Dot(a.Position)
		if agrees := face.Dot(a.Normal.Add(b.Normal).Add(c.Normal)) > 0; !agrees {
			t.Fatalf("mesh %q: triangle %d is wound against its normals", mesh.Name, i/3)
		}
	}
	if volume < 0 {
		t.Errorf("mesh %q is inside out", mesh.Name)
	}
}

func BenchmarkBuild(b *testing.B) {
	for _, name := range Names() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				build(b, name)
			}
		})
	}
}
