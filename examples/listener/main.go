// Listener floods a glTF model to half its height, by adding a piece and a uniform to
// every material's shader. It writes picture.png.
package main

import (
	"fmt"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/hlms"
)

// docs/materials.md lists the pieces, and what is in scope in each.
const flood = `
	if (vPosition.y < listener.water.w)
		outColor.rgb = mix(outColor.rgb, listener.water.rgb, 0.9);`

func main() {
	model := example.Model()
	var level float32

	listener := hlms.Listener{
		Name: "flood",
		// On the render thread, in every frame. A new level builds no shader.
		PreparePassHash: func(h *hlms.Hlms, pass *hlms.Pass) {
			if !pass.Caster {
				h.SetPiece("custom_ps_posExecution", flood, hlms.NoTid)
				pass.SetUniform("water", mgl32.Vec4{0, 0.1, 0.6, level})
			}
		},
		// On a worker, which passes its own tid along.
		ShaderCreated: func(h *hlms.Hlms, shader hlms.Shader, tid hlms.Tid) {
			fmt.Printf("%v made a %s shader, with base_color_map = %d\n", tid, shader.Type, h.Property("base_color_map", tid))
		},
	}

	example.Picture(kiln.Options{Listeners: []hlms.Listener{listener}}, func(r *kiln.Renderer) {
		example.Must(r.Scene().Add(model))
		r.Scene().Update(nil) // for the bounds
		level = r.Scene().Bounds().Center().Y()
	})
}
