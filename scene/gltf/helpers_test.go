package gltf_test

import (
	"bytes"
	"errors"
	"image/color"
	"log/slog"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene"
	"github.com/kiln-render/kiln/scene/gltf"
)

type object = gltftest.Object

// loaded is a model and its warnings so far.
type loaded struct {
	*scene.Model
	log *bytes.Buffer
}

func logTo(log *bytes.Buffer) gltf.Options {
	return gltf.Options{Logger: slog.New(slog.NewTextHandler(log, nil))}
}

// tryFiles loads the file "model" from among these.
func tryFiles(t testing.TB, files map[string][]byte) (loaded, error) {
	fsys, log := fstest.MapFS{}, new(bytes.Buffer)
	for name, data := range files {
		fsys[name] = &fstest.MapFile{Data: data}
	}
	model, err := gltf.LoadFS(t.Context(), fsys, "model", logTo(log))
	return loaded{model, log}, err
}

func try(t testing.TB, data []byte) (loaded, error) {
	return tryFiles(t, map[string][]byte{"model": data})
}

// load returns a model that a scene accepts.
func load(t testing.TB, f *gltftest.File) loaded {
	t.Helper()
	model, err := try(t, f.GLB())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := scene.New().Add(model.Model); err != nil {
		t.Fatal(err)
	}
	return model
}

// loadPrimitive shows p, which must be the first thing in f to be shown.
func loadPrimitive(t testing.TB, f *gltftest.File, p object) (scene.Primitive, loaded) {
	t.Helper()
	f.Show(object{"mesh": f.Mesh(p)})
	model := load(t, f)
	return model.Nodes[0].Primitives[0], model
}

func (l loaded) wantWarning(t testing.TB, text string) {
	t.Helper()
	if !strings.Contains(l.log.String(), text) {
		t.Errorf("no warning has %q; the log is %q", text, l.log)
	}
}

func wantError(t testing.TB, err error, path, cause string) {
	t.Helper()
	located, ok := errors.AsType[*gltf.Error](err)
	if !ok || located.File == "" || located.Path != path || !strings.Contains(located.Err.Error(), cause) {
		t.Errorf("error = %v; want %q at %q", err, cause, path)
	}
}

// same compares values, with floats to within 0.001.
func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-3), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// atCorners returns a value for each of the mesh's indices.
func atCorners[V, T any](mesh *scene.Mesh, stream []V, field func(V) T) (out []T) {
	for _, i := range mesh.Indices {
		out = append(out, field(stream[i]))
	}
	return out
}

func binding(t testing.TB, d *hlms.Datablock, name string) hlms.TextureBinding {
	t.Helper()
	for _, b := range d.Textures {
		if b.Name == name {
			return b
		}
	}
	t.Fatalf("%q has no %s", d.Name, name)
	return hlms.TextureBinding{}
}

func firstTexel(t testing.TB, texture *hlms.Texture) color.NRGBA {
	t.Helper()
	img, err := texture.Decode()
	if failure, ok := errors.AsType[*hlms.Undecodable](err); ok {
		img = failure.Placeholder()
	} else if err != nil {
		t.Fatal(err)
	}
	return color.NRGBAModel.Convert(img.At(0, 0)).(color.NRGBA)
}

var (
	orange    = color.NRGBA{200, 100, 50, 255}
	white     = color.NRGBA{255, 255, 255, 255}
	orangePNG = gltftest.PNG(gltftest.Solid(8, 4, orange))
)

// textured adds a material with a base colour map, and returns a quad that uses it.
func textured(f *gltftest.File, info object) object {
	return f.Quad().With("material", f.Add("materials", object{"pbrMetallicRoughness": object{"baseColorTexture": info}}))
}

func baseTexture(t testing.TB, model *scene.Model) *hlms.Texture {
	t.Helper()
	return binding(t, model.Nodes[0].Primitives[0].Datablock, "baseColorMap").Texture
}
