// Hlmstype registers a family of shaders of its own, Toon, and draws a glTF model with
// it. The templates are in the folder toon. It writes picture.png.
package main

import (
	"embed"
	"io/fs"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/template"
)

//go:embed toon
var files embed.FS

func main() {
	model := example.Model()
	toon := hlms.Type{Name: "Toon", Templates: template.Folder{Name: "toon", FS: example.Must(fs.Sub(files, "toon"))}}

	// Properties select the shader. Uniforms are declared for it, as material.NAME.
	orange := &hlms.Datablock{Name: "orange", Type: toon.Name}
	orange.SetProperty("toon_outline", 1)
	orange.SetUniform("baseColor", mgl32.Vec4{1, 0.25, 0.02, 1})
	orange.SetUniform("bands", mgl32.Vec4{4})

	example.Picture(kiln.Options{Types: []hlms.Type{toon}}, func(r *kiln.Renderer) {
		for _, item := range example.Must(r.Scene().Add(model)).Items() {
			example.Check(r.Scene().SetDatablock(item, orange))
		}
	})
}
