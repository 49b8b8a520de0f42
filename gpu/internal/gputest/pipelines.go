package gputest

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

// testBindingsByName declares blocks and samplers out of their slots' order.
func testBindingsByName(r *rig) {
	p := recipe{
		vertex: vertexInputs + `layout(std140) uniform PassBlock { mat4 viewProjection; vec4 passTint; };
layout(location = 0) out vec2 uv;
void main() { uv = uv0; gl_Position = kilnClip(viewProjection * placed()); }`,
	}
	// Column n shows slot n, and the last three show the blocks. Slot 1 is unused.
	declarations := `layout(std140) uniform ListenerBlock { vec4 listenerTint; };
layout(std140) uniform PassBlock { mat4 viewProjection; vec4 passTint; };
`
	const letters = "RWGBBGRWWRBGGRWB"
	var textures []image
	var columns []string
	for slot, letter := range letters {
		name := fmt.Sprint("map", slot*7%gpu.MaxTextures)
		textures = append(textures, r.painted(string(letter)))
		p.state.Textures = append(p.state.Textures, textures[slot].slot(name, nearest))
		if slot == 1 {
			columns = append(columns, "vec4(1)")
			continue
		}
		declarations = "uniform sampler2D " + name + ";\n" + declarations
		columns = append(columns, "texture("+name+", uv)")
	}
	p.pixel = pixelShader(declarations, "vec4[]("+strings.Join(columns, ", ")+", passTint, tint, listenerTint)[int(gl_FragCoord.x)]")

	target := r.target(gpu.RGBA8, len(letters)+3, 1)
	// The matrix stretches the mesh over the target.
	blocks := [gpu.Blocks]gpu.Buffer{
		gpu.PassBlock:     r.uniforms(mgl32.Vec4{2}, mgl32.Vec4{0, 1}, mgl32.Vec4{0, 0, 1}, mgl32.Vec4{0, 0, 0, 1}, red),
		gpu.MaterialBlock: r.uniforms(green),
		gpu.ListenerBlock: r.uniforms(blue),
	}
	mesh, instances := r.quad(-0.5, -1, 0.5, 1), r.instances(moved(0, 0, 0))
	check := func(what string, program gpu.Program) {
		r.made = append(r.made, program)
		made := r.join(p, program)
		r.dev.BeginPass(target.clearing())
		r.dev.BindPipeline(made.Pipeline)
		for block, buffer := range blocks {
			r.dev.BindUniforms(gpu.Block(block), buffer)
		}
		for slot, texture := range textures {
			r.dev.BindTexture(slot, texture.Texture, nearest)
		}
		r.dev.BindMesh(mesh)
		r.dev.Draw(instances, 0, 1)
		r.dev.EndPass()
		r.expect(what, target, letters+"RGB")
	}

	program, binary, err := p.link(r.dev.SerialCompiler())
	r.must(err)
	check("linked", program)
	if r.dev.Caps().ProgramBinaries {
		program, err = r.dev.SerialCompiler().Restore(binary, p.samplers())
		r.must(err)
		clear(binary) // it is the caller's again
		check("restored", program)
	}
}

func testMissingSlots(r *rig) {
	r.needsShaders()
	for name, pixel := range map[string]string{
		"stray":      pixelShader("uniform sampler2D stray;", "texture(stray, uv)"),
		"StrayBlock": pixelShader("layout(std140) uniform StrayBlock { vec4 value; };", "value"),
	} {
		if _, _, err := (recipe{pixel: pixel}).link(r.dev.SerialCompiler()); err == nil || !strings.Contains(err.Error(), name) {
			r.Errorf("want an error that names %s, got %v", name, err)
		}
	}
}

func testStaleBinary(r *rig) {
	compiler := r.dev.SerialCompiler()
	program, binary, err := recipe{}.link(compiler)
	r.must(err)
	r.made = append(r.made, program)
	if r.dev.Caps().ProgramBinaries != (len(binary) > 0) {
		r.Fatalf("a binary of %d bytes contradicts Caps", len(binary))
	}
	for what, stale := range map[string][]byte{
		"nothing":       nil,
		"other data":    []byte(strings.Repeat("not a program", 20)),
		"half a binary": binary[:len(binary)/2],
	} {
		if _, err := compiler.Restore(stale, nil); !errors.Is(err, gpu.ErrStaleBinary) {
			r.Errorf("restoring %s: got %v, want ErrStaleBinary", what, err)
		}
	}
	target := r.target(gpu.RGBA8, 1, 1)
	r.pass(target.clearing(), draw{pipeline: r.join(recipe{}, program), color: green})
	r.expect("the device still draws", target, "G")
}

func testCompileErrors(r *rig) {
	if _, err := r.dev.SerialCompiler().Compile(gpu.PixelStage, pixelShader("", strings.Repeat("tint + ", 30_000)+"tint")); err == nil {
		r.Error("an expression that overflows glslang's stack was accepted")
	}
	r.needsShaders()
	for _, stage := range []gpu.Stage{gpu.VertexStage, gpu.PixelStage} {
		for source, line := range map[string]int{
			"void main() { oops = 1.0; }":                        1,
			"\n// a note\nvoid main() {\n\tfloat f = oops;\n}\n": 4,
		} {
			_, err := r.dev.SerialCompiler().Compile(stage, source)
			var got *gpu.CompileError
			if !errors.As(err, &got) || got.Stage != stage || got.Line != line || !strings.Contains(got.Message, "oops") {
				r.Errorf("want an error about oops on line %d of the %s stage, got %v", line, stage, err)
			}
		}
	}
}

// onWorkers runs a job on each of count new workers, while the render thread
// keeps calling frame.
func (r *rig) onWorkers(count int, frame func(), job func(worker int, compiler gpu.Compiler) error) {
	r.Helper()
	r.must(r.dev.End())
	var group sync.WaitGroup
	defer group.Wait()
	for worker := range count {
		compiler, err := r.dev.NewCompiler()
		r.must(err)
		group.Go(func() {
			runtime.LockOSThread()
			defer compiler.Detach()
			err := compiler.Attach()
			if err == nil {
				err = job(worker, compiler)
			}
			if err != nil {
				r.Errorf("worker %d: %v", worker, err)
			}
		})
	}
	r.must(r.dev.Begin())
	for range 5 {
		frame()
		r.nextBatch()
	}
	group.Wait()
	if r.Failed() {
		r.FailNow()
	}
}

func testWorkers(r *rig) {
	if !r.dev.Caps().SupportsMultithreadedShaderCompilation {
		if _, err := r.dev.NewCompiler(); err == nil {
			r.Error("a serial device made a compiler")
		}
		return
	}
	source, target := r.painted("RGB"), r.target(gpu.RGBA8, 1, 1)
	flat := r.build(recipe{})
	frame := func() {
		r.pass(target.clearing(), draw{pipeline: flat, color: blue})
		r.expect("a frame beside the workers", target, "B")
	}

	const workers = 3
	var recipes [workers]recipe
	var programs [workers]gpu.Program
	var binaries [workers][]byte
	r.onWorkers(workers, frame, func(worker int, compiler gpu.Compiler) (err error) {
		recipes[worker] = sampling(source, nearest, fmt.Sprintf("vec2(%d.5 / 3.0)", worker))
		programs[worker], binaries[worker], err = recipes[worker].link(compiler)
		return err
	})
	// Programs outlive their compiler, and every worker may use any of them at once.
	var pipelines [workers][workers]*pipeline
	var restored [workers]gpu.Program
	r.onWorkers(workers, frame, func(worker int, compiler gpu.Compiler) (err error) {
		for i, program := range programs {
			if i == worker && r.dev.Caps().ProgramBinaries {
				if program, err = compiler.Restore(binaries[i], recipes[i].samplers()); err != nil {
					return err
				}
				restored[worker] = program
			}
			if pipelines[worker][i], err = recipes[i].join(compiler, program); err != nil {
				return err
			}
		}
		return nil
	})
	for worker := range workers {
		for i, p := range pipelines[worker] {
			r.pass(target.clearing(), draw{pipeline: p, textures: []image{source}})
			r.expect(fmt.Sprintf("worker %d's pipeline %d", worker, i), target, "RGB"[i:i+1])
		}
	}

	// Any goroutine may release them.
	var group sync.WaitGroup
	group.Go(func() {
		for worker := range workers {
			for _, p := range pipelines[worker] {
				p.Release()
			}
		}
		for _, program := range slices.Concat(programs[:], restored[:]) {
			if program != nil {
				program.Release()
			}
		}
	})
	group.Wait()

	// A compiler that was never attached can be given back.
	unused, err := r.dev.NewCompiler()
	r.must(err)
	unused.Detach()
}

func testPrimingLeavesNoTrace(r *rig) {
	target, flat := r.target(gpu.RGBA8, 2, 1), r.build(recipe{})
	r.pass(target.clearing(), draw{pipeline: flat, color: red, mesh: r.quad(-1, -1, 0, 1)})
	want := r.dev.Resident()
	want.Programs++
	want.Pipelines++

	odd := sampling(image{desc: gpu.TextureDesc{Format: gpu.RGBA16F, Width: 5, Height: 8, Levels: 3}}, gpu.Sampler{}, "uv")
	odd.state.Layout, odd.state.Wireframe = gpu.WithExtra|gpu.WithSkin, true
	odd.state.Blend, odd.state.Depth = gpu.Blend{DstColor: gpu.One}, gpu.Depth{Compare: gpu.Equal, ReadOnly: true}
	odd.state.Target = gpu.Target{Color: gpu.RGBA8SRGB, Depth: gpu.Depth32F, Samples: 4}
	r.build(odd)
	if got := r.dev.Resident(); got != want {
		r.Errorf("resident: got %+v, want %+v", got, want)
	}
	r.pass(&gpu.Pass{Color: target.Texture}, draw{pipeline: flat, color: green, mesh: r.quad(0, -1, 1, 1)})
	r.expect("passes before and after", target, "RG")
}

func testPipelineCache(r *rig) {
	r.dev.LoadPipelineCache(nil)
	r.dev.LoadPipelineCache([]byte(strings.Repeat("not a cache", 20)))
	r.dev.LoadPipelineCache(r.dev.PipelineCache())
	target := r.target(gpu.RGBA8, 1, 1)
	r.pass(target.clearing(), draw{pipeline: r.build(recipe{}), color: green})
	r.expect("after a cache that is not the driver's", target, "G")
}

// testReleaseInFlight releases all that a draw uses as soon as it is encoded,
// and makes more of the same, which may take over the names and the memory.
func testReleaseInFlight(r *rig) {
	target := r.target(gpu.RGBA8, 4, 1)
	kept := r.made
	r.made = nil
	for i, letter := range "RGBW" {
		source := r.painted(string(letter))
		depth := r.target(gpu.Depth32F, 4, 1)
		p := sampling(source, nearest, "uv")
		p.state.Target = gpu.Target{Color: gpu.RGBA8, Depth: gpu.Depth32F}
		left := float32(i)/2 - 1
		r.pass(&gpu.Pass{Color: target.Texture, Depth: depth.Texture, LoadDepth: gpu.Clear, ClearDepth: 1},
			draw{pipeline: r.build(p), mesh: r.quad(left, -1, left+0.5, 1), textures: []image{source}})
		if got, want := r.dev.Resident(), (gpu.Resident{Buffers: 4, Textures: 3, Programs: 1, Pipelines: 1}); got != want {
			r.Errorf("resident: got %+v, want %+v", got, want)
		}
		r.releaseAll()
		if i == 1 {
			r.nextBatch()
		}
	}
	r.made = kept
	r.expect("draws whose objects were released", target, "RGBW")
}
