package gltf_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/scene/gltf"
)

func seeds(t testing.TB) []*gltftest.File {
	compressed := gltftest.New()
	compressed.Mesh(meshoptTriangle(compressed, "EXT_meshopt_compression", object{}), dracoTriangle(t, compressed))

	various := gltftest.New()
	strip := textured(various, various.Texture(fixture(t, "lossy.webp"))).With("mode", 5)
	various.At("accessors", 0)["sparse"] = sparse(various, []uint8{1}, 7, 8, 9)
	various.At("materials", 0)["normalTexture"] = various.Texture(fixture(t, "progressive.jpg")).With("texCoord", 1)
	withBasis(various, fixture(t, "orange.ktx2"))
	various.Show(object{"mesh": various.Mesh(strip), "children": []int{1}, "matrix": []int{1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}})
	various.Add("nodes", object{"camera": various.Add("cameras", object{"type": "perspective", "perspective": object{"yfov": 1, "znear": 1}})})
	ramp(various, "/cameras/0/perspective/yfov", 1, 2)
	ramp(various, "/materials/0/normalTexture/extensions/KHR_texture_transform/offset", 0, 0, 1, 1)
	various.Add("scenes", object{"nodes": []int{various.Add("nodes", object{"children": []int{1}})}})
	return []*gltftest.File{everything(), compressed, various}
}

// loadOrRefuse checks that files give either an Error or a model that a scene accepts.
func loadOrRefuse(t *testing.T, files map[string][]byte) {
	model, err := tryFiles(t, files)
	if err != nil {
		if _, ok := errors.AsType[*gltf.Error](err); !ok {
			t.Fatalf("%v is a %T", err, err)
		}
		return
	}
	in, err := scene.New().Add(model.Model)
	check(t, err)
	in.PlayAll()
	in.Seek(0.5)
	for _, node := range model.Nodes {
		for _, p := range node.Primitives {
			for _, b := range p.Datablock.Textures {
				if b.Texture.Width*b.Texture.Height < 1<<16 {
					firstTexel(t, b.Texture)
				}
			}
		}
	}
}

func compactJSON(t testing.TB, f *gltftest.File) []byte {
	var text bytes.Buffer
	check(t, json.Compact(&text, f.JSON("bin")))
	return text.Bytes()
}

// FuzzLoad changes a file's bytes, and those of the buffer beside it.
func FuzzLoad(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed.GLB(), []byte{})
		f.Add(compactJSON(f, seed), seed.Bin)
	}
	f.Fuzz(func(t *testing.T, model, bin []byte) { loadOrRefuse(t, map[string][]byte{"model": model, "bin": bin}) })
}

// FuzzNumbers changes only the numbers in sound JSON, and so gets past the parser every time.
func FuzzNumbers(f *testing.F) {
	files, number := seeds(f), regexp.MustCompile(`[:,\[]-?[\d.]+`)
	values := []string{"-1", "0.5", "1e-50", "1e38", "1e300", "5120", "5121", "5122", "5123", "5125", "5126", "65536", "4294967296"}
	for i := range 40 {
		values = append(values, strconv.Itoa(i))
	}
	var texts [][]byte
	var places [][][]int
	for i, file := range files {
		texts = append(texts, compactJSON(f, file))
		places = append(places, number.FindAllIndex(texts[i], -1))
		f.Add(uint8(i), []byte{3, 14, 15, 9})
	}
	f.Fuzz(func(t *testing.T, which uint8, edits []byte) {
		i := int(which) % len(files)
		changes := map[int]string{}
		for ; len(edits) >= 2; edits = edits[2:] {
			changes[int(edits[0])%len(places[i])] = values[int(edits[1])%len(values)]
		}
		text := slices.Clone(texts[i])
		for n, place := range slices.Backward(places[i]) {
			if value, ok := changes[n]; ok {
				text = slices.Replace(text, place[0]+1, place[1], []byte(value)...)
			}
		}
		loadOrRefuse(t, map[string][]byte{"model": text, "bin": files[i].Bin})
	})
}

func BenchmarkLoad(b *testing.B) {
	for name, material := range map[string]object{"plain": {}, "tangents": khr("anisotropy", object{"anisotropyStrength": 1})} {
		for _, rings := range []int{100, 316} { // ten times the vertices
			f := gltftest.New()
			f.Mesh(f.Sphere(rings).With("material", f.Add("materials", material)))
			data := f.GLB()
			b.Run(name+"/"+strconv.Itoa(4*rings*rings)+"triangles", func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					_, err := try(b, data)
					check(b, err)
				}
			})
		}
	}
}
