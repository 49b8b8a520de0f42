package diskcache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	longRead  = 64 << 10
	shortRead = 512
	// Past this size, a system call to skip a payload costs less than copying it.
	skipBytes = 8 << 10
)

// scanner walks the intact record headers of a log, stepping over damage.
type scanner struct {
	r    io.ReaderAt
	size int64
	pos  int64 // where the search for the next record starts
	err  error // the read that ended the walk early

	window    []byte
	windowAt  int64
	readAhead int
}

func newScanner(r io.ReaderAt, from, size int64) *scanner {
	return &scanner{r: r, size: size, pos: max(from, int64(len(signature))), readAhead: longRead}
}

// next returns the next record that has an intact header and ends within the
// log. Any bytes that it passes over are damaged, or still being written.
func (s *scanner) next() (h header, offset int64, ok bool) {
	for {
		b := s.peek(s.pos, headerSize)
		if b == nil {
			return header{}, 0, false
		}
		if h, ok := parseHeader(b, s.pos); ok && s.pos+h.size() <= s.size {
			offset = s.pos
			s.pos += h.size()
			s.readAhead = longRead
			if h.stored > skipBytes {
				s.readAhead = shortRead
			}
			return h, offset, true
		}
		s.readAhead = longRead
		if i := bytes.Index(b[1:], []byte(recordMagic)); i >= 0 {
			s.pos += int64(1 + i)
		} else {
			s.pos += int64(len(b) - len(recordMagic) + 1)
		}
	}
}

// peek returns n or more bytes from offset, valid until the next call, or nil
// if there are not so many.
func (s *scanner) peek(offset int64, n int) []byte {
	if s.err != nil || offset+int64(n) > s.size {
		return nil
	}
	if offset < s.windowAt || offset+int64(n) > s.windowAt+int64(len(s.window)) {
		want := int(min(int64(max(n, s.readAhead)), s.size-offset))
		if cap(s.window) < want {
			s.window = make([]byte, want)
		}
		got, err := s.r.ReadAt(s.window[:want], offset)
		s.window, s.windowAt = s.window[:got], offset
		if got < n {
			if !errors.Is(err, io.EOF) { // a writer may cut off a torn end meanwhile
				s.err = err
			}
			return nil
		}
	}
	return s.window[offset-s.windowAt:]
}

// readRecord reads and checks the record of a known size at offset.
func readRecord(r io.ReaderAt, offset, size int64) (record, error) {
	b := make([]byte, size)
	if n, err := r.ReadAt(b, offset); n < len(b) {
		if errors.Is(err, io.EOF) {
			return record{}, fmt.Errorf("%w: it is cut short", errDamaged)
		}
		return record{}, err
	}
	h, ok := parseHeader(b, offset)
	rec := record{h, b[headerSize:]}
	if !ok || h.size() != size || !rec.intact() {
		return record{}, fmt.Errorf("%w: wrong checksum", errDamaged)
	}
	return rec, nil
}
