package diskcache

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/kiln-render/kiln/pso"
)

const block = 10_000

// putBlocks puts incompressible records, so that their size on disk is known.
func putBlocks(c *Cache, layer pso.Layer, from, to int) {
	for n := from; n < to; n++ {
		c.Put(layer, key(n), noise(n, block))
	}
}

func held(c *Cache, layer pso.Layer, from, to int) (count int) {
	for n := from; n < to; n++ {
		if c.Has(layer, key(n)) {
			count++
		}
	}
	return count
}

func TestLeastRecentlyUsedGoFirst(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, Options{}, func(c *Cache) { putBlocks(c, programs, 0, 4) })
	run(t, dir, Options{}, func(c *Cache) { putBlocks(c, requests, 10, 14); putBlocks(c, programs, 10, 14) })
	run(t, dir, Options{}, func(c *Cache) { expect(t, c, programs, 0, noise(0, block)) })
	run(t, dir, Options{MaxBytes: 10 * block}, func(c *Cache) { putBlocks(c, programs, 20, 22) })

	c := open(t, dir, Options{})
	got := [...]int{held(c, programs, 20, 22), held(c, programs, 0, 1), held(c, requests, 10, 14), held(c, programs, 10, 14), held(c, programs, 1, 4)}
	// The writer may evict between the last two puts, and the second then fits beside what stayed.
	together, apart := [...]int{2, 1, 4, 1, 0}, [...]int{2, 1, 4, 2, 0}
	if got != together && got != apart || c.Info().Bytes > 10*block {
		t.Errorf("kept %v in %d bytes, want %v or %v", got, c.Info().Bytes, together, apart)
	}
}

func TestOwnResultsAreNeverEvicted(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, Options{}, func(c *Cache) { putBlocks(c, programs, 0, 5) })
	job := Options{MaxBytes: block, KeepSince: time.Now()}
	run(t, dir, Options{}, func(c *Cache) { putBlocks(c, programs, 10, 15) })
	run(t, dir, job, func(c *Cache) { putBlocks(c, programs, 15, 20) })
	c := open(t, dir, Options{ReadOnly: true})
	if old, own := held(c, programs, 0, 5), held(c, programs, 10, 20); old != 0 || own != 10 {
		t.Errorf("kept %d old records and %d of the job's", old, own)
	}
	run(t, dir, Options{MaxBytes: block}, func(c *Cache) {
		expect(t, c, programs, 10, noise(10, block))
		putBlocks(c, programs, 11, 13)
	})
	if own, all := held(c, programs, 10, 13), held(c, programs, 10, 20); own != 3 || all != 3 {
		t.Errorf("kept %d records, and %d of the 3 in use", all, own)
	}
}

func TestLongRunKeepsToTheCap(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, Options{}, func(c *Cache) { putBlocks(c, programs, 100, 120) })
	c := open(t, dir, Options{MaxBytes: 22 * block})
	for n := range 60 {
		putBlocks(c, programs, n/4, n/4+1)
		c.Put(pso.DriverLayer, key(0), noise(n, block))
		if size := c.Info().Bytes; size > 22*block {
			t.Fatalf("step %d: %d bytes", n, size)
		}
	}
	expect(t, c, pso.DriverLayer, 0, noise(59, block))
}

func TestManyRunsLeaveLittleBehind(t *testing.T) {
	dir := t.TempDir()
	for n := range 1000 {
		run(t, dir, Options{}, func(c *Cache) {
			for r := range 5 {
				c.Put(requests, key(r), text(r))
			}
			c.Put(pso.DriverLayer, key(0), noise(n/2, 300))
		})
	}
	if all := files(t, dir); len(all) != 2 || len(all[logName]) > 80<<10 {
		t.Errorf("%d files, and a log of %d bytes", len(all), len(all[logName]))
	}
	if runs := open(t, dir, Options{}).own.entries[id{requests, key(0)}].runs; runs != 1000 {
		t.Errorf("%d runs were counted", runs)
	}
}

func TestPrune(t *testing.T) {
	now := time.Now()
	aged := func(layer pso.Layer, n int, age time.Duration) record {
		return dataRecord(id{layer, key(n)}, usage{last: now.Add(-age).UnixNano()}, noise(n, block))
	}
	log := logOf(aged(programs, 1, 0), aged(programs, 2, 48*time.Hour), aged(programs, 3, time.Hour), aged(programs, 3, time.Hour), aged(200, 4, 0))
	log[500] ^= 1
	dir := t.TempDir()
	writeFile(t, dir, logName, log)
	writeFile(t, dir, tempName, []byte("left by a kill"))
	writeFile(t, dir, "notes.tmp", []byte("not ours"))
	c := open(t, dir, Options{})

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Prune(cancelled, PruneOptions{MaxBytes: 1}); !errors.Is(err, context.Canceled) || !bytes.Equal(log, logBytes(t, dir)) {
		t.Fatalf("a cancelled prune: %v", err)
	}
	if _, err := c.Prune(t.Context(), PruneOptions{OlderThan: -1}); err == nil {
		t.Error("a negative age was accepted")
	}
	size := func(records int64) int64 { return int64(len(signature)) + records*(headerSize+block) }
	for _, step := range []struct {
		o    PruneOptions
		want PruneResult
	}{
		{PruneOptions{MaxBytes: size(3)}, PruneResult{3, 1, size(5), size(3)}},
		{PruneOptions{OlderThan: 24 * time.Hour}, PruneResult{2, 1, size(3), size(2)}},
		{PruneOptions{MaxBytes: size(2) - 1}, PruneResult{1, 1, size(2), size(1)}},
	} {
		if got, err := c.Prune(t.Context(), step.o); err != nil || got != step.want {
			t.Errorf("%+v: got %+v, %v; want %+v", step.o, got, err, step.want)
		}
		expectSound(t, c)
	}
	expect(t, c, 200, 4, noise(4, block))
	if want := map[string]string{logName: string(logBytes(t, dir)), lockName: "", "notes.tmp": "not ours"}; !maps.Equal(files(t, dir), want) {
		t.Errorf("the folder has %d files", len(files(t, dir)))
	}
}

func TestTexturesPushNothingElseOut(t *testing.T) {
	for _, kept := range []int{4, 19} {
		dir, capped := t.TempDir(), Options{MaxBytes: 20 * block}
		run(t, dir, capped, func(c *Cache) { putBlocks(c, programs, 0, kept) })
		run(t, dir, capped, func(c *Cache) { putBlocks(c, pso.TextureLayer, 0, 50) })
		c := open(t, dir, Options{})
		shaders, textures := held(c, programs, 0, kept), held(c, pso.TextureLayer, 0, 50)
		if shaders != kept || textures < 17-kept || c.Info().Bytes > capped.MaxBytes {
			t.Errorf("kept %d of %d programs and %d textures, in %d bytes", shaders, kept, textures, c.Info().Bytes)
		}
	}
}

func TestCompactionWhereAnOpenFileCannotBeReplaced(t *testing.T) {
	defer func(usual func(*os.Root, string, string) error) { rename = usual }(rename)
	rename = func(*os.Root, string, string) error { return os.ErrPermission }

	dir := filled(t, programs, 0, 1, 2, 3)
	c, reader := open(t, dir, Options{}), open(t, dir, Options{ReadOnly: true})
	expect(t, reader, programs, 3, text(3))
	c.Drop(programs, key(0))
	result, err := c.Prune(t.Context(), PruneOptions{})
	check(t, err)
	if all := files(t, dir); len(all) != 2 || int64(len(all[logName])) != result.BytesAfter || result.BytesAfter >= result.BytesBefore {
		t.Errorf("%+v left %d files, and a log of %d bytes", result, len(all), len(all[logName]))
	}
	c.Put(programs, key(4), text(4))
	check(t, c.Flush())
	expect(t, reader, programs, 0, nil)
	for n := 1; n <= 4; n++ {
		expect(t, reader, programs, n, text(n))
	}
	expectSound(t, reader)
}
