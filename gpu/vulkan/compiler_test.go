package vulkan

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

func TestStatesShareAPipeline(t *testing.T) {
	s := newStage(t, openDevice(t, setup{}), 2)
	c := s.worker(t)
	program, _, err := linkProgram(c, [2]string{litVertex, litPixel()}, litSamplers...)
	must(t, err)
	build := func(change func(*gpu.PipelineState)) *pipeline {
		state := s.state(0)
		change(state)
		p, err := c.NewPipeline(program, state)
		must(t, err)
		return p.(*pipeline)
	}
	first := build(func(*gpu.PipelineState) {})
	second := build(func(state *gpu.PipelineState) {
		state.Depth, state.Layout, state.Textures = gpu.Depth{Compare: gpu.Less, ReadOnly: true}, gpu.WithSkin, s.state(4).Textures
	})
	blended := build(func(state *gpu.PipelineState) { state.Blend.SrcColor = gpu.One })
	if first.handle != second.handle || first.handle == blended.handle {
		t.Errorf("handles %v, %v and, blended, %v", first.handle, second.handle, blended.handle)
	}
	first.Release()
	must(t, s.Finish())
	s.frame(t, pso{Pipeline: second, state: s.state(4)})
}

func TestInterfaceErrors(t *testing.T) {
	s := newStage(t, openDevice(t, setup{}), 2)
	c := s.worker(t)
	const output = "layout(location = 0) out vec4 color;"
	for want, sources := range map[string][2]string{
		"pixel shader reads location 5":   {litVertex, output + "layout(location = 5) in vec4 v; void main() { color = v; }"},
		"vertex shader reads location 11": {"layout(location = 11) in vec4 w; void main() { gl_Position = w; }", "void main() {}"},
		`"maps", which is not`:            {litVertex, output + "uniform sampler2D maps[2]; void main() { color = texture(maps[1], vec2(0)); }"},
		"texture slot 3":                  {litVertex, litPixel()},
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

func TestAnotherDriversBinaryIsStale(t *testing.T) {
	d := openDevice(t, setup{})
	_, binary, err := linkProgram(d.SerialCompiler(), [2]string{litVertex, litPixel()}, litSamplers...)
	must(t, err)
	d.caps.Fingerprint += " updated"
	if _, err := d.SerialCompiler().Restore(binary, litSamplers); !errors.Is(err, gpu.ErrStaleBinary) {
		t.Errorf("got %v", err)
	}
}

func TestPipelineCacheHeaderIsChecked(t *testing.T) {
	d := openDevice(t, setup{baseline: true})
	loads := func(sealed []byte) bool {
		d.caches.seed = nil
		d.LoadPipelineCache(sealed)
		return d.caches.seed != nil
	}
	header := d.adapter.cacheHeader()
	if !loads(seal(slices.Clone(header), d.caps.Fingerprint)) {
		t.Error("the driver's own header was refused")
	}
	if loads(header) || loads(seal(slices.Clone(header), "another driver")) || loads(seal(slices.Clone(header[:31]), d.caps.Fingerprint)) {
		t.Error("data with no checksum, another fingerprint or half a header reached the driver")
	}
	for i := range header {
		changed := bytes.Clone(header)
		changed[i]++
		if loads(seal(changed, d.caps.Fingerprint)) {
			t.Errorf("a header with byte %d changed reached the driver", i)
		}
	}
}

func TestCloseSparesAWorkerThatIsStillBuilding(t *testing.T) {
	s := newStage(t, openDevice(t, setup{}), 2)
	c := s.worker(t)
	if err := s.Close(); err == nil || s.Begin() == nil {
		t.Fatalf("Close returned %v; want an error, and a closed device", err)
	}
	_, err := s.build(c, 0)
	must(t, err)
	c.Detach()
	must(t, errors.Join(s.destroy(), s.adapter.close()))
}
