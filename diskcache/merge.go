package diskcache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// MergeResult counts the records that [Cache.Merge] found in its sources.
type MergeResult struct {
	Added   int `json:"added"`
	Present int `json:"present"` // already in this cache's folder
	Damaged int `json:"damaged"` // left out; a run of damaged bytes counts once
}

// Merge adds the records of the caches in the source folders, in every layer,
// as if this Cache had put them. Where both have a key, this cache's record
// stays. The sources are only read. If one is not a cache, is in a newer format
// or is this cache, nothing is added.
func (c *Cache) Merge(ctx context.Context, sources ...string) (MergeResult, error) {
	var result MergeResult
	if err := cmp.Or(c.Writable(), c.begin(ctx)); err != nil {
		return result, err
	}
	var logs []*logFile
	defer func() { closeLogs(logs) }()
	for _, dir := range sources {
		l, err := readFolder(dir)
		if err != nil {
			return result, fmt.Errorf("merge %w", err)
		}
		logs = append(logs, l)
		if l.foreign() {
			return result, fmt.Errorf("merge %q: %w", l.name, ErrNotCache)
		}
		if sameFolder(dir, c.own.dir) {
			return result, fmt.Errorf("cannot merge cache %q into itself", dir)
		}
	}
	now := time.Now().UnixNano()
	for _, l := range logs {
		if err := c.mergeLog(ctx, l, now, &result); err != nil {
			return result, fmt.Errorf("merge %q into %w", l.name, c.wrap(err))
		}
	}
	return result, nil
}

func (c *Cache) mergeLog(ctx context.Context, source *logFile, now int64, result *MergeResult) error {
	var report Report
	if err := source.verify(ctx, &report); err != nil {
		return err
	}
	result.Damaged += len(report.Damaged)

	items := slices.DeleteFunc(source.items(), func(it item) bool { return it.kind != kindData })
	sortByOffset(items)
	for len(items) > 0 {
		var batch []record
		for size := int64(0); len(items) > 0 && size < batchBytes; items = items[1:] {
			r, _, err := items[0].load(source.r)
			if errors.Is(err, errDamaged) {
				continue
			}
			if err != nil {
				return err
			}
			r.usage = usage{now, items[0].runs}
			batch, size = append(batch, r), size+r.size()
		}
		if err := c.adopt(ctx, batch, result); err != nil {
			return err
		}
	}
	return nil
}

// adopt appends those of the records that the folder lacks.
func (c *Cache) adopt(ctx context.Context, records []record, result *MergeResult) error {
	c.mu.Lock()
	for _, r := range records {
		c.used[r.id] = struct{}{}
	}
	c.mu.Unlock()
	return c.own.locked(ctx, longPatience, func() error {
		fresh := slices.DeleteFunc(records, func(r record) bool { return c.own.holds(r.id) })
		if err := c.own.append(fresh); err != nil {
			return err
		}
		result.Added += len(fresh)
		result.Present += len(records) - len(fresh)
		return nil
	})
}
