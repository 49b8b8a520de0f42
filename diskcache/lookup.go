package diskcache

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kiln-render/kiln/pso"
)

// Get returns an intact record, which is the caller's to keep, and counts that
// as a use. It finds what other processes have saved since Open.
func (c *Cache) Get(layer pso.Layer, key pso.Key) ([]byte, bool) {
	data, ok := c.Peek(layer, key)
	if ok {
		c.mu.Lock()
		c.used[id{layer, key}] = struct{}{}
		c.mu.Unlock()
	}
	return data, ok
}

// Has reports whether Get would find a record. It is not a use.
func (c *Cache) Has(layer pso.Layer, key pso.Key) bool {
	_, ok := c.Peek(layer, key)
	return ok
}

// Peek is Get, but not a use: reading every request does not make them all
// equally useful.
func (c *Cache) Peek(layer pso.Layer, key pso.Key) ([]byte, bool) {
	name := id{layer, key}
	c.mu.Lock()
	ch := c.pending[name]
	c.mu.Unlock()
	if ch == nil || ch.verb == add {
		_ = c.own.refresh() // what cannot be read is a miss
		if data, ok := c.find(name); ok || ch == nil {
			return data, ok
		}
	}
	return bytes.Clone(ch.data), ch.verb != drop
}

// find searches the logs from the top, as far as one that has dropped the key.
func (c *Cache) find(name id) ([]byte, bool) {
	for _, l := range c.logs {
		data, k, err := l.get(name)
		if err != nil {
			c.warnDamage.Do(func() { c.logger.Warn("ignoring a cache record", "error", err) })
		}
		if k == kindData || k == kindDrop {
			return data, k == kindData
		}
	}
	return nil, false
}

// Requests is Keys for [pso.RequestLayer].
func (c *Cache) Requests() []pso.Key { return c.Keys(pso.RequestLayer) }

// Keys returns the keys in a layer, shipped ones included: those used by the
// latest run first, then those used by most runs, then by key. It does not read
// the records, so Get may yet find one damaged.
func (c *Cache) Keys(layer pso.Layer) []pso.Key {
	type listed struct {
		usage
		key  pso.Key
		kind kind // as the topmost log to hold or drop it has it
	}
	found := map[pso.Key]listed{}
	note := func(name id, k kind, u usage) {
		if name.layer != layer {
			return
		}
		r := found[name.key]
		r.key, r.usage = name.key, r.plus(u)
		if r.kind == 0 && k != kindUses {
			r.kind = k
		}
		found[name.key] = r
	}

	c.mu.Lock()
	for name, ch := range c.pending {
		if ch.verb == drop {
			note(name, kindDrop, usage{})
		} else {
			note(name, kindData, usage{})
		}
	}
	for name := range c.used {
		note(name, kindUses, usage{math.MaxInt64, 1})
	}
	c.mu.Unlock()
	_ = c.own.refresh() // what cannot be read is not listed
	for _, l := range c.logs {
		l.mu.RLock()
		for name, e := range l.entries {
			note(name, e.kind, e.usage)
		}
		l.mu.RUnlock()
	}

	keys := make([]pso.Key, 0, len(found))
	for _, r := range slices.SortedFunc(maps.Values(found), func(a, b listed) int {
		return cmp.Or(cmp.Compare(b.last, a.last), cmp.Compare(b.runs, a.runs), compareKeys(a.key, b.key))
	}) {
		if r.kind == kindData {
			keys = append(keys, r.key)
		}
	}
	return keys
}

// usedNow returns what this Cache has put or used so far.
func (c *Cache) usedNow() map[id]struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.used)
}
