package gltf_test

import (
	"math"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/scene/gltf/internal/draco/dracotest"
	"github.com/kiln-render/kiln/scene/gltf/internal/meshopt/meshopttest"
)

func positions(m *scene.Mesh) []mgl32.Vec3 {
	return atCorners(m, m.Vertices, func(v gpu.Vertex) mgl32.Vec3 { return v.Position })
}

func normals(m *scene.Mesh) []mgl32.Vec3 {
	return atCorners(m, m.Vertices, func(v gpu.Vertex) mgl32.Vec3 { return v.Normal })
}

func tangents(m *scene.Mesh) []mgl32.Vec4 {
	return atCorners(m, m.Vertices, func(v gpu.Vertex) mgl32.Vec4 { return v.Tangent })
}

func sparse(f *gltftest.File, indices []uint8, values ...float32) object {
	return object{
		"count":   len(indices),
		"indices": object{"bufferView": f.View(indices), "componentType": 5121},
		"values":  object{"bufferView": f.View(gltftest.Bytes(values...))},
	}
}

func TestAccessorForms(t *testing.T) {
	vec3s := func(f *gltftest.File, o object) int {
		return f.Add("accessors", o.With("type", "VEC3").With("componentType", 5126).With("count", 2))
	}
	for name, c := range map[string]struct {
		build func(*gltftest.File) int
		want  []mgl32.Vec3
	}{
		"int8":   {func(f *gltftest.File) int { return gltftest.Accessor[int8](f, "VEC3", -128, 2, 3) }, []mgl32.Vec3{{-128, 2, 3}}},
		"uint16": {func(f *gltftest.File) int { return gltftest.Accessor[uint16](f, "VEC3", 65535, 2, 3) }, []mgl32.Vec3{{65535, 2, 3}}},
		"snorm8": {func(f *gltftest.File) int { return gltftest.Normalized[int8](f, "VEC3", -128, -127, 127) }, []mgl32.Vec3{{-1, -1, 1}}},
		"unorm8": {func(f *gltftest.File) int { return gltftest.Normalized[uint8](f, "VEC3", 0, 51, 255) }, []mgl32.Vec3{{0, 0.2, 1}}},
		"snorm16": {
			func(f *gltftest.File) int { return gltftest.Normalized[int16](f, "VEC3", -32768, 16384, 32767) }, []mgl32.Vec3{{-1, 0.5, 1}},
		},
		"interleaved, with no padding after the last": {func(f *gltftest.File) int {
			view := f.View(gltftest.Bytes[float32](9, 1, 2, 3, 9, 9, 4, 5, 6))
			f.At("bufferViews", view)["byteStride"] = 20
			return vec3s(f, object{"bufferView": view, "byteOffset": 4})
		}, []mgl32.Vec3{{1, 2, 3}, {4, 5, 6}}},
		"no view is zeros, not view 0": {func(f *gltftest.File) int {
			f.Floats("VEC3", 1, 2, 3, 4, 5, 6)
			return vec3s(f, object{})
		}, []mgl32.Vec3{{}, {}}},
		"sparse over a view": {func(f *gltftest.File) int {
			return vec3s(f, object{"bufferView": f.View(gltftest.Bytes[float32](1, 2, 3, 4, 5, 6)), "sparse": sparse(f, []uint8{0}, 7, 8, 9)})
		}, []mgl32.Vec3{{7, 8, 9}, {4, 5, 6}}},
		"sparse over zeros": {
			func(f *gltftest.File) int { return vec3s(f, object{"sparse": sparse(f, []uint8{1}, 7, 8, 9)}) }, []mgl32.Vec3{{}, {7, 8, 9}},
		},
	} {
		f := gltftest.New()
		p, _ := loadPrimitive(t, f, object{"mode": 0, "attributes": object{"POSITION": c.build(f)}})
		same(t, name, positions(p.Mesh), c.want)
	}
}

func TestModesBecomeLists(t *testing.T) {
	for mode, c := range []struct {
		topology gpu.Topology
		want     []float32
	}{
		{gpu.Points, []float32{0, 1, 2, 3, 4}},
		{gpu.Lines, []float32{0, 1, 2, 3}},
		{gpu.Lines, []float32{0, 1, 1, 2, 2, 3, 3, 4, 4, 0}},
		{gpu.Lines, []float32{0, 1, 1, 2, 2, 3, 3, 4}},
		{gpu.Triangles, []float32{0, 1, 2}},
		{gpu.Triangles, []float32{0, 1, 2, 1, 3, 2, 2, 3, 4}},
		{gpu.Triangles, []float32{1, 2, 0, 2, 3, 0, 3, 4, 0}},
	} {
		f := gltftest.New()
		p, _ := loadPrimitive(t, f, object{"mode": mode, "attributes": object{"POSITION": f.Floats("VEC3", 0, 0, 0, 1, 1, 0, 2, 0, 0, 3, 1, 0, 4, 0, 0)}})
		same(t, "topology", p.Mesh.Topology, c.topology)
		same(t, "corners", atCorners(p.Mesh, p.Mesh.Vertices, func(v gpu.Vertex) float32 { return v.Position[0] }), c.want)
		same(t, "unlit", p.Datablock.Type == unlit.Name, c.topology != gpu.Triangles)
	}
}

func TestLinesAreLitOnlyWithNormals(t *testing.T) {
	f := gltftest.New()
	material := f.Add("materials", object{"emissiveFactor": []float32{0, 0.5, 0}, "pbrMetallicRoughness": object{"baseColorFactor": []float32{1, 0, 0, 1}}})
	f.Show(object{"mesh": f.Mesh(f.Quad().With("mode", 1).With("material", material), f.Triangle().With("mode", 3).With("material", material))})
	primitives := load(t, f).Nodes[0].Primitives
	same(t, "with normals", primitives[0].Datablock.Type, pbs.Name)
	got, _ := primitives[1].Datablock.Uniform("baseColor")
	same(t, "base plus emissive", got, mgl32.Vec4{1, 0.5, 0, 1})
}

func TestOnlyVerticesInUseAreKept(t *testing.T) {
	for _, count := range []int{10, 200} { // either side of where compact changes its method
		f := gltftest.New()
		var xyz []float32
		for i := range count {
			xyz = append(xyz, float32(i), 0, 0)
		}
		all := f.Floats("VEC3", xyz...)
		f.At("accessors", all)["sparse"] = sparse(f, []uint8{3, 9}, -3, 0, 0, -9, 0, 0)
		p, _ := loadPrimitive(t, f, object{"mode": 1, "attributes": object{"POSITION": all}, "indices": gltftest.Accessor[uint8](f, "SCALAR", 9, 2, 2, 5)})
		same(t, "vertices", len(p.Mesh.Vertices), 3)
		same(t, "positions", positions(p.Mesh), []mgl32.Vec3{{-9}, {2}, {2}, {5}})
	}
}

func TestFlatNormalsFollowMorphTargets(t *testing.T) {
	f := gltftest.New()
	p, _ := loadPrimitive(t, f, object{
		"attributes": object{"POSITION": f.Floats("VEC3", 0, 0, 0, 1e-25, 0, 0, 0, 1e-25, 0, 0, 0, 1e-25)},
		"indices":    gltftest.Accessor[uint8](f, "SCALAR", 0, 1, 2, 0, 2, 3),
		"targets":    []object{{"POSITION": f.Floats("VEC3", 0, 0, 0, -2e-25, 0, 0, 0, 0, 0, 0, 0, 0)}},
	})
	z, x := mgl32.Vec3{0, 0, 1}, mgl32.Vec3{1, 0, 0}
	same(t, "normals", normals(p.Mesh), []mgl32.Vec3{z, z, z, x, x, x})
	same(t, "displacements", p.Mesh.Targets[0].Normals, []mgl32.Vec3{z.Mul(-2), z.Mul(-2), z.Mul(-2), {}, {}, {}})
}

func TestBadNumbersDoNotSpread(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	f := gltftest.New()
	quad := f.Quad()
	quad["attributes"] = object{
		"POSITION":   f.Floats("VEC3", 0, 0, 0, 0, 1, 0, 0, 0, 1, nan, 0, 0),
		"NORMAL":     f.Floats("VEC3", 0, 0, 0, nan, nan, nan, 0, 5, 0, 0, 0, 1),
		"TEXCOORD_0": f.Floats("VEC2", inf, 1, 0, 0, 0, 0, 0, 0),
	}
	p, model := loadPrimitive(t, f, quad)
	model.wantWarning(t, "not finite")
	same(t, "normals", normals(p.Mesh), []mgl32.Vec3{{1, 0, 0}, {1, 0, 0}, {0, 1, 0}})
	same(t, "UV", p.Mesh.Vertices[0].UV, mgl32.Vec2{0, 1})
	for _, v := range p.Mesh.Vertices {
		same(t, "tangent", []float32{v.Tangent.Vec3().Len(), v.Tangent.Vec3().Dot(v.Normal), v.Tangent[3]}, []float32{1, 0, 1})
	}
}

func TestTangents(t *testing.T) {
	right, left, up := mgl32.Vec4{1, 0, 0, 1}, mgl32.Vec4{-1, 0, 0, -1}, mgl32.Vec4{0, 1, 0, 1}
	all := func(t mgl32.Vec4) []mgl32.Vec4 { return slices.Repeat([]mgl32.Vec4{t}, 6) }
	for name, c := range map[string]struct {
		uvSet    int
		uvs      []float32
		supplied mgl32.Vec4
		want     []mgl32.Vec4
		vertices int
	}{
		"upright":           {uvs: []float32{0, 1, 1, 1, 1, 0, 0, 0}, want: all(right), vertices: 4},
		"mirrored":          {uvs: []float32{1, 1, 0, 1, 0, 0, 1, 0}, want: all(left), vertices: 4},
		"turned, in set 2":  {uvSet: 2, uvs: []float32{0, 0, 0, 1, 1, 1, 1, 0}, want: all(up), vertices: 4},
		"supplied":          {uvs: []float32{0, 1, 1, 1, 1, 0, 0, 0}, supplied: mgl32.Vec4{0, 2, 0, 1}, want: all(up), vertices: 4},
		"half is collapsed": {uvs: []float32{1, 1, 0, 1, 0, 0, 0, 0}, want: []mgl32.Vec4{left, left, left, left, left, right}, vertices: 4},
		"folded on the diagonal": {
			uvs: []float32{0, 1, 1, 1, 1, 0, 1, 1}, want: []mgl32.Vec4{right, right, right, {0, 1, 0, -1}, {0, 1, 0, -1}, {0, 1, 0, -1}}, vertices: 6,
		},
	} {
		f := gltftest.New()
		quad := f.Quad().With("material", f.Add("materials", object{"normalTexture": f.Texture(orangePNG).With("texCoord", c.uvSet)}))
		quad.Child("attributes")["TEXCOORD_"+string(rune('0'+c.uvSet))] = f.Floats("VEC2", c.uvs...)
		quad.Child("attributes")["TANGENT"] = f.Floats("VEC4", slices.Repeat(c.supplied[:], 4)...)
		p, _ := loadPrimitive(t, f, quad)
		same(t, name, tangents(p.Mesh), c.want)
		same(t, name+": vertices", len(p.Mesh.Vertices), c.vertices)
	}
}

func TestTangentsOfASphereRunEast(t *testing.T) {
	f := gltftest.New()
	anisotropic := object{"extensions": object{"KHR_materials_anisotropy": object{"anisotropyStrength": 1}}}
	p, _ := loadPrimitive(t, f, f.Sphere(16).With("material", f.Add("materials", anisotropic)))
	for _, v := range p.Mesh.Vertices {
		east := mgl32.Vec3{0, 1, 0}.Cross(v.Position)
		if east.Len() > 0.1 && (v.Tangent.Vec3().Dot(east.Normalize()) < 0.99 || v.Tangent[3] != 1) {
			t.Fatalf("the tangent at %v is %v", v.Position, v.Tangent)
		}
	}
}

func TestExtras(t *testing.T) {
	uvs := func(f *gltftest.File, u float32) int { return f.Floats("VEC2", slices.Repeat([]float32{u, 0}, 4)...) }
	t.Run("absent while no material reads them", func(t *testing.T) {
		f := gltftest.New()
		quad := f.Quad()
		quad.Child("attributes")["TEXCOORD_1"] = uvs(f, 1)
		p, _ := loadPrimitive(t, f, quad)
		same(t, "extras", p.Mesh.Extras, nil)
	})
	t.Run("colours without alpha", func(t *testing.T) {
		f := gltftest.New()
		quad := f.Quad()
		quad.Child("attributes")["COLOR_0"] = gltftest.Accessor(f, "VEC3", slices.Repeat([]uint8{255, 51, 0}, 4)...)
		p, _ := loadPrimitive(t, f, quad)
		same(t, "colour", p.Mesh.Extras[3].Color, mgl32.Vec4{1, 0.2, 0, 1})
	})
	t.Run("a variant's high set takes a free slot", func(t *testing.T) {
		f := gltftest.New()
		quad := textured(f, f.Texture(orangePNG))
		quad.Child("attributes").With("TEXCOORD_1", uvs(f, 1)).With("TEXCOORD_7", uvs(f, 7))
		variant := f.Add("materials", object{"occlusionTexture": object{"index": 0, "texCoord": 1}, "emissiveTexture": object{"index": 0, "texCoord": 7}})
		f.Root["extensions"] = object{"KHR_materials_variants": object{"variants": []object{{"name": "day"}, {"name": "night"}}}}
		quad["extensions"] = object{"KHR_materials_variants": object{"mappings": []object{{"material": variant, "variants": []int{1}}}}}
		p, model := loadPrimitive(t, f, quad)
		same(t, "extras", p.Mesh.Extras[0], gpu.VertexExtra{Color: mgl32.Vec4{1, 1, 1, 1}, UV: [3]mgl32.Vec2{{1, 0}, {7, 0}}})
		same(t, "names", model.Variants, []string{"day", "night"})
		if len(p.Variants) != 1 || p.Variants[1].Name != "materials[1]" {
			t.Errorf("variants = %v", p.Variants)
		}
	})
}

func TestEmptyPrimitivesAreSkipped(t *testing.T) {
	f := gltftest.New()
	f.Show(object{"mesh": f.Mesh(object{"attributes": object{}}, f.Quad().With("indices", gltftest.Accessor[uint8](f, "SCALAR", 0, 1)), f.Quad())})
	model := load(t, f)
	same(t, "primitives", len(model.Nodes[0].Primitives), 1)
	model.wantWarning(t, "no POSITION")
}

// dracoTriangle returns the triangle of File.Triangle, in red.
func dracoTriangle(t testing.TB, f *gltftest.File) object {
	data := dracotest.Encode(t, dracotest.Sequential, []float32{0, 0, 0, 1, 0, 0, 0, 1, 0}, slices.Repeat([]uint8{255, 0, 0, 51}, 3))
	f.Require("KHR_draco_mesh_compression")
	return object{
		"attributes": object{
			"POSITION":   f.Add("accessors", object{"type": "VEC3", "componentType": 5126, "count": 3}),
			"COLOR_0":    f.Add("accessors", object{"type": "VEC4", "componentType": 5121, "count": 3, "normalized": true}),
			"TEXCOORD_0": f.Floats("VEC2", 0, 0, 0.5, 0, 0, 0),
		},
		"indices": f.Add("accessors", object{"type": "SCALAR", "componentType": 5123, "count": 3}),
		"extensions": object{"KHR_draco_mesh_compression": object{
			"bufferView": f.View(data), "attributes": object{"POSITION": dracotest.PositionID, "COLOR_0": dracotest.ColorID},
		}},
	}
}

func TestDraco(t *testing.T) {
	f := gltftest.New()
	p, _ := loadPrimitive(t, f, dracoTriangle(t, f))
	same(t, "positions", positions(p.Mesh), []mgl32.Vec3{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}})
	same(t, "colour", p.Mesh.Extras[0].Color, mgl32.Vec4{1, 0, 0, 0.2})
	same(t, "an attribute beside the compressed ones", p.Mesh.Vertices[1].UV, mgl32.Vec2{0.5, 0})
}

// meshoptTriangle returns the triangle of File.Triangle, with a fallback buffer that does not exist.
func meshoptTriangle(f *gltftest.File, extension string, fallback object) object {
	f.Require(extension)
	f.Add("buffers", fallback.With("byteLength", 100).With("extensions", object{extension: object{"fallback": true}}))
	accessor := func(data []byte, mode string, stride int, kind string, component int) int {
		view := f.View(data)
		packed := f.At("bufferViews", view).With("mode", mode).With("count", 3).With("byteStride", stride)
		f.Root["bufferViews"].([]object)[view] = object{"buffer": 1, "byteLength": 3 * stride, "extensions": object{extension: packed}}
		return f.Add("accessors", object{"bufferView": view, "type": kind, "componentType": component, "count": 3})
	}
	xyz := meshopttest.Attributes(gltftest.Bytes[float32](0, 0, 0, 1, 0, 0, 0, 1, 0), 12)
	return object{
		"attributes": object{"POSITION": accessor(xyz, "ATTRIBUTES", 12, "VEC3", 5126)},
		"indices":    accessor(meshopttest.Triangles(0, 1, 2), "TRIANGLES", 2, "SCALAR", 5123),
	}
}

func TestMeshopt(t *testing.T) {
	for extension, fallback := range map[string]object{"EXT_meshopt_compression": {}, "KHR_meshopt_compression": {"uri": "absent.bin"}} {
		f := gltftest.New()
		p, _ := loadPrimitive(t, f, meshoptTriangle(f, extension, fallback))
		same(t, extension, positions(p.Mesh), []mgl32.Vec3{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}})
	}
}
