package diskcache

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/kiln-render/kiln/pso"
)

// entry is what a log says of one key, once all its records are applied.
type entry struct {
	usage
	offset int64
	stored uint32
	// kind is kindUses for a request that is used here but held by a shipped cache.
	kind kind
}

// size returns the bytes that the entry takes in a compacted log.
func (e entry) size() int64 { return headerSize + int64(e.stored) }

// item is an entry with its name.
type item struct {
	id
	entry
}

// index is a log's table of contents. It is rebuilt from the headers and never
// stored, so it cannot be damaged or out of date on disk.
type index struct {
	entries map[id]entry
	live    int64 // the sum of the entries' sizes
	uses    int   // items in the log's kindUses records

	end      int64 // of the last whole record
	last     header
	lastFrom int64
}

// extend applies the records that follow those already indexed.
func (x *index) extend(r io.ReaderAt, size int64) error {
	if !x.describes(r, size) {
		*x = index{entries: map[id]entry{}}
	}
	s := newScanner(r, x.end, size)
	for {
		h, offset, ok := s.next()
		if !ok {
			return s.err
		}
		x.end, x.last, x.lastFrom = offset+h.size(), h, offset
		if h.kind != kindUses {
			old := x.entries[h.id]
			x.replace(h.id, old, entry{old.plus(h.usage), offset, h.stored, h.kind})
		} else if b := s.peek(offset+headerSize, int(h.stored)); b != nil {
			x.applyUses(record{h, b[:h.stored]})
		}
	}
}

// describes reports whether the log still begins with what was indexed, as it
// does unless another program cut it short or wrote over it.
func (x *index) describes(r io.ReaderAt, size int64) bool {
	if x.end == 0 || size < x.end {
		return false
	}
	var b [headerSize]byte
	n, _ := r.ReadAt(b[:], x.lastFrom)
	h, ok := parseHeader(b[:n], x.lastFrom)
	return ok && h == x.last
}

func (x *index) applyUses(r record) {
	if !r.intact() {
		return
	}
	for u := range parseUses(r.payload) {
		x.uses++
		if e, ok := x.entries[u.id]; ok {
			e.usage = e.plus(u.usage)
			x.entries[u.id] = e
		} else if u.layer == pso.RequestLayer {
			x.replace(u.id, entry{}, entry{usage: u.usage, stored: useSize, kind: kindUses})
		}
	}
}

func (x *index) replace(name id, old, e entry) {
	if old.kind != 0 {
		x.live -= old.size()
	}
	x.live += e.size()
	x.entries[name] = e
}

// items returns the entries, in no order.
func (x *index) items() []item {
	items := make([]item, 0, len(x.entries))
	for name, e := range x.entries {
		items = append(items, item{name, e})
	}
	return items
}

// read returns the record that a kindData item points at.
func (it item) read(r io.ReaderAt) (record, error) {
	rec, err := readRecord(r, it.offset, it.size())
	if err == nil && (rec.id != it.id || rec.kind != kindData) {
		return record{}, fmt.Errorf("%w: it was written over", errDamaged)
	}
	return rec, err
}

// load is read, followed by decompression.
func (it item) load(r io.ReaderAt) (record, []byte, error) {
	rec, err := it.read(r)
	if err != nil {
		return record{}, nil, err
	}
	data, err := rec.data()
	return rec, data, err
}

// sortByOffset puts items in the order that is quickest to read.
func sortByOffset(items []item) {
	slices.SortFunc(items, func(a, b item) int { return cmp.Compare(a.offset, b.offset) })
}

func compareKeys(a, b pso.Key) int { return bytes.Compare(a[:], b[:]) }
