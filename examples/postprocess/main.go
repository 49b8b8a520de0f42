// Postprocess draws a glTF model through a workspace script that ends in a shader of
// its own. It writes picture.png.
package main

import (
	_ "embed"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/examples/internal/example"
)

//go:embed sepia.compositor
var script []byte

func main() {
	model := example.Model()
	workspace := example.Must(compositor.ParseWorkspace("sepia.compositor", script, nil))
	example.Picture(kiln.Options{Workspace: workspace}, func(r *kiln.Renderer) {
		example.Must(r.Scene().Add(model))
	})
}
