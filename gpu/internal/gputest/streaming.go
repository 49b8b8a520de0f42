package gputest

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

func testShortIndices(r *rig) {
	r.needs(gpu.ShortIndices)
	// 65535 is an index like any other, and restarts nothing.
	vertices := make([]gpu.Vertex, 1<<16)
	copy(vertices[len(vertices)-4:], corners(-1, -1, 0, 1))
	short := &gpu.Mesh{
		Vertices: r.buffer(gpu.VertexBuffer, gpu.Bytes(vertices)),
		Indices:  r.buffer(gpu.IndexBuffer, gpu.Bytes([]uint16{65532, 65533, 65534, 65532, 65534, 65535})), IndexCount: 6, ShortIndices: true,
	}
	target, flat := r.target(gpu.RGBA8, 4, 2), r.build(recipe{})
	r.pass(target.clearing(), draw{pipeline: flat, color: red, mesh: short}, draw{pipeline: flat, color: green, mesh: r.quad(0.5, -1, 1, 1)})
	r.expect("short indices, then long", target, "RR.G", "RR.G")
}

// testPerFrameBuffers refills each kind more often than any ring is long, and reads nothing until the end.
func testPerFrameBuffers(r *rig) {
	r.needs(gpu.PerFrameBuffers)
	const columns = 48
	target, flat := r.target(gpu.RGBA8, columns, 1), r.build(recipe{})
	material, instances := r.buffer(gpu.UniformBuffer|gpu.PerFrame, make([]byte, 16)), r.buffer(gpu.VertexBuffer|gpu.PerFrame, make([]byte, 96))
	mesh := &gpu.Mesh{
		Vertices: r.buffer(gpu.VertexBuffer|gpu.PerFrame, gpu.Bytes(make([]gpu.Vertex, 8))),
		Indices:  r.buffer(gpu.IndexBuffer|gpu.PerFrame, make([]byte, 24)), IndexCount: 6,
	}
	r.pass(target.clearing())
	for column := range columns {
		tint, x, first := gpu.Bytes([]mgl32.Vec4{[]mgl32.Vec4{red, green, blue}[column%3]}), float32(column)/columns, uint32(column%2*4)
		material.Write(0, tint[:8])
		material.Write(8, tint[8:]) // Only a draw ends a filling.
		instances.Write(48, gpu.Bytes([]gpu.Instance{moved(x, 0, 0)}))
		mesh.Vertices.Write(int(first)*gpu.VertexStream.Stride(), gpu.Bytes(corners(x-1, -1, x-1+2./columns, 1)))
		mesh.Indices.Write(0, gpu.Bytes([]uint32{first, first + 1, first + 2, first, first + 2, first + 3}))
		if column >= columns/2 && column%4 == 0 {
			r.nextBatch()
		}
		r.dev.BeginPass(&gpu.Pass{Color: target.Texture})
		r.dev.BindPipeline(flat.Pipeline)
		r.dev.BindUniforms(gpu.MaterialBlock, material)
		r.dev.BindMesh(mesh)
		r.dev.Draw(instances, 1, 1)
		r.dev.EndPass()
	}
	r.expect("each draw sees its own filling", target, strings.Repeat("RGB", columns/3))
}

func (r *rig) streamer() gpu.Streamer {
	r.needs(gpu.Streaming)
	return r.dev.(gpu.Streamer)
}

// uploader makes one between batches.
func (r *rig) uploader() gpu.Uploader {
	streamer := r.streamer()
	r.must(r.dev.End())
	uploader, err := streamer.NewUploader()
	r.must(r.dev.Begin())
	if err != nil {
		r.Skip(err)
	}
	return uploader
}

func testCopyLevel(r *rig) {
	streamer := r.streamer()
	small := r.image(gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: 2, Height: 2, Levels: 2})
	large := r.image(gpu.TextureDesc{Format: gpu.RGBA8SRGB, Kind: gpu.TextureArray, Width: 4, Height: 4, Levels: 3, Layers: 2})
	small.Write(0, 0, texels("RG", "BW"))
	small.Write(1, 0, texels("G"))
	for level := range 2 {
		streamer.CopyLevel(gpu.Level{Texture: large.Texture, Level: level + 1, Layer: 1}, gpu.Level{Texture: small.Texture, Level: level})
	}
	small.Write(0, 0, texels("..", ".."))
	const tail = "texelFetch(image, ivec3(x % 2, x / 2 % 2, 1), 1 + x / 4)"
	r.expect("two levels, into a layer", r.show(large, gpu.Sampler{}, "sampler2DArray", tail, 5), "RGBWG")
	streamer.CopyLevel(gpu.Level{Texture: small.Texture}, gpu.Level{Texture: large.Texture, Level: 1, Layer: 1})
	r.expect("and back", small, "RG", "BW")

	for _, c := range compressedBlocks {
		format := c.formats[0]
		if !slices.Contains([]gpu.Format{gpu.BC1, gpu.ETC2RGB8, gpu.ASTC4x4}, format) || !r.dev.Caps().Can(format, gpu.Sampled) {
			continue
		}
		from, to := r.image(gpu.TextureDesc{Format: format, Width: 6, Height: 2}), r.image(gpu.TextureDesc{Format: format, Width: 12, Height: 4, Levels: 2})
		from.Write(0, 0, slices.Concat(c.a.bytes(), c.b.bytes()))
		streamer.CopyLevel(gpu.Level{Texture: to.Texture, Level: 1}, gpu.Level{Texture: from.Texture})
		r.expectNear(format.String(), r.show(to, gpu.Sampler{}, "sampler2D", "texelFetch(image, ivec2(5 * x, 1), 1)", 2),
			slices.Concat(c.a.sampled(format), c.b.sampled(format))...)
	}
}

// testUploader makes a mesh and textures, one larger than a first staging buffer, while frames go on.
func testUploader(r *rig) {
	uploader := r.uploader()
	array := image{desc: gpu.TextureDesc{Format: gpu.RGBA8SRGB, Kind: gpu.TextureArray, Width: 512, Height: 512, Layers: 2, Levels: 3}}
	plain := image{desc: gpu.TextureDesc{Format: gpu.RGBA8, Width: 1, Height: 1}}
	fill := func(count int, first, second rune) []byte {
		return slices.Concat(bytes.Repeat(palette[first], count), bytes.Repeat(palette[second], count))
	}
	mesh := &gpu.Mesh{IndexCount: 6}
	upload := func() (err error) {
		runtime.LockOSThread()
		defer uploader.Detach()
		if err := uploader.Attach(); err != nil {
			return err
		}
		if array.Texture, err = uploader.NewTexture(array.desc, [][]byte{fill(512*512, 'R', 'G'), nil, fill(128*128, 'B', 'W')}); err != nil {
			return err
		}
		if plain.Texture, err = uploader.NewTexture(plain.desc, [][]byte{texels("G")}); err != nil {
			return err
		}
		if mesh.Vertices, err = uploader.NewBuffer(gpu.VertexBuffer, gpu.Bytes(corners(0, -1, 1, 1))); err != nil {
			return err
		}
		mesh.Indices, err = uploader.NewBuffer(gpu.IndexBuffer|gpu.PerFrame, gpu.Bytes([]uint32{0, 1, 2, 0, 2, 3}))
		return err
	}
	done := make(chan error)
	go func() { done <- upload() }()
	target, flat := r.target(gpu.RGBA8, 2, 1), r.build(recipe{})
	for frame := range 5 {
		r.pass(target.clearing(), draw{pipeline: flat, color: blue})
		r.expect(fmt.Sprint("frame ", frame), target, "BB")
		r.nextBatch()
	}
	r.must(<-done)
	r.made = append(r.made, array, plain, mesh.Vertices, mesh.Indices)

	r.pass(target.clearing(), draw{pipeline: r.build(sampling(plain, nearest, "uv")), mesh: mesh, textures: []image{plain}})
	r.expect("a mesh and a texture", target, ".G")
	array.Write(1, 0, fill(256*256, 'W', 'R'))
	const lastTexels = "texelFetch(image, ivec3(ivec2(511 >> x / 2), x % 2), x / 2)"
	r.expect("each level, the second written later", r.show(array, gpu.Sampler{}, "sampler2DArray", lastTexels, 6), "RGWRBW")
}

// testWritesBesideDraws has an uploader write without pause, which has crashed llvmpipe.
func testWritesBesideDraws(r *rig) {
	uploader := r.uploader()
	const layers, arrays = 256, 400
	made := make(chan gpu.Texture, arrays)
	var err error
	go func() {
		runtime.LockOSThread()
		defer close(made)
		defer uploader.Detach()
		err = uploader.Attach()
		for i := 0; i < arrays && err == nil; i++ {
			var array gpu.Texture
			desc := gpu.TextureDesc{Format: gpu.RGBA8, Kind: gpu.TextureArray, Width: 1, Height: 1, Layers: layers}
			if array, err = uploader.NewTexture(desc, [][]byte{make([]byte, 4*layers)}); err == nil {
				made <- array
			}
		}
	}()
	target, plain := r.target(gpu.RGBA8, 2, 1), r.image(gpu.TextureDesc{Format: gpu.RGBA8, Width: 1, Height: 1})
	plain.Write(0, 0, texels("G"))
	textured := draw{pipeline: r.build(sampling(plain, nearest, "uv")), textures: []image{plain}}
	flat := draw{pipeline: r.build(recipe{}), color: red}
	frame := 0
	for array := range made {
		array.Release()
		for range 8 {
			// The driver's lists then fall on what other frames have left in its memory.
			r.pass(target.clearing(), append(slices.Repeat([]draw{flat}, frame%7), textured)...)
			r.nextBatch()
			frame++
		}
	}
	r.must(err)
	r.expect("the last frame", target, "GG")
}

// testOutOfMemory asks for the largest texture that can be described: a terabyte or so.
func testOutOfMemory(r *rig) {
	r.needs(gpu.ArrayTextures)
	caps := r.dev.Caps()
	if caps.Memory == 0 {
		r.Skip("the device does not know its memory")
	}
	target, flat := r.target(gpu.RGBA8, 2, 1), r.build(recipe{})
	r.pass(target.clearing(), draw{pipeline: flat, color: red})
	_, err := r.dev.NewTexture(gpu.TextureDesc{
		Format: gpu.RGBA32F, Kind: gpu.TextureArray, Width: caps.MaxTextureSize, Height: caps.MaxTextureSize, Layers: gpu.MaxLayers,
	})
	if !errors.Is(err, gpu.ErrOutOfMemory) {
		r.Errorf("got %v, want ErrOutOfMemory", err)
	}
	r.pass(&gpu.Pass{Color: target.Texture}, draw{pipeline: flat, color: green, mesh: r.quad(0, -1, 1, 1)})
	r.expect("the batch goes on", target, "RG")
}
