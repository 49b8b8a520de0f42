package execgraph

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
)

// ErrClosed is returned by a Graph after Close.
var ErrClosed = errors.New("execgraph: graph is closed")

// A NodeError is the failure of a running node.
type NodeError struct {
	Path string // see [Instance.Path]
	Err  error
}

func (e *NodeError) Error() string { return fmt.Sprintf("node %s: %v", e.Path, e.Err) }
func (e *NodeError) Unwrap() error { return e.Err }

// A PanicError is a panic in a node or a pass.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// asPanicError must be called while the panic unwinds, to catch its stack.
func asPanicError(value any) *PanicError {
	if forwarded, ok := value.(*PanicError); ok {
		return forwarded
	}
	return &PanicError{Value: value, Stack: debug.Stack()}
}

// guard calls user code and turns its panic into an error.
func guard(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = asPanicError(value)
		}
	}()
	return f()
}

// A CycleError names nodes that wait for each other, or definitions that
// contain each other. Each leads to the next, and the last to the first.
type CycleError struct {
	Names []string
}

func (e *CycleError) Error() string {
	var quoted []string
	for _, name := range e.Names {
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(quoted) > 0 {
		quoted = append(quoted, quoted[0])
	}
	return "cycle: " + strings.Join(quoted, " -> ")
}

func newCycleError[T any](cycle []T, name func(T) string) *CycleError {
	e := new(CycleError)
	for _, member := range cycle {
		e.Names = append(e.Names, name(member))
	}
	e.Names = slices.Compact(e.Names)
	return e
}

// findCycle returns the members of one cycle that starts can reach, or nil.
func findCycle[T comparable](starts []T, next func(T) []T) []T {
	var path []T
	onPath := make(map[T]bool) // false once a vertex is known to lead to no cycle
	var visit func(T) []T
	visit = func(v T) []T {
		if open, seen := onPath[v]; open {
			return path[slices.Index(path, v):]
		} else if seen {
			return nil
		}
		onPath[v], path = true, append(path, v)
		for _, w := range next(v) {
			if cycle := visit(w); cycle != nil {
				return cycle
			}
		}
		onPath[v], path = false, path[:len(path)-1]
		return nil
	}
	for _, v := range starts {
		if cycle := visit(v); cycle != nil {
			return cycle
		}
	}
	return nil
}
