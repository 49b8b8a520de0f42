package opengl

import (
	"bytes"
	"encoding/binary"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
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
	for _, name := range append(switchesOff[:], gl.BLEND, gl.CULL_FACE, gl.DEPTH_TEST, gl.FRAMEBUFFER_SRGB) {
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
		gl.BLEND: 0, gl.DEPTH_TEST: 0, gl.CULL_FACE: 0, gl.FRAMEBUFFER_SRGB: 0,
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
	made := buildPlain(t, dev).(*pipeline)
	target := stage.draw(made, &plain.state).(*texture)
	instances := stage.instances.(*buffer)
	framebuffer := uint32(getInteger(gl.DRAW_FRAMEBUFFER_BINDING))
	programName, textureName, bufferName := made.program.name, target.name, instances.name
	for _, object := range []interface{ Release() }{made, made.program, target, target, instances} {
		object.Release()
	}
	must(t, dev.End())
	if gl.IsProgram(programName) || gl.IsTexture(textureName) || gl.IsBuffer(bufferName) || gl.IsFramebuffer(framebuffer) {
		t.Error("an object, or the target's framebuffer, outlived its release")
	}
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
		for _, c := range []gpu.Compiler{worker, dev.SerialCompiler()} {
			_, _, err := c.Link(plain.desc())
			wantError(t, err, "attached")
		}
		worker.Detach()
	})
	group.Wait()
	_, _, err = dev.SerialCompiler().Link(plain.desc())
	wantError(t, err, "between Begin and End")
	must(t, dev.Close())
	wantError(t, dev.Begin(), "closed")
	must(t, dev.Close())
}

func TestMisuseIsReportedByEnd(t *testing.T) {
	dev, stage := openStage(t, Options{Debug: true})
	defer func() { must(t, dev.Close()) }()
	must(t, dev.Begin())
	pipeline := buildPlain(t, dev)
	color := stage.draw(pipeline, &plain.state)
	small := stage.texture(gpu.TextureDesc{Format: gpu.Depth32F, Width: 1, Height: 1, Target: true})
	must(t, dev.End())

	inPass := func(pass gpu.Pass, mesh gpu.Mesh, first int) func() {
		return func() {
			dev.BeginPass(&pass)
			dev.BindPipeline(pipeline)
			dev.BindMesh(&mesh)
			dev.Draw(stage.instances, first, 1)
			dev.EndPass()
		}
	}
	tooLong := stage.mesh
	tooLong.IndexCount++
	for text, misuse := range map[string]func(){
		"needs an attachment": inPass(gpu.Pass{}, stage.mesh, 0),
		"differ in size":      inPass(gpu.Pass{Color: color, Depth: small}, stage.mesh, 0),
		"Depth32F":            inPass(gpu.Pass{Color: small}, stage.mesh, 0),
		"vertex stream":       inPass(gpu.Pass{Color: color}, gpu.Mesh{}, 0),
		"7 indices":           inPass(gpu.Pass{Color: color}, tooLong, 0),
		"instances from 3":    inPass(gpu.Pass{Color: color}, stage.mesh, 3),
		"outside a pass":      func() { dev.Draw(stage.instances, 0, 1) },
		"End before EndPass":  func() { dev.BeginPass(&gpu.Pass{Color: color}) },
		"CopyTexture from":    func() { dev.CopyTexture(small, 0, color) },
		"glEnable":            func() { gl.Enable(0) }, // in the driver's own words
	} {
		must(t, dev.Begin())
		misuse()
		wantError(t, dev.End(), text)
	}

	must(t, dev.Begin())
	stage.drawPlain(pipeline)
	must(t, dev.End())
}

func TestStateFromADamagedFileIsRefused(t *testing.T) {
	for name, damage := range map[string]func(*gpu.PipelineState){
		"layout":   func(s *gpu.PipelineState) { s.Layout = 4 },
		"topology": func(s *gpu.PipelineState) { s.Topology = 3 },
		"factor":   func(s *gpu.PipelineState) { s.Blend.DstAlpha = 10 },
		"compare":  func(s *gpu.PipelineState) { s.Depth.Compare = 6 },
		"target":   func(s *gpu.PipelineState) { s.Target = gpu.Target{} },
		"sampler":  func(s *gpu.PipelineState) { s.Textures[0].Sampler.Mag = gpu.NoMipmaps },
	} {
		state := variedStates()["texture: odd"]
		must(t, checkState(&state))
		if damage(&state); checkState(&state) == nil {
			t.Errorf("a bad %s passed", name)
		}
	}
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

	// The checksum is right, so this one gets as far as the driver.
	_, data, err := c.Link(plain.desc())
	must(t, err)
	data[len(data)/2]++
	binary.LittleEndian.PutUint64(data, dev.checksum(data))
	if _, err := c.Restore(data, nil); !errors.Is(err, gpu.ErrStaleBinary) {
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
