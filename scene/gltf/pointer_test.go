package gltf_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene"
)

func pointer(to string) object {
	return object{"path": "pointer", "extensions": object{"KHR_animation_pointer": object{"pointer": to}}}
}

// ramp animates a pointer from one value to another.
func ramp(f *gltftest.File, to string, values ...float32) {
	animate(f, pointer(to), f.Floats([]string{"SCALAR", "VEC2", "VEC3", "VEC4"}[len(values)/2-1], values...))
}

func instantiate(t *testing.T, model loaded) (*scene.Scene, *scene.Instance) {
	t.Helper()
	s := scene.New()
	in, err := s.Add(model.Model)
	check(t, err)
	return s, in
}

func surfaceOf(t *testing.T, s *scene.Scene, in *scene.Instance) *scene.Surface {
	t.Helper()
	s.Update(nil)
	surface, err := s.SurfaceOf(in.Items()[0])
	check(t, err)
	return surface
}

func TestNodeVisibility(t *testing.T) {
	visible := func(is bool) object { return object{"KHR_node_visibility": object{"visible": is}} }
	f := gltftest.New()
	f.Require("KHR_node_visibility", "KHR_animation_pointer")
	mesh := f.Mesh(f.Quad())
	f.Show(object{"children": []int{1, 2, 3}, "extensions": visible(false)})
	f.Add("nodes", f.Light(object{"type": "point"}).With("camera", f.Add("cameras", object{"perspective": object{"yfov": 1}})))
	f.Add("nodes", object{"mesh": mesh, "translation": []int{10, 0, 0}, "extensions": visible(true)})
	f.Add("nodes", object{"mesh": mesh, "translation": []int{20, 0, 0}, "extensions": visible(false)})
	f.Show(object{"mesh": mesh})
	for _, node := range []int{0, 3} {
		animate(f, pointer(fmt.Sprintf("/nodes/%d/extensions/KHR_node_visibility/visible", node)), gltftest.Accessor[uint8](f, "SCALAR", 0, 1))
	}
	model := load(t, f)
	s, in := instantiate(t, model)
	shows := func(when string, right float32, lights int) {
		t.Helper()
		same(t, when, []int{int(s.Bounds().Max.X()), len(s.Lights()), len(s.Cameras())}, []int{int(right), lights, 1})
	}
	shows("at rest", 1, 0)
	in.Seek(0.9)
	shows("before the step", 1, 0)
	in.Seek(1)
	shows("after the step", 21, 1)
	check(t, s.SetVisible(in.Items()[1], false))
	in.Stop()
	in.SetVisible(true)
	shows("stopped", 1, 0)

	channels := model.Animations[0].Channels
	model.Animations[0].Channels = channels[:1]
	s, in = instantiate(t, model)
	in.Seek(1)
	shows("a child that hides itself", 11, 1)
	model.Animations[0].Channels = channels[1:]
	s, in = instantiate(t, model)
	in.Seek(1)
	shows("a child of a hidden node", 1, 0)
}

func TestPointersToNodesAndWeights(t *testing.T) {
	for to, c := range map[string]struct {
		values []float32
		centre mgl32.Vec3
	}{
		"/nodes/0/translation": {[]float32{0, 0, 0, 2, 0, 0}, mgl32.Vec3{1, 1, 0}},
		"/nodes/0/weights/1":   {[]float32{0, 4}, mgl32.Vec3{0, 1, 2}},
		"/meshes/0/weights/0":  {[]float32{0, 6}, mgl32.Vec3{0, 3, 0}},
	} {
		f := gltftest.New()
		shift := func(by ...float32) object { return object{"POSITION": f.Floats("VEC3", slices.Repeat(by, 4)...)} }
		f.Show(object{"mesh": f.Mesh(f.Quad().With("targets", []object{shift(0, 1, 0), shift(0, 0, 1)}))})
		f.At("meshes", 0)["weights"] = []int{1, 0}
		ramp(f, to, c.values...)
		s, in := instantiate(t, load(t, f))
		in.Seek(0.5)
		same(t, to, s.Bounds().Center(), c.centre)
		in.Stop()
		same(t, to+" at rest", s.Bounds().Center(), mgl32.Vec3{0, 1, 0})
	}
}

func TestPointersToLightsAndCameras(t *testing.T) {
	f := gltftest.New()
	node := f.Light(object{"type": "spot", "spot": object{}}).With("camera", f.Add("cameras", object{"type": "orthographic", "orthographic": object{"xmag": 4, "ymag": 2, "zfar": 9}}))
	f.Show(node)
	f.Show(node)
	ramp(f, "/extensions/KHR_lights_punctual/lights/0/color", 1, 0, 0, 0, 1, 0)
	ramp(f, "/extensions/KHR_lights_punctual/lights/0/spot/outerConeAngle", 0, 1)
	ramp(f, "/cameras/0/orthographic/ymag", 2, 0)
	s, in := instantiate(t, load(t, f))
	in.Seek(0.5)
	in.Seek(1) // where the camera cannot see
	same(t, "light", s.Lights()[1].Light, scene.Light{Kind: scene.Spot, Color: mgl32.Vec3{0, 1, 0}, Intensity: 1, OuterCone: 1})
	lens, _ := s.CameraOf(s.Cameras()[1].Node)
	same(t, "camera", lens, scene.Camera{OrthoHeight: 1, Aspect: 4, Far: 9})
	in.Stop()
	same(t, "at rest", s.Lights()[0].Color, mgl32.Vec3{1, 1, 1})
}

// An animated value must give the uniforms that a written one does, and nothing that selects a shader may change.
func TestPointersToMaterials(t *testing.T) {
	const khr, transform = "extensions/KHR_materials_", "/extensions/KHR_texture_transform/"
	for property, value := range map[string][]float32{
		"alphaCutoff": {0.25}, "emissiveFactor": {1, 2, 3}, "normalTexture/scale": {2}, "occlusionTexture/strength": {0.5},
		"pbrMetallicRoughness/baseColorFactor": {0, 1, 0, 0.5}, "pbrMetallicRoughness/roughnessFactor": {0.5},
		"occlusionTexture" + transform + "offset": {0.5, 0}, "normalTexture" + transform + "rotation": {1},
		khr + "emissive_strength/emissiveStrength": {4}, khr + "ior/ior": {2}, khr + "specular/specularColorFactor": {1, 0, 0},
		khr + "clearcoat/clearcoatFactor": {1}, khr + "sheen/sheenColorFactor": {1, 0, 0}, khr + "transmission/transmissionFactor": {1},
		khr + "iridescence/iridescenceFactor": {1}, khr + "anisotropy/anisotropyStrength": {1},
	} {
		f := gltftest.New()
		info := f.Texture(orangePNG)
		material := object{
			"alphaMode": "MASK", "emissiveFactor": []int{1, 1, 1}, "normalTexture": maps.Clone(info), "occlusionTexture": maps.Clone(info),
			"pbrMetallicRoughness": object{"metallicRoughnessTexture": info},
		}
		for _, layer := range []string{"specular", "clearcoat", "sheen", "transmission", "iridescence", "anisotropy"} {
			material.Child("extensions").Child("KHR_materials_" + layer)
		}
		f.Show(object{"mesh": f.Mesh(f.Quad().With("material", f.Add("materials", material)))})
		ramp(f, "/materials/0/"+property, slices.Concat(make([]float32, len(value)), value)...)
		model := load(t, f)

		names := strings.Split(property, "/")
		for _, name := range names[:len(names)-1] {
			material = material.Child(name)
		}
		if material[names[len(names)-1]] = value; len(value) == 1 {
			material[names[len(names)-1]] = value[0]
		}
		delete(f.Root, "animations")
		want := load(t, f).Nodes[0].Primitives[0].Datablock

		s, in := instantiate(t, model)
		other, err := s.Add(model.Model)
		check(t, err)
		d, rest := surfaceOf(t, s, in).Datablock, model.Nodes[0].Primitives[0].Datablock
		in.Seek(0)
		in.Seek(1)
		same(t, property, d.Uniforms, want.Uniforms)
		same(t, property, d.Properties, want.Properties)
		same(t, property+" in another instance", surfaceOf(t, s, other).Datablock.Uniforms, rest.Uniforms)
		in.Stop()
		same(t, property+" at rest", d.Uniforms, rest.Uniforms)
		if d.Version() == rest.Version() || slices.ContainsFunc(d.Textures, func(b hlms.TextureBinding) bool { return b.Texture != d.Textures[0].Texture }) {
			t.Errorf("%s: the change was not announced, or the image is not shared", property)
		}
	}
}

func TestScenesAnimateOneModelAtOnce(t *testing.T) {
	f := gltftest.New()
	f.Show(f.Light(object{"type": "point"}))
	ramp(f, "/extensions/KHR_lights_punctual/lights/0/intensity", 0, 100)
	model := load(t, f)
	var group sync.WaitGroup
	for range 2 {
		s, in := instantiate(t, model)
		group.Go(func() {
			for i := range 100 {
				in.Seek(float64(i) / 100)
				same(t, "intensity", s.Lights()[0].Intensity, float32(i))
			}
		})
	}
	group.Wait()
}

func TestPointersThatCannotBeAnimated(t *testing.T) {
	for _, to := range []string{
		"materials", "/materials/1/alphaCutoff", "/materials/0/name", "/materials/0/normalTexture/scale", "/materials/0/emissiveFactor/0",
		"/materials/0/extensions/KHR_materials_sheen/sheenRoughnessFactor", "/nodes/0/extras/speed", "/nodes/1/scale", "/nodes/0/weights/-1",
	} {
		f := gltftest.New()
		f.Show(object{"mesh": f.Mesh(f.Quad().With("material", f.Add("materials", object{})))})
		ramp(f, to, 0, 1)
		model := load(t, f)
		same(t, to, len(model.Animations[0].Channels), 0)
		model.wantWarning(t, "cannot be animated")
	}
	f := gltftest.New()
	f.Mesh(f.Quad().With("material", f.Add("materials", object{})))
	ramp(f, "/materials/0/emissiveFactor", 0, 1)
	_, err := try(t, f.GLB())
	wantError(t, err, "animations[0].samplers[0].output", "not VEC3")
}

func TestPointersToDiffuseTransmissionAndDispersion(t *testing.T) {
	f := gltftest.New()
	material, _ := layered()
	material.Child("extensions").With("KHR_materials_diffuse_transmission", object{}).With("KHR_materials_dispersion", object{})
	f.Show(object{"mesh": f.Mesh(f.Quad().With("material", f.Add("materials", material)))})
	const khr = "/materials/0/extensions/KHR_materials_"
	ramp(f, khr+"diffuse_transmission/diffuseTransmissionFactor", 0, 1)
	ramp(f, khr+"dispersion/dispersion", 0, 4)
	s, in := instantiate(t, load(t, f))
	in.Seek(0.5)
	for _, want := range []hlms.Uniform{{Name: "diffuseTransmission", Value: mgl32.Vec4{1, 1, 1, 0.5}}, {Name: "dispersion", Value: mgl32.Vec4{2}}} {
		got, _ := surfaceOf(t, s, in).Datablock.Uniform(want.Name)
		same(t, want.Name, got, want.Value)
	}
}

// Half of a layer must give what a whole one gives half way from the value at rest.
func TestPointersBlendWithTheirRestValues(t *testing.T) {
	const material, light = "/materials/0/", "/extensions/KHR_lights_punctual/lights/0/"
	const khr = material + "extensions/KHR_materials_"
	for to, rest := range map[string][]float32{ // the specifications' defaults, but for the first
		material + "emissiveFactor": {1, 0, 1}, material + "alphaCutoff": {0.5}, material + "normalTexture/scale": {1},
		material + "pbrMetallicRoughness/baseColorFactor": {1, 1, 1, 1}, material + "pbrMetallicRoughness/metallicFactor": {1},
		material + "normalTexture/extensions/KHR_texture_transform/scale": {1, 1}, khr + "ior/ior": {1.5},
		khr + "clearcoat/clearcoatFactor": {0}, khr + "specular/specularColorFactor": {1, 1, 1},
		light + "intensity": {1}, light + "color": {1, 1, 1},
	} {
		f := gltftest.New()
		desc := object{"alphaMode": "MASK", "emissiveFactor": []int{1, 0, 1}, "normalTexture": f.Texture(orangePNG)}
		desc.Child("extensions").With("KHR_materials_clearcoat", object{}).With("KHR_materials_specular", object{})
		f.Show(f.Light(object{"type": "point"}).With("mesh", f.Mesh(f.Quad().With("material", f.Add("materials", desc)))))
		ramp(f, to, slices.Concat(rest, slices.Repeat([]float32{2}, len(rest)))...)
		s, in := instantiate(t, load(t, f))
		posed := func(time float64, weight float32) string {
			check(t, in.Pose(scene.Layer{Time: time, Weight: weight}))
			return fmt.Sprint(surfaceOf(t, s, in).Datablock.Uniforms, s.Lights())
		}
		atRest, whole, half := posed(1, 0), posed(1, 1), posed(1, 0.5)
		same(t, to, half, posed(0.5, 1))
		if half == atRest || half == whole {
			t.Errorf("%s does not blend", to)
		}
	}
}

func TestAnUnlimitedRangeIsNotBlendedTowards(t *testing.T) {
	f := gltftest.New()
	f.Show(f.Light(object{"type": "point"}))
	ramp(f, "/extensions/KHR_lights_punctual/lights/0/range", 8, 8)
	s, in := instantiate(t, load(t, f))
	check(t, in.Pose(scene.Layer{Weight: 0.25}))
	same(t, "range", s.Lights()[0].Range, 8)
}
