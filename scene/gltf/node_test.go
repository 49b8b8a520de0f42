package gltf_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene"
)

func matrixOf(t scene.Transform) mgl32.Mat4 {
	return mgl32.Translate3D(t.Translation.Elem()).Mul4(t.Rotation.Mat4()).Mul4(mgl32.Scale3D(t.Scale.Elem()))
}

func TestMatricesSurviveDecomposition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	small := func() float32 { return float32(random.IntN(5) - 2) } // so zeros, mirrors and lost ranks are common
	for i := range 1000 {
		matrix, shear := mgl32.Translate3D(small(), small(), small()), i%2 == 0
		if shear {
			matrix = matrix.Mul4(mgl32.Mat3{small(), small(), small(), small(), small(), small(), small(), small(), small()}.Mat4())
		} else {
			turn := mgl32.AnglesToQuat(small()*math.Pi/2, small(), small()*math.Pi/2, mgl32.XYZ)
			matrix = matrix.Mul4(turn.Mat4()).Mul4(mgl32.Scale3D(small(), small(), small()))
		}
		f := gltftest.New()
		f.Show(object{"children": []int{1}})
		f.Add("nodes", object{"matrix": matrix})
		model := load(t, f)

		got := mgl32.Ident4()
		for node := 0; node != 1; {
			node = model.Nodes[node].Children[0]
			got = got.Mul4(matrixOf(model.Nodes[node].Transform))
		}
		same(t, "matrix", got, matrix)
		if !shear && len(model.Nodes) != 2 || t.Failed() {
			t.Fatalf("%d nodes for\n%v", len(model.Nodes), matrix)
		}
	}
}

func TestTransformsAreExplicit(t *testing.T) {
	f := gltftest.New()
	f.Show(object{})
	f.Show(object{"rotation": []int{0, 0, 0, 0}, "scale": []int{0, 0, 0}})
	f.Show(object{"rotation": []int{0, 3, 0, 4}, "translation": []int{1, 2, 3}})
	nodes := load(t, f).Nodes
	same(t, "absent", nodes[0].Transform, scene.At(0, 0, 0))
	same(t, "zero", nodes[1].Transform, scene.Transform{Rotation: mgl32.QuatIdent()})
	same(t, "too long", nodes[2].Transform.Rotation, mgl32.Quat{W: 0.8, V: mgl32.Vec3{0, 0.6, 0}})
}

func TestScenes(t *testing.T) {
	t.Run("several", func(t *testing.T) {
		f := gltftest.New()
		f.Show(object{"children": []int{1}})
		f.Add("nodes", object{})
		f.Root["scene"] = f.Add("scenes", object{"name": "all", "nodes": []int{1, 0, f.Add("nodes", object{})}})
		model := load(t, f)
		same(t, "scenes", model.Scenes, []scene.ModelScene{{Roots: []int{0}}, {Name: "all", Roots: []int{0, 2}}})
		same(t, "default", model.DefaultScene, 1)
		model.wantWarning(t, "nodes[1] is not a root")
		model.wantWarning(t, "path="+model.Warnings[0].Path)
		model.wantWarning(t, model.Warnings[0].Message)
	})
	t.Run("none", func(t *testing.T) {
		f := gltftest.New()
		f.Add("nodes", object{"mesh": f.Mesh(f.Quad())})
		f.Add("nodes", object{"children": []int{0}})
		same(t, "scenes", load(t, f).Scenes, []scene.ModelScene{{Roots: []int{1}}})
	})
	t.Run("only meshes", func(t *testing.T) {
		f := gltftest.New()
		f.Mesh(f.Quad())
		f.Mesh(f.Quad(), f.Triangle())
		model := load(t, f)
		same(t, "scenes", model.Scenes, []scene.ModelScene{{Roots: []int{0, 1}}})
		same(t, "primitives", len(model.Nodes[1].Primitives), 2)
	})
}

func TestCamerasAndLights(t *testing.T) {
	f := gltftest.New()
	f.Show(object{"camera": f.Add("cameras", object{"name": "eye", "type": "perspective", "perspective": object{"yfov": 1, "znear": 0.5, "zfar": 1e300}})})
	f.Show(object{"camera": f.Add("cameras", object{"type": "orthographic", "orthographic": object{"xmag": 1, "ymag": 2, "znear": 1, "zfar": 9}})})
	f.Show(f.Light(object{"type": "spot", "spot": object{}}))
	f.Show(f.Light(object{"type": "point", "color": []int{1, 0, 0}, "intensity": 0, "range": 4}))
	f.Show(f.Light(object{"type": "point", "color": []int{0, 0, 0}}))
	nodes := load(t, f).Nodes
	same(t, "perspective", nodes[0].Camera, &scene.Camera{Name: "eye", FOV: 1, Near: 0.5})
	same(t, "orthographic", nodes[1].Camera, &scene.Camera{OrthoHeight: 2, Near: 1, Far: 9, Aspect: 0.5})
	same(t, "spot", nodes[2].Light, &scene.Light{Kind: scene.Spot, Color: mgl32.Vec3{1, 1, 1}, Intensity: 1, OuterCone: math.Pi / 4})
	same(t, "point", nodes[3].Light, &scene.Light{Kind: scene.Point, Color: mgl32.Vec3{1, 0, 0}, Range: 4})
	same(t, "black", nodes[4].Light, &scene.Light{Kind: scene.Point})
}

// everything returns a file that uses most features. Node 0 is skinned, morphed
// and animated, and node 2 is instanced.
func everything() *gltftest.File {
	f := gltftest.New()
	bumpy := f.Add("materials", object{"normalTexture": f.Texture(orangePNG)})
	p := f.Triangle().With("material", bumpy).With("targets", []object{{"POSITION": f.Floats("VEC3", 0, 0, 1, 0, 0, 0, 0, 0, 0)}, {}})
	p.Child("attributes").
		With("JOINTS_0", gltftest.Accessor[uint8](f, "VEC4", 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0)).
		With("WEIGHTS_0", gltftest.Normalized[uint8](f, "VEC4", 255, 0, 0, 0, 255, 0, 0, 0, 51, 204, 0, 0))
	first, second := mgl32.Ident4(), mgl32.Translate3D(-1, 0, 0)
	skin := f.Add("skins", object{"joints": []int{1, 2}, "inverseBindMatrices": f.Floats("MAT4", append(first[:], second[:]...)...)})
	f.Show(object{"mesh": f.Add("meshes", object{"primitives": []object{p}, "weights": []float32{0.25, 0.5}}), "skin": skin})
	f.Show(f.Light(object{"type": "directional"}).With("mesh", 0).With("weights", []int{1, 0}))
	f.Show(object{"mesh": f.Mesh(f.Quad()), "extensions": object{"EXT_mesh_gpu_instancing": object{"attributes": object{
		"TRANSLATION": f.Floats("VEC3", 1, 2, 3, 4, 5, 6),
		"ROTATION":    gltftest.Normalized[int16](f, "VEC4", 0, 0, 0, 32767, 32767, 0, 0, 0),
	}}}})
	times := f.Floats("SCALAR", 0, 2)
	f.Add("animations", object{
		"name": "wave",
		"samplers": []object{
			{"input": times, "output": gltftest.Normalized[int8](f, "VEC4", 0, 0, 0, 127, 0, -127, 0, 0), "interpolation": "STEP"},
			{"input": times, "output": f.Floats("SCALAR", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11), "interpolation": "CUBICSPLINE"},
			{"input": times, "output": f.Floats("VEC3", 0, 0, 0, 1, 2, 3)},
		},
		"channels": []object{
			{"sampler": 0, "target": object{"node": 1, "path": "rotation"}},
			{"sampler": 1, "target": object{"node": 0, "path": "weights"}},
			{"sampler": 2, "target": object{"node": 2, "path": "translation"}},
			{"sampler": 1, "target": object{"node": 2, "path": "weights"}},
			{"sampler": 2, "target": object{"path": "pointer"}},
		},
	})
	return f
}

func TestSkinsWeightsInstancesAndAnimations(t *testing.T) {
	model := load(t, everything())
	same(t, "skin", model.Nodes[0].Skin, &scene.Skin{Joints: []int{1, 2}, InverseBind: []mgl32.Mat4{mgl32.Ident4(), mgl32.Translate3D(-1, 0, 0)}})
	same(t, "the mesh's weights", model.Nodes[0].Weights, []float32{0.25, 0.5})
	same(t, "the node's weights", model.Nodes[1].Weights, []float32{1, 0})
	flipped := scene.At(4, 5, 6)
	flipped.Rotation = mgl32.Quat{V: mgl32.Vec3{1, 0, 0}}
	same(t, "instances", model.Nodes[2].Instances, []scene.Transform{scene.At(1, 2, 3), flipped})
	times := []float32{0, 2}
	same(t, "animations", model.Animations, []scene.Animation{{Name: "wave", Channels: []scene.Channel{
		{Node: 1, Path: scene.Rotation, Interpolation: scene.Step, Times: times, Values: []float32{0, 0, 0, 1, 0, -1, 0, 0}},
		{Node: 0, Path: scene.Weights, Interpolation: scene.CubicSpline, Times: times, Values: []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
		{Node: 2, Path: scene.Translation, Times: times, Values: []float32{0, 0, 0, 1, 2, 3}},
	}}})
}

func TestFallingKeyTimesAreMended(t *testing.T) {
	f := everything()
	f.At("animations", 0)["samplers"].([]object)[0]["input"] = f.Floats("SCALAR", 2, 1)
	model := load(t, f)
	same(t, "times", model.Animations[0].Channels[0].Times, []float32{2, 2})
	model.wantWarning(t, "key times fall")
}
