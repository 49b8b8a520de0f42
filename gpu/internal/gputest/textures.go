package gputest

import (
	"bytes"
	"fmt"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

func testSRGB(r *rig) {
	encoded, linear := r.target(gpu.RGBA8SRGB, 1, 1), r.target(gpu.RGBA8, 1, 1)
	pass := &gpu.Pass{Color: encoded.Texture, LoadColor: gpu.Clear, ClearColor: [4]float32{0.5, 0.2, 0, 0.5}}
	r.pass(pass)
	r.expectNear("a clear is encoded, but for alpha", encoded, 188, 124, 0, 128)

	add := gpu.Blend{SrcColor: gpu.One, DstColor: gpu.One, SrcAlpha: gpu.One, DstAlpha: gpu.One}
	adding := r.build(recipe{state: gpu.PipelineState{Blend: add, Target: gpu.Target{Color: gpu.RGBA8SRGB}}})
	r.pass(pass, draw{pipeline: adding, color: mgl32.Vec4{0, 0.3, 0.2, 0}})
	r.expectNear("blending is linear", encoded, 188, 188, 124, 128)

	uploaded := r.image(gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: 1, Height: 1})
	uploaded.Write(0, 0, []byte{188, 124, 0, 188})
	r.pass(linear.clearing(), draw{pipeline: r.build(sampling(uploaded, nearest, "uv")), textures: []image{uploaded}})
	r.expectNear("sampling decodes", linear, 128, 51, 0, 188)
}

func testFloatTextures(r *rig) {
	const one, two, half, minusFour = 0x3c00, 0x4000, 0x3800, 0xc400
	halves := r.image(gpu.TextureDesc{Format: gpu.RGBA16F, Width: 1, Height: 1})
	halves.Write(0, 0, gpu.Bytes([]uint16{two, one, one, two}))
	floats := r.image(gpu.TextureDesc{Format: gpu.RGBA32F, Width: 3, Height: 1})
	floats.Write(0, 0, gpu.Bytes([]mgl32.Vec4{{}, {}, {1, 0.5, -4, 0.5}}))

	// The vertex stage reads a texture too, as it does to skin.
	target := r.target(gpu.RGBA16F, 1, 1)
	p := r.build(recipe{
		vertex: vertexInputs + `uniform sampler2D floats;
layout(location = 0) out vec2 uv;
void main() { uv = texelFetch(floats, ivec2(2, 0), 0).xy; gl_Position = kilnClip(placed()); }`,
		pixel: pixelShader("uniform sampler2D halves; uniform sampler2D floats;",
			"texture(halves, uv) * vec4(uv, texelFetch(floats, ivec2(2, 0), 0).zw)"),
		state: gpu.PipelineState{
			Target:   gpu.Target{Color: gpu.RGBA16F},
			Textures: []gpu.TextureSlot{halves.slot("halves", gpu.Sampler{}), floats.slot("floats", nearest)},
		},
	})
	r.pass(target.clearing(), draw{pipeline: p, textures: []image{halves, floats}})
	r.expectBytes("a product of both", r.read(target), gpu.Bytes([]uint16{two, half, minusFour, one}))
}

func testWrapAndFilter(r *rig) {
	row, column := r.painted("RG"), r.painted("R", "G")
	target := r.target(gpu.RGBA8, 6, 1)
	for wrap, want := range map[gpu.Wrap]string{gpu.Repeat: "RGRGRG", gpu.Clamp: "RRRGGG", gpu.Mirror: "GRRGGR"} {
		across, down := nearest, nearest
		across.WrapU, down.WrapV = wrap, wrap
		r.pass(target.clearing(), draw{pipeline: r.build(sampling(row, across, "3.0 * uv - 1.0")), textures: []image{row}})
		r.expect(fmt.Sprint("WrapU ", wrap), target, want)
		r.pass(target.clearing(), draw{pipeline: r.build(sampling(column, down, "3.0 * uv.yx - 1.0")), textures: []image{column}})
		r.expect(fmt.Sprint("WrapV ", wrap), target, want)
	}

	// Both read a quarter of the way from the red texel to the green.
	const magnified, minified = "vec2(0.375 + 0.01 * (uv.x - 0.5), 0.5)", "vec2(0.375 + 4.0 * (uv.x - 0.5), 0.5)"
	blended, picked := []byte{191, 64, 0, 255}, palette['R']
	pixel := r.target(gpu.RGBA8, 1, 1)
	for _, c := range []struct {
		sampler     gpu.Sampler
		coordinates string
		want        []byte
	}{
		{gpu.Sampler{Min: gpu.Nearest}, magnified, blended},
		{gpu.Sampler{Min: gpu.Nearest}, minified, picked},
		{gpu.Sampler{Mag: gpu.Nearest}, magnified, picked},
		{gpu.Sampler{Mag: gpu.Nearest}, minified, blended},
	} {
		r.pass(pixel.clearing(), draw{pipeline: r.build(sampling(row, c.sampler, c.coordinates)), textures: []image{row}})
		r.expectNear(fmt.Sprintf("%+v at %s", c.sampler, c.coordinates), pixel, c.want...)
	}
}

func (r *rig) samplingLevel(source image, sampler gpu.Sampler) *pipeline {
	r.Helper()
	p := sampling(source, sampler, "")
	p.pixel = pixelShader("uniform sampler2D image;", "textureLod(image, uv, tint.x)")
	return r.build(p)
}

func testMipmaps(r *rig) {
	// The sides are odd, and the chain stops short of 1x1.
	source := r.image(gpu.TextureDesc{Format: gpu.RGBA8, Width: 9, Height: 3, Levels: 3})
	source.Write(0, 0, bytes.Repeat(palette['R'], 9*3))
	source.Write(1, 0, texels("GGGG"))
	source.Write(2, 0, texels("BB"))
	target := r.target(gpu.RGBA8, 1, 1)
	for _, c := range []struct {
		mip   gpu.Filter
		level float32
		want  []byte
	}{
		{gpu.Linear, 0.5, []byte{128, 128, 0, 255}},
		{gpu.Linear, 8, palette['B']},
		{gpu.Nearest, 0.8, palette['G']},
		{gpu.NoMipmaps, 2, palette['R']},
	} {
		p := r.samplingLevel(source, gpu.Sampler{Mip: c.mip})
		r.pass(target.clearing(), draw{pipeline: p, color: mgl32.Vec4{c.level}, textures: []image{source}})
		r.expectNear(fmt.Sprintf("mip filter %d at level %v", c.mip, c.level), target, c.want...)
	}
}

func testMultisampling(r *rig) {
	// The back end rounds each of these to a count that it has.
	for _, asked := range []int{2, 4} {
		color := r.image(gpu.TextureDesc{Format: gpu.RGBA16F, Width: 3, Height: 1, Samples: asked, Target: true})
		depth := r.texture(gpu.TextureDesc{Format: gpu.Depth32F, Width: 3, Height: 1, Samples: asked, Target: true})
		p := r.build(recipe{state: gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA16F, Depth: gpu.Depth32F, Samples: uint8(asked)}}})
		r.pass(&gpu.Pass{Color: color.Texture, Depth: depth, LoadColor: gpu.Clear, LoadDepth: gpu.Clear, ClearDepth: 1, DiscardDepth: true},
			draw{pipeline: p, color: red, depth: 0.2, mesh: r.quad(-1, -1, 0, 1)},
			draw{pipeline: p, color: blue, depth: 0.4})

		resolve := r.build(recipe{
			pixel: pixelShader(fmt.Sprintf(`uniform sampler2DMS image;
vec4 resolved() {
	vec4 sum = vec4(0);
	for (int i = 0; i < %[1]d; i++) sum += texelFetch(image, ivec2(gl_FragCoord.xy), i);
	return sum / %[1]d.0;
}`, r.dev.Caps().Samples(asked)), "resolved()"),
			state: gpu.PipelineState{Textures: []gpu.TextureSlot{color.slot("image", gpu.Sampler{})}},
		})
		target := r.target(gpu.RGBA8, 3, 1)
		pass := target.clearing()
		pass.Reads = []gpu.Texture{color.Texture}
		r.pass(pass, draw{pipeline: resolve, textures: []image{color}})
		r.expectNear(fmt.Sprint("an edge through a pixel, with samples: ", asked), target, 255, 0, 0, 255, 128, 0, 128, 255, 0, 0, 255, 255)
	}
}

func testShadows(r *rig) {
	shadowMap := r.target(gpu.Depth32F, 2, 2)
	caster := r.build(recipe{pixel: "void main() {}", state: gpu.PipelineState{Target: gpu.Target{Depth: gpu.Depth32F}}})
	r.pass(&gpu.Pass{Depth: shadowMap.Texture, LoadDepth: gpu.Clear, ClearDepth: 0.75},
		draw{pipeline: caster, depth: 0.25, mesh: r.quad(-1, 0, 0, 1)})

	receiver := r.build(recipe{
		pixel: pixelShader("uniform sampler2DShadow image;", "vec4(texture(image, vec3(uv, tint.x)))"),
		state: gpu.PipelineState{Textures: []gpu.TextureSlot{
			shadowMap.slot("image", gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Clamp, Compare: true}),
		}},
	})
	receive := func(target image, p *pipeline, reference float32) {
		pass := target.clearing()
		pass.Reads = []gpu.Texture{shadowMap.Texture}
		r.pass(pass, draw{pipeline: p, color: mgl32.Vec4{reference}, textures: []image{shadowMap}})
	}
	target, pixel := r.target(gpu.RGBA8, 2, 2), r.target(gpu.RGBA8, 1, 1)
	for reference, want := range map[float32][]string{0.25: {"WW", "WW"}, 0.5: {".W", "WW"}, 0.8: {"..", ".."}} {
		receive(target, receiver, reference)
		r.expect(fmt.Sprint("reference ", reference), target, want...)
	}
	receive(pixel, receiver, 0.5)
	r.expectNear("comparisons are filtered", pixel, 191, 191, 191, 191)

	raw := sampling(shadowMap, nearest, "")
	raw.pixel = pixelShader("uniform sampler2D image;", "texture(image, vec2(0.25)).rrrr")
	receive(pixel, r.build(raw), 0)
	r.expectNear("the stored depth", pixel, 64, 64, 64, 64)
}

func testCopyTexture(r *rig) {
	for _, format := range []gpu.Format{gpu.RGBA8, gpu.RGBA8SRGB, gpu.RGBA16F} {
		source, target := r.target(format, 1, 2), r.target(gpu.RGBA8, 1, 2)
		chain := r.image(gpu.TextureDesc{Format: format, Width: 2, Height: 4, Levels: 2})
		flat := r.build(recipe{state: gpu.PipelineState{Target: gpu.Target{Color: format}}})
		r.pass(source.clearing(), draw{pipeline: flat, color: mgl32.Vec4{0.2, 0, 1, 1}, mesh: r.quad(-1, 0, 1, 1)})
		r.dev.CopyTexture(chain.Texture, 1, source.Texture)
		r.pass(source.clearing())
		r.dev.CopyTexture(chain.Texture, 0, r.cleared(format, 2, 4))

		pass := target.clearing()
		pass.Reads = []gpu.Texture{chain.Texture}
		r.pass(pass, draw{pipeline: r.samplingLevel(chain, gpu.Sampler{}), color: mgl32.Vec4{1}, textures: []image{chain}})
		r.expectNear(fmt.Sprint("level 1 in format ", format), target, 51, 0, 255, 255, 0, 0, 0, 0)
	}
}

func (r *rig) cleared(format gpu.Format, width, height int) gpu.Texture {
	r.Helper()
	target := r.target(format, width, height)
	r.pass(target.clearing())
	return target.Texture
}

func testBadResources(r *rig) {
	for _, desc := range []gpu.TextureDesc{
		{Format: gpu.RGBA8, Width: 0, Height: 4},
		{Format: gpu.RGBA8, Width: 1, Height: r.dev.Caps().MaxTextureSize + 1},
		{Format: gpu.NoFormat, Width: 4, Height: 4},
		{Format: gpu.RGBA8, Width: 4, Height: 4, Levels: 4},
	} {
		if _, err := r.dev.NewTexture(desc); err == nil {
			r.Errorf("NewTexture(%+v) did not fail", desc)
		}
	}
	for _, size := range []int{-1, 1 << 60} {
		if _, err := r.dev.NewBuffer(gpu.VertexBuffer, size); err == nil {
			r.Errorf("NewBuffer(%d) did not fail", size)
		}
	}
	buffer, texture, target := r.uniforms(red), r.painted("RG"), r.target(gpu.RGBA8, 2, 2)
	r.pass(target.clearing())
	r.nextBatch()

	for what, misuse := range map[string]func(){
		"a write past a buffer's end":  func() { buffer.Write(8, make([]byte, 16)) },
		"a write past a texture's end": func() { texture.Write(0, 1, texels("RG")) },
		"a write to a missing level":   func() { texture.Write(1, 0, texels("R")) },
	} {
		misuse()
		if r.dev.End() == nil {
			r.Errorf("End did not report %s", what)
		}
		r.must(r.dev.Begin())
	}
	r.nextBatch() // an error does not outlast its batch
	if target.Read(make([]byte, 15)) == nil {
		r.Error("Read into too few bytes did not fail")
	}
}
