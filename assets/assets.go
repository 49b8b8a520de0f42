// Package assets holds Kiln's built-in compositor scripts.
package assets

import _ "embed"

// DefaultWorkspace is the script that a renderer uses unless it is given another.
//
//go:embed default.compositor
var DefaultWorkspace string
