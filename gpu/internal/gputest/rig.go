package gputest

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

// rig is a test's device, inside a batch, and all that the test has made.
type rig struct {
	*testing.T
	dev  gpu.Device
	made []interface{ Release() }
	// blind is set for a device that runs no shaders and keeps no data.
	blind bool
}

func (r *rig) needs(features gpu.Features) {
	if !gpu.FeaturesOf(r.dev).Has(features) {
		r.Skipf("the device lacks one of: %v", features)
	}
}

func (r *rig) needsShaders() {
	if r.blind {
		r.Skip("the device does not read shaders")
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) releaseAll() {
	for _, object := range slices.Backward(r.made) {
		object.Release()
	}
	r.made = nil
}

func (r *rig) nextBatch() {
	r.Helper()
	r.must(r.dev.End())
	r.must(r.dev.Begin())
}

func (r *rig) buffer(kind gpu.BufferKind, data []byte) gpu.Buffer {
	r.Helper()
	buffer, err := r.dev.NewBuffer(kind, len(data))
	r.must(err)
	r.made = append(r.made, buffer)
	buffer.Write(0, data)
	return buffer
}

func (r *rig) uniforms(values ...mgl32.Vec4) gpu.Buffer {
	r.Helper()
	return r.buffer(gpu.UniformBuffer, gpu.Bytes(values))
}

func (r *rig) instances(values ...gpu.Instance) gpu.Buffer {
	r.Helper()
	return r.buffer(gpu.VertexBuffer, gpu.Bytes(values))
}

// moved is an instance that only translates.
func moved(x, y, z float32) gpu.Instance {
	return gpu.Instance{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}}
}

func (r *rig) mesh(vertices []gpu.Vertex, indices ...uint32) *gpu.Mesh {
	r.Helper()
	return &gpu.Mesh{
		Vertices:   r.buffer(gpu.VertexBuffer, gpu.Bytes(vertices)),
		Indices:    r.buffer(gpu.IndexBuffer, gpu.Bytes(indices)),
		IndexCount: len(indices),
	}
}

// corners go counter-clockwise round a rectangle in clip space, at depth 0.
// The texture's origin is at the top left.
func corners(left, bottom, right, top float32) []gpu.Vertex {
	return []gpu.Vertex{
		{Position: mgl32.Vec3{left, bottom}, UV: mgl32.Vec2{0, 1}},
		{Position: mgl32.Vec3{right, bottom}, UV: mgl32.Vec2{1, 1}},
		{Position: mgl32.Vec3{right, top}, UV: mgl32.Vec2{1, 0}},
		{Position: mgl32.Vec3{left, top}, UV: mgl32.Vec2{0, 0}},
	}
}

func (r *rig) quad(left, bottom, right, top float32) *gpu.Mesh {
	r.Helper()
	return r.mesh(corners(left, bottom, right, top), 0, 1, 2, 0, 2, 3)
}

func (r *rig) texture(desc gpu.TextureDesc) gpu.Texture {
	r.Helper()
	texture, err := r.dev.NewTexture(desc)
	r.must(err)
	r.made = append(r.made, texture)
	return texture
}

// image is a texture and its description.
type image struct {
	gpu.Texture
	desc gpu.TextureDesc
}

func (r *rig) image(desc gpu.TextureDesc) image {
	r.Helper()
	return image{r.texture(desc), desc}
}

func (r *rig) target(format gpu.Format, width, height int) image {
	r.Helper()
	return r.image(gpu.TextureDesc{Format: format, Width: width, Height: height, Target: true})
}

// painted makes an RGBA8 texture from rows of the palette's letters.
func (r *rig) painted(rows ...string) image {
	r.Helper()
	made := r.image(gpu.TextureDesc{Format: gpu.RGBA8, Width: len(rows[0]), Height: len(rows)})
	made.Write(0, 0, texels(rows...))
	return made
}

func (i image) slot(name string, sampler gpu.Sampler) gpu.TextureSlot {
	return gpu.TextureSlot{Name: name, Shape: i.desc.Shape(), Sampler: sampler}
}

func (i image) clearing() *gpu.Pass { return &gpu.Pass{Color: i.Texture, LoadColor: gpu.Clear} }

var (
	red   = mgl32.Vec4{1, 0, 0, 1}
	green = mgl32.Vec4{0, 1, 0, 1}
	blue  = mgl32.Vec4{0, 0, 1, 1}

	nearest = gpu.Sampler{Min: gpu.Nearest, Mag: gpu.Nearest, Mip: gpu.NoMipmaps}

	// palette lets tests write pictures as text.
	palette = map[rune][]byte{
		'.': {0, 0, 0, 0}, 'R': {255, 0, 0, 255}, 'G': {0, 255, 0, 255}, 'B': {0, 0, 255, 255}, 'W': {255, 255, 255, 255},
	}
)

func texels(rows ...string) (data []byte) {
	for _, letter := range strings.Join(rows, "") {
		data = append(data, palette[letter]...)
	}
	return data
}

func (r *rig) read(target image) []byte {
	r.Helper()
	layers := max(target.desc.Layers, 1)
	if target.desc.Kind == gpu.TextureCube {
		layers = 6
	}
	data := make([]byte, target.desc.Width*target.desc.Height*layers*target.desc.Format.TexelSize())
	r.must(target.Read(data))
	return data
}

// letters reads a target as rows of the palette's letters, with ? for other colours.
func (r *rig) letters(target image) (rows []string) {
	r.Helper()
	for row := range slices.Chunk(r.read(target), 4*target.desc.Width) {
		text := ""
		for texel := range slices.Chunk(row, 4) {
			found := '?'
			for letter, color := range palette {
				if bytes.Equal(texel, color) {
					found = letter
				}
			}
			text += string(found)
		}
		rows = append(rows, text)
	}
	return rows
}

func (r *rig) expect(what string, target image, want ...string) {
	r.Helper()
	if got := r.letters(target); !r.blind && !slices.Equal(got, want) {
		r.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// expectNear compares a target's bytes, allowing for rounding.
func (r *rig) expectNear(what string, target image, want ...byte) {
	r.Helper()
	got := r.read(target)
	if !r.blind && !slices.EqualFunc(got, want, func(a, b byte) bool { return max(a, b)-min(a, b) <= 2 }) {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (r *rig) expectBytes(what string, got, want []byte) {
	r.Helper()
	if !r.blind && !bytes.Equal(got, want) {
		r.Errorf("%s: got %x, want %x", what, got, want)
	}
}

// draw is one draw, whose bindings other than the pipeline are optional.
type draw struct {
	pipeline *pipeline
	// mesh covers the target if nil.
	mesh *gpu.Mesh
	// color fills the MaterialBlock.
	color    mgl32.Vec4
	depth    float32
	raster   gpu.Raster
	textures []image
}

// pass encodes a pass of simple draws.
func (r *rig) pass(pass *gpu.Pass, draws ...draw) {
	r.Helper()
	materials, instances := make([]gpu.Buffer, len(draws)), make([]gpu.Buffer, len(draws))
	for i, d := range draws {
		materials[i], instances[i] = r.uniforms(d.color), r.instances(moved(0, 0, d.depth))
		if d.mesh == nil {
			draws[i].mesh = r.quad(-1, -1, 1, 1)
		}
	}
	r.dev.BeginPass(pass)
	for i, d := range draws {
		r.dev.SetRaster(d.raster)
		r.dev.BindPipeline(d.pipeline.Pipeline)
		r.dev.BindUniforms(gpu.MaterialBlock, materials[i])
		for slot, texture := range d.textures {
			r.dev.BindTexture(slot, texture.Texture, d.pipeline.state.Textures[slot].Sampler)
		}
		r.dev.BindMesh(d.mesh)
		r.dev.Draw(instances[i], 0, 1)
	}
	r.dev.EndPass()
}
