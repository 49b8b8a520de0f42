package diskcache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/kiln-render/kiln/pso"
)

const (
	// maxQueued bounds the memory of records that wait for the disk. Small ones,
	// which the render thread may put, can go to twice that.
	maxQueued   = 64 << 20
	smallRecord = 64 << 10
	// maxUnsaved bounds the memory of records that could not be saved.
	maxUnsaved = 32 << 20
	// batchBytes is about how much is written for one turn of the lock.
	batchBytes = 1 << 20
)

// verb says what a change does to its key.
type verb uint8

const (
	add     verb = iota // unless an intact record is there
	replace             // whatever is there
	drop
)

// change is a Put or a Drop that has not reached the disk.
type change struct {
	id
	verb    verb
	data    []byte
	unsaved bool // it never will; guarded by Cache.mu
}

// cost returns roughly the memory that the change holds.
func (ch *change) cost() int { return 128 + len(ch.data) }

// backlog is the state of the background writer, which runs only while there
// is something to write.
type backlog struct {
	// Guarded by Cache.mu.
	pending                   map[id]*change // the latest change to each key
	queue                     []*change
	queuedBytes, unsavedBytes int
	accepted, finished        uint64 // counts of changes
	writing                   bool

	// The writer's own.
	patience time.Duration
	age      time.Time // given to new records
	nextTrim int64     // the log's size at which to look at the cap again
}

// Put saves a record in the background, and takes ownership of data. Get finds
// it at once. An intact record that is already there stays, and counts as used,
// except in [pso.DriverLayer], where it is replaced.
//
// Put waits only when the disk has fallen 64 MiB behind.
func (c *Cache) Put(layer pso.Layer, key pso.Key, data []byte) {
	if len(data) > MaxRecordBytes {
		c.fail(c.wrap(fmt.Errorf("record %v is %w: %d bytes, and the limit is %d", key, ErrTooLarge, len(data), MaxRecordBytes)))
		return
	}
	ch := &change{id: id{layer, key}, data: data}
	limit := maxQueued
	if len(data) <= smallRecord {
		limit *= 2
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.queuedBytes > limit && !c.closed {
		c.changed.Wait()
	}
	c.used[ch.id] = struct{}{}
	switch earlier := c.pending[ch.id]; {
	case layer == pso.DriverLayer || earlier != nil && earlier.verb == drop:
		ch.verb = replace
	case earlier != nil && earlier.unsaved:
		ch.verb, ch.data = earlier.verb, earlier.data // try it again
	case earlier != nil:
		return
	}
	c.enqueue(ch)
}

// Drop forgets a record, for later processes too. A shipped record is hidden.
func (c *Cache) Drop(layer pso.Layer, key pso.Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enqueue(&change{id: id{layer, key}, verb: drop})
}

// Flush waits until every earlier Put and Drop is written. It returns the first
// failure to save a record since Open; for a cache that is not writable, that is
// the first Put of a record that it lacks.
func (c *Cache) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for target := c.accepted; c.finished < target; {
		c.changed.Wait()
	}
	return c.failure
}

// enqueue is called with c.mu held.
func (c *Cache) enqueue(ch *change) {
	if c.closed {
		if c.failure == nil {
			c.failure = c.wrap(fs.ErrClosed)
		}
		return
	}
	if earlier := c.pending[ch.id]; earlier != nil && earlier.unsaved {
		c.unsavedBytes -= earlier.cost()
	}
	c.pending[ch.id] = ch
	c.queue = append(c.queue, ch)
	c.queuedBytes += ch.cost()
	c.accepted++
	if !c.writing {
		c.writing = true
		go c.writeAll()
	}
}

func (c *Cache) writeAll() {
	for batch := c.nextBatch(); batch != nil; batch = c.nextBatch() {
		_ = c.own.refresh() // append reports it, if it matters
		needed := slices.DeleteFunc(slices.Clone(batch), c.redundant)
		var unsaved []*change
		if err := c.save(needed); err != nil {
			unsaved = needed
			// A read-only cache is expected to drop records for this process alone.
			if slices.ContainsFunc(needed, func(ch *change) bool { return ch.verb != drop }) || c.unwritable == nil {
				c.fail(err)
			}
		}
		c.finish(batch, unsaved)
	}
}

// nextBatch takes changes to distinct keys off the queue. With none left it
// returns nil, and the writer must stop.
func (c *Cache) nextBatch() []*change {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 {
		c.queue, c.writing = nil, false
		c.changed.Broadcast()
		return nil
	}
	var batch []*change
	seen := map[id]bool{}
	for size := 0; len(c.queue) > 0 && size < batchBytes && !seen[c.queue[0].id]; {
		ch := c.queue[0]
		c.queue[0], c.queue = nil, c.queue[1:]
		batch, seen[ch.id], size = append(batch, ch), true, size+ch.cost()
	}
	return batch
}

// redundant reports whether the logs already say what a change says.
func (c *Cache) redundant(ch *change) bool {
	data, found := c.find(ch.id)
	switch ch.verb {
	case add:
		return found
	case replace:
		return found && bytes.Equal(data, ch.data)
	default:
		return !found
	}
}

func (c *Cache) save(changes []*change) error {
	if len(changes) == 0 {
		return nil
	}
	if c.unwritable != nil {
		return c.unwritable
	}
	// Records made together share an age, or a request would be older than what
	// was derived from it, and be evicted first.
	if time.Since(c.age) > time.Hour {
		c.age = time.Now()
	}
	u := usage{last: c.age.UnixNano()}
	records := make([]record, len(changes))
	for i, ch := range changes {
		if ch.verb == drop {
			records[i] = plainRecord(kindDrop, ch.id, u, nil)
		} else {
			records[i] = dataRecord(ch.id, u, ch.data)
		}
	}
	err := c.own.locked(context.Background(), c.patience, func() error {
		fresh := records[:0]
		for i, r := range records {
			if changes[i].verb != add || !c.own.holds(r.id) { // another process may have been quicker
				fresh = append(fresh, r)
			}
		}
		if err := c.own.append(fresh); err != nil {
			return err
		}
		c.trimWhileRunning()
		return nil
	})
	c.patience = longPatience
	if errors.Is(err, ErrBusy) {
		c.patience = 0 // or every batch would wait as long again
	}
	if err != nil {
		return c.wrap(err)
	}
	return nil
}

// trimWhileRunning trims the log, but leaves it to grow a little before it
// tries again if that did not help, so that the work stays linear.
func (c *Cache) trimWhileRunning() {
	if _, size := c.own.extent(); size < c.nextTrim {
		return
	}
	if err := c.trim(); err != nil {
		c.logger.Warn("cannot compact the cache", "error", c.wrap(err))
	}
	c.nextTrim = 0
	if _, size := c.own.extent(); c.overgrown() {
		c.nextTrim = size + size/8
	}
}

// finish retires a batch. Changes that were not saved hold for this process, as
// far as memory allows.
func (c *Cache) finish(batch, unsaved []*change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, ch := range unsaved {
		if c.pending[ch.id] != ch {
			continue
		}
		if c.unsavedBytes+ch.cost() > maxUnsaved {
			if ch.verb == add {
				continue
			}
			ch = &change{id: ch.id, verb: drop} // what it replaces must stay hidden
			c.pending[ch.id] = ch
		}
		ch.unsaved = true
		c.unsavedBytes += ch.cost()
	}
	for _, ch := range batch {
		if c.pending[ch.id] == ch && !ch.unsaved {
			delete(c.pending, ch.id)
		}
		c.queuedBytes -= ch.cost()
	}
	c.finished += uint64(len(batch))
	c.changed.Broadcast()
}

// fail notes a failure to save, and warns of the first.
func (c *Cache) fail(err error) {
	c.mu.Lock()
	first := c.failure == nil
	if first {
		c.failure = err
	}
	c.mu.Unlock()
	if first && c.unwritable == nil { // otherwise Open has said it
		c.logger.Warn("cannot save to the cache", "error", err)
	}
}
