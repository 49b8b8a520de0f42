package gltf

import (
	"errors"
	"fmt"
)

// Causes that a caller may want to tell apart, with [errors.Is].
var (
	// ErrUnsupportedExtension reports an extension that the file cannot do without.
	ErrUnsupportedExtension = errors.New("unsupported extension")
	// ErrOutsideFolder reports a URI that leaves the model's folder; see [Options.AllowOutside].
	ErrOutsideFolder = errors.New("outside the model's folder")
	// ErrLimit reports a file that is past one of the limits in docs/gltf.md.
	ErrLimit = errors.New("over the limit")
)

// Error is why a file did not load.
type Error struct {
	// File is the model's name, as given to Load or LoadFS.
	File string
	// Path is the place in the JSON, such as "meshes[2].primitives[0].indices".
	// It is empty for a fault in the file as a whole.
	Path string
	Err  error
}

func (e *Error) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("%q: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%q: %s: %v", e.File, e.Path, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// errorAt returns an Error whose File is filled in on the way out.
func errorAt(path, format string, args ...any) error {
	return &Error{Path: path, Err: fmt.Errorf(format, args...)}
}

// locate gives err a path, unless it is nil or has a more exact one.
func locate(path string, err error) error {
	if _, located := errors.AsType[*Error](err); located || err == nil {
		return err
	}
	return &Error{Path: path, Err: err}
}

// item returns the path of a list's element.
func item(list string, index int) string { return fmt.Sprintf("%s[%d]", list, index) }
