// Package shaders holds Kiln's built-in Hlms templates. docs/materials.md lists
// their properties and extension points.
package shaders

import (
	"embed"
	"io/fs"
)

// FS has one folder for each built-in Hlms type (Pbs, Unlit, Quad, Compute and Plain),
// and the library Common.
//
//go:embed Common Pbs Unlit Quad Compute Plain
var FS embed.FS

// Common is the library of pieces that every Hlms type reads first.
var Common = func() fs.FS {
	common, err := fs.Sub(FS, "Common")
	if err != nil {
		panic(err) // Sub refuses only malformed paths
	}
	return common
}()
