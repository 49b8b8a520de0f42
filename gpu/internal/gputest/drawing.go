package gputest

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

func testCaps(r *rig) {
	caps := r.dev.Caps()
	if slices.Contains([]string{caps.Backend, caps.Device, caps.Driver, caps.Fingerprint, caps.CompilerFingerprint}, "") {
		r.Errorf("a name is missing: %+v", caps)
	}
	if caps.MaxTextureSize < 4096 || len(caps.SampleCounts) < 2 || caps.SampleCounts[0] != 1 || !slices.IsSorted(caps.SampleCounts) {
		r.Errorf("limits: %+v", caps)
	}
	if caps.SupportsMultithreadedShaderCompilation != (caps.SerialReason == "") {
		r.Errorf("a serial device, and no other, gives a reason: %+v", caps)
	}
}

func testClearAndLoad(r *rig) {
	target, flat := r.target(gpu.RGBA8, 3, 1), r.build(recipe{})
	r.pass(&gpu.Pass{Color: target.Texture, LoadColor: gpu.Clear, ClearColor: blue})
	r.expect("clear", target, "BBB")
	r.nextBatch()
	r.pass(&gpu.Pass{Color: target.Texture}, draw{pipeline: flat, color: red, mesh: r.quad(-1, -1, -0.4, 1)})
	r.expect("keep", target, "RBB")
	r.pass(&gpu.Pass{Color: target.Texture, DiscardColor: true}, draw{pipeline: flat, color: red})
	r.pass(&gpu.Pass{Color: target.Texture, LoadColor: gpu.DontCare}, draw{pipeline: flat, color: green})
	r.expect("don't care", target, "GGG")

	r.must(r.dev.End())
	r.must(r.dev.Present(nil, false)) // with no window it does nothing
	r.must(r.dev.Begin())
}

func testOrientation(r *rig) {
	drawn, copied := r.target(gpu.RGBA8, 2, 2), r.target(gpu.RGBA8, 2, 2)
	r.pass(drawn.clearing(), draw{pipeline: r.build(recipe{}), color: red, mesh: r.quad(-1, 0, 0, 1)})
	r.expect("+Y is up", drawn, "R.", "..")

	show := r.build(sampling(drawn, nearest, "uv"))
	pass := copied.clearing()
	pass.Reads = []gpu.Texture{drawn.Texture}
	r.pass(pass, draw{pipeline: show, textures: []image{drawn}})
	r.expect("v = 0 is the top of a target", copied, "R.", "..")

	uploaded := r.painted("RG", "RR")
	uploaded.Write(0, 1, texels("BW"))
	r.pass(copied.clearing(), draw{pipeline: show, textures: []image{uploaded}})
	r.expect("v = 0 is the first row written", copied, "RG", "BW")

	fragCoord := r.build(recipe{pixel: pixelShader("", "vec4(floor(gl_FragCoord.xy), dFdy(uv.y) * 2.0, 1.0)")})
	r.pass(copied.clearing(), draw{pipeline: fragCoord})
	r.expectNear("gl_FragCoord and dFdy go down", copied, 0, 0, 255, 255, 255, 0, 255, 255, 0, 255, 255, 255, 255, 255, 255, 255)
}

func testWinding(r *rig) {
	target := r.target(gpu.RGBA8, 2, 1)
	facing := r.build(recipe{pixel: pixelShader("", "gl_FrontFacing ? vec4(0, 1, 0, 1) : vec4(1, 0, 0, 1)")})
	counterClockwise, clockwise := r.quad(-1, -1, 0, 1), r.quad(1, -1, 0, 1)
	for _, c := range []struct {
		raster gpu.Raster
		want   string
	}{
		{gpu.Raster{}, "G."},
		{gpu.Raster{Cull: gpu.CullNone}, "GR"},
		{gpu.Raster{Cull: gpu.CullFront}, ".R"},
		{gpu.Raster{Mirrored: true}, ".G"},
		{gpu.Raster{Mirrored: true, Cull: gpu.CullNone}, "RG"},
		{gpu.Raster{Mirrored: true, Cull: gpu.CullFront}, "R."},
	} {
		r.pass(target.clearing(),
			draw{pipeline: facing, mesh: counterClockwise, raster: c.raster},
			draw{pipeline: facing, mesh: clockwise, raster: c.raster})
		r.expect(fmt.Sprintf("%+v", c.raster), target, c.want)
	}

	// A pass starts with the zero Raster, and can change it between draws.
	instances, material := r.instances(moved(0, 0, 0)), r.uniforms(red)
	r.dev.BeginPass(target.clearing())
	r.dev.BindPipeline(facing.Pipeline)
	r.dev.BindUniforms(gpu.MaterialBlock, material)
	r.dev.BindMesh(counterClockwise)
	r.dev.Draw(instances, 0, 1)
	r.dev.SetRaster(gpu.Raster{Mirrored: true})
	r.dev.BindMesh(clockwise)
	r.dev.Draw(instances, 0, 1)
	r.dev.EndPass()
	r.expect("mirrored and not, in one pass", target, "GG")
}

func testViewport(r *rig) {
	target, flat := r.target(gpu.RGBA8, 4, 4), r.build(recipe{})
	oversized, instances, material := r.quad(-3, -3, 3, 3), r.instances(moved(0, 0, 0)), r.uniforms(red)
	r.dev.BeginPass(target.clearing())
	r.dev.SetViewport(1, 0, 2, 1)
	r.dev.BindPipeline(flat.Pipeline)
	r.dev.BindUniforms(gpu.MaterialBlock, material)
	r.dev.BindMesh(oversized)
	r.dev.Draw(instances, 0, 1)
	r.dev.EndPass()
	r.pass(&gpu.Pass{Color: target.Texture}, draw{pipeline: flat, color: green, mesh: r.quad(0, -1, 1, -0.5)})
	r.expect("a viewport, then the whole target", target, ".RR.", "....", "....", "..GG")
}

func testDepthRange(r *rig) {
	target := r.target(gpu.RGBA8, 1, 1)
	showDepth := r.build(recipe{pixel: pixelShader("", "vec4(gl_FragCoord.z, 0, 0, 1)")})
	for depth, want := range map[float32][]byte{
		-0.1: {0, 0, 0, 0}, 0: {0, 0, 0, 255}, 0.25: {64, 0, 0, 255}, 0.99: {252, 0, 0, 255}, 1.1: {0, 0, 0, 0},
	} {
		r.pass(target.clearing(), draw{pipeline: showDepth, depth: depth})
		r.expectNear(fmt.Sprint("depth ", depth), target, want...)
	}
}

func testDepthState(r *rig) {
	color, depth := r.target(gpu.RGBA8, 4, 1), r.target(gpu.Depth32F, 4, 1)
	withDepth := func(state gpu.Depth) *pipeline {
		return r.build(recipe{state: gpu.PipelineState{Depth: state, Target: gpu.Target{Color: gpu.RGBA8, Depth: gpu.Depth32F}}})
	}
	pass := &gpu.Pass{Color: color.Texture, Depth: depth.Texture, LoadColor: gpu.Clear, LoadDepth: gpu.Clear, ClearDepth: 0.5}
	for compare, want := range map[gpu.Compare]string{
		gpu.Less: "R...", gpu.LessEqual: "RG..", gpu.Equal: ".G..", gpu.GreaterEqual: ".GB.", gpu.Greater: "..B.", gpu.Always: "RGB.",
	} {
		p := withDepth(gpu.Depth{Compare: compare})
		r.pass(pass,
			draw{pipeline: p, color: red, depth: 0.25, mesh: r.quad(-1, -1, -0.5, 1)},
			draw{pipeline: p, color: green, depth: 0.5, mesh: r.quad(-0.5, -1, 0, 1)},
			draw{pipeline: p, color: blue, depth: 0.75, mesh: r.quad(0, -1, 0.5, 1)})
		r.expect(fmt.Sprint("compare ", compare), color, want)
	}

	writes, reads := withDepth(gpu.Depth{}), withDepth(gpu.Depth{ReadOnly: true})
	r.pass(pass,
		draw{pipeline: writes, color: red, depth: 0.1, mesh: r.quad(-1, -1, 0, 1)},
		draw{pipeline: reads, color: green, depth: 0.1, mesh: r.quad(0, -1, 1, 1)})
	r.pass(&gpu.Pass{Color: color.Texture, Depth: depth.Texture}, draw{pipeline: reads, color: blue, depth: 0.2})
	r.expect("only one draw wrote depth", color, "RRBB")
	r.pass(pass, draw{pipeline: reads, color: green, depth: 0.2})
	r.expect("a clear after a read-only draw", color, "GGGG")

	never := r.build(recipe{state: gpu.PipelineState{Depth: gpu.Depth{Compare: gpu.Greater}}})
	r.pass(color.clearing(), draw{pipeline: never, color: red})
	r.expect("no depth attachment, no test", color, "RRRR")
}

func testBlending(r *rig) {
	source, destination := mgl32.Vec4{0.4, 0.2, 0.1, 0.25}, mgl32.Vec4{0.2, 0.4, 0.6, 0.6}
	weight := func(f gpu.Factor, channel int) float32 {
		return [...]float32{
			gpu.Zero: 0, gpu.One: 1,
			gpu.SrcAlpha: source[3], gpu.OneMinusSrcAlpha: 1 - source[3],
			gpu.SrcColor: source[channel], gpu.OneMinusSrcColor: 1 - source[channel],
			gpu.DstAlpha: destination[3], gpu.OneMinusDstAlpha: 1 - destination[3],
			gpu.DstColor: destination[channel], gpu.OneMinusDstColor: 1 - destination[channel],
		}[f]
	}
	target := r.target(gpu.RGBA8, 1, 1)
	pass := &gpu.Pass{Color: target.Texture, LoadColor: gpu.Clear, ClearColor: destination}
	const factors = gpu.OneMinusDstColor + 1
	for f := range factors {
		blend := gpu.Blend{SrcColor: f, DstColor: (f + 1) % factors, SrcAlpha: (f + 3) % factors, DstAlpha: (f + 6) % factors}
		r.pass(pass, draw{pipeline: r.build(recipe{state: gpu.PipelineState{Blend: blend}}), color: source})
		var want []byte
		for channel := range 4 {
			src, dst := blend.SrcColor, blend.DstColor
			if channel == 3 {
				src, dst = blend.SrcAlpha, blend.DstAlpha
			}
			sum := source[channel]*weight(src, channel) + destination[channel]*weight(dst, channel)
			want = append(want, byte(math.Round(255*float64(min(sum, 1)))))
		}
		r.expectNear(fmt.Sprintf("%+v", blend), target, want...)
	}
	r.pass(pass, draw{pipeline: r.build(recipe{}), color: source})
	r.expectNear("no blending", target, 102, 51, 26, 64)
}

func testLinesAndPoints(r *rig) {
	target := r.target(gpu.RGBA8, 4, 4)
	at := func(x, y float32) gpu.Vertex { return gpu.Vertex{Position: mgl32.Vec3{x, y, 0.5}} }
	lines := r.build(recipe{state: gpu.PipelineState{Topology: gpu.Lines}})
	points := r.build(recipe{state: gpu.PipelineState{Topology: gpu.Points}})
	r.pass(target.clearing(),
		draw{pipeline: lines, color: red, mesh: r.mesh([]gpu.Vertex{at(-1, 0.75), at(1, 0.75)}, 0, 1)},
		draw{pipeline: points, color: green, mesh: r.mesh([]gpu.Vertex{at(-0.75, -0.75), at(0.25, -0.25)}, 0, 1)})
	r.expect("a line and two points", target, "RRRR", "....", "..G.", "G...")
}

func testWireframe(r *rig) {
	target := r.target(gpu.RGBA8, 8, 8)
	wire := r.build(recipe{state: gpu.PipelineState{Wireframe: true}})
	r.pass(target.clearing(), draw{pipeline: wire, color: red, mesh: r.mesh(corners(-0.875, -0.875, 0.875, 0.875), 0, 1, 2)})
	if rows := r.letters(target); !r.blind && (rows[7][4] != 'R' || rows[4][7] != 'R' || rows[5][5] != '.') {
		r.Errorf("want edges and no inside, got %q", rows)
	}
	r.pass(target.clearing(), draw{pipeline: r.build(recipe{}), color: red})
	if rows := r.letters(target); !r.blind && rows[5] != "RRRRRRRR" {
		r.Errorf("want the next pipeline filled, got %q", rows)
	}
}

func testInstancing(r *rig) {
	target, flat := r.target(gpu.RGBA8, 4, 1), r.build(recipe{})
	column, reds, greens := r.quad(-1, -1, -0.5, 1), r.uniforms(red), r.uniforms(green)
	instances := r.instances(moved(0, 0, 0), moved(0.5, 0, 0), moved(1, 0, 0), moved(1.5, 0, 0))
	r.dev.BeginPass(target.clearing())
	r.dev.BindPipeline(flat.Pipeline)
	r.dev.BindMesh(column)
	r.dev.BindUniforms(gpu.MaterialBlock, reds)
	r.dev.Draw(instances, 2, 2)
	r.dev.Draw(instances, 1, 0)
	r.dev.BindUniforms(gpu.MaterialBlock, greens)
	r.dev.Draw(instances, 0, 1)
	r.dev.EndPass()
	r.expect("instances 2 and 3, then 0", target, "G.RR")
}

// testLayouts draws green where every attribute arrives intact.
func testLayouts(r *rig) {
	vertices := corners(-1, -1, -0.5, 1)
	for i := range vertices {
		vertices[i].Normal, vertices[i].Tangent = mgl32.Vec3{1, 2, 3}, mgl32.Vec4{4, 5, 6, 7}
	}
	mesh := r.mesh(vertices, 0, 1, 2, 0, 2, 3)
	extra := gpu.VertexExtra{Color: mgl32.Vec4{8, 9, 10, 11}, UV: [3]mgl32.Vec2{{12, 13}, {14, 15}, {16, 17}}}
	skin := gpu.VertexSkin{Joints: [4]uint16{18, 19, 20, 60000}, Weights: mgl32.Vec4{21, 22, 23, 24}}
	mesh.Extras = r.buffer(gpu.VertexBuffer, gpu.Bytes(slices.Repeat([]gpu.VertexExtra{extra}, 4)))
	mesh.Skin = r.buffer(gpu.VertexBuffer, gpu.Bytes(slices.Repeat([]gpu.VertexSkin{skin}, 4)))

	var pipelines []*pipeline
	for layout := range gpu.Layouts {
		inputs := "layout(location = 1) in vec3 normal; layout(location = 2) in vec4 tangent;\n"
		intact := "normal == vec3(1, 2, 3) && tangent == vec4(4, 5, 6, 7)"
		if layout&gpu.WithExtra != 0 {
			inputs += "layout(location = 7) in vec4 tone; layout(location = 8) in vec4 uv12; layout(location = 9) in vec2 uv3;\n"
			intact += " && tone == vec4(8, 9, 10, 11) && uv12 == vec4(12, 13, 14, 15) && uv3 == vec2(16, 17)"
		}
		if layout&gpu.WithSkin != 0 {
			inputs += "layout(location = 10) in uvec4 joints; layout(location = 11) in vec4 weights;\n"
			intact += " && joints == uvec4(18, 19, 20, 60000) && weights == vec4(21, 22, 23, 24)"
		}
		pipelines = append(pipelines, r.build(recipe{
			vertex: vertexInputs + inputs + "layout(location = 0) out vec2 uv;\n" +
				"void main() { uv = " + intact + " ? vec2(0, 1) : vec2(1, 0); gl_Position = kilnClip(placed()); }",
			pixel: pixelShader("", "vec4(uv, 0, 1)"),
			state: gpu.PipelineState{Layout: layout},
		}))
	}

	target, material := r.target(gpu.RGBA8, 4, 1), r.uniforms(red)
	instances := r.instances(moved(0, 0, 0), moved(0.5, 0, 0), moved(1, 0, 0), moved(1.5, 0, 0))
	r.dev.BeginPass(target.clearing())
	for i, p := range pipelines {
		r.dev.BindPipeline(p.Pipeline)
		if i == 0 { // a change of pipeline keeps the bindings
			r.dev.BindUniforms(gpu.MaterialBlock, material)
			r.dev.BindMesh(mesh)
		}
		r.dev.Draw(instances, i, 1)
	}
	r.dev.EndPass()
	r.expect("one column for each layout", target, "GGGG")
}

// testWriteOrder rewrites every kind of resource between two passes of one batch.
func testWriteOrder(r *rig) {
	target, source := r.target(gpu.RGBA8, 4, 1), r.painted("W")
	tinted := sampling(source, nearest, "uv")
	tinted.pixel = pixelShader("uniform sampler2D image;", "tint * texture(image, uv)")
	p, mesh := r.build(tinted), r.quad(-1, -1, -0.5, 1)
	material, instances := r.uniforms(red), r.instances(moved(9, 9, 0), moved(0, 0, 0))
	encode := func(load gpu.Load) {
		r.dev.BeginPass(&gpu.Pass{Color: target.Texture, LoadColor: load})
		r.dev.BindPipeline(p.Pipeline)
		r.dev.BindUniforms(gpu.MaterialBlock, material)
		r.dev.BindTexture(0, source.Texture, nearest)
		r.dev.BindMesh(mesh)
		r.dev.Draw(instances, 1, 1)
		r.dev.EndPass()
	}
	encode(gpu.Clear)

	// This array shares an allocation with a pointer, which cgo must not mind.
	block := &struct {
		owner *rig
		tint  [1]mgl32.Vec4
	}{r, [1]mgl32.Vec4{{0, 1, 1, 1}}}
	material.Write(0, gpu.Bytes(block.tint[:]))
	block.tint[0] = red // Write has copied it
	source.Write(0, 0, texels("G"))
	instances.Write(gpu.InstanceStream.Stride(), gpu.Bytes([]gpu.Instance{moved(0.5, 0, 0)}))
	encode(gpu.Keep)

	r.nextBatch()
	source.Write(0, 0, texels("B"))
	mesh.Vertices.Write(0, gpu.Bytes(corners(0, -1, 0.5, 1)))
	encode(gpu.Keep)
	r.expect("each pass sees the writes before it", target, "RG.B")
}
