package template

import "fmt"

// Limits on one stage's expansion, all far above what Ogre's own Pbs needs.
const (
	maxText       = 32 << 20  // bytes in a file, in the text after any pass, and in all pieces
	maxSetSize    = 256 << 20 // bytes in all the files of a Set
	maxIterations = 1 << 22   // of all loops together
	maxDepth      = 2048      // of blocks, parentheses and insertions; Ogre's own limit on blocks
	maxWork       = 1 << 30   // bytes that repeated passes may read
	directiveWork = 64        // what an @ counts for against maxWork
)

// Position is a place in a source file. Line and Column start at 1, and Column
// counts characters. Both are 0 when only the file is known.
type Position struct {
	File         string
	Line, Column int
}

// String returns file:line:column, or the file alone if the line is unknown.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Error is a mistake in a template, or a limit that it passed.
type Error struct {
	Position
	Message string
}

func (e *Error) Error() string { return e.String() + ": " + e.Message }

// Warning is valid input that is unlikely to do what its author meant.
type Warning struct {
	Position
	Message string
}

// String returns file:line:column: message.
func (w Warning) String() string { return w.Position.String() + ": " + w.Message }

// A fault is an Error that knows only its offset in the text being read.
type fault struct {
	at      int
	message string
	runaway bool // the text, or the work, grew without end
}

func faultf(at int, format string, args ...any) *fault {
	return &fault{at: at, message: fmt.Sprintf(format, args...)}
}

func runawayf(at int, format string, args ...any) *fault {
	return &fault{at, fmt.Sprintf(format, args...), true}
}

func tooLong(at int, what string) *fault {
	return runawayf(at, "%s grows the text past the limit of %d MiB", what, maxText>>20)
}

// excerpt quotes a user's text for a message, and cuts it if it is long.
func excerpt(b []byte) string {
	const longest = 60
	if len(b) > longest {
		return fmt.Sprintf("%q...", b[:longest])
	}
	return fmt.Sprintf("%q", b)
}
