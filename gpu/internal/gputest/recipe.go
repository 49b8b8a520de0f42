package gputest

import (
	"cmp"

	"github.com/kiln-render/kiln/gpu"
)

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
	// compute takes their place.
	compute string
	state   gpu.PipelineState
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
	desc := gpu.ProgramDesc{Name: "conformance", Samplers: p.samplers(), Buffers: p.state.Buffers}
	for _, slot := range p.state.Images {
		desc.Images = append(desc.Images, slot.Name)
	}
	if p.compute != "" {
		code, err := compiler.Compile(gpu.ComputeStage, p.compute)
		if err != nil {
			return nil, nil, err
		}
		desc.Compute = gpu.Shader{Source: p.compute, Code: code}
		return compiler.Link(&desc)
	}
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
	if !p.state.Compute {
		p.state.Target = cmp.Or(p.state.Target, gpu.Target{Color: gpu.RGBA8})
	}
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
