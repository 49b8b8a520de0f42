package template

import (
	"maps"
	"strings"
	"testing"
	"testing/fstest"
)

const pixelFile = "PixelShader_ps.glsl"

type (
	files  map[string]string
	values map[string]int32
)

func (f files) folder(name string) Folder {
	fsys := fstest.MapFS{}
	for path, content := range f {
		fsys[path] = &fstest.MapFile{Data: []byte(content)}
	}
	return Folder{name, fsys}
}

func (v values) properties() *Properties {
	return &Properties{values: maps.Clone(v)}
}

func load(t testing.TB, templates files, libraries ...files) *Set {
	t.Helper()
	var folders []Folder
	for _, library := range libraries {
		folders = append(folders, library.folder("lib"))
	}
	s, err := Load(templates.folder(""), folders...)
	if err != nil {
		t.Fatalf("Load: %v", err)
	}
	return s
}

func expand(t testing.TB, s *Set, stage Stage, props *Properties, pieces ...Piece) Output {
	t.Helper()
	out, err := new(Expander).Expand(s, stage, props, pieces)
	if err != nil {
		t.Fatalf("Expand: %v", err)
	}
	return out
}

func wantText(t *testing.T, out Output, want string) {
	t.Helper()
	if got := string(out.Text); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func nest(open, middle, closing string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(closing, depth)
}
