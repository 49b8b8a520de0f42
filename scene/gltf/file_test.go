package gltf_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/scene/gltf"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	f := everything()
	text, glb, want := f.GLTF(), f.GLB(), load(t, f)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text)
	check(t, err)
	integers := regexp.MustCompile(`(?m)( \d+)(,?)$`)
	for name, data := range map[string][]byte{
		"embedded":           text,
		"BOM":                append([]byte("\ufeff"), text...),
		"UTF-16":             utf16,
		"CRLF":               bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")),
		"1.0":                integers.ReplaceAll(text, []byte("$1.0$2")),
		"1e0":                integers.ReplaceAll(text, []byte("${1}e0$2")),
		"harmless nulls":     bytes.Replace(text, []byte(`"count"`), []byte(`"sparse": null, "min": [null], "extras": {"scale": [null]}, "extensions": {"ACME_a": {"color": [null]}}, "count"`), 1),
		"NUL padding":        append(slices.Clone(text), 0, 0),
		"wrong MIME type":    bytes.ReplaceAll(text, []byte("application/octet-stream"), []byte("text/plain;charset=x")),
		"unpadded base64":    bytes.ReplaceAll(text, []byte("="), nil),
		"wrong GLB length":   slices.Concat(glb[:8], []byte{1, 0, 0, 0}, glb[12:]),
		"an unknown chunk":   slices.Concat(glb, []byte("\x04\x00\x00\x00XTRAdata")),
		"a later minor, 2.1": bytes.Replace(text, []byte(`"2.0"`), []byte(`"2.1"`), 1),
	} {
		got, err := try(t, data)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		same(t, name, got.Nodes[0].Primitives[0].Mesh, want.Nodes[0].Primitives[0].Mesh)
		same(t, name, got.Animations, want.Animations)
	}
	_, err = gltf.Load(t.Context(), f.Write(t, "SHOUT.GLB"), gltf.Options{})
	check(t, err)
}

func TestURISpellings(t *testing.T) {
	for uri, name := range map[string]string{
		"a%20b.bin": "a b.bin", "a b.bin": "a b.bin", "%E2%9D%A4.bin": "❤.bin", "❤.bin": "❤.bin",
		"100%.bin": "100%.bin", "a%20c.bin": "a%20c.bin", "a+b#1.bin": "a+b#1.bin",
		`data\a.bin`: "data/a.bin", "data%5Ca.bin": "data/a.bin", "./data/../a.bin": "a.bin",
		"Data/A.BIN": "data/a.bin", "caf\u00e9.bin": "cafe\u0301.bin",
	} {
		f := gltftest.New()
		f.Mesh(f.Triangle())
		if _, err := tryFiles(t, map[string][]byte{"model": f.JSON(uri), name: f.Bin}); err != nil {
			t.Errorf("%q for %q: %v", uri, name, err)
		}
	}
}

func TestURIsStayInTheFolder(t *testing.T) {
	root := t.TempDir()
	folder := filepath.Join(root, "model")
	check(t, os.Mkdir(folder, 0o700))
	f := gltftest.New()
	f.Mesh(f.Triangle())
	for _, name := range []string{"out.bin", "model-2.bin", "model/in.bin"} {
		check(t, os.WriteFile(filepath.Join(root, name), f.Bin, 0o600))
	}
	for link, target := range map[string]string{"model/out.lnk": "../out.bin", "model/up": "..", "model/in.lnk": "in.bin", "alias": "model"} {
		check(t, os.Symlink(target, filepath.Join(root, link)))
	}
	absolute := filepath.ToSlash(root)

	for uri, outside := range map[string]bool{
		"in.bin": false, "in.lnk": false, "../model/in.bin": false, absolute + "/model/in.bin": false,
		"../out.bin": true, `..\out.bin`: true, "%2e%2e%2fout.bin": true, "../model-2.bin": true,
		"out.lnk": true, "OUT.LNK": true, "up/out.bin": true, absolute + "/out.bin": true, "file://" + absolute + "/out.bin": true,
	} {
		check(t, os.WriteFile(filepath.Join(folder, "a.gltf"), f.JSON(uri), 0o600))
		loaders := []func(gltf.Options) (*scene.Model, error){
			func(o gltf.Options) (*scene.Model, error) {
				return gltf.Load(t.Context(), filepath.Join(folder, "a.gltf"), o)
			},
		}
		if !strings.Contains(uri, absolute) {
			loaders = append(loaders, func(o gltf.Options) (*scene.Model, error) {
				return gltf.LoadFS(t.Context(), os.DirFS(root), "model/a.gltf", o)
			})
		}
		if !strings.Contains(uri, "model/") {
			loaders = append(loaders, func(o gltf.Options) (*scene.Model, error) {
				return gltf.Load(t.Context(), filepath.Join(root, "alias", "a.gltf"), o)
			})
		}
		for i, load := range loaders {
			_, err := load(gltf.Options{})
			if errors.Is(err, gltf.ErrOutsideFolder) != outside || !outside && err != nil {
				t.Errorf("%q, loader %d: %v", uri, i, err)
			} else if outside {
				wantError(t, err, "buffers[0].uri", "--allow-outside")
			}
			if _, err := load(gltf.Options{AllowOutside: true}); err != nil {
				t.Errorf("%q, loader %d, allowed outside: %v", uri, i, err)
			}
		}
	}
}

func TestImageOutsideTheFolderIsAnError(t *testing.T) {
	f := gltftest.New()
	f.Mesh(textured(f, f.TextureAt("../a.png")))
	_, err := try(t, f.GLB())
	wantError(t, err, "images[0]", "Options.AllowOutside")
}

func TestRemoteURIsAreNotFetched(t *testing.T) {
	for _, uri := range []string{"https://example.invalid/a", "//example.invalid/a", `\\example.invalid\a`, "file://example.invalid/a"} {
		f := gltftest.New()
		f.Mesh(textured(f, f.TextureAt(uri)))
		load(t, f).wantWarning(t, "network")
		_, err := try(t, f.JSON(uri))
		wantError(t, err, "buffers[0].uri", "network")
	}
}

func TestZipArchive(t *testing.T) {
	f := gltftest.New()
	f.Mesh(textured(f, f.TextureAt("a.png")))
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, data := range map[string][]byte{"in/a.glb": f.GLB(), "in/a.png": orangePNG} {
		entry, err := w.Create(name)
		check(t, err)
		_, err = entry.Write(data)
		check(t, err)
	}
	check(t, w.Close())
	fsys, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	check(t, err)
	model, err := gltf.LoadFS(t.Context(), fsys, "in/a.glb", gltf.Options{})
	check(t, err)
	same(t, "texel", firstTexel(t, baseTexture(t, model)), orange)
}

const lfsPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0123456789abcdef\nsize 123456\n"

func TestWhatIsNotGLTF2(t *testing.T) {
	glb := string(everything().GLB())
	for _, c := range []struct{ data, path, cause string }{
		{"", "", "empty"},
		{lfsPointer, "", "Git LFS pointer"},
		{"\n<!DOCTYPE html>", "", "web page"},
		{"\ufeff<html>", "", "web page"},
		{"PK\x03\x04", "", "zip"},
		{"v 0 0 0", "", "not a glTF"},
		{`{"name": "a"}`, "asset.version", "missing"},
		{`{"nodes": {"a": {}}, "asset": {"version": "1.0"}}`, "asset.version", "glTF 1.0"},
		{`{"nodes": {"a": {}}, "asset": {"version": 1}}`, "asset.version", "glTF 1.0"},
		{`{"asset": {"version": "3.0"}}`, "asset.version", "not supported"},
		{`{"asset": {"version": "2.1", "minVersion": "2.1"}}`, "asset.minVersion", "not supported"},
		{"{\"nodes\": [{},\n{\"scale\": [1, NaN]}]}", "nodes[1].scale[1]", "line 2, column 15"},
		{`{"nodes": [{"name": "a\"],\\"}, {"mesh": "0"}]}`, "nodes[1].mesh", "expected a number, found string"},
		{`{"nodes": [{}, {"children": {}}]}`, "nodes[1].children", "expected an array, found object"},
		{`{"nodes": [{"children": [1, null]}]}`, "nodes[0].children[1]", "found null"},
		{`{"meshes": [{"primitives": [{"attributes": {"NORMAL": null}}]}]}`, "meshes[0].primitives[0].attributes.NORMAL", "found null"},
		{`{"nodes": [{}, []]}`, "nodes[1]", "expected an object, found array"},
		{"glTF\x01\x00\x00\x00" + glb[8:], "", "glTF 1.0"},
		{glb[:10], "", "cut short"},
		{glb[:100], "", "cut short"},
		{glb[:len(glb)-1], "", "cut short"},
	} {
		_, err := try(t, []byte(c.data))
		wantError(t, err, c.path, c.cause)
	}
	if _, err := gltf.Load(t.Context(), filepath.Join(t.TempDir(), "absent.glb"), gltf.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file: %v", err)
	}
	_, err := gltf.Load(t.Context(), t.TempDir(), gltf.Options{})
	wantError(t, err, "", "folder")
}

func TestBadBuffers(t *testing.T) {
	f := gltftest.New()
	f.Mesh(f.Triangle())
	for cause, data := range map[string][]byte{"cut short": f.Bin[1:], "Git LFS pointer": []byte(lfsPointer)} {
		_, err := tryFiles(t, map[string][]byte{"model": f.JSON("a.bin"), "a.bin": data})
		wantError(t, err, "buffers[0]", cause)
	}
	for uri, cause := range map[string]string{"b.bin": "b.bin", "data:;base64,!!": "bad data URI", ".": "folder"} {
		_, err := try(t, f.JSON(uri))
		wantError(t, err, "buffers[0].uri", cause)
	}
}

func TestBrokenFilesNameThePlace(t *testing.T) {
	type file = *gltftest.File
	const quadPath = "meshes[1].primitives[0]"
	quad := func(f file) object { return f.At("meshes", 1)["primitives"].([]object)[0] }
	keys := func(f file) object { return f.At("animations", 0)["samplers"].([]object)[2] }
	for _, c := range []struct {
		path, cause string
		damage      func(file)
	}{
		{"scene", "not an index", func(f file) { f.Root["scene"] = 1 }},
		{"nodes[0].mesh", "-1 is not an index", func(f file) { f.At("nodes", 0)["mesh"] = -1 }},
		{"nodes[0].mesh", "0.5 is not an index", func(f file) { f.At("nodes", 0)["mesh"] = 0.5 }},
		{"nodes[0].children[1]", "not an index", func(f file) { f.At("nodes", 0)["children"] = []int{1, 3} }},
		{"nodes[0].matrix", "not 16", func(f file) { f.At("nodes", 0)["matrix"] = []int{1} }},
		{"nodes[1]", "cycle", func(f file) { f.At("nodes", 1)["children"] = []int{0, 1} }},
		{"nodes[1].children[0]", "already a child", func(f file) { f.At("nodes", 0)["children"], f.At("nodes", 1)["children"] = []int{2}, []int{2} }},
		{"nodes[0].skin", "uses joint 1", func(f file) { f.At("skins", 0)["joints"] = []int{1} }},
		{"skins[0].inverseBindMatrices", "2 matrices for 3", func(f file) { f.At("skins", 0)["joints"] = []int{0, 1, 2} }},
		{quadPath + ".mode", "unknown", func(f file) { quad(f)["mode"] = 7 }},
		{quadPath + ".indices", "element 2 is 4", func(f file) { quad(f)["indices"] = gltftest.Accessor[uint8](f, "SCALAR", 0, 1, 4) }},
		{quadPath + ".indices", "unsigned", func(f file) { quad(f)["indices"] = f.Floats("SCALAR", 0, 1, 2) }},
		{quadPath + ".attributes.NORMAL", "POSITION has 4", func(f file) { quad(f).Child("attributes")["NORMAL"] = 0 }},
		{quadPath + ".attributes.NORMAL", "not VEC3", func(f file) { quad(f).Child("attributes")["NORMAL"] = f.Floats("SCALAR", 1) }},
		{quadPath + `.attributes["\x1b"]`, "not an index", func(f file) { quad(f).Child("attributes")["\x1b"] = 99 }},
		{quadPath + ".extensions.KHR_draco_mesh_compression", "Draco", func(f file) {
			quad(f)["extensions"] = object{"KHR_draco_mesh_compression": object{"bufferView": 0}}
		}},
		{"accessors[0]", "end at byte 48", func(f file) { f.At("accessors", 0)["count"] = 4 }},
		{"accessors[0].byteOffset", "whole number", func(f file) { f.At("accessors", 0)["byteOffset"] = -4 }},
		{"accessors[0].componentType", "unknown", func(f file) { f.At("accessors", 0)["componentType"] = 5124 }},
		{"accessors[0].sparse.indices", "index 3", func(f file) { f.At("accessors", 0)["sparse"] = sparse(f, []uint8{3}, 0, 0, 0) }},
		{"accessors[0]", "overlap", func(f file) { f.At("bufferViews", 1)["byteStride"] = 4 }},
		{"bufferViews[1]", "ends at byte", func(f file) { f.At("bufferViews", 1)["byteLength"] = 1 << 40 }},
		{"bufferViews[1].buffer", "missing", func(f file) { delete(f.At("bufferViews", 1), "buffer") }},
		{"animations[0].samplers[2].output", "2 keys need 6", func(f file) { keys(f)["output"] = f.Floats("VEC3", 0, 0, 0) }},
		{"animations[0].samplers[2].interpolation", "BEZIER", func(f file) { keys(f)["interpolation"] = "BEZIER" }},
	} {
		f := everything()
		c.damage(f)
		_, err := try(t, f.GLB())
		wantError(t, err, c.path, c.cause)
	}
}

func TestRequiredExtensionIsRefusedByName(t *testing.T) {
	f := gltftest.New()
	f.Require("KHR_mesh_quantization", "MSFT_texture_dds")
	_, err := try(t, f.GLB())
	wantError(t, err, "extensionsRequired[1]", "MSFT_texture_dds")
	if !errors.Is(err, gltf.ErrUnsupportedExtension) {
		t.Errorf("%v is not ErrUnsupportedExtension", err)
	}
}

func TestProgressAndCancellation(t *testing.T) {
	path := everything().Write(t, "a.glb")
	var fractions []float64
	_, err := gltf.Load(t.Context(), path, gltf.Options{Progress: func(done, total int64) {
		fractions = append(fractions, float64(done)/float64(total))
	}})
	if err != nil || len(fractions) != 2 || fractions[0] >= 1 || fractions[1] != 1 {
		t.Errorf("progress = %v, %v", fractions, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := gltf.Load(ctx, path, gltf.Options{Progress: func(_, _ int64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}
