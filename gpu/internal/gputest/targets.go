package gputest

import (
	"fmt"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

func testMultipleTargets(r *rig) {
	r.needs(gpu.MultipleTargets | gpu.ArrayTextures)
	first, second := r.target(gpu.RGBA8, 2, 1), r.target(gpu.RGBA8SRGB, 2, 1)
	layers := r.image(gpu.TextureDesc{Format: gpu.RGBA8, Kind: gpu.TextureArray, Width: 2, Height: 1, Layers: 2, Target: true})
	second.Write(0, 0, texels("GG"))
	adding := r.build(recipe{
		pixel: `layout(location = 0) out vec4 a; layout(location = 1) out vec4 b;
layout(location = 2) out vec4 c; layout(location = 3) out vec4 d;
void main() { a = vec4(1, 0, 0, 1); b = vec4(1, 0, 1, 1); c = vec4(0, 1, 1, 1); d = vec4(0, 1, 0, 1); }`,
		state: gpu.PipelineState{
			Blend:  gpu.Blend{SrcColor: gpu.One, DstColor: gpu.One, SrcAlpha: gpu.One},
			Target: gpu.Target{Color: gpu.RGBA8, MoreColors: [...]gpu.Format{gpu.RGBA8SRGB, gpu.RGBA8, gpu.RGBA8}},
		},
	})
	r.pass(&gpu.Pass{Color: first.Texture, LoadColor: gpu.Clear, MoreColors: [...]gpu.Attachment{
		{Texture: second.Texture},
		{Texture: layers.Texture, Layer: 1, Load: gpu.Clear, Clear: red},
		{Texture: layers.Texture, Load: gpu.Clear},
	}}, draw{pipeline: adding, mesh: r.quad(-1, -1, 0, 1)})
	r.pass(&gpu.Pass{Color: first.Texture}, draw{pipeline: r.build(recipe{}), color: blue, mesh: r.quad(0, -1, 1, 1)})
	r.expect("the first, drawn to again alone", first, "RB")
	r.expect("the second, kept", r.show(second, nearest, "sampler2D", "texture(image, uv)", 2), "WG")
	r.expect("two layers of one texture", layers, "G.", "WR")
}

func testDepthTextures(r *rig) {
	r.needs(gpu.DepthTextures | gpu.Stencil)
	for _, target := range []gpu.Target{{Depth: gpu.Depth32F}, {Depth: gpu.Depth32FStencil8}, {Depth: gpu.Depth32F, Samples: 4}} {
		depth := r.image(gpu.TextureDesc{Format: target.Depth, Width: 2, Height: 1, Samples: int(target.Samples), Target: true})
		caster := r.build(recipe{pixel: "void main() {}", state: gpu.PipelineState{Target: target}})
		r.pass(&gpu.Pass{Depth: depth.Texture, LoadDepth: gpu.Clear, ClearDepth: 0.8, LoadStencil: gpu.Clear, ClearStencil: 7},
			draw{pipeline: caster, depth: 0.4, mesh: r.quad(-1, -1, 0, 1)})
		uniformType := "sampler2D"
		if target.Samples > 1 {
			uniformType = "sampler2DMS"
		}
		r.expectNear(fmt.Sprintf("%+v", target), r.show(depth, nearest, uniformType, "vec4(texelFetch(image, ivec2(x, 0), 0).r, 0, 0, 0)", 2),
			102, 0, 0, 0, 204, 0, 0, 0)
	}
}

// stencilRig is one pixel with a stencil.
type stencilRig struct {
	*rig
	color, depth image
	program      gpu.Program
}

func newStencilRig(r *rig) stencilRig {
	r.needs(gpu.Stencil)
	program, _, err := recipe{}.link(r.dev.SerialCompiler())
	r.must(err)
	r.made = append(r.made, program)
	return stencilRig{r, r.target(gpu.RGBA8, 1, 1), r.target(gpu.Depth32FStencil8, 1, 1), program}
}

func (s stencilRig) pipeline(state gpu.StencilState) *pipeline {
	return s.join(recipe{state: gpu.PipelineState{Stencil: state, Target: gpu.Target{Color: gpu.RGBA8, Depth: gpu.Depth32FStencil8}}}, s.program)
}

// over draws red on a stencil that holds stored, and a depth of one half.
func (s stencilRig) over(stored, reference uint8, d draw) {
	d.color = red
	s.pass(&gpu.Pass{
		Color: s.color.Texture, LoadColor: gpu.Clear, Depth: s.depth.Texture, LoadDepth: gpu.Clear, ClearDepth: 0.5,
		LoadStencil: gpu.Clear, ClearStencil: stored, StencilReference: reference,
	}, d)
}

func testStencilTests(r *rig) {
	s := newStencilRig(r)
	for compare, want := range map[gpu.Compare]string{
		gpu.Less: "R..", gpu.LessEqual: "RR.", gpu.Equal: ".R.", gpu.GreaterEqual: ".RR", gpu.Greater: "..R",
		gpu.NotEqual: "R.R", gpu.Always: "RRR", gpu.Never: "...",
	} {
		p := s.pipeline(gpu.StencilState{Front: gpu.StencilFace{Compare: compare}, ReadMask: 0x0f})
		for i := range want {
			s.over(0x85, uint8(0x44+i), draw{pipeline: p})
			r.expect(fmt.Sprintf("compare %d of %d with 5", compare, 4+i), s.color, want[i:i+1])
		}
	}
	s.over(1, 2, draw{pipeline: s.pipeline(gpu.StencilState{})})
	r.expect("the zero state is off", s.color, "R")

	never := r.build(recipe{state: gpu.PipelineState{Stencil: gpu.StencilState{Front: gpu.StencilFace{Compare: gpu.Never}}}})
	r.pass(s.color.clearing(), draw{pipeline: never, color: green})
	r.expect("no stencil, no test", s.color, "G")
}

func testStencilOperations(r *rig) {
	s := newStencilRig(r)
	equal := s.pipeline(gpu.StencilState{Front: gpu.StencilFace{Compare: gpu.Equal}, ReadMask: 0xff})
	holds := func(what string, want uint8) {
		r.pass(&gpu.Pass{Color: s.color.Texture, LoadColor: gpu.Clear, Depth: s.depth.Texture, StencilReference: want, DiscardStencil: true},
			draw{pipeline: equal, color: green})
		r.expect(fmt.Sprint(what, " leaves ", want), s.color, "G")
	}
	for op, results := range map[gpu.StencilOp]map[uint8]uint8{
		gpu.StencilKeep: {5: 5}, gpu.StencilZero: {5: 0}, gpu.StencilReplace: {5: 9}, gpu.StencilInvert: {5: 250},
		gpu.StencilIncrement: {5: 6, 255: 255}, gpu.StencilIncrementWrap: {5: 6, 255: 0},
		gpu.StencilDecrement: {5: 4, 0: 0}, gpu.StencilDecrementWrap: {5: 4, 0: 255},
	} {
		p := s.pipeline(gpu.StencilState{Front: gpu.StencilFace{Compare: gpu.Always, Pass: op}, WriteMask: 0xff})
		for stored, want := range results {
			s.over(stored, 9, draw{pipeline: p})
			holds(fmt.Sprint("operation ", op), want)
		}
	}

	p := s.pipeline(gpu.StencilState{
		Front:    gpu.StencilFace{Compare: gpu.Equal, Fail: gpu.StencilZero, DepthFail: gpu.StencilDecrement, Pass: gpu.StencilIncrement},
		Back:     gpu.StencilFace{Compare: gpu.Always, Pass: gpu.StencilInvert},
		ReadMask: 0xff, WriteMask: 0x0f,
	})
	s.over(0x35, 0, draw{pipeline: p})
	holds("failing, through a mask,", 0x30)
	s.over(0x35, 0x35, draw{pipeline: p, depth: 0.75})
	holds("failing the depth test", 0x34)
	s.over(0x35, 0x35, draw{pipeline: p, raster: gpu.Raster{Cull: gpu.CullNone, Mirrored: true}})
	holds("a back face", 0x3a)
}

// A name shows only in a debugger, and must change nothing else, whatever it holds.
func testNames(r *rig) {
	namer, ok := r.dev.(gpu.Namer)
	if !ok {
		r.Skip("the device takes no names")
	}
	target, mesh, flat := r.target(gpu.RGBA8, 1, 1), r.quad(-1, -1, 1, 1), r.build(recipe{})
	for _, name := range []string{"plain", "", "%s \x00 naïve", fmt.Sprintf("%5000s", "long")} {
		namer.NameTexture(target.Texture, name)
		namer.NameBuffer(mesh.Vertices, name)
		pass := target.clearing()
		pass.Name = name
		r.pass(pass, draw{pipeline: flat, color: mgl32.Vec4{1, 1, 1, 1}, mesh: mesh})
		r.expect("a named pass", target, "W")
	}
}
