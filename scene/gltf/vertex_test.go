package gltf_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"pgregory.net/rapid"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
)

// skinnedPoints returns points at the origin with these weights, a row each. Joint j is j along X.
func skinnedPoints(weights [][]float32) *gltftest.File {
	f := gltftest.New()
	attributes := object{"POSITION": f.Floats("VEC3", make([]float32, 3*len(weights))...)}
	f.Show(object{"mesh": f.Mesh(object{"mode": 0, "attributes": attributes}), "skin": 0})
	var nodes []int
	for j := range uint8(len(weights[0])) {
		nodes = append(nodes, f.Show(object{"translation": []int{int(j), 0, 0}}))
		if j%4 == 0 {
			var values []float32
			for _, row := range weights {
				values = append(values, row[j:j+4]...)
			}
			set := strconv.Itoa(int(j / 4))
			attributes["JOINTS_"+set] = gltftest.Accessor(f, "VEC4", slices.Repeat([]uint8{j, j + 1, j + 2, j + 3}, len(weights))...)
			attributes["WEIGHTS_"+set] = f.Floats("VEC4", values...)
		}
	}
	f.Add("skins", object{"joints": nodes})
	return f
}

// skinnedX is the vertex shader's work, for a vertex at the origin.
func skinnedX(v gpu.VertexSkin, joints []gpu.Instance) (x float32) {
	for k, joint := range v.Joints {
		x += v.Weights[k] * joints[joint][0][3]
	}
	return x
}

func TestEveryInfluenceCounts(t *testing.T) {
	row := rapid.SliceOfN(rapid.SampledFrom([]float32{0, 0, 0.01, 0.1, 0.25, 1}), 12, 12)
	for seed := range 50 {
		weights := rapid.SliceOfN(row, 1, 5).Example(seed)
		s, in := instantiate(t, load(t, skinnedPoints(weights)))
		for i, v := range surfaceOf(t, s, in).Mesh.Skin {
			var want, total float32
			for joint, weight := range weights[i] {
				want, total = want+weight*float32(joint), total+weight
			}
			x := skinnedX(v, s.Joints())
			same(t, "position", x, want/max(total, 1e-9))
			if box := s.Bounds(); x < box.Min.X()-1e-3 || x > box.Max.X()+1e-3 {
				t.Errorf("%v is outside the bounds, %v", x, box)
			}
		}
	}
}

func TestPastTheLastBlendTheLightestInfluencesGo(t *testing.T) {
	weights := slices.Repeat([][]float32{{0.25, 0.25, 0.25, 0.25, 1e-4, 0, 0, 0}}, 1<<16)
	model := load(t, skinnedPoints(append(weights, slices.Repeat([]float32{1}, 8))))
	model.wantWarning(t, "keep only their heaviest four")
	s, in := instantiate(t, model)
	skin := surfaceOf(t, s, in).Mesh.Skin
	same(t, "four", skinnedX(skin[1<<16-1], s.Joints()), 1.5)
	same(t, "eight", skinnedX(skin[1<<16], s.Joints()), 3.5)
}

func TestEachPrimitiveChoosesItsUVSets(t *testing.T) {
	keys := []string{"emissiveTexture", "normalTexture", "occlusionTexture", "pbr"}
	samplers := []string{"emissiveMap", "normalMap", "occlusionMap", "baseColorMap"}
	all := [][]int{{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 2, 0, 2}}
	f := gltftest.New()
	f.Texture(orangePNG)
	for _, sets := range all {
		quad, material := f.Quad(), object{}
		for i, set := range sets {
			material[keys[i]] = object{"index": 0, "texCoord": set}
			quad.Child("attributes")["TEXCOORD_"+strconv.Itoa(set)] = f.Floats("VEC2", slices.Repeat([]float32{float32(set)}, 8)...)
		}
		material["pbrMetallicRoughness"] = object{"baseColorTexture": material["pbr"]}
		f.Show(object{"mesh": f.Mesh(quad.With("material", f.Add("materials", material)))})
	}
	model := load(t, f)
	same(t, "warnings", model.log.String(), "")
	for node, sets := range all {
		p := model.Nodes[node].Primitives[0]
		slots := append([]mgl32.Vec2{p.Mesh.Vertices[0].UV}, p.Mesh.Extras[0].UV[:]...)
		for i, set := range sets {
			row, _ := p.Datablock.Uniform(samplers[i] + "U")
			same(t, samplers[i], slots[int(row.W())].X(), float32(set))
		}
	}
}

func TestColoursAndUVsAreMorphed(t *testing.T) {
	f := gltftest.New()
	each := func(kind string, value ...float32) int { return f.Floats(kind, slices.Repeat(value, 3)...) }
	p := f.Triangle().With("targets", []object{{"COLOR_0": each("VEC3", -4, 1, 0), "TEXCOORD_0": each("VEC2", 2, 0), "TEXCOORD_2": each("VEC2", 0, 4)}})
	p.Child("attributes").With("COLOR_0", each("VEC4", 1, 0, 0, 0.5)).With("TEXCOORD_0", each("VEC2", 1, 1)).With("TEXCOORD_2", each("VEC2", 1, 1))
	f.Show(object{"mesh": f.Mesh(p), "weights": []float32{0.5}})
	s, in := instantiate(t, load(t, f))
	surface := surfaceOf(t, s, in)
	same(t, "UV", surface.Morphed[2].UV, mgl32.Vec2{2, 1})
	same(t, "extras", surface.MorphedExtras[2], gpu.VertexExtra{Color: mgl32.Vec4{0, 0.5, 0, 0.5}, UV: [3]mgl32.Vec2{1: {1, 3}}})
}

func TestTheLeastMapGivesUpAFifthUVSet(t *testing.T) {
	f := gltftest.New()
	f.Texture(orangePNG)
	quad := f.Quad()
	on := func(set int) object {
		quad.Child("attributes")["TEXCOORD_"+strconv.Itoa(set)] = f.Floats("VEC2", slices.Repeat([]float32{float32(set)}, 8)...)
		return object{"index": 0, "texCoord": set}
	}
	p, model := loadPrimitive(t, f, quad.With("material", f.Add("materials", object{
		"pbrMetallicRoughness": object{"baseColorTexture": on(4), "metallicRoughnessTexture": on(0)},
		"normalTexture":        on(1), "emissiveTexture": on(2), "occlusionTexture": on(3),
	})))
	model.wantWarning(t, "occlusionTexture reads one of those")
	row, _ := p.Datablock.Uniform("baseColorMapU")
	same(t, "the base colour's set", p.Mesh.Extras[0].UV[int(row.W())-1].X(), 4)
}
