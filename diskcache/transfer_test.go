package diskcache

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/kiln-render/kiln/pso"
)

func TestMerge(t *testing.T) {
	dir, damaged := filled(t, requests, 1), filled(t, requests, 3, 4)
	log := logBytes(t, damaged)
	log[len(signature)+headerSize] ^= 1
	writeFile(t, damaged, logName, log)
	before := files(t, damaged)
	run(t, dir, Options{MaxBytes: 1}, func(c *Cache) {
		got, err := c.Merge(t.Context(), filled(t, requests, 1, 2), damaged, filled(t, 200, 5))
		if want := (MergeResult{Added: 3, Present: 1, Damaged: 1}); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	})
	c := open(t, dir, Options{})
	for _, n := range []int{1, 2, 4} {
		expect(t, c, requests, n, text(n))
	}
	expect(t, c, 200, 5, text(5))
	expectSound(t, c)
	if !maps.Equal(before, files(t, damaged)) {
		t.Error("a source was changed")
	}
}

func TestMergeRefusesBadSources(t *testing.T) {
	dir, good, newer, foreign := t.TempDir(), filled(t, requests, 1), t.TempDir(), t.TempDir()
	writeFile(t, newer, "kiln-v12.cache", nil)
	writeFile(t, foreign, logName, []byte("some other program's file"))
	c := open(t, dir, Options{})
	for source, want := range map[string]error{
		t.TempDir():                    ErrNotCache,
		filepath.Join(good, "missing"): ErrNotCache,
		filepath.Join(good, logName):   ErrNotCache,
		foreign:                        ErrNotCache,
		newer:                          ErrNewerFormat,
		dir + "/.":                     nil,
	} {
		if _, err := c.Merge(t.Context(), good, source); err == nil || want != nil && !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", source, err, want)
		}
	}
	expect(t, c, requests, 1, nil)
}

func TestExportIsReproducible(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "new", "folder"), t.TempDir()
	_, err := open(t, filled(t, requests, 1, 2, 3, 4), Options{ReadOnly: true}).Export(t.Context(), first)
	check(t, err)

	c := open(t, filled(t, programs, 7), Options{ShippedDirs: []string{filled(t, requests, 4, 9)}})
	_, err = c.Export(t.Context(), second) // to be replaced
	check(t, err)
	_, err = c.Merge(t.Context(), filled(t, requests, 3), filled(t, requests, 2, 3))
	check(t, err)
	c.Put(requests, key(1), text(1))
	c.Drop(requests, key(9))
	result, err := c.Export(t.Context(), second)
	check(t, err)
	if !maps.Equal(files(t, first), files(t, second)) || result != (ExportResult{4, int64(len(logBytes(t, first))), 0}) {
		t.Errorf("the exports differ: %+v", result)
	}
	expect(t, open(t, second, Options{}), requests, 2, text(2))
}

func TestExportDestroysNothing(t *testing.T) {
	dir, shipped, newer, foreign, other := filled(t, requests, 1), t.TempDir(), t.TempDir(), t.TempDir(), t.TempDir()
	_, err := open(t, dir, Options{}).Export(t.Context(), shipped)
	check(t, err)
	writeFile(t, newer, "kiln-v2.cache", nil)
	writeFile(t, foreign, logName, []byte("some other program's file"))
	c := open(t, dir, Options{ShippedDirs: []string{shipped}})
	for dest, want := range map[string]error{
		dir: fs.ErrExist, shipped: fs.ErrExist, foreign: fs.ErrExist, newer: ErrNewerFormat,
		filled(t, requests, 2): fs.ErrExist, filled(t, pso.SourceLayer, 2): fs.ErrExist,
	} {
		before := files(t, dest)
		if _, err := c.Export(t.Context(), dest); !errors.Is(err, want) || !maps.Equal(before, files(t, dest)) {
			t.Errorf("%s: got %v, want %v and no change", dest, err, want)
		}
	}

	writeFile(t, other, "README", []byte("mine"))
	_, err = c.Export(t.Context(), other)
	check(t, err)
	before := files(t, other)
	empty := open(t, t.TempDir(), Options{})
	for _, dest := range []string{other, filepath.Join(other, "new")} {
		if _, err := empty.Export(t.Context(), dest); !errors.Is(err, ErrNoRequests) {
			t.Errorf("exporting nothing: %v", err)
		}
	}
	if _, err := os.Stat(filepath.Join(other, "new")); err == nil || before["README"] != "mine" || !maps.Equal(before, files(t, other)) {
		t.Error("the folder was changed")
	}
}
