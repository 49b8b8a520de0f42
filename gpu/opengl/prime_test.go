package opengl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/gputest"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
)

// emptyMesaCache applies to devices that open while no other is.
func emptyMesaCache(t testing.TB) { t.Setenv("MESA_SHADER_CACHE_DIR", t.TempDir()) }

// cacheEntries counts the files in Mesa's cache, which gains one whenever
// llvmpipe generates code that it did not have.
func cacheEntries(t testing.TB) int {
	entries, err := filepath.Glob(filepath.Join(os.Getenv("MESA_SHADER_CACHE_DIR"), "*", "??", "*[0-9a-f]"))
	must(t, err)
	return len(entries)
}

// variedStates departs from one plain state in each way that a state can.
func variedStates() map[string]gpu.PipelineState {
	states := map[string]gpu.PipelineState{}
	vary := func(name string, change func(*gpu.PipelineState)) {
		state := gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA16F, Depth: gpu.Depth32F}}
		change(&state)
		states[name] = state
	}
	vary("plain", func(*gpu.PipelineState) {})
	vary("all streams", func(s *gpu.PipelineState) { s.Layout = gpu.WithExtra | gpu.WithSkin })
	vary("lines", func(s *gpu.PipelineState) { s.Topology = gpu.Lines })
	vary("points", func(s *gpu.PipelineState) { s.Topology = gpu.Points })
	vary("wireframe", func(s *gpu.PipelineState) { s.Wireframe = true })
	vary("blend", func(s *gpu.PipelineState) { s.Blend = gpu.Blend{SrcColor: gpu.One, DstColor: gpu.OneMinusSrcAlpha} })
	vary("depth test", func(s *gpu.PipelineState) { s.Depth.Compare = gpu.Greater })
	vary("depth read-only", func(s *gpu.PipelineState) { s.Depth.ReadOnly = true })
	vary("no depth", func(s *gpu.PipelineState) { s.Target.Depth = gpu.NoFormat })
	vary("no colour", func(s *gpu.PipelineState) { s.Target.Color = gpu.NoFormat })
	vary("sRGB target", func(s *gpu.PipelineState) { s.Target.Color = gpu.RGBA8SRGB })
	vary("RGBA8 target", func(s *gpu.PipelineState) { s.Target = gpu.Target{Color: gpu.RGBA8} })
	vary("multisampled", func(s *gpu.PipelineState) { s.Target.Samples = 2 })
	vary("multisampled lines", func(s *gpu.PipelineState) { s.Target.Samples, s.Topology = 4, gpu.Lines })
	vary("two targets", func(s *gpu.PipelineState) { s.Target.MoreColors[0] = gpu.RG11B10F })
	vary("stencil", func(s *gpu.PipelineState) {
		s.Target.Depth = gpu.Depth32FStencil8
		s.Stencil = gpu.StencilState{Front: gpu.StencilFace{Compare: gpu.NotEqual, Pass: gpu.StencilReplace}, ReadMask: 0x0f, WriteMask: 0xff}
	})
	for name, slot := range map[string]gpu.TextureSlot{
		"odd":         {Shape: gpu.TextureShape{Format: gpu.RGBA8}},
		"wide":        {Shape: gpu.TextureShape{Format: gpu.RGBA8, PowerOfTwoWidth: true}},
		"tall":        {Shape: gpu.TextureShape{Format: gpu.RGBA8, PowerOfTwoHeight: true}},
		"mipmapped":   {Shape: gpu.TextureShape{Format: gpu.RGBA8, Mipmapped: true}},
		"sRGB":        {Shape: gpu.TextureShape{Format: gpu.RGBA8SRGB}},
		"mirrored":    {Shape: gpu.TextureShape{Format: gpu.RGBA8}, Sampler: gpu.Sampler{WrapV: gpu.Mirror}},
		"float":       {Shape: gpu.TextureShape{Format: gpu.RGBA32F}, Sampler: gpu.Sampler{Min: gpu.Nearest, Mag: gpu.Nearest}},
		"shadow":      {Shape: gpu.TextureShape{Format: gpu.Depth32F}, Sampler: gpu.Sampler{Compare: true}},
		"array":       {Shape: gpu.TextureShape{Format: gpu.RGBA8, Kind: gpu.TextureArray}},
		"cube":        {Shape: gpu.TextureShape{Format: gpu.RGBA16F, Kind: gpu.TextureCube, Mipmapped: true}},
		"BC7":         {Shape: gpu.TextureShape{Format: gpu.BC7SRGB}},
		"anisotropic": {Shape: gpu.TextureShape{Format: gpu.RGBA8, Mipmapped: true}, Sampler: gpu.Sampler{Anisotropy: 4}},
		"samples":     {Shape: gpu.TextureShape{Format: gpu.RGBA16F, Samples: 4}},
	} {
		slot.Name = "image"
		vary(fmt.Sprint("texture: ", name), func(s *gpu.PipelineState) { s.Textures = []gpu.TextureSlot{slot} })
	}
	return states
}

func TestFirstDrawGeneratesNoCode(t *testing.T) {
	emptyMesaCache(t)
	dev, stage := openStage(t, Options{Debug: true})
	defer func() { must(t, dev.Close()) }()

	id := 0
	for name, state := range variedStates() {
		id++
		m := material{id: id, state: state}
		var linked, restored gpu.Pipeline
		before := cacheEntries(t)
		startWorkers(t, dev, 1, func(c gpu.Compiler) (err error) {
			var binary []byte
			if linked, binary, err = m.build(c, nil); err == nil {
				restored, _, err = m.build(c, binary)
			}
			return err
		})()
		primed := cacheEntries(t)
		if primed == before {
			t.Fatalf("%s: nothing had reached Mesa's cache when Prime returned", name)
		}
		stage.frame(linked, &state)
		stage.frame(restored, &state)
		mesa.AwaitCacheWrites()
		if after := cacheEntries(t); after != primed {
			t.Errorf("%s: first draws added %d cache entries", name, after-primed)
		}
	}
}

func TestSizesCompileNothing(t *testing.T) {
	emptyMesaCache(t)
	gputest.SizesCompileNothing(t, openHeadless(t, Options{Debug: true}))
}

func TestAWorkerPrimesOnADriverOfItsOwn(t *testing.T) {
	emptyMesaCache(t)
	dev, stage := openStage(t, Options{Debug: true})
	defer func() { must(t, dev.Close()) }()
	dev.backend.workarounds |= primeAside
	state := variedStates()["texture: odd"]
	var pipelines [2]gpu.Pipeline
	startWorkers(t, dev, 1, func(c gpu.Compiler) (err error) {
		for i := range pipelines {
			if pipelines[i], _, err = (&material{id: i, state: state}).build(c, nil); err != nil {
				return err
			}
		}
		if getInteger(gl.DRAW_FRAMEBUFFER_BINDING) != 0 {
			return errors.New("the worker drew in the context that it shares with the frames")
		}
		return nil
	})()
	primed := cacheEntries(t)
	for _, pipeline := range pipelines {
		stage.frame(pipeline, &state)
	}
	if mesa.AwaitCacheWrites(); cacheEntries(t) != primed {
		t.Errorf("first draws added %d cache entries", cacheEntries(t)-primed)
	}
}

func TestPrimingIsSkippedOnlyWhileMesaHasTheCode(t *testing.T) {
	emptyMesaCache(t)
	var binary, ledger []byte
	// start is a run of a program with a disk cache. It reports whether its worker drew.
	start := func(state gpu.PipelineState) (drew bool) {
		dev, stage := openStage(t, Options{})
		defer func() { must(t, dev.Close()) }()
		dev.LoadPipelineCache(ledger)
		var pipeline gpu.Pipeline
		startWorkers(t, dev, 1, func(c gpu.Compiler) (err error) {
			pipeline, binary, err = (&material{state: state}).build(c, binary)
			drew = getInteger(gl.DRAW_FRAMEBUFFER_BINDING) != 0 || dev.backend.asides.Load() > 0
			return err
		})()
		primed := cacheEntries(t)
		stage.frame(pipeline, &state)
		if ledger = dev.PipelineCache(); cacheEntries(t) != primed {
			t.Error("the first draw generated code")
		}
		return drew
	}

	states := variedStates()
	if !start(states["plain"]) || start(states["plain"]) {
		t.Error("want a priming draw in the first run and none in the second")
	}
	if !start(states["blend"]) || start(states["plain"]) || start(states["blend"]) {
		t.Error("want one priming draw for the same program with new state")
	}
	entries, err := filepath.Glob(filepath.Join(os.Getenv("MESA_SHADER_CACHE_DIR"), "*", "??", "*"))
	must(t, err)
	for _, entry := range entries {
		must(t, os.Remove(entry))
	}
	if !start(states["plain"]) {
		t.Error("want a priming draw after Mesa's cache was cleaned")
	}
}

func TestCloseKeepsWhatTheRenderThreadCompiled(t *testing.T) {
	emptyMesaCache(t)
	// Another device keeps the driver loaded, so that Mesa itself flushes nothing.
	other := openHeadless(t, Options{})
	defer func() { must(t, other.Close()) }()
	dev := openHeadless(t, Options{})
	must(t, dev.Begin())
	buildPlain(t, dev)
	must(t, dev.Close())
	closed := cacheEntries(t)
	mesa.AwaitCacheWrites()
	if later := cacheEntries(t); closed == 0 || later != closed {
		t.Errorf("Mesa's cache had %d entries at Close, and %d later", closed, later)
	}
}

func TestFirstDispatchGeneratesNoCode(t *testing.T) {
	emptyMesaCache(t)
	dev, stage := openStage(t, Options{Debug: true})
	defer func() { must(t, dev.Close()) }()
	if !dev.Caps().Features.Has(gpu.Compute) {
		t.Skip("TestWithCompute runs this")
	}
	source := gpu.TextureDesc{Format: gpu.RGBA16F, Width: 20, Height: 16}
	result := gpu.TextureDesc{Format: gpu.R32F, Width: 32, Height: 12, Storage: true}
	var pipeline gpu.Pipeline
	startWorkers(t, dev, 1, func(c gpu.Compiler) error {
		program, _, err := c.Link(&gpu.ProgramDesc{Samplers: []string{"source"}, Images: []string{"result"}, Compute: gpu.Shader{Source: `
layout(local_size_x = 4, local_size_y = 4) in;
uniform sampler2D source;
layout(r32f) uniform writeonly image2D result;
void main() { imageStore(result, ivec2(gl_GlobalInvocationID), texture(source, vec2(gl_GlobalInvocationID) / 8.0)); }`}})
		if err == nil {
			pipeline, err = c.NewPipeline(program, &gpu.PipelineState{
				Compute:  true,
				Textures: []gpu.TextureSlot{{Name: "source", Shape: source.Shape()}},
				Images:   []gpu.ImageSlot{{Name: "result", Shape: result.Shape()}},
			})
		}
		return errors.Join(err, c.Prime(pipeline))
	})()
	primed := cacheEntries(t)
	must(t, dev.Begin())
	dev.Dispatch(&gpu.Dispatch{
		Pipeline: pipeline, Groups: [3]int{8, 3, 1},
		Textures: []gpu.SampledTexture{{Texture: stage.texture(source)}}, Images: []gpu.Image{{Texture: stage.texture(result)}},
	})
	must(t, errors.Join(dev.End(), dev.Finish()))
	if mesa.AwaitCacheWrites(); cacheEntries(t) != primed {
		t.Errorf("the first dispatch added %d cache entries", cacheEntries(t)-primed)
	}
}
