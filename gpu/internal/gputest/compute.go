package gputest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

// computing describes a compute pipeline with groups of two by one.
func computing(source string, state gpu.PipelineState) recipe {
	state.Compute = true
	return recipe{compute: "layout(local_size_x = 2) in;\n#define id ivec3(gl_GlobalInvocationID)\n" + source, state: state}
}

func (r *rig) computer() gpu.Computer {
	r.needs(gpu.Compute | gpu.StorageBuffers)
	return r.dev.(gpu.Computer)
}

func (r *rig) storage(values ...float32) gpu.Buffer {
	r.Helper()
	return r.buffer(gpu.StorageBuffer, gpu.Bytes(values))
}

func (r *rig) expectFloats(what string, buffer gpu.Buffer, first int, want ...float32) {
	r.Helper()
	got := make([]float32, len(want))
	r.must(r.computer().ReadBuffer(buffer, 4*first, gpu.Bytes(got)))
	if !r.blind && !slices.Equal(got, want) {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// scaling declares its blocks out of their slots' order, and leaves a slot unused.
var scaling = computing(`layout(std140) uniform MaterialBlock { vec4 factor; };
layout(std430) writeonly buffer To { float to[]; };
layout(std430) readonly buffer From { float from[]; };
void main() { to[id.x] = factor.x * from[id.x] + from.length(); }`, gpu.PipelineState{Buffers: []string{"From", "Idle", "To"}})

func (r *rig) scale(p *pipeline, to, factor, from gpu.Buffer) {
	r.computer().Dispatch(&gpu.Dispatch{
		Name: "scale", Pipeline: p.Pipeline, Groups: [3]int{2, 1, 1},
		Uniforms: [gpu.Blocks]gpu.Buffer{gpu.MaterialBlock: factor}, Buffers: []gpu.Buffer{from, from, to},
	})
}

func testComputeBuffers(r *rig) {
	computer := r.computer()
	a, b, factor, p := r.storage(1, 2, 3, 4), r.storage(0, 0, 0, 0), r.uniforms(mgl32.Vec4{2}), r.build(scaling)
	r.scale(p, b, factor, a)
	b.Write(0, gpu.Bytes([]float32{-1}))
	factor.Write(0, gpu.Bytes([]float32{10}))
	r.scale(p, a, factor, b)
	computer.Dispatch(&gpu.Dispatch{
		Pipeline: p.Pipeline, Uniforms: [gpu.Blocks]gpu.Buffer{gpu.MaterialBlock: factor}, Buffers: []gpu.Buffer{a, a, b},
	}) // no groups
	r.expectFloats("a dispatch, then a write", b, 0, -1, 8, 10, 12)
	r.expectFloats("a dispatch that follows both", a, 0, -6, 84, 104, 124)
	r.expectFloats("from an offset", a, 2, 104)

	counting := r.build(computing(`layout(std430) buffer Sum { uint sum; };
void main() { atomicAdd(sum, uint(id.x + 10 * id.y + 100 * id.z)); }`, gpu.PipelineState{Buffers: []string{"Sum"}}))
	sum, got := r.storage(0), make([]byte, 4)
	for range 2 {
		computer.Dispatch(&gpu.Dispatch{Pipeline: counting.Pipeline, Buffers: []gpu.Buffer{sum}, Groups: [3]int{1, 2, 3}})
	}
	r.must(computer.ReadBuffer(sum, 0, got))
	r.expectBytes("groups on three axes, twice", got, gpu.Bytes([]uint32{2 * (6*1 + 6*10 + 4*300)}))
}

func testComputeImages(r *rig) {
	computer := r.computer()
	drawn := r.target(gpu.RGBA8, 2, 2)
	chain := r.image(gpu.TextureDesc{Format: gpu.RGBA8, Width: 4, Height: 2, Levels: 2, Storage: true})
	layers := r.image(gpu.TextureDesc{Format: gpu.R32F, Kind: gpu.TextureArray, Width: 2, Height: 1, Layers: 2, Storage: true})
	chain.Write(0, 0, texels("BW..", "...."))
	layers.Write(0, 0, gpu.Bytes([]float32{1, 2, 3, 4}))
	r.pass(drawn.clearing(), draw{pipeline: r.build(recipe{}), color: green, mesh: r.quad(-1, 0, 0, 1)})

	p := r.build(computing(`uniform sampler2D drawn;
layout(r32f) uniform image2DArray layers;
layout(rgba8) writeonly uniform image2D small;
layout(rgba8) uniform image2D large;
void main() {
	imageStore(small, id.xy, imageLoad(large, ivec2(1 - id.x, 0)));
	imageStore(large, ivec2(id.x + 2, 1), textureLod(drawn, vec2(id.x * 0.5 + 0.25, 0.25), 0));
	imageStore(layers, ivec3(id.x, 0, 1), 10 * imageLoad(layers, ivec3(id.x, 0, 0)));
}`, gpu.PipelineState{
		Textures: []gpu.TextureSlot{drawn.slot("drawn", nearest)},
		Images: []gpu.ImageSlot{
			{Name: "large", Shape: chain.desc.Shape()}, {Name: "small", Shape: chain.desc.Shape()}, {Name: "layers", Shape: layers.desc.Shape()},
		},
	}))
	computer.Dispatch(&gpu.Dispatch{
		Pipeline: p.Pipeline, Groups: [3]int{1, 1, 1},
		Textures: []gpu.SampledTexture{{Texture: drawn.Texture, Sampler: nearest}},
		Images:   []gpu.Image{{Texture: chain.Texture}, {Texture: chain.Texture, Level: 1}, {Texture: layers.Texture}},
	})
	target, show := r.target(gpu.RGBA8, 2, 1), r.samplingLevel(chain, gpu.Sampler{})
	r.pass(target.clearing(), draw{pipeline: show, color: mgl32.Vec4{1}, textures: []image{chain}})
	r.expect("level 1, sampled without being in Reads", target, "WB")
	r.expect("level 0", chain, "BW..", "..G.")
	r.expectBytes("layers", r.read(layers), gpu.Bytes([]float32{1, 2, 10, 20}))
}

// testStorageInPasses draws with instances, offsets and colours that a dispatch wrote.
func testStorageInPasses(r *rig) {
	computer := r.computer()
	placing := r.build(computing(`layout(std430) buffer Instances { mat3x4 instances[]; };
layout(std430) buffer Table { vec4 shift; vec4 colors[]; };
void main() {
	instances[id.x] = mat3x4(1, 0, 0, id.x, 0, 1, 0, 0, 0, 0, 1, 0);
	colors[id.x] = vec4(id.x, 1 - id.x, 0, 1);
}`, gpu.PipelineState{Buffers: []string{"Instances", "Table"}}))
	const table = "layout(std430) readonly buffer Table { vec4 shift; vec4 colors[]; };\n"
	p := r.build(recipe{
		vertex: vertexInputs + table + "layout(location = 0) out vec2 uv;\nvoid main() { uv = uv0; gl_Position = kilnClip(placed() + shift); }",
		pixel:  pixelShader(table, "colors[int(gl_FragCoord.x) / 2]"),
		state:  gpu.PipelineState{Buffers: []string{"Idle", "Table"}},
	})
	instances, colors := r.storage(make([]float32, 24)...), r.storage(append([]float32{0.5}, make([]float32, 11)...)...)
	target, column := r.target(gpu.RGBA8, 4, 1), r.quad(-1, -1, -0.5, 1)
	computer.Dispatch(&gpu.Dispatch{Pipeline: placing.Pipeline, Buffers: []gpu.Buffer{instances, colors}, Groups: [3]int{1, 1, 1}})
	r.dev.BeginPass(target.clearing())
	r.dev.BindPipeline(p.Pipeline)
	computer.BindStorage(0, colors)
	computer.BindStorage(1, colors)
	r.dev.BindMesh(column)
	r.dev.Draw(instances, 0, 2)
	r.dev.EndPass()
	colors.Write(0, make([]byte, 48))
	r.expect("two instances", target, ".G.R")
}

func testComputeOnWorkers(r *rig) {
	r.computer()
	if !r.dev.Caps().SupportsMultithreadedShaderCompilation {
		r.Skip("the device has no workers")
	}
	var built []*pipeline
	r.onWorkers(1, func() {}, func(_ int, compiler gpu.Compiler) error {
		program, binary, err := scaling.link(compiler)
		programs := []gpu.Program{program}
		if err == nil && r.dev.Caps().ProgramBinaries {
			program, err = compiler.Restore(binary, nil)
			programs = append(programs, program)
		}
		for _, program := range programs {
			if err != nil {
				break
			}
			var p *pipeline
			p, err = scaling.join(compiler, program)
			built = append(built, p)
			r.made = append(r.made, program, p)
		}
		return err
	})
	for i, p := range built {
		result := r.storage(0, 0, 0, 0)
		r.scale(p, result, r.uniforms(mgl32.Vec4{3}), r.storage(1, 2, 3, 4))
		r.expectFloats(fmt.Sprint("restored: ", i > 0), result, 0, 7, 10, 13, 16)
	}
}

func testComputeErrors(r *rig) {
	r.computer()
	r.needsShaders()
	for name, source := range map[string]string{
		"Stray": "layout(std430) buffer Stray { float value; }; void main() { value = 1; }",
		"stray": "layout(rgba8) writeonly uniform image2D stray; void main() { imageStore(stray, id.xy, vec4(1)); }",
	} {
		if _, _, err := computing(source, gpu.PipelineState{}).link(r.dev.SerialCompiler()); err == nil || !strings.Contains(err.Error(), name) {
			r.Errorf("want an error that names %s, got %v", name, err)
		}
	}
	_, _, err := computing("void main() { oops = 1; }", gpu.PipelineState{}).link(r.dev.SerialCompiler())
	var got *gpu.CompileError
	if !errors.As(err, &got) || got.Stage != gpu.ComputeStage || got.Line != 3 {
		r.Errorf("want an error on line 3 of the compute stage, got %v", err)
	}
}
