package script

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Pos is a place in a script. Line and Column count from 1, and Column
// counts characters. Definitions written in code leave it zero.
type Pos struct {
	File         string
	Line, Column int
}

// String returns "file:line:column", leaving out what is not known.
func (p Pos) String() string {
	file := p.File
	if strings.ContainsFunc(file, func(r rune) bool { return !strconv.IsPrint(r) }) {
		file = strconv.Quote(file)
	}
	if p.Line == 0 {
		return file
	}
	return strings.TrimPrefix(fmt.Sprintf("%s:%d:%d", file, p.Line, p.Column), ":")
}

// An Error is one mistake. Functions that find several join them.
type Error struct {
	Pos   Pos
	Cause string
}

func (e *Error) Error() string {
	if e.Pos == (Pos{}) {
		return e.Cause
	}
	return e.Pos.String() + ": " + e.Cause
}

func errorAt(pos Pos, format string, args ...any) error {
	return &Error{pos, fmt.Sprintf(format, args...)}
}

// An UnsupportedError lists every keyword of a script that Kiln does not
// support. It matches [errors.ErrUnsupported].
type UnsupportedError struct {
	Keywords []Keyword
}

// A Keyword is one use of an unsupported keyword.
type Keyword struct {
	Text string
	In   string // the keyword of the enclosing block or statement, if any
	Pos  Pos
}

func (e *UnsupportedError) Error() string {
	var text strings.Builder
	text.WriteString("unsupported keywords:")
	for _, k := range e.Keywords {
		fmt.Fprintf(&text, "\n  %s: %q", k.Pos, k.Text)
		if k.In != "" {
			text.WriteString(" in " + k.In)
		}
	}
	return text.String()
}

func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }

// maxErrors keeps the report on a file that is no script readable.
const maxErrors = 20

// A report gathers mistakes, so that one run shows them all.
type report struct {
	errs    []error
	omitted int
}

func (r *report) errorf(pos Pos, format string, args ...any) {
	if len(r.errs) == maxErrors {
		r.omitted++
		return
	}
	r.errs = append(r.errs, errorAt(pos, format, args...))
}

func (r *report) err() error {
	if r.omitted > 0 {
		return errors.Join(errors.Join(r.errs...), fmt.Errorf("and %d more errors", r.omitted))
	}
	return errors.Join(r.errs...)
}
