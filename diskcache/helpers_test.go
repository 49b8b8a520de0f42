package diskcache

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/pso"
)

var quiet = slog.New(slog.DiscardHandler)

func key(n int) pso.Key { return xxh3.HashString128(fmt.Sprint(n)).Bytes() }

// text returns compressible data that differs for each n.
func text(n int) []byte { return bytes.Repeat(fmt.Appendf(nil, "uniform vec4 u%d;\n", n), 12) }

// noise returns incompressible data that differs for each n.
func noise(n, size int) []byte {
	var seed [32]byte
	le.PutUint64(seed[:], uint64(n))
	b := make([]byte, size)
	_, _ = rand.NewChaCha8(seed).Read(b)
	return b
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string, o Options) *Cache {
	t.Helper()
	if o.Logger == nil {
		o.Logger = quiet
	}
	c, err := Open(dir, o)
	check(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// run is one run of a program on the cache in dir.
func run(t testing.TB, dir string, o Options, f func(*Cache)) {
	t.Helper()
	c := open(t, dir, o)
	f(c)
	check(t, c.Close())
}

// filled returns a new cache folder with text(n) under key(n) for each n.
func filled(t testing.TB, layer pso.Layer, ns ...int) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, Options{}, func(c *Cache) {
		for _, n := range ns {
			c.Put(layer, key(n), text(n))
		}
	})
	return dir
}

// expect gets a record, which must be missing if want is nil.
func expect(t testing.TB, c *Cache, layer pso.Layer, n int, want []byte) {
	t.Helper()
	if got, ok := c.Get(layer, key(n)); ok != (want != nil) || !bytes.Equal(got, want) {
		t.Fatalf("record %d of layer %d is %.40q (found: %v), want %.40q", n, layer, got, ok, want)
	}
}

func expectSound(t testing.TB, c *Cache) Report {
	t.Helper()
	report, err := c.Verify(t.Context())
	check(t, err)
	if len(report.Damaged) > 0 {
		t.Fatalf("damage: %v", report.Damaged)
	}
	return report
}

func logBytes(t testing.TB, dir string) []byte {
	t.Helper()
	b, err := os.ReadFile(filepath.Join(dir, logName))
	check(t, err)
	return b
}

func writeFile(t testing.TB, dir, name string, b []byte) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(dir, name), b, 0o666))
}

// files returns the contents of a folder by name.
func files(t testing.TB, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	m := map[string]string{}
	for _, e := range entries {
		b, err := os.ReadFile(filepath.Join(dir, e.Name()))
		check(t, err)
		m[e.Name()] = string(b)
	}
	return m
}

// logOf encodes records as a log.
func logOf(records ...record) []byte {
	b := []byte(signature)
	for _, r := range records {
		b = append(r.appendTo(b, int64(len(b))), r.payload...)
	}
	return b
}
