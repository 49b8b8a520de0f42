package shading

import (
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
)

func TestPlainKeepsOnlyColourBlendAndCull(t *testing.T) {
	m := pbs.Default()
	m.BaseColor, m.Alpha, m.DoubleSided = mgl32.Vec4{1, 0.5, 1, 0.5}, hlms.Blend, true
	m.BaseColorMap.Texture, m.Transmission = &hlms.Texture{Width: 1, Height: 1}, &pbs.Transmission{}
	d := m.Datablock()
	d.Macroblock.Wireframe, d.Blendblock = true, hlms.Blendblock{SrcColor: gpu.One, DstColor: gpu.One}

	plain := Plain(d, func(*hlms.Texture) (mgl32.Vec4, bool) { return mgl32.Vec4{0.25, 0.5, 1, 1}, true })
	if want := []hlms.Uniform{{Name: "baseColor", Value: mgl32.Vec4{0.25, 0.25, 1, 0.5}}, {Name: "emissive"}}; !slices.Equal(plain.Uniforms, want) {
		t.Errorf("uniforms %v, want %v", plain.Uniforms, want)
	}
	state := hlms.Macroblock{Cull: gpu.CullNone, Depth: gpu.Depth{ReadOnly: true}}
	if plain.Macroblock != state || plain.Blendblock != hlms.AlphaBlend() || plain.Refracts || len(plain.Textures) > 0 {
		t.Errorf("got %+v", plain)
	}
}
