package gltf_test

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene/gltf"
)

func pngChunk(kind string, data []byte) []byte {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), []byte(kind), data)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

// pngClaiming returns a tiny PNG whose header has another size.
func pngClaiming(side uint32) []byte {
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, side), side)
	return slices.Concat(orangePNG[:8], pngChunk("IHDR", append(header, orangePNG[24:29]...)), orangePNG[33:])
}

// wantFrugal checks that f allocates only a small part of what its file asks for.
func wantFrugal(t *testing.T, f func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; mib > 40 {
		t.Errorf("allocated %d MiB", mib)
	}
}

func TestLimitsRefuseBeforeAllocating(t *testing.T) {
	zeros := func(f *gltftest.File, count int) int {
		return f.Add("accessors", object{"type": "VEC3", "componentType": 5126, "count": count})
	}
	for name, build := range map[string]func(*gltftest.File){
		"a count past any limit": func(f *gltftest.File) { zeros(f, 1<<40) },
		"an accessor of nothing": func(f *gltftest.File) { f.Mesh(object{"attributes": object{"POSITION": zeros(f, 5_000_000)}}) },
		"one accessor in many meshes": func(f *gltftest.File) {
			large := f.Floats("VEC3", make([]float32, 3*30_000)...)
			for range 1000 {
				f.Mesh(object{"attributes": object{"POSITION": large, "_ID": zeros(f, 1)}})
			}
		},
		"one accessor in many targets": func(f *gltftest.File) {
			large := object{"POSITION": f.Floats("VEC3", make([]float32, 3*30_000)...)}
			f.Mesh(object{"attributes": large, "targets": slices.Repeat([]object{large}, 2000)})
		},
		"one morphed mesh in many nodes": func(f *gltftest.File) {
			large := object{"POSITION": f.Floats("VEC3", make([]float32, 3*30_000)...)}
			mesh := f.Mesh(object{"attributes": large, "targets": []object{large}})
			for range 1000 {
				f.Show(object{"mesh": mesh})
			}
		},
		"primitives times nodes": func(f *gltftest.File) {
			mesh := f.Mesh(slices.Repeat([]object{f.Triangle()}, 2100)...)
			for range 2100 {
				f.Show(object{"mesh": mesh})
			}
		},
		"instances": func(f *gltftest.File) {
			instancing := object{"attributes": object{"SCALE": zeros(f, 1<<29)}}
			f.Show(object{"mesh": f.Mesh(f.Triangle()), "extensions": object{"EXT_mesh_gpu_instancing": instancing}})
		},
		"Draco": func(f *gltftest.File) {
			f.Mesh(dracoTriangle(t, f))
			f.At("accessors", 3)["count"] = 1 << 29
		},
		"node depth": func(f *gltftest.File) {
			for i := range 10_000 {
				f.Add("nodes", object{"children": []int{i + 1}})
			}
			f.Add("nodes", object{})
		},
		"empty materials": func(f *gltftest.File) { f.Root["materials"] = slices.Repeat([]object{{}}, 100_001) },
		"an image":        func(f *gltftest.File) { f.Mesh(textured(f, f.Texture(pngClaiming(100_000)))) },
	} {
		t.Run(name, func(t *testing.T) {
			f := gltftest.New()
			build(f)
			data := f.GLB()
			wantFrugal(t, func() {
				if _, err := try(t, data); !errors.Is(err, gltf.ErrLimit) {
					t.Errorf("error = %v", err)
				}
			})
		})
	}
	if _, err := try(t, []byte(`{"extras":`+strings.Repeat("[", 100_000))); !errors.Is(err, gltf.ErrLimit) {
		t.Errorf("deep JSON: %v", err)
	}
}

func TestImageThatCannotHoldItsClaimIsAPlaceholder(t *testing.T) {
	f := gltftest.New()
	wantFrugal(t, func() {
		_, model := loadPrimitive(t, f, textured(f, f.Texture(pngClaiming(16384))))
		same(t, "texel", firstTexel(t, baseTexture(t, model.Model)), white)
		model.wantWarning(t, "cannot hold")
	})
}

func TestReuseCostsLittle(t *testing.T) {
	f := gltftest.New()
	sphere, info := f.Sphere(100), f.Texture(orangePNG)
	for i := range uint32(1000) {
		material := f.Add("materials", object{"emissiveTexture": info})
		whole := object{"attributes": sphere["attributes"], "indices": sphere["indices"], "material": material}
		part := object{"attributes": sphere["attributes"], "indices": gltftest.Accessor(f, "SCALAR", i, i+201, i+202)}
		f.Show(object{"mesh": f.Mesh(whole, part)})
	}
	data := f.GLB()
	wantFrugal(t, func() {
		model, err := try(t, data)
		check(t, err)
		if model.Nodes[0].Primitives[0].Mesh != model.Nodes[999].Primitives[0].Mesh {
			t.Error("equal geometry is not shared")
		}
	})
}

func TestWarningsAreCapped(t *testing.T) {
	f := gltftest.New()
	f.Use(slices.Repeat([]string{"ACME_sparkle"}, 500)...)
	model := load(t, f)
	same(t, "lines", strings.Count(model.log.String(), "\n"), 101)
	same(t, "values", len(model.Warnings), 101)
}
