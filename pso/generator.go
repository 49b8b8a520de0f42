package pso

import (
	"errors"
	"fmt"

	"github.com/kiln-render/kiln/gpu"
)

// Generator turns requests into shader text. Every method but Fingerprint runs
// on the thread that owns tid.
type Generator interface {
	// Attach tells the generator that the calling thread owns tid from now on.
	Attach(tid int)
	// Fingerprint hashes all but the request that decides its text. It fails
	// with ErrUnavailable if the request needs something that is not registered.
	// Any goroutine may call it.
	Fingerprint(r *Request) (Key, error)
	// Generate returns the text of each gpu.Stage. If the request's state has Compute
	// set, the first is the compute stage and the second is empty.
	Generate(tid int, r *Request) ([2]string, error)
	// Locate names the file and line that a line of that text came from.
	Locate(tid int, r *Request, stage gpu.Stage, line int) string
}

// Blamer is a Generator that can tell a mistake from where the compiler noticed it.
type Blamer interface {
	// Blame is Locate for the line at fault. The hint may be empty.
	Blame(tid int, r *Request, cause *gpu.CompileError) (place, hint string)
}

// ErrUnavailable reports a request that needs an Hlms type or a listener which
// this program has not registered, or compute on a device that has none.
var ErrUnavailable = errors.New("not registered")

// errNoCompute is an ErrUnavailable with words of its own.
var errNoCompute = fmt.Errorf("this device lacks the feature compute%.0w", ErrUnavailable)

// ShaderError is a compile error, traced back to its template.
type ShaderError struct {
	// Place is file:line:column.
	Place string
	Cause *gpu.CompileError
	// Type is the Hlms type, and Hint a guess at the mistake. Either may be empty.
	Type, Hint string
}

func (e *ShaderError) Error() string {
	message, shader := e.Cause.Message, fmt.Sprint(e.Cause.Stage, " shader")
	if e.Hint != "" {
		message += "; " + e.Hint
	}
	if e.Type != "" {
		shader += fmt.Sprintf(" of Hlms type %q", e.Type)
	}
	return fmt.Sprintf("%s: %s (line %d of the generated %s)", e.Place, message, e.Cause.Line, shader)
}

// Unwrap returns the compiler's error.
func (e *ShaderError) Unwrap() error { return e.Cause }
