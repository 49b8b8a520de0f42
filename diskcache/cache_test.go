package diskcache

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kiln-render/kiln/pso"
)

const (
	requests = pso.RequestLayer
	programs = pso.ProgramLayer
)

func TestSecondRunFindsEverything(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not yet", "café")
	records := [][]byte{{}, text(1), noise(2, 100), noise(3, 200<<10), make([]byte, 3<<20), bytes.Repeat(noise(5, 300<<10), 8)}
	run(t, dir, Options{}, func(c *Cache) {
		for n, data := range records {
			c.Put(programs, key(n), bytes.Clone(data))
			expect(t, c, programs, n, data)
		}
	})
	run(t, dir, Options{}, func(c *Cache) {
		for n, data := range records {
			expect(t, c, programs, n, data)
			expect(t, c, requests, n, nil)
		}
		expect(t, c, programs, 99, nil) // as another driver's fingerprint would ask
		if info := c.Info(); info.Records != len(records) || info.Bytes > 1<<20 {
			t.Errorf("want %d records, compressed: %+v", len(records), info)
		}
		expectSound(t, c)
	})
}

func TestGetGivesTheCallerItsOwnCopy(t *testing.T) {
	c := open(t, "", Options{})
	c.Put(programs, key(1), text(1))
	got, _ := c.Get(programs, key(1))
	clear(got)
	expect(t, c, programs, 1, text(1))
}

func TestShippedCaches(t *testing.T) {
	shipped := filled(t, requests, 1, 2, 3)
	before := files(t, shipped)
	var archive bytes.Buffer
	zw := zip.NewWriter(&archive)
	check(t, zw.AddFS(os.DirFS(shipped)))
	check(t, zw.Close())
	zr, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	check(t, err)

	for name, o := range map[string]Options{
		"folder": {ShippedDirs: []string{shipped}},
		"memory": {Shipped: []fs.FS{fstest.MapFS{logName: {Data: logBytes(t, shipped)}}}},
		"zip":    {Shipped: []fs.FS{zr}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			run(t, dir, o, func(c *Cache) {
				c.Put(requests, key(1), text(1))
				c.Drop(requests, key(2))
				c.Drop(requests, key(3))
				c.Put(requests, key(3), text(33))
				if info := c.Info(); info.Records != 1 || info.Shipped[0].Records != 3 {
					t.Errorf("want only the replaced record copied: %+v", info)
				}
			})
			run(t, dir, Options{}, func(c *Cache) { // knows nothing of the shipped cache
				_, err := c.Prune(t.Context(), PruneOptions{})
				check(t, err)
			})
			run(t, dir, o, func(c *Cache) {
				expect(t, c, requests, 1, text(1))
				expect(t, c, requests, 2, nil)
				expect(t, c, requests, 3, text(33))
				if got := c.Requests(); len(got) != 2 {
					t.Errorf("requests: %v", got)
				}
			})
			run(t, "", o, func(c *Cache) { expect(t, c, requests, 2, text(2)) })
		})
	}
	if !maps.Equal(before, files(t, shipped)) {
		t.Error("the shipped cache was changed")
	}
}

func TestOpenRefusesBadOptions(t *testing.T) {
	for _, o := range []Options{{ShippedDirs: []string{t.TempDir()}}, {ShippedDirs: []string{""}}, {Shipped: []fs.FS{nil}}} {
		if _, err := Open("", o); !errors.Is(err, ErrNotCache) {
			t.Errorf("%+v: %v", o, err)
		}
	}
	if _, err := Open(t.TempDir(), Options{MaxBytes: -1}); err == nil {
		t.Error("a negative cap was accepted")
	}
}

func TestCachesThatCannotSave(t *testing.T) {
	newer, plain := filled(t, requests, 1), filled(t, requests, 1)
	writeFile(t, newer, "kiln-v2.cache", []byte("from the future"))
	for name, tc := range map[string]struct {
		dir, watch string
		readOnly   bool
		want       error
		warnings   int
	}{
		"newer format": {newer, newer, false, ErrNewerFormat, 1},
		"unwritable":   {filepath.Join(plain, logName, "sub"), plain, false, ErrReadOnly, 1},
		"read-only":    {plain, plain, true, ErrReadOnly, 0},
		"missing":      {filepath.Join(plain, "missing"), plain, true, ErrReadOnly, 0},
	} {
		t.Run(name, func(t *testing.T) {
			before := files(t, tc.watch)
			var log bytes.Buffer
			run(t, tc.dir, Options{ReadOnly: tc.readOnly, MaxBytes: 1, Logger: slog.New(slog.NewTextHandler(&log, nil))}, func(c *Cache) {
				c.Drop(requests, key(1))
				check(t, c.Flush())
				c.Put(requests, key(2), text(2))
				_, pruneErr := c.Prune(t.Context(), PruneOptions{})
				_, mergeErr := c.Merge(t.Context(), filled(t, requests, 3))
				for i, err := range []error{c.Flush(), c.Writable(), pruneErr, mergeErr} {
					if !errors.Is(err, tc.want) {
						t.Errorf("error %d is %v, want %v", i, err, tc.want)
					}
				}
				expect(t, c, requests, 1, nil)
				expect(t, c, requests, 2, text(2))
			})
			if strings.Count(log.String(), "level=WARN") != tc.warnings {
				t.Errorf("want %d warnings: %s", tc.warnings, &log)
			}
			if !maps.Equal(before, files(t, tc.watch)) {
				t.Error("the folder was changed")
			}
		})
	}
}

func TestUnsavedRecordsTakeBoundedMemory(t *testing.T) {
	c := open(t, "", Options{})
	data := make([]byte, 1<<20)
	for n := range 300 {
		c.Put(programs, key(n), data)
	}
	_ = c.Flush()
	if held := len(c.pending) * len(data); held == 0 || held > maxUnsaved {
		t.Errorf("%d bytes are held", held)
	}
}

func TestRequestsAreOrderedByUse(t *testing.T) {
	for name, o := range map[string]Options{"own": {}, "shipped": {ShippedDirs: []string{filled(t, requests, 1, 2, 3, 4)}}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for _, used := range [][]int{{1, 2, 3, 4}, {3}, {1}, {1, 4}} {
				run(t, dir, o, func(c *Cache) {
					for _, n := range used {
						c.Put(requests, key(n), text(n))
					}
					c.Has(requests, key(2))
					c.Peek(requests, key(2))
				})
			}
			c := open(t, dir, o)
			for range 2 {
				if got, want := c.Requests(), []pso.Key{key(1), key(4), key(3), key(2)}; !slices.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
				_, err := c.Prune(t.Context(), PruneOptions{})
				check(t, err)
			}
		})
	}
}

func TestUseAfterClose(t *testing.T) {
	c := open(t, filled(t, requests, 1), Options{})
	check(t, c.Close())
	check(t, c.Close())
	expect(t, c, requests, 1, nil)
	c.Put(requests, key(2), text(2))
	_, err := c.Verify(t.Context())
	if !errors.Is(c.Flush(), fs.ErrClosed) || !errors.Is(err, fs.ErrClosed) {
		t.Errorf("Flush: %v; Verify: %v", c.Flush(), err)
	}
}

func TestFolderClearedWhileOpen(t *testing.T) {
	dir := filled(t, requests, 1)
	run(t, dir, Options{}, func(c *Cache) {
		check(t, os.RemoveAll(dir))
		c.Put(requests, key(1), text(1))
	})
	expect(t, open(t, dir, Options{}), requests, 1, text(1))
}
