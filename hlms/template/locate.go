package template

import (
	"bytes"
	"fmt"
)

// A replay is an expansion that was run again with spans.
type replay struct {
	Expander
	lines []int // where each line of the output starts
}

func (r *request) replay() (*replay, error) {
	again := &replay{Expander: Expander{request: *r}}
	props := new(Properties)
	r.restore(props)
	if err := again.run(props, true); err != nil {
		return again, err
	}
	start := 0
	for line := range bytes.Lines(again.text.bytes) {
		again.lines = append(again.lines, start)
		start += len(line)
	}
	return again, nil
}

// Locate returns where line number line of o.Text, counted from 1, came from:
// the position of its first byte that is not blank. The file of a piece supplied
// by code is `piece "NAME"`. For a line that o.Text lacks, only the template's
// file is given.
//
// The first call expands the stage again, more slowly. Call it on the
// Expander's thread.
func (o Output) Locate(line int) Position {
	e := o.expander
	if e == nil {
		return Position{}
	}
	r := e.replayed()
	if line < 1 || line > len(r.lines) {
		return Position{File: e.request.set.stages[e.request.stage].template.name}
	}
	at := r.lines[line-1]
	if rest := bytes.TrimLeft(r.text.bytes[at:], " \t\r"); len(rest) > 0 && rest[0] != '\n' {
		at = len(r.text.bytes) - len(rest)
	}
	return r.position(r.text.originOf(at))
}

// Piece returns the text of a piece as it was when the stage ended, or nil.
func (o Output) Piece(name string) []byte {
	if o.expander == nil {
		return nil
	}
	table := &o.expander.pieces
	if p := table.lookup([]byte(name)); p != nil {
		return table.bodies.bytes[p.start:p.end]
	}
	return nil
}

// LocatePiece returns where a byte of that text came from. It is as slow as Locate.
func (o Output) LocatePiece(name string, offset int) Position {
	if offset < 0 || offset >= len(o.Piece(name)) {
		return Position{}
	}
	r := o.expander.replayed()
	if p := r.pieces.lookup([]byte(name)); p != nil {
		return r.position(r.pieces.bodies.originOf(p.start + offset))
	}
	return Position{}
}

func (e *Expander) replayed() *replay {
	if e.replay == nil {
		e.replay, _ = e.request.replay() // One that hits a limit has no lines.
	}
	return e.replay
}

func (p Piece) fileName() string { return fmt.Sprintf("piece %q", p.Name) }

// position looks up an origin. Pieces from code are numbered after the files.
func (e *Expander) position(o origin) Position {
	set := e.request.set
	for _, f := range set.files {
		if o < f.next() {
			return f.position(o)
		}
	}
	base := set.end
	for _, piece := range e.request.pieces {
		next := base + origin(len(piece.Text)) + 1
		if o < next {
			s := source{piece.fileName(), []byte(piece.Text), base}
			return s.position(o)
		}
		base = next
	}
	return Position{}
}

// errorIn turns a fault in t into an Error.
func (e *Expander) errorIn(t *text, f *fault) error {
	e.ranAway = f.runaway
	if !t.traced {
		return &Error{Message: f.message}
	}
	return &Error{e.position(t.originOf(f.at)), f.message}
}
