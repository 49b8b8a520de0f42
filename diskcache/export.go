package diskcache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/kiln-render/kiln/pso"
)

// ExportResult says what [Cache.Export] wrote.
type ExportResult struct {
	Records int   `json:"records"`
	Bytes   int64 `json:"bytes"`
	Damaged int   `json:"damaged"` // requests that could not be read, and were left out
}

// Export writes to dir a cache of the portable records alone, those of shipped
// caches included. Its bytes depend on nothing but the set of records, and it
// appears whole or not at all. With nothing to write it fails with [ErrNoRequests].
//
// An earlier export in dir is replaced, and other files are left alone. A cache
// that has been used, or one that this Cache reads, is refused with [fs.ErrExist].
func (c *Cache) Export(ctx context.Context, dir string) (ExportResult, error) {
	if err := c.begin(ctx); err != nil {
		return ExportResult{}, err
	}
	if errors.Is(c.unwritable, ErrNewerFormat) {
		return ExportResult{}, c.unwritable
	}
	result, err := c.export(ctx, dir)
	if err != nil {
		return ExportResult{}, fmt.Errorf("export to %q: %w", dir, err)
	}
	return result, nil
}

func (c *Cache) export(ctx context.Context, dir string) (result ExportResult, err error) {
	if err := c.checkDestination(dir); err != nil {
		return result, err
	}
	if _, missing := os.Lstat(dir); missing != nil {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return result, err
		}
		defer func() {
			if err != nil {
				_ = os.Remove(dir)
			}
		}()
	}
	keys := c.Requests()
	slices.SortFunc(keys, compareKeys)
	result.Bytes, err = replaceLog(dir, tempName+"-"+rand.Text(), (*os.Root).Rename, func(w *logWriter) error {
		for _, key := range keys {
			if err := ctx.Err(); err != nil {
				return err
			}
			data, ok := c.Peek(pso.RequestLayer, key)
			if !ok {
				result.Damaged++
				continue
			}
			// Not compressed: a compressor's output may differ between its releases.
			if err := w.write(plainRecord(kindData, id{pso.RequestLayer, key}, usage{}, data)); err != nil {
				return err
			}
			result.Records++
		}
		if c.isClosed() { // then the misses were not damage
			return fs.ErrClosed
		}
		if result.Records == 0 {
			return c.wrap(ErrNoRequests)
		}
		return nil
	})
	return result, err
}

// checkDestination fails if an export to dir would destroy anything but an export.
func (c *Cache) checkDestination(dir string) error {
	if sameFolder(dir, c.own.dir) {
		return fmt.Errorf("it is the cache itself: %w", fs.ErrExist)
	}
	there, err := readFolder(dir)
	if errors.Is(err, ErrNotCache) {
		return nil
	}
	if err != nil {
		return err
	}
	defer there.close()
	if slices.ContainsFunc(c.logs, func(l *logFile) bool { return l.isFile(there.stat) }) {
		return fmt.Errorf("it is a cache that is being exported: %w", fs.ErrExist)
	}
	if err := checkVersion(os.DirFS(dir)); err != nil {
		return err
	}
	if there.foreign() {
		return fmt.Errorf("its %s is not a cache: %w", logName, fs.ErrExist)
	}
	for name, e := range there.entries {
		if name.layer != pso.RequestLayer || e.usage != (usage{}) {
			return fmt.Errorf("it holds a cache that is not an export: %w", fs.ErrExist)
		}
	}
	return nil
}

func sameFolder(a, b string) bool {
	statA, errA := os.Stat(a)
	statB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(statA, statB)
}
