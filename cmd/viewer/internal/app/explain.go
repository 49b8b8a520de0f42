package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/execgraph"
)

// Explain returns an error's text for a terminal. One mistake in a template fails
// every PSO, so the failures that only repeat a cause are counted, not listed. The
// path of the graph's task that met the error is left out, unless it panicked.
func Explain(err error) string {
	var lines []string
	causes, repeats := map[string]bool{}, 0
	for _, part := range parts(err) {
		if failure := new(kiln.Failure); errors.As(part, &failure) {
			if causes[failure.Cause()] {
				repeats++
				continue
			}
			causes[failure.Cause()] = true
		}
		line := part.Error()
		var node *execgraph.NodeError
		var panicked *execgraph.PanicError
		if errors.As(part, &node) && !errors.As(part, &panicked) {
			line = strings.Replace(line, node.Error(), node.Err.Error(), 1)
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if repeats > 0 {
		lines = append(lines, fmt.Sprintf("%s failed in the same way", Count(repeats, "more PSO")))
	}
	return Printable(strings.Join(lines, "\n"))
}

// parts undoes errors.Join, but not a wrapper that adds words of its own.
func parts(err error) (all []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || len(joined.Unwrap()) == 0 || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return []error{err}
	}
	for _, inner := range joined.Unwrap() {
		all = append(all, parts(inner)...)
	}
	return all
}
