// Deferred draws a glTF model to a G-buffer, and lights that with a quad whose params
// the program sets. It writes picture.png.
package main

import (
	_ "embed"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/examples/internal/example"
	"github.com/kiln-render/kiln/hlms"
)

//go:embed deferred.compositor
var script []byte

// gBuffer has every material write its colour and its normal, in a pass with several targets.
var gBuffer = hlms.Listener{Name: "G-buffer", PreparePassHash: func(h *hlms.Hlms, _ *hlms.Pass) {
	if h.Property("hlms_colors", hlms.NoTid) > 1 {
		h.SetPiece("custom_ps_posExecution", "outColor = pixel.baseColor; outColor1 = vec4( normalize( vNormal ), 0.0 );", hlms.NoTid)
	}
}}

func main() {
	model := example.Model()
	options := kiln.Options{
		Workspace: example.Must(compositor.ParseWorkspace("deferred.compositor", script, nil)),
		Listeners: []hlms.Listener{gBuffer},
	}
	example.Picture(options, func(r *kiln.Renderer) {
		example.Must(r.Scene().Add(model))
		r.Scene().Update(nil) // for the bounds
		bounds := r.Scene().Bounds()
		lamp := bounds.Center().Add(mgl32.Vec3{0, 0.5, 1}.Mul(bounds.Radius()))
		example.Check(r.SetParam("Lamp", "place", lamp.Vec4(1)))
		example.Check(r.SetParam("Lamp", "reach", mgl32.Vec4{bounds.Radius()}))
	})
}
