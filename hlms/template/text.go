package template

import (
	"bytes"
	"slices"
	"sort"
	"strconv"
	"unicode/utf8"

	"github.com/kiln-render/kiln/internal/bom"
)

// An origin numbers the bytes of all sources, laid end to end.
type origin uint32

// A source is a file or a piece supplied by code.
type source struct {
	name string
	data []byte
	base origin
}

// next returns the base of the source that follows s.
func (s *source) next() origin { return s.base + origin(len(s.data)) + 1 }

func (s *source) text() text {
	return text{bytes: s.data, spans: []span{{0, s.base}}, traced: true}
}

func (s *source) position(o origin) Position {
	before := bom.Decode(s.data[:min(int(o-s.base), len(s.data))])
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return Position{s.name, 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(line)}
}

// A span says where the bytes from start up to the next span came from.
type span struct {
	start  int32
	origin origin
}

// A text is the input or output of a pass. It keeps spans only if it is traced.
type text struct {
	bytes  []byte
	spans  []span
	traced bool
}

func (t *text) reset(traced bool) {
	t.bytes, t.spans, t.traced = t.bytes[:0], t.spans[:0], traced
}

// overflows reports whether t has passed its limit. Spans count too, since a
// runaway loop can make one for each byte.
func (t *text) overflows() bool {
	return len(t.bytes) > maxText || len(t.spans) > maxText/4
}

// copy appends src.bytes[start:end].
func (t *text) copy(src *text, start, end int) {
	if t.traced && start < end {
		t.copySpans(src, start, end)
	}
	t.bytes = append(roomy(t.bytes, end-start), src.bytes[start:end]...)
}

// roomy doubles a slice that lacks room for n more. append would add a quarter, and
// a runaway would spend most of its time being copied.
func roomy[T byte | span](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return slices.Grow(s, max(n, len(s)))
}

func (t *text) copySpans(src *text, start, end int) {
	shift := int32(len(t.bytes) - start)
	t.mark(src.originOf(start))
	for _, s := range src.spans[src.spanAt(start)+1:] {
		if int(s.start) >= end {
			break
		}
		t.spans = append(roomy(t.spans, 1), span{s.start + shift, s.origin})
	}
}

// number appends n in place of the directive at src.bytes[at].
func (t *text) number(n int32, src *text, at int) {
	if t.traced {
		t.mark(src.originOf(at))
	}
	t.bytes = strconv.AppendInt(t.bytes, int64(n), 10)
}

// mark says that the next bytes to be appended start at o.
func (t *text) mark(o origin) {
	t.spans = append(roomy(t.spans, 1), span{int32(len(t.bytes)), o})
}

func (t *text) spanAt(offset int) int {
	return sort.Search(len(t.spans), func(i int) bool { return int(t.spans[i].start) > offset }) - 1
}

func (t *text) originOf(offset int) origin {
	s := t.spans[t.spanAt(offset)]
	return s.origin + origin(offset-int(s.start))
}
