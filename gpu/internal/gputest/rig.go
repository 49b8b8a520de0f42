package gputest

import (
	"bytes"
	"cmp"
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
	data := make([]byte, target.desc.Width*target.desc.Height*target.desc.Format.TexelSize())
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
	if got := r.letters(target); !slices.Equal(got, want) {
		r.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// expectNear compares a target's bytes, allowing for rounding.
func (r *rig) expectNear(what string, target image, want ...byte) {
	r.Helper()
	got := r.read(target)
	if !slices.EqualFunc(got, want, func(a, b byte) bool { return max(a, b)-min(a, b) <= 2 }) {
		r.Errorf("%s: got %v, want %v", what, got, want)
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

const (
	vertexInputs = `
layout(location = 0) in vec3 position;
layout(location = 3) in vec2 uv0;
layout(location = 4) in vec4 row0;
layout(location = 5) in vec4 row1;
layout(location = 6) in vec4 row2;
vec4 placed() {
	vec4 p = vec4(position, 1.0);
	return vec4(dot(row0, p), dot(row1, p), dot(row2, p), 1.0);
}
`
	plainVertex = vertexInputs + `
layout(location = 0) out vec2 uv;
void main() {
	uv = uv0;
	gl_PointSize = 1.0;
	gl_Position = kilnClip(placed());
}`
)

// pixelShader writes an expression, which may use uv, tint and the declarations.
func pixelShader(declarations, expression string) string {
	return `layout(std140) uniform MaterialBlock { vec4 tint; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
` + declarations + "\nvoid main() { color = " + expression + "; }\n"
}

// recipe describes a pipeline. The zero value draws the tint to an RGBA8 target.
type recipe struct {
	vertex, pixel string
	state         gpu.PipelineState
}

// sampling draws one texture, named image, as it is.
func sampling(source image, sampler gpu.Sampler, coordinates string) recipe {
	return recipe{
		pixel: pixelShader("uniform sampler2D image;", "texture(image, "+coordinates+")"),
		state: gpu.PipelineState{Textures: []gpu.TextureSlot{source.slot("image", sampler)}},
	}
}

func (p recipe) samplers() (names []string) {
	for _, slot := range p.state.Textures {
		names = append(names, slot.Name)
	}
	return names
}

func (p recipe) link(compiler gpu.Compiler) (gpu.Program, []byte, error) {
	desc := gpu.ProgramDesc{Samplers: p.samplers()}
	for stage, source := range []string{cmp.Or(p.vertex, plainVertex), cmp.Or(p.pixel, pixelShader("", "tint"))} {
		code, err := compiler.Compile(gpu.Stage(stage), source)
		if err != nil {
			return nil, nil, err
		}
		desc.Shaders[stage] = gpu.Shader{Source: source, Code: code}
	}
	return compiler.Link(&desc)
}

type pipeline struct {
	gpu.Pipeline
	state gpu.PipelineState
}

// join makes and primes a pipeline.
func (p recipe) join(compiler gpu.Compiler, program gpu.Program) (*pipeline, error) {
	p.state.Target = cmp.Or(p.state.Target, gpu.Target{Color: gpu.RGBA8})
	made, err := compiler.NewPipeline(program, &p.state)
	if err != nil {
		return nil, err
	}
	return &pipeline{made, p.state}, compiler.Prime(made)
}

// build makes a pipeline on the render thread.
func (r *rig) build(p recipe) *pipeline {
	r.Helper()
	program, _, err := p.link(r.dev.SerialCompiler())
	r.must(err)
	r.made = append(r.made, program)
	return r.join(p, program)
}

func (r *rig) join(p recipe, program gpu.Program) *pipeline {
	r.Helper()
	made, err := p.join(r.dev.SerialCompiler(), program)
	r.must(err)
	r.made = append(r.made, made)
	return made
}
