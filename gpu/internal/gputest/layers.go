package gputest

import (
	"bytes"
	"fmt"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

// show draws an expression of one texture, named image, to a row of pixels numbered x.
func (r *rig) show(source image, sampler gpu.Sampler, uniformType, expression string, width int) image {
	r.Helper()
	p, target := sampling(source, sampler, ""), r.target(gpu.RGBA8, width, 1)
	p.pixel = pixelShader("uniform "+uniformType+" image;\n#define x int(gl_FragCoord.x)", expression)
	pass := target.clearing()
	pass.Reads = []gpu.Texture{source.Texture}
	r.pass(pass, draw{pipeline: r.build(p), textures: []image{source}})
	return target
}

func testArrayTextures(r *rig) {
	r.needs(gpu.ArrayTextures)
	array := r.image(gpu.TextureDesc{Format: gpu.RGBA8SRGB, Kind: gpu.TextureArray, Width: 1, Height: 2, Layers: 3, Levels: 2})
	array.Write(0, 0, texels("R", "G", "B"))
	array.Write(0, 3, texels("W", "G", "R")) // from the middle of a layer into the next
	array.Write(1, 0, texels("W", "R", "B"))
	r.expect("read back", array, "R", "G", "B", "W", "G", "R")
	const everyTexel = "textureLod(image, vec3(0.5, x % 2 * 0.5 + 0.25, x < 6 ? x / 2 : x - 6), x / 6)"
	r.expect("both levels", r.show(array, gpu.Sampler{}, "sampler2DArray", everyTexel, 9), "RGBWGRWRB")

	for _, layers := range []int{1, gpu.MaxLayers} {
		array := r.image(gpu.TextureDesc{Format: gpu.RGBA8, Kind: gpu.TextureArray, Width: 1, Height: 1, Layers: layers})
		array.Write(0, layers-1, texels("G"))
		r.expect(fmt.Sprint("the last layer of ", layers), r.show(array, nearest, "sampler2DArray", "texture(image, vec3(uv, 999))", 1), "G")
	}
}

func testCubeTextures(r *rig) {
	r.needs(gpu.CubeTextures)
	cube := r.image(gpu.TextureDesc{Format: gpu.RGBA8, Kind: gpu.TextureCube, Width: 2, Height: 2, Levels: 2, Target: true})
	for face, letter := range "RGBW.R" {
		cube.Write(0, 2*face, bytes.Repeat(palette[letter], 4))
	}
	cube.Write(1, 0, texels("W.RGBB"))
	const faces = "textureLod(image, mat3(1)[x % 6 / 2] * (1 - x % 2 * 2), x / 6)"
	r.expect("each face of each level", r.show(cube, gpu.Sampler{}, "samplerCube", faces, 12), "RGBW.RW.RGBB")
	r.expectNear("filtering crosses from +X to +Z",
		r.show(cube, gpu.Sampler{}, "samplerCube", "textureLod(image, vec3(1, 0, 1), 0)", 1), 128, 0, 0, 128)

	// Row 0 of the +Z face is towards +Y, and column 0 towards -X.
	r.pass(&gpu.Pass{Color: cube.Texture, ColorLayer: 4}, draw{pipeline: r.build(recipe{}), color: green, mesh: r.quad(-1, 0, 0, 1)})
	const quarters = "textureLod(image, vec3(x % 2 - 0.5, 0.5 - x / 2, 1), 0)"
	r.expect("a face that was drawn to", r.show(cube, nearest, "samplerCube", quarters, 4), "G...")
	r.expect("read back", cube, "RR", "RR", "GG", "GG", "BB", "BB", "WW", "WW", "G.", "..", "RR", "RR")
}

func testDrawingToLevelsAndLayers(r *rig) {
	r.needs(gpu.ArrayTextures | gpu.MultipleTargets | gpu.DepthTextures)
	color := r.image(gpu.TextureDesc{Format: gpu.RGBA8, Kind: gpu.TextureArray, Width: 4, Height: 1, Layers: 2, Levels: 2, Target: true})
	depth := r.image(gpu.TextureDesc{Format: gpu.Depth32F, Kind: gpu.TextureArray, Width: 2, Height: 1, Layers: 2, Target: true})
	color.Write(0, 0, texels("WWWW", "WWWW"))
	p := r.build(recipe{state: gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA8, Depth: gpu.Depth32F}}})
	for layer, tint := range []mgl32.Vec4{red, green} {
		r.pass(&gpu.Pass{
			Color: color.Texture, ColorLevel: 1, ColorLayer: layer, LoadColor: gpu.Clear, ClearColor: blue,
			Depth: depth.Texture, DepthLayer: 1 - layer, LoadDepth: gpu.Clear, ClearDepth: 1,
		}, draw{pipeline: p, color: tint, depth: 0.2 + 0.4*float32(layer), mesh: r.quad(-1, -1, 0, 1)})
	}
	r.expect("level 0", color, "WWWW", "WWWW")
	r.expect("level 1", r.show(color, gpu.Sampler{}, "sampler2DArray", "texelFetch(image, ivec3(x % 2, 0, x / 2), 1)", 4), "RBGB")
	r.expectNear("depths", r.show(depth, nearest, "sampler2DArray", "vec4(texture(image, vec3(0.25, 0, x)).r, 0, 0, 0)", 2),
		153, 0, 0, 0, 51, 0, 0, 0)
	r.expect("compared", r.show(depth, gpu.Sampler{Compare: true}, "sampler2DArrayShadow", "vec4(texture(image, vec4(0.25, 0.5, x, 0.4)))", 2), "W.")
}
