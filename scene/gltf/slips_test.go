package gltf_test

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"
	"golang.org/x/image/bmp"

	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/scene/gltf"
)

func TestNullInATransformTakesItsDefault(t *testing.T) {
	f := gltftest.New()
	f.Show(object{"matrix": make([]*int, 16)})
	f.Show(object{"translation": []*int{new(1), nil, new(3)}, "rotation": make([]*int, 4), "scale": make([]*int, 3)})
	model := load(t, f)
	same(t, "matrix", model.Nodes[0].Transform, scene.At(0, 0, 0))
	same(t, "parts", model.Nodes[1].Transform, scene.At(1, 0, 3))
	model.wantWarning(t, "has a null")
}

func TestMapThatNamesNoTextureIsLeftOut(t *testing.T) {
	for _, info := range []object{{}, {"index": -1}, {"index": nil, "texCoord": -1}} {
		f := gltftest.New()
		p, model := loadPrimitive(t, f, textured(f, info))
		same(t, "textures", len(p.Datablock.Textures), 0)
		model.wantWarning(t, "names no texture")
	}
	f := gltftest.New()
	p := textured(f, f.Texture(orangePNG))
	f.At("textures", 0)["sampler"] = -1
	_, model := loadPrimitive(t, f, p)
	same(t, "texel", firstTexel(t, baseTexture(t, model.Model)), orange)
}

func TestEmptyGeometryIsSkipped(t *testing.T) {
	f := gltftest.New()
	nothing := object{"attributes": object{"POSITION": f.Floats("VEC3")}}
	f.Show(object{"mesh": f.Mesh(nothing, f.Quad(), f.Quad().With("indices", gltftest.Accessor[uint16](f, "SCALAR")))})
	f.Show(object{"mesh": f.Mesh()})
	model := load(t, f)
	same(t, "primitives", len(model.Nodes[0].Primitives), 1)
	model.wantWarning(t, "is empty")
}

func TestRestartIndices(t *testing.T) {
	for _, c := range []struct {
		mode    int
		indices func(*gltftest.File) int
		want    []uint32
	}{
		{3, func(f *gltftest.File) int { return gltftest.Accessor[uint8](f, "SCALAR", 0, 1, 255, 2, 3) }, []uint32{0, 1, 2, 3}},
		{2, func(f *gltftest.File) int { return gltftest.Accessor[uint16](f, "SCALAR", 65535, 0, 1, 2, 65535, 3) }, []uint32{0, 1, 1, 2, 2, 0}},
		{5, func(f *gltftest.File) int { return gltftest.Accessor[uint32](f, "SCALAR", 0, 1, 2, 1<<32-1, 1, 2, 3) }, []uint32{0, 1, 2, 1, 2, 3}},
	} {
		f := gltftest.New()
		p, model := loadPrimitive(t, f, f.Quad().With("mode", c.mode).With("indices", c.indices(f)))
		same(t, "indices", p.Mesh.Indices, c.want)
		model.wantWarning(t, "restart")
	}
	f := gltftest.New()
	f.Mesh(f.Quad().With("mode", 3).With("indices", gltftest.Accessor[uint16](f, "SCALAR", 0, 255)))
	_, err := try(t, f.GLB())
	wantError(t, err, "meshes[0].primitives[0].indices", "out of range")
}

// centreOf returns the middle of one of the model's scenes, at the end of its first animation.
func centreOf(t *testing.T, model loaded, index int) mgl32.Vec3 {
	t.Helper()
	s := scene.New()
	in, err := s.AddScene(model.Model, index, scene.Node{})
	check(t, err)
	in.Seek(1)
	return s.Bounds().Center()
}

func TestChildSharedBetweenScenes(t *testing.T) {
	f := gltftest.New()
	skinned := f.Quad()
	skinned.Child("attributes").With("JOINTS_0", gltftest.Accessor(f, "VEC4", make([]uint8, 16)...)).
		With("WEIGHTS_0", f.Floats("VEC4", slices.Repeat([]float32{1, 0, 0, 0}, 4)...))
	joint := f.Add("nodes", object{})
	child := f.Add("nodes", object{"mesh": f.Mesh(skinned), "skin": f.Add("skins", object{"joints": []int{joint}}), "children": []int{joint}})
	for x := range 3 {
		f.Root["scene"] = f.Add("scenes", object{"nodes": []int{f.Add("nodes", object{"children": []int{child}, "translation": []int{x, 0, 0}})}})
	}
	animate(f, object{"node": joint, "path": "translation"}, f.Floats("VEC3", 0, 0, 0, 0, 5, 0))
	model := load(t, f)
	model.wantWarning(t, "each scene gets a copy")
	for x := range 3 {
		same(t, "centre", centreOf(t, model, x), mgl32.Vec3{float32(x), 5, 0})
	}

	f.At("scenes", 2)["nodes"] = []int{3, 4}
	_, err := try(t, f.GLB())
	wantError(t, err, "nodes[4].children[0]", "already a child")
}

// animate adds a channel from 0 to 1 s to the first animation.
func animate(f *gltftest.File, target object, output int) {
	if f.Root["animations"] == nil {
		f.Add("animations", object{"samplers": []object{}, "channels": []object{}})
	}
	a := f.At("animations", 0)
	samplers := a["samplers"].([]object)
	a["channels"] = append(a["channels"].([]object), object{"sampler": len(samplers), "target": target})
	a["samplers"] = append(samplers, object{"input": f.Floats("SCALAR", 0, 1), "output": output})
}

func TestRootThatIsAChildInAnotherScene(t *testing.T) {
	f := gltftest.New()
	child := f.Add("nodes", object{"mesh": f.Mesh(f.Quad()), "translation": []int{4, 0, 0}})
	f.Show(object{"mesh": 0, "children": []int{child}})
	f.Add("scenes", object{"nodes": []int{child}})
	model := load(t, f)
	same(t, "both", centreOf(t, model, 0), mgl32.Vec3{2, 0, 0})
	same(t, "the child", centreOf(t, model, 1), mgl32.Vec3{4, 0, 0})
}

func TestEmptyDefaultSceneNamesAnother(t *testing.T) {
	f := gltftest.New()
	f.Show(object{})
	f.Add("scenes", object{"name": "Full", "nodes": []int{f.Add("nodes", object{"children": []int{2}})}})
	f.Add("nodes", object{"mesh": f.Mesh(f.Quad())})
	load(t, f).wantWarning(t, "default scene is empty, but scenes[1]")
	f.Root["scene"] = 1
	same(t, "warnings", load(t, f).log.String(), "")
}

func TestAbsoluteImagePaths(t *testing.T) {
	for _, uri := range []string{`D:\art\A b.png`, "/home/me/a%20b.png", "file:///C:/art/a b.png", `\\example.invalid\art\a b.png`} {
		f := gltftest.New()
		f.Mesh(textured(f, f.TextureAt(uri)))
		model, err := tryFiles(t, map[string][]byte{"model": f.GLB(), "a b.png": orangePNG})
		check(t, err)
		same(t, uri, firstTexel(t, baseTexture(t, model.Model)), orange)
		model.wantWarning(t, "beside the model")
		load(t, f).wantWarning(t, "placeholder")
	}

	outside := filepath.Join(t.TempDir(), "a.png")
	check(t, os.WriteFile(outside, gltftest.PNG(gltftest.Solid(1, 1, color.Black)), 0o600))
	f := gltftest.New()
	f.Mesh(textured(f, f.TextureAt(outside)))
	file := f.Write(t, "a.glb")
	link := filepath.Join(filepath.Dir(file), "a.png")
	check(t, os.Symlink(outside, link))
	if _, err := gltf.Load(t.Context(), file, gltf.Options{}); !errors.Is(err, gltf.ErrOutsideFolder) {
		t.Errorf("a path that exists outside: %v", err)
	}
}

func TestGIFAndBMP(t *testing.T) {
	// The GIF's frame is the right half of its screen.
	frame := image.NewPaletted(image.Rect(2, 0, 4, 2), color.Palette{orange, white})
	var gifData, bmpData bytes.Buffer
	check(t, gif.EncodeAll(&gifData, &gif.GIF{Image: []*image.Paletted{frame}, Delay: []int{0}, Config: image.Config{Width: 4, Height: 2}}))
	check(t, bmp.Encode(&bmpData, gltftest.Solid(4, 2, orange)))
	for format, c := range map[string]struct {
		data []byte
		left color.NRGBA
	}{"GIF": {gifData.Bytes(), color.NRGBA{}}, "BMP": {bmpData.Bytes(), orange}} {
		f := gltftest.New()
		_, model := loadPrimitive(t, f, textured(f, f.Texture(c.data)))
		model.wantWarning(t, "is a "+format)
		img, err := baseTexture(t, model.Model).Decode()
		check(t, err)
		same(t, format, img.Bounds(), image.Rect(0, 0, 4, 2))
		same(t, format, []color.Color{color.NRGBAModel.Convert(img.At(0, 0)), color.NRGBAModel.Convert(img.At(3, 1))}, []color.Color{c.left, orange})
	}
}
