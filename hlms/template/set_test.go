package template

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPieceFilesAndTheirOrder(t *testing.T) {
	digit := func(d string) string { return "@mul(order, 10)@add(order, " + d + ")\n" }
	s := load(t, files{
		pixelFile:              "@value(order) ",
		"a_piece_ps.glsl":      digit("5"),
		"Z_PIECE_ALL.any":      digit("4"),
		"9piece_psi.any":       digit("3"),
		"a_piece_vs.glsl":      digit("9"),
		"a_piece_ps.GLSL":      digit("9"),
		"a_piece_ps.glsl~":     digit("9"),
		"a.any_piece_ps.any":   digit("9"),
		"._a_piece_ps.glsl":    digit("9"),
		"d_piece_ps.any/x.any": digit("9"),
	}, files{"z_piece_ps.any": digit("1")}, files{"a_piece_ps.any": digit("2")})
	wantText(t, expand(t, s, PixelStage, nil), "12345 ")
}

func TestHash(t *testing.T) {
	template := files{pixelFile: "x"}
	a, b := files{"a_piece_ps.any": "1"}, files{"b_piece_ps.any": "2"}
	base := load(t, template, a, b).Hash()

	unused := maps.Clone(a)
	unused["notes.txt"] = "x"
	renamed, err := Load(template.folder("elsewhere"), unused.folder("one"), b.folder("two"))
	if err != nil || renamed.Hash() != base {
		t.Errorf("folder names or unused files changed the hash (error %v)", err)
	}
	for change, s := range map[string]*Set{
		"order":    load(t, template, b, a),
		"name":     load(t, template, a, files{"c_piece_ps.any": "2"}),
		"content":  load(t, template, a, files{"b_piece_ps.any": "3"}),
		"template": load(t, files{pixelFile: "y"}, a, b),
		"stage":    load(t, files{"VertexShader_vs.glsl": "x"}, a, b),
	} {
		if s.Hash() == base {
			t.Errorf("the hash ignores the %s", change)
		}
	}
}

func TestLoadErrors(t *testing.T) {
	good := files{pixelFile: ""}.folder("good")
	dir := t.TempDir()
	if err := os.Symlink("gone", filepath.Join(dir, "a_piece_ps.any")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		templates, library Folder
		is                 error
		message            string
	}{
		{files{"pixel.glsl": ""}.folder("mine"), good, fs.ErrNotExist, `"mine" has neither`},
		{Folder{Name: "unset"}, good, fs.ErrInvalid, `"unset"`},
		{good, Folder{"absent", os.DirFS(filepath.Join(dir, "absent"))}, fs.ErrNotExist, `"absent"`},
		{good, Folder{"links/", os.DirFS(dir)}, fs.ErrNotExist, `"links/a_piece_ps.any"`},
		{Folder{"pipe", fstest.MapFS{pixelFile: {Mode: fs.ModeNamedPipe}}}, good, nil, "not a regular file"},
		{Folder{"huge", fstest.MapFS{pixelFile: {Data: make([]byte, maxText+1)}}}, good, nil, "limit of 32 MiB"},
	} {
		_, err := Load(c.templates, c.library)
		if err == nil || c.is != nil && !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("got %v, want %v with %s", err, c.is, c.message)
		}
	}
}

func TestLoadReadsEverythingAtOnce(t *testing.T) {
	folder := files{pixelFile: "@insertpiece(p).", "a_piece_ps.any": "@piece(p)P@end"}.folder("")
	s, err := Load(folder)
	if err != nil {
		t.Fatal(err)
	}
	clear(folder.FS.(fstest.MapFS))
	wantText(t, expand(t, s, PixelStage, nil), "P.")
}
