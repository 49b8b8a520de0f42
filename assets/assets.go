// Package assets holds Kiln's built-in compositor scripts.
package assets

import "embed"

// DefaultWorkspace is the script that a renderer uses unless it is given another.
//
//go:embed default.compositor
var DefaultWorkspace string

// Scripts are those that a script can import, as "Kiln/" and the file's name.
//
//go:embed *.compositor
var Scripts embed.FS
