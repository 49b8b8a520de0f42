// Package gltftest builds small .gltf and .glb files for tests.
//
//	f := gltftest.New()
//	red := f.Add("materials", gltftest.Object{"pbrMetallicRoughness": gltftest.Object{"baseColorFactor": []float32{1, 0, 0, 1}}})
//	f.Show(gltftest.Object{"mesh": f.Mesh(f.Quad().With("material", red))})
//	path := f.Write(t, "red.glb")
//
// It checks nothing, so it builds broken files as readily as sound ones.
package gltftest

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Object is a JSON object.
type Object map[string]any

// With sets a member, and returns the object.
func (o Object) With(key string, value any) Object {
	o[key] = value
	return o
}

// Child returns the object that is a member, adding it if need be.
func (o Object) Child(key string) Object {
	if _, ok := o[key]; !ok {
		o[key] = Object{}
	}
	return o[key].(Object)
}

// File is a glTF document whose views are all in buffer 0.
type File struct {
	// Root is the JSON. Any buffers in it come after buffer 0.
	Root Object
	// Bin is buffer 0.
	Bin []byte
}

// New returns a file with nothing in it.
func New() *File { return &File{Root: Object{"asset": Object{"version": "2.0"}}} }

// Add appends to a top-level list such as "materials", and returns the index.
func (f *File) Add(list string, o Object) int {
	objects, _ := f.Root[list].([]Object)
	f.Root[list] = append(objects, o)
	return len(objects)
}

// At returns an element of a top-level list, to be changed.
func (f *File) At(list string, index int) Object { return f.Root[list].([]Object)[index] }

// Use lists extensions in extensionsUsed.
func (f *File) Use(extensions ...string) { f.list("extensionsUsed", extensions) }

// Require lists extensions in extensionsUsed and extensionsRequired.
func (f *File) Require(extensions ...string) {
	f.Use(extensions...)
	f.list("extensionsRequired", extensions)
}

func (f *File) list(key string, names []string) {
	listed, _ := f.Root[key].([]string)
	f.Root[key] = append(listed, names...)
}

// Show adds a node as a root of scene 0, and returns its index.
func (f *File) Show(node Object) int {
	if f.Root["scenes"] == nil {
		f.Root["scene"] = f.Add("scenes", Object{})
	}
	index := f.Add("nodes", node)
	roots, _ := f.At("scenes", 0)["nodes"].([]int)
	f.At("scenes", 0)["nodes"] = append(roots, index)
	return index
}

// Mesh adds a mesh, and returns its index.
func (f *File) Mesh(primitives ...Object) int {
	return f.Add("meshes", Object{"primitives": primitives})
}

// Light adds a KHR_lights_punctual light, and returns a node that holds it, for [File.Show].
func (f *File) Light(light Object) Object {
	const name = "KHR_lights_punctual"
	extension := f.Root.Child("extensions").Child(name)
	lights, _ := extension["lights"].([]Object)
	if extension["lights"] = append(lights, light); len(lights) == 0 {
		f.Use(name)
	}
	return Object{"extensions": Object{name: Object{"light": len(lights)}}}
}

// JSON returns the document with buffer 0 at uri, or with no URI for it if that is empty.
func (f *File) JSON(uri string) []byte {
	root := maps.Clone(f.Root)
	if len(f.Bin) > 0 {
		first := Object{"byteLength": len(f.Bin)}
		if uri != "" {
			first["uri"] = uri
		}
		others, _ := root["buffers"].([]Object)
		root["buffers"] = append([]Object{first}, others...)
	}
	return must(json.MarshalIndent(root, "", " "))
}

// GLTF returns a .gltf file with its buffer embedded.
func (f *File) GLTF() []byte { return f.JSON(DataURI(f.Bin)) }

// GLB returns a .glb file.
func (f *File) GLB() []byte {
	chunk := func(kind string, data []byte, padding byte) []byte {
		data = slices.Concat(data, bytes.Repeat([]byte{padding}, -len(data)&3))
		return slices.Concat(Bytes(uint32(len(data))), []byte(kind), data)
	}
	chunks := chunk("JSON", f.JSON(""), ' ')
	if len(f.Bin) > 0 {
		chunks = append(chunks, chunk("BIN\x00", f.Bin, 0)...)
	}
	return slices.Concat([]byte("glTF"), Bytes(2, uint32(12+len(chunks))), chunks)
}

// Write saves the file in a new temporary folder and returns its path. It is a
// GLB if name ends in .glb, and otherwise JSON with its buffer embedded.
func (f *File) Write(t testing.TB, name string) string {
	t.Helper()
	encode := f.GLTF
	if strings.EqualFold(filepath.Ext(name), ".glb") {
		encode = f.GLB
	}
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, encode(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// DataURI returns a URI that holds data.
func DataURI(data []byte) string {
	return "data:application/octet-stream;base64," + base64.StdEncoding.EncodeToString(data)
}

// Bytes returns values as a buffer stores them.
func Bytes[T Component](values ...T) []byte {
	return must(binary.Append(nil, binary.LittleEndian, values))
}

// must is for encoders that fail only on a mistake in the test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
