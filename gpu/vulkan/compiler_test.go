package vulkan

import (
	"bytes"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

func TestStatesShareAPipeline(t *testing.T) {
	b := openDevice(t, setup{}).b
	c := b.SerialCompiler()
	desc := hal.ProgramDesc{Bindings: &hal.Bindings{}}
	for stage, source := range []string{"void main() { gl_Position = vec4(0); }", "void main() {}"} {
		code, err := c.Compile(gpu.Stage(stage), source)
		must(t, err)
		desc.Shaders = append(desc.Shaders, hal.Shader{Stage: gpu.Stage(stage), Shader: gpu.Shader{Code: code}})
	}
	program, _, err := c.Link(&desc)
	must(t, err)
	build := func(state gpu.PipelineState) *pipeline {
		state.Target = gpu.Target{Depth: gpu.Depth32F, Samples: 1}
		p, err := c.NewPipeline(program, &state)
		must(t, err)
		t.Cleanup(p.Destroy) // The validation layer objects to a leak, and to destroying twice.
		return p.(*pipeline)
	}
	first := build(gpu.PipelineState{})
	second := build(gpu.PipelineState{Depth: gpu.Depth{Compare: gpu.Less, ReadOnly: true}, Layout: gpu.WithSkin})
	blended := build(gpu.PipelineState{Blend: gpu.Blend{SrcColor: gpu.One}})
	if first.handle != second.handle || first.handle == blended.handle {
		t.Errorf("handles %v, %v and, blended, %v", first.handle, second.handle, blended.handle)
	}
}

func TestInterfaceErrors(t *testing.T) {
	s := newStage(t, openDevice(t, setup{}), 2)
	c := s.worker(t)
	const output = "layout(location = 0) out vec4 color;"
	for want, sources := range map[string][2]string{
		"pixel shader reads location 5":   {litVertex, output + "layout(location = 5) in vec4 v; void main() { color = v; }"},
		"vertex shader reads location 11": {"layout(location = 11) in vec4 w; void main() { gl_Position = w; }", "void main() {}"},
		`"maps"`:                          {litVertex, output + "uniform sampler2D maps[2]; void main() { color = texture(maps[1], vec2(0)); }"},
		"no slot 3":                       {litVertex, litPixel()},
	} {
		program, _, err := linkProgram(c, sources, litSamplers...)
		if err == nil {
			_, err = c.NewPipeline(program, &gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA8}})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestUnusedDeclarationsNeedNothing(t *testing.T) {
	s := newStage(t, openDevice(t, setup{}), 2)
	c := s.worker(t)
	const unused = "layout(location = 14) in vec4 spare; uniform sampler2D idle; layout(std140) uniform Odd { vec4 odd; };"
	program, _, err := linkProgram(c, [2]string{unused + litVertex, unused + litPixel()}, litSamplers...)
	must(t, err)
	p, err := c.NewPipeline(program, s.state(0))
	must(t, err)
	s.frame(t, pso{Pipeline: p, state: s.state(0)})
}

func TestStorageIsReadOnlyInPasses(t *testing.T) {
	c := newStage(t, openDevice(t, setup{}), 2).worker(t)
	desc := gpu.ProgramDesc{Buffers: []string{"Table"}}
	for stage, source := range []string{litVertex, "layout(std430) buffer Table { float v; }; void main() { v = 1; }"} {
		code, err := c.Compile(gpu.Stage(stage), source)
		must(t, err)
		desc.Shaders[stage] = gpu.Shader{Source: source, Code: code}
	}
	if _, _, err := c.Link(&desc); err == nil || !strings.Contains(err.Error(), `"Table" readonly`) {
		t.Errorf("got %v", err)
	}
}

func TestPipelineCacheHeaderIsChecked(t *testing.T) {
	c := &openDevice(t, setup{baseline: true}).b.caches
	loads := func(data []byte) bool {
		c.seed = nil
		c.merge(data)
		return c.seed != nil
	}
	if !loads(c.header) || loads(c.header[:31]) {
		t.Error("the driver's own header was refused, or a part of it accepted")
	}
	for i := range c.header {
		changed := bytes.Clone(c.header)
		changed[i]++
		if loads(changed) {
			t.Errorf("a header with byte %d changed reached the driver", i)
		}
	}
}
