// Package assets holds Kiln's built-in compositor scripts.
package assets

import "embed"

// DefaultWorkspace is the script that a renderer uses unless it is given another.
//
//go:embed default.compositor
var DefaultWorkspace string

// Scripts are the scripts and shaders that a script can name, as "Kiln/" and the file's name.
//
//go:embed *.compositor *.glsl
var Scripts embed.FS
