package template

import (
	"slices"
	"strings"
)

// Piece is a piece supplied by code, and is inserted like any other. Its text
// goes through passes 5 and 6 only: it may insert pieces and use counters, but
// not @property or @foreach, except in the compute stage. A file may define the
// same name only after an @undefpiece.
type Piece struct {
	Name, Text string
}

// A pieceTable holds the pieces of one stage. Its entries outlive their
// definitions, so that defining a name again allocates nothing.
type pieceTable struct {
	bodies  text // end to end
	entries map[string]*pieceEntry
	epoch   uint64
}

type pieceEntry struct {
	start, end int    // in bodies
	epoch      uint64 // the table's, while the piece is defined
	from       origin // of the definition, if traced
}

func (t *pieceTable) reset(traced bool) {
	if t.entries == nil || len(t.entries) > maxRememberedNames {
		t.entries = make(map[string]*pieceEntry)
	}
	t.bodies.reset(traced)
	t.epoch++
}

func (t *pieceTable) lookup(name []byte) *pieceEntry {
	if p := t.entries[string(name)]; p != nil && p.epoch == t.epoch {
		return p
	}
	return nil
}

// entry returns the entry for name, defined or not.
func (t *pieceTable) entry(name []byte) *pieceEntry {
	p := t.entries[string(name)]
	if p == nil {
		p = new(pieceEntry)
		t.entries[string(name)] = p
	}
	return p
}

// supply defines a piece from code, in place of any earlier one.
func (t *pieceTable) supply(piece Piece, base origin) {
	start := len(t.bodies.bytes)
	if t.bodies.traced {
		t.bodies.mark(base)
	}
	t.bodies.bytes = append(t.bodies.bytes, piece.Text...)
	*t.entry([]byte(piece.Name)) = pieceEntry{start, len(t.bodies.bytes), t.epoch, base}
}

// undefinePieces is pass 4.
func (e *Expander) undefinePieces(in, out *text) *fault {
	b, done := in.bytes, 0
	for at := find(b, 0, atUndefPiece); at >= 0; at = find(b, done, atUndefPiece) {
		name, next, f := soleArgument(b, at, atUndefPiece)
		if f != nil {
			return f
		}
		if p := e.pieces.lookup(name); p != nil {
			p.epoch = 0
		}
		out.copy(in, done, at)
		done = next
	}
	out.copy(in, done, len(b))
	return nil
}

// collectPieces is half a round of pass 5. It takes out the outermost
// definitions.
func (e *Expander) collectPieces(in, out *text) *fault {
	b, done, t := in.bytes, 0, &e.pieces
	for at := find(b, 0, atPiece); at >= 0; at = find(b, done, atPiece) {
		name, start, f := soleArgument(b, at, atPiece)
		if f != nil {
			return f
		}
		p := t.entry(name)
		if p.epoch == t.epoch {
			return faultf(at, "piece %s is already defined at %v; an @undefpiece in a later file can replace it",
				excerpt(name), e.position(p.from))
		}
		end, _, f := blockEnd(b, at, start)
		if f != nil {
			return f
		}
		p.epoch, p.start = t.epoch, len(t.bodies.bytes)
		t.bodies.copy(in, start, end)
		if p.end = len(t.bodies.bytes); t.bodies.overflows() {
			return tooLong(at, "piece "+excerpt(name))
		}
		if in.traced {
			p.from = in.originOf(at)
		}
		out.copy(in, done, at)
		done = past(b, end, atEnd)
	}
	out.copy(in, done, len(b))
	return nil
}

// insertPieces is the other half. What it inserts waits for the next round.
func (e *Expander) insertPieces(in, out *text) *fault {
	b, done := in.bytes, 0
	for at := find(b, 0, atInsertPiece); at >= 0; at = find(b, done, atInsertPiece) {
		name, next, f := soleArgument(b, at, atInsertPiece)
		if f != nil {
			return f
		}
		out.copy(in, done, at)
		if p := e.pieces.lookup(name); p != nil {
			out.copy(&e.pieces.bodies, p.start, p.end)
		}
		if out.overflows() {
			return tooLong(at, "inserting piece "+excerpt(name))
		}
		done = next
	}
	out.copy(in, done, len(b))
	return nil
}

// resolvePieces is a template's pass 5.
func (e *Expander) resolvePieces() error {
	for round := 1; ; round++ {
		definition, insertion := find(e.text.bytes, 0, atPiece), find(e.text.bytes, 0, atInsertPiece)
		at := max(definition, insertion)
		if at < 0 {
			return nil
		}
		err := e.charge(at)
		if err == nil && round > maxDepth {
			err = e.errorIn(e.text, faultf(at, "pieces are nested past the limit of %d", maxDepth))
		}
		if err == nil && definition >= 0 {
			err = e.rewrite((*Expander).collectPieces)
		}
		if err == nil {
			err = e.rewrite((*Expander).insertPieces)
		}
		// A cycle would end at a limit, but later and with a vaguer message. Real
		// templates finish before the first of these searches.
		if err != nil || round >= 16 && round&(round-1) == 0 {
			search := cycleSearch{table: &e.pieces, open: make(map[*pieceEntry]bool)}
			if f := search.follow(e.text.bytes, 0); f != nil {
				return e.errorIn(&e.pieces.bodies, f)
			}
		}
		if err != nil {
			return err
		}
	}
}

// A cycleSearch looks for a piece that inserts itself.
type cycleSearch struct {
	table *pieceTable
	open  map[*pieceEntry]bool // true while on the path, false afterwards
	path  []string
}

// follow visits what b[from:] inserts. The fault is an offset in the table.
func (s *cycleSearch) follow(b []byte, from int) *fault {
	// An insertion inside a definition may never happen.
	if len(s.path) > maxDepth || find(b, from, atPiece) >= 0 {
		return nil
	}
	for at := find(b, from, atInsertPiece); at >= 0; at = find(b, from, atInsertPiece) {
		start, end := past(b, at, atInsertPiece), slices.Index(b[at:], ')')+at
		var args arguments
		if end < start || args.parse(b, start, end) != nil {
			return nil
		}
		from = end
		p := s.table.lookup(args.words[0])
		open, seen := s.open[p]
		if p == nil || seen && !open {
			continue
		}
		name := excerpt(args.words[0])
		if open {
			if through := s.path[slices.Index(s.path, name)+1:]; len(through) > 0 {
				return runawayf(at, "piece %s inserts itself through %s", name, strings.Join(through[:min(len(through), 8)], ", "))
			}
			return runawayf(at, "piece %s inserts itself", name)
		}
		s.open[p], s.path = true, append(s.path, name)
		if f := s.follow(s.table.bodies.bytes[:p.end], p.start); f != nil {
			return f
		}
		s.open[p], s.path = false, s.path[:len(s.path)-1]
	}
	return nil
}
