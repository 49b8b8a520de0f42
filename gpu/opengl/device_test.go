package opengl

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

var plain = material{state: gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA8, Depth: gpu.Depth32F}}}

// buildPlain and drawPlain belong in a batch.
func buildPlain(t testing.TB, dev gpu.Device) gpu.Pipeline {
	pipeline, _, err := plain.build(dev.SerialCompiler(), nil)
	must(t, err)
	return pipeline
}

func (s *stage) drawPlain(pipeline gpu.Pipeline) {
	s.t.Helper()
	got := make([]byte, 16*12*4)
	must(s.t, s.draw(pipeline, &plain.state).Read(got))
	row := append(bytes.Repeat([]byte{0, 255, 0, 255}, 11), make([]byte, 5*4)...)
	if !bytes.Equal(got, bytes.Repeat(row, 12)) {
		s.t.Errorf("want 11 green columns, got rows like %v", got[:len(row)])
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("want an error with %q, got %v", text, err)
	}
}

// spoilState leaves the context as a careless host might.
func spoilState() {
	for _, name := range append(switchesOff[:], gl.BLEND, gl.STENCIL_TEST, gl.CULL_FACE, gl.DEPTH_TEST, gl.FRAMEBUFFER_SRGB) {
		gl.Enable(name)
	}
	for _, name := range pixelStoreZeros {
		gl.PixelStorei(name, 3)
	}
	gl.PixelStorei(gl.PACK_ALIGNMENT, 8)
	gl.PixelStorei(gl.UNPACK_ALIGNMENT, 8)
	pixels := generateName(gl.GenBuffers)
	gl.BindBuffer(gl.PIXEL_PACK_BUFFER, pixels)
	gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, pixels)
	gl.BindBufferBase(gl.UNIFORM_BUFFER, uint32(gpu.MaterialBlock), pixels)
	gl.BindVertexArray(generateName(gl.GenVertexArrays))
	gl.ActiveTexture(gl.TEXTURE5)
	gl.Scissor(0, 0, 0, 0)
	gl.ColorMask(false, false, false, false)
	gl.DepthMask(false)
	gl.DepthFunc(gl.NEVER)
	gl.DepthRange(1, 1)
	gl.BlendEquation(gl.MIN)
	gl.BlendFunc(gl.ZERO, gl.ZERO)
	gl.CullFace(gl.FRONT_AND_BACK)
	gl.PolygonMode(gl.FRONT_AND_BACK, gl.POINT)
	gl.ClipControl(gl.UPPER_LEFT, gl.ZERO_TO_ONE)
	gl.Enable(0) // and an error
}

func TestBeginAssumesNoState(t *testing.T) {
	dev, stage := openStage(t, Options{Debug: true})
	defer func() { must(t, dev.Close()) }()
	for range 2 {
		spoilState()
		must(t, dev.Begin())
		stage.drawPlain(buildPlain(t, dev))
		texels, got := []byte("abcdefghijklmnopqrstuvwx"), make([]byte, 24)
		odd := stage.texture(gpu.TextureDesc{Format: gpu.RGBA8, Width: 3, Height: 2, Target: true})
		odd.Write(0, 0, texels)
		if must(t, odd.Read(got)); !bytes.Equal(got, texels) {
			t.Errorf("wrote %q, read %q", texels, got)
		}
		must(t, dev.End())
	}
}

func TestEndLeavesDefaults(t *testing.T) {
	dev, stage := openStage(t, Options{})
	defer func() { must(t, dev.Close()) }()
	m := material{state: variedStates()["texture: odd"]}
	m.state.Blend.SrcColor, m.state.Depth.ReadOnly = gpu.SrcAlpha, true
	must(t, dev.Begin())
	pipeline, _, err := m.build(dev.SerialCompiler(), nil)
	must(t, err)
	stage.draw(pipeline, &m.state)
	must(t, dev.End())
	for name, want := range map[uint32]int{
		gl.CURRENT_PROGRAM: 0, gl.VERTEX_ARRAY_BINDING: 0, gl.ARRAY_BUFFER_BINDING: 0, gl.SAMPLER_BINDING: 0,
		gl.DRAW_FRAMEBUFFER_BINDING: 0, gl.ACTIVE_TEXTURE: gl.TEXTURE0,
		gl.BLEND: 0, gl.UNPACK_ALIGNMENT: 4, gl.DEPTH_TEST: 0, gl.CULL_FACE: 0, gl.FRAMEBUFFER_SRGB: 0,
		gl.DEPTH_WRITEMASK: 1, gl.DEPTH_FUNC: gl.LESS, gl.FRONT_FACE: gl.CCW, gl.BLEND_SRC_RGB: gl.ONE,
	} {
		if got := getInteger(name); got != want {
			t.Errorf("state %#x is %#x, want %#x", name, got, want)
		}
	}
}

func TestSteadyFramesAllocateNothing(t *testing.T) {
	dev, stage := openStage(t, Options{})
	defer func() { must(t, dev.Close()) }()
	must(t, dev.Begin())
	m := material{state: variedStates()["texture: odd"]}
	pipeline, _, err := m.build(dev.SerialCompiler(), nil)
	must(t, errors.Join(err, dev.End()))
	uniforms := make([]byte, 16)
	allocations := testing.AllocsPerRun(20, func() {
		err = dev.Begin()
		stage.material.Write(0, uniforms)
		stage.draw(pipeline, &m.state)
		err = errors.Join(err, dev.End())
	})
	if must(t, err); allocations != 0 {
		t.Errorf("%v allocations in a frame", allocations)
	}
}

func TestReleasedObjectsLeaveTheDriver(t *testing.T) {
	dev, stage := openStage(t, Options{})
	defer func() { must(t, dev.Close()) }()
	must(t, dev.Begin())
	program, _, err := dev.SerialCompiler().Link(plain.desc())
	must(t, err)
	pipeline, err := dev.SerialCompiler().NewPipeline(program, &plain.state)
	must(t, err)
	target := stage.draw(pipeline, &plain.state)
	framebuffer, programName := uint32(getInteger(gl.DRAW_FRAMEBUFFER_BINDING)), uint32(getInteger(gl.CURRENT_PROGRAM))
	textureName, bufferName := editedTexture(t, target), uint32(getInteger(gl.ELEMENT_ARRAY_BUFFER_BINDING))
	alive := func() []bool {
		return []bool{gl.IsProgram(programName), gl.IsTexture(textureName), gl.IsBuffer(bufferName), gl.IsFramebuffer(framebuffer)}
	}
	before := alive()
	for _, object := range []interface{ Release() }{pipeline, program, target, target, stage.mesh.Indices} {
		object.Release()
	}
	must(t, dev.End())
	if slices.Contains(before, false) || slices.Contains(alive(), true) {
		t.Errorf("the program, texture, buffer and framebuffer: %v before their release, and %v after", before, alive())
	}
}

// editedTexture returns the GL name of a small texture. It belongs in a batch.
func editedTexture(t *testing.T, texture gpu.Texture) uint32 {
	must(t, texture.Read(make([]byte, 1<<16)))
	return uint32(getInteger(gl.TEXTURE_BINDING_2D))
}

func TestPerFrameWritesGoRoundARing(t *testing.T) {
	dev, stage := openStage(t, Options{Debug: true})
	defer func() { must(t, dev.Close()) }()
	must(t, dev.Begin())
	pipeline := buildPlain(t, dev)
	var err error
	stage.material, err = dev.NewBuffer(gpu.UniformBuffer|gpu.PerFrame, 16)
	must(t, err)
	var written []int
	for range 2 * ringLength {
		stage.material.Write(0, gpu.Bytes([]float32{0, 1}))
		stage.material.Write(8, gpu.Bytes([]float32{0, 1}))
		written = append(written, getInteger(gl.COPY_WRITE_BUFFER))
		stage.drawPlain(pipeline)
	}
	must(t, dev.End())
	if first := written[:ringLength]; len(slices.Compact(slices.Sorted(slices.Values(first)))) != ringLength || !slices.Equal(first, written[ringLength:]) {
		t.Errorf("the writes went to %v", written)
	}
}

func TestABufferInUseGetsNewMemory(t *testing.T) {
	dev, stage := openStage(t, Options{Debug: true})
	defer func() { must(t, dev.Close()) }()
	must(t, dev.Begin())
	write := func() (usage int32) {
		stage.instances.Write(0, gpu.Bytes([]gpu.Instance{{}, identityRows, identityRows}))
		gl.GetBufferParameteriv(gl.COPY_WRITE_BUFFER, gl.BUFFER_USAGE, &usage)
		return usage
	}
	fresh := write()
	stage.drawPlain(buildPlain(t, dev))
	if used := write(); fresh != gl.STATIC_DRAW || used != gl.DYNAMIC_DRAW {
		t.Errorf("the buffer's usage was %#x, and after a draw %#x", fresh, used)
	}
	must(t, dev.End())
}

func TestOnlyABinaryThatHasGrownIsFetchedAgain(t *testing.T) {
	dev := openHeadless(t, Options{}, func(b *backend) { b.binariesGrow = true })
	defer func() { must(t, dev.Close()) }()
	c, shaders := dev.backend.serial, plain.desc().Shaders
	name, err := c.link(hal.Shader{Stage: gpu.VertexStage, Shader: shaders[0]}, hal.Shader{Stage: gpu.PixelStage, Shader: shaders[1]})
	must(t, err)
	p := &program{name: name}
	p.savedSize.Store(int64(len(saveBinary(name)) - 1))
	if first, second := c.GrownBinary(p), c.GrownBinary(p); len(first) != len(saveBinary(name)) || second != nil {
		t.Errorf("it gave %d bytes, and then %d", len(first), len(second))
	}
}

func TestNamesReachTheDriver(t *testing.T) {
	dev, stage := openStage(t, Options{Debug: true})
	defer func() { must(t, dev.Close()) }()
	must(t, dev.Begin())
	desc := plain.desc()
	desc.Name = "brass"
	_, binary, err := dev.SerialCompiler().Link(desc)
	must(t, err)
	pipeline, _, err := plain.build(dev.SerialCompiler(), binary)
	must(t, err)
	target := stage.draw(pipeline, &plain.state)
	dev.NameTexture(target, "picture")
	dev.NameBuffer(stage.mesh.Indices, "corners")
	for want, object := range map[string][2]uint32{
		"brass":   {gl.PROGRAM, uint32(getInteger(gl.CURRENT_PROGRAM))},
		"picture": {gl.TEXTURE, editedTexture(t, target)},
		"corners": {gl.BUFFER, uint32(getInteger(gl.ELEMENT_ARRAY_BUFFER_BINDING))},
	} {
		text := make([]byte, 32)
		if gl.GetObjectLabel(object[0], object[1], 32, nil, &text[0]); gl.GoStr(&text[0]) != want {
			t.Errorf("got the label %q, want %q", text, want)
		}
	}
	dev.BeginPass(&gpu.Pass{Name: "glow", Color: target})
	inside := getInteger(gl.DEBUG_GROUP_STACK_DEPTH)
	if dev.EndPass(); inside != 2 || getInteger(gl.DEBUG_GROUP_STACK_DEPTH) != 1 {
		t.Error("a named pass is not a debug group")
	}
	must(t, dev.End())
}

func TestDevicesSideBySide(t *testing.T) {
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			// Each goroutine also switches between two devices of its own.
			first, firstStage := openStage(t, Options{})
			second, secondStage := openStage(t, Options{})
			for _, stage := range []*stage{firstStage, secondStage, firstStage} {
				must(t, stage.dev.Begin())
				stage.drawPlain(buildPlain(t, stage.dev))
				must(t, stage.dev.End())
			}
			must(t, errors.Join(first.Close(), second.Close()))
		})
	}
	group.Wait()
}

func TestThreadRulesAreReported(t *testing.T) {
	dev := openHeadless(t, Options{})
	worker, err := dev.NewCompiler()
	must(t, err)
	var group sync.WaitGroup
	group.Go(func() {
		runtime.LockOSThread()
		wantError(t, dev.Begin(), "goroutine that opened it")
		wantError(t, dev.Close(), "goroutine that opened it")
		_, _, err := worker.Link(plain.desc())
		wantError(t, err, "attached")
		_, _, err = dev.SerialCompiler().Link(plain.desc())
		wantError(t, err, "goroutine that opened it")
		worker.Detach()
	})
	group.Wait()
	must(t, dev.Close())
	wantError(t, dev.Begin(), "closed")
	must(t, dev.Close())
}

func TestErrorsComeInTheDriversWords(t *testing.T) {
	dev, stage := openStage(t, Options{Debug: true})
	defer func() { must(t, dev.Close()) }()
	must(t, dev.Begin())
	gl.Enable(0)
	wantError(t, dev.End(), "glEnable")
	must(t, dev.Begin())
	stage.drawPlain(buildPlain(t, dev))
	must(t, dev.End())
}

func TestTheDriversVerdictsAreReported(t *testing.T) {
	dev := openHeadless(t, Options{})
	defer func() { must(t, dev.Close()) }()
	must(t, dev.Begin())
	c := dev.SerialCompiler()

	desc := plain.desc()
	desc.Shaders[gpu.PixelStage].Source = "\nvoid main() {\n\toops();\n}"
	_, _, err := c.Link(desc)
	if got := new(gpu.CompileError); !errors.As(err, &got) || got.Stage != gpu.PixelStage || got.Line != 3 {
		t.Errorf("want an error on the pixel stage's line 3, got %v", err)
	}
	desc.Shaders[gpu.PixelStage].Source = "layout(location = 0) in vec4 uv; out vec4 color; void main() { color = uv; }"
	_, _, err = c.Link(desc)
	wantError(t, err, "linking")

	desc.Shaders[gpu.PixelStage].Source = "void main() {}\n\x00 oops"
	_, _, err = c.Link(desc)
	wantError(t, err, "line 2: NUL")

	// With no checksum in the way, this one gets as far as the driver.
	name, err := dev.backend.serial.link(
		hal.Shader{Stage: gpu.VertexStage, Shader: plain.desc().Shaders[0]}, hal.Shader{Stage: gpu.PixelStage, Shader: plain.desc().Shaders[1]})
	must(t, err)
	data := saveBinary(name)
	data[len(data)/2]++
	if _, err := loadBinary(data); !errors.Is(err, gpu.ErrStaleBinary) {
		t.Errorf("want ErrStaleBinary, got %v", err)
	}
	must(t, dev.End())
}

func TestShaderLogsOfEachVendor(t *testing.T) {
	for _, log := range []string{
		"0:3(1): warning: unused\n0:12(5): error: no such name\n",
		"0:12(5): preprocessor error: no such name\n",
		"0(12) : error C1008: no such name\n",
		"ERROR: 0:12: no such name\nERROR: 1 compilation errors.",
	} {
		if got := parseShaderLog(gpu.PixelStage, log); got.Line != 12 || got.Message != "no such name" {
			t.Errorf("%q gave %+v", log, *got)
		}
	}
}

// BenchmarkDraw is the cost of a draw that changes mesh and covers no pixel.
func BenchmarkDraw(b *testing.B) {
	dev, stage := openStage(b, Options{})
	defer func() { must(b, dev.Close()) }()
	must(b, dev.Begin())
	meshes := [...]*gpu.Mesh{&stage.mesh, &newStage(b, dev).mesh}
	pipeline := buildPlain(b, dev)
	stage.draw(pipeline, &plain.state)
	dev.BeginPass(&stage.scratch)
	dev.BindPipeline(pipeline)
	dev.BindUniforms(gpu.PassBlock, stage.pass)
	dev.BindUniforms(gpu.MaterialBlock, stage.material)
	for i := 0; b.Loop(); i++ {
		dev.BindMesh(meshes[i%2])
		dev.Draw(stage.instances, 1, 1)
	}
	dev.EndPass()
	must(b, dev.End())
}
