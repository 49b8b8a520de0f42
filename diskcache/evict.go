package diskcache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kiln-render/kiln/pso"
)

// PruneOptions say what [Cache.Prune] removes besides damage and duplicates.
type PruneOptions struct {
	// MaxBytes is the size to get down to. Zero means the cache's cap.
	MaxBytes int64
	// OlderThan, unless zero, removes records that have been unused for so long.
	OlderThan time.Duration
}

// PruneResult says what [Cache.Prune] did.
type PruneResult struct {
	Kept        int   `json:"kept"`    // records
	Removed     int   `json:"removed"` // records that were too old, over the cap or found damaged
	BytesBefore int64 `json:"bytes_before"`
	BytesAfter  int64 `json:"bytes_after"`
}

// Prune rewrites the cache without its damaged, replaced and least recently
// used records. Unlike Close, it keeps to the size even if records that this
// Cache used must go. Other processes may go on using the cache meanwhile.
func (c *Cache) Prune(ctx context.Context, o PruneOptions) (PruneResult, error) {
	if o.MaxBytes < 0 || o.OlderThan < 0 {
		return PruneResult{}, c.wrap(fmt.Errorf("cannot prune to a negative size or age (%d bytes, %v)", o.MaxBytes, o.OlderThan))
	}
	if err := cmp.Or(c.Writable(), c.begin(ctx)); err != nil {
		return PruneResult{}, err
	}
	p := policy{maxBytes: cmp.Or(o.MaxBytes, c.maxBytes), used: c.usedNow(), expiry: math.MinInt64, readAll: true}
	if o.OlderThan > 0 {
		p.expiry = time.Now().UnixNano() - int64(o.OlderThan)
	}
	var result PruneResult
	err := c.own.locked(ctx, longPatience, func() (err error) {
		result, err = c.compact(ctx, p)
		return err
	})
	if err != nil {
		return PruneResult{}, c.wrap(err)
	}
	return result, nil
}

// policy chooses the entries that a compaction keeps.
type policy struct {
	maxBytes int64
	expiry   int64           // entries last used before this go
	used     map[id]struct{} // these count as used just now
	spare    func(item) bool // these stay whatever their size; may be nil
	readAll  bool            // find all damage first, so that it takes no record's room
}

// yields is 1 for a record that gets only the room that the others leave.
func (it item) yields() int {
	if it.layer == pso.TextureLayer {
		return 1
	}
	return 0
}

// choose returns the items to keep. It reorders and reuses items.
func (p policy) choose(items []item) []item {
	now := time.Now().UnixNano()
	for i := range items {
		// A clock that was once wrong must not keep a record for ever.
		if _, ok := p.used[items[i].id]; ok || items[i].last > now {
			items[i].last = now
		}
	}
	// Among records of one age, requests go last: the rest is rebuilt from them.
	rank := func(it item) int {
		if it.layer == pso.RequestLayer {
			return 0
		}
		return 1
	}
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(a.yields()-b.yields(), cmp.Compare(b.last, a.last), rank(a)-rank(b), cmp.Compare(b.runs, a.runs), cmp.Compare(b.offset, a.offset))
	})
	spared := func(it item) bool { return p.spare != nil && p.spare(it) }
	room := p.maxBytes - int64(len(signature))
	for _, it := range items {
		if spared(it) {
			room -= it.size()
		}
	}
	whole := room
	return slices.DeleteFunc(items, func(it item) bool {
		if spared(it) {
			return false
		}
		if it.last < p.expiry || it.size() > whole { // one that could never fit takes no others with it
			return true
		}
		room -= it.size()
		return room < 0
	})
}

// overgrown reports whether the log is over the cap, or wasteful.
func (c *Cache) overgrown() bool {
	c.own.mu.RLock()
	defer c.own.mu.RUnlock()
	return c.own.size > c.maxBytes || c.own.wasteful()
}

// wasteful reports whether the log is half dead bytes, or its lists of uses slow
// Open by more than the occasional rewrite costs. The caller holds l.mu.
func (l *logFile) wasteful() bool {
	return l.size > 2*l.live+64<<10 || int64(l.uses) > 4*int64(len(l.entries))+l.live/1024+8192
}

// trim compacts the log if that is due. The caller holds the folder's lock.
func (c *Cache) trim() error {
	if !c.overgrown() {
		return nil
	}
	p := policy{maxBytes: c.maxBytes, used: c.usedNow(), expiry: math.MinInt64}
	p.spare = func(it item) bool {
		_, used := p.used[it.id]
		return it.yields() == 0 && (used || !c.keepSince.IsZero() && it.last >= c.keepSince.UnixNano())
	}
	c.own.mu.RLock()
	items, size, live, wasteful := c.own.items(), c.own.size, c.own.live+int64(len(signature)), c.own.wasteful()
	c.own.mu.RUnlock()
	if size > c.maxBytes {
		p.maxBytes -= c.maxBytes / 8 // or a full cache would be rewritten by every run
		var firm, yielding int64 = int64(len(signature)), 0
		for _, it := range items {
			if it.yields() == 0 {
				firm += it.size()
			} else {
				yielding += it.size()
			}
		}
		if yielding > 0 && firm <= c.maxBytes { // it is the textures that took it over the cap
			p.maxBytes = max(p.maxBytes, firm)
		}
	}
	if live > c.maxBytes && !wasteful && !slices.ContainsFunc(items, func(it item) bool { return !p.spare(it) }) {
		c.warnOverCap.Do(func() {
			c.logger.Warn("this run's records exceed the cache's cap, and are kept", "dir", c.dir, "bytes", size, "cap", c.maxBytes)
		})
		return nil
	}
	_, err := c.compact(context.Background(), p)
	return err
}

// compact replaces the log. The caller holds the folder's lock.
func (c *Cache) compact(ctx context.Context, p policy) (PruneResult, error) {
	// A handle of its own, so that Get is not held up.
	old := followLog(c.own.dir)
	defer old.close()
	if err := old.catchUp(); err != nil {
		return PruneResult{}, err
	}
	items := old.items()
	result := PruneResult{BytesBefore: old.size}
	for _, it := range items {
		if it.kind == kindData {
			result.Removed++
		}
	}
	if p.readAll {
		sortByOffset(items)
		items = slices.DeleteFunc(items, func(it item) bool {
			if it.kind != kindData || ctx.Err() != nil {
				return false
			}
			_, _, err := it.load(old.r)
			return errors.Is(err, errDamaged)
		})
	}
	items = p.choose(items)
	sortByOffset(items)

	size, err := replaceLog(old.dir, tempName, renameOrOverwrite, func(w *logWriter) error {
		for _, it := range items {
			r, err := it.compacted(old)
			if errors.Is(err, errDamaged) {
				continue
			}
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if err := w.write(r); err != nil {
				return err
			}
			if it.kind == kindData {
				result.Kept++
				result.Removed--
			}
		}
		return nil
	})
	if err != nil {
		return PruneResult{}, err
	}
	result.BytesAfter = size
	return result, c.own.catchUp()
}

// compacted returns the one record that says all that l says of the item.
func (it item) compacted(l *logFile) (record, error) {
	switch it.kind {
	case kindDrop: // kept, since it may hide a record of a shipped cache
		return plainRecord(kindDrop, it.id, it.usage, nil), nil
	case kindUses:
		return useRecords([]use{{it.id, it.usage}})[0], nil
	default:
		r, err := it.read(l.r)
		r.usage = it.usage
		return r, err
	}
}
