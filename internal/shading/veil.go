package shading

import (
	"io/fs"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/material"
)

// Veils reports that d is shown as given and covers what is behind it by its alpha. Only
// blending after the tone curve gets that right: see Quad/Veil_piece_ps.glsl.
func Veils(d *hlms.Datablock) bool {
	over := hlms.AlphaBlend()
	if d.Blendblock.SrcColor == gpu.One {
		over.SrcColor = gpu.One // premultiplied
	}
	return d.Type == unlit.Name && d.Blendblock == over && !sceneLinear(d)
}

func sceneLinear(d *hlms.Datablock) bool {
	return d.Properties[material.SceneLinear] != 0 && material.Uniform(d, material.SceneLinearUniform, mgl32.Vec4{1}).X() > 0
}

// HasVeilQuads is false if the Quad templates are a user's copy from before there were any.
func HasVeilQuads(quads *hlms.Type) bool {
	_, err := fs.Stat(quads.Templates.FS, "Veil_piece_ps.glsl")
	return err == nil
}

// VeilQuad lays the veils in input1 over the scene in input0. It discards where there are none.
func VeilQuad() *hlms.Datablock { return quad("Veil", "quad_veil") }

// VeiledQuad copies the pixels that VeilQuad has written, which are those with no negative alpha.
func VeiledQuad() *hlms.Datablock { return quad("Veiled", "quad_veiled") }
