package vulkan

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/gputest"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
)

// compiles returns how many shaders lavapipe generated code for during f. Each
// leaves a file in its cache.
func compiles(t *testing.T, f func()) int {
	count := func() (files int) {
		mesa.AwaitCacheWrites()
		must(t, filepath.WalkDir(os.Getenv("MESA_SHADER_CACHE_DIR"), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files++
			}
			return err
		}))
		return files
	}
	before := count()
	f()
	return count() - before
}

// compilesForSizes reports a driver with sampling code for each size, which belongs to no
// pipeline. Tests of a pipeline's own code have another pipeline generate it.
func compilesForSizes(s *stage) bool { return s.Caps().Features.Has(gpu.SizePriming) }

func unprimed(t *testing.T, s *stage, c gpu.Compiler, pixel string, state int) pso {
	p, err := s.link(c, pixel, state)
	must(t, err)
	return p
}

// variedSources reads a texture in each stage, and leaves gaps among the
// attributes. The driver has seen neither stage before.
func variedSources(state *gpu.PipelineState) [2]string {
	offset := "vec4(0)"
	switch state.Layout {
	case gpu.WithExtra:
		offset = "tint"
	case gpu.WithSkin:
		offset = "texelFetch(bones, ivec2(joints.x, 0), 0)"
	}
	sampler, lookup := "sampler2D", "texture(map, vec2(0.5))"
	if slot := state.Textures[0]; slot.Shape.Samples > 1 {
		sampler, lookup = "sampler2DMS", "texelFetch(map, ivec2(0), 1)"
	} else if slot.Sampler.Compare {
		sampler, lookup = "sampler2DShadow", "vec4(texture(map, vec3(0.5)))"
	} else if slot.Shape.Kind == gpu.TextureArray {
		sampler, lookup = "sampler2DArray", "texture(map, gl_FragCoord.xyz)"
	} else if slot.Shape.Kind == gpu.TextureCube {
		sampler, lookup = "samplerCube", "texture(map, gl_FragCoord.xyz)"
	}
	return [2]string{
		fmt.Sprintf(`uniform sampler2D bones;
			layout(location = 0) in vec4 position; layout(location = 7) in vec4 tint; layout(location = 10) in uvec4 joints;
			void main() { gl_Position = kilnClip(position + (%s + 1) * %.7f * 0.01); gl_PointSize = 1; }`, offset, rand.Float32()),
		fmt.Sprintf(litPassBlock+`uniform %s map; layout(location = 0) out vec4 color; layout(location = 1) out vec4 more;
			void main() { more = color = %.7f * %s; if (count == 2) color = sin(color) * exp(color); if (color.a > 2) discard; }`, sampler, rand.Float32(), lookup),
	}
}

func TestFirstDrawsCompileNothing(t *testing.T) {
	s := newStage(t, openDevice(t, setup{}), 8)
	if s.b.adapter.priming == hal.PrimeNever {
		t.Skip("this driver compiles when a pipeline is created")
	}
	var (
		mipmapped = gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: 64, Height: 64, Levels: 7}
		odd       = gpu.TextureDesc{Format: gpu.RGBA8, Width: 50, Height: 1}
		shadows   = gpu.TextureDesc{Format: gpu.Depth32F, Width: 32, Height: 48, Target: true}
		samples   = gpu.TextureDesc{Format: gpu.RGBA16F, Width: 30, Height: 16, Samples: 4}
		bones     = gpu.TextureDesc{Format: gpu.RGBA32F, Width: 96, Height: 2}
		layers    = gpu.TextureDesc{Format: gpu.BC7SRGB, Kind: gpu.TextureArray, Width: 64, Height: 20, Layers: 9, Levels: 4}
		cube      = gpu.TextureDesc{Format: gpu.RG11B10F, Kind: gpu.TextureCube, Width: 32, Height: 32, Levels: 6}
		gBuffer   = gpu.Target{Color: gpu.RGB10A2, Depth: gpu.Depth32FStencil8, MoreColors: [3]gpu.Format{gpu.RG16F}}
		marking   = gpu.StencilState{Front: gpu.StencilFace{Compare: gpu.Always, Pass: gpu.StencilReplace}, WriteMask: 0xff}
		hdr       = gpu.Target{Color: gpu.RGBA16F, Depth: gpu.Depth32F}
		over      = gpu.Blend{SrcColor: gpu.One, DstColor: gpu.OneMinusSrcAlpha, SrcAlpha: gpu.One}
	)
	cases := []struct {
		state   gpu.PipelineState
		texture gpu.TextureDesc
		sampler gpu.Sampler
	}{
		{gpu.PipelineState{Target: hdr, Layout: gpu.WithExtra}, mipmapped, gpu.Sampler{}},
		{gpu.PipelineState{Target: hdr, Layout: gpu.WithSkin, Blend: over, Depth: gpu.Depth{ReadOnly: true}}, odd, gpu.Sampler{WrapU: gpu.Mirror}},
		{gpu.PipelineState{Target: gpu.Target{Depth: gpu.Depth32F}, Layout: gpu.WithSkin}, mipmapped, gpu.Sampler{Mip: gpu.Nearest}},
		{gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA8SRGB}}, samples, gpu.Sampler{}},
		{gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA16F, Depth: gpu.Depth32F, Samples: 4}}, shadows, gpu.Sampler{Compare: true}},
		{gpu.PipelineState{Target: hdr, Wireframe: true, Depth: gpu.Depth{Compare: gpu.Always}}, odd, gpu.Sampler{Mag: gpu.Nearest}},
		{gpu.PipelineState{Target: hdr, Topology: gpu.Lines}, mipmapped, gpu.Sampler{Mip: gpu.NoMipmaps}},
		{gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA8}, Topology: gpu.Points, Blend: over}, odd, gpu.Sampler{}},
		{gpu.PipelineState{Target: hdr}, layers, gpu.Sampler{Anisotropy: 8}},
		{gpu.PipelineState{Target: gBuffer, Stencil: marking}, cube, gpu.Sampler{}},
	}

	c := s.worker(t)
	must(t, s.Begin())
	s.mesh.Extras = newBuffer(t, s, gpu.VertexBuffer, gpu.Bytes(make([]gpu.VertexExtra, 3)))
	s.mesh.Skin = newBuffer(t, s, gpu.VertexBuffer, gpu.Bytes(make([]gpu.VertexSkin, 3)))
	boneTexture := newTexture(t, s, bones)
	build := func(i int, prime bool) (draw func()) {
		test := cases[i]
		test.state.Textures = []gpu.TextureSlot{{Name: "map", Shape: test.texture.Shape(), Sampler: test.sampler}, {Name: "bones", Shape: bones.Shape()}}
		program, _, err := linkProgram(c, variedSources(&test.state), "map", "bones")
		must(t, err)
		p, err := c.NewPipeline(program, &test.state)
		must(t, err)
		if prime {
			must(t, c.Prime(p))
		}
		attachment := func(format gpu.Format) gpu.Texture {
			if format == gpu.NoFormat {
				return nil
			}
			return newTexture(t, s, gpu.TextureDesc{Format: format, Width: 70, Height: 9, Samples: int(test.state.Target.Samples), Target: true})
		}
		pass := gpu.Pass{Color: attachment(test.state.Target.Color), Depth: attachment(test.state.Target.Depth)}
		pass.MoreColors[0].Texture, pass.StencilReference = attachment(test.state.Target.MoreColors[0]), 77
		texture := newTexture(t, s, test.texture)
		return func() {
			s.BeginPass(&pass)
			s.SetRaster(gpu.Raster{Cull: gpu.Cull(i % 2), Mirrored: i%4 == 1})
			s.BindPipeline(p)
			s.BindUniforms(gpu.PassBlock, s.block)
			s.BindTexture(0, texture, test.sampler)
			s.BindTexture(1, boneTexture, gpu.Sampler{})
			s.BindMesh(&s.mesh)
			s.Draw(s.instances, 0, 1)
			s.EndPass()
		}
	}
	var draws []func()
	for i := range cases {
		if compilesForSizes(s) {
			build(i, false)()
		}
		draws = append(draws, build(i, true))
	}
	must(t, s.b.drain())
	// State that a draw leaves behind in the driver must not count either.
	for i, draw := range draws {
		if n := compiles(t, func() { draws[max(i-1, 0)](); draw(); must(t, s.b.drain()) }); n != 0 {
			t.Errorf("%d shaders were compiled for %+v", n, cases[i])
		}
	}
	if n := compiles(t, func() {
		for _, draw := range slices.Backward(draws) {
			draw()
		}
		must(t, s.b.drain())
	}); n != 0 {
		t.Errorf("%d shaders were compiled when the order changed", n)
	}
	cold := build(0, false)
	if compiles(t, func() { cold(); must(t, s.b.drain()) }) == 0 {
		t.Error("a draw that was not primed compiled nothing, so this test sees nothing")
	}
	must(t, s.End())
}

func TestSizesCompileNothing(t *testing.T) {
	t.Setenv("MESA_SHADER_CACHE_DIR", t.TempDir())
	d, err := OpenHeadless(Options{Debug: true})
	must(t, err)
	gputest.SizesCompileNothing(t, d)
}

func TestAFirstDispatchCompilesNothing(t *testing.T) {
	s := newStage(t, openDevice(t, setup{}), 2)
	if s.b.adapter.priming == hal.PrimeNever {
		t.Skip("this driver compiles when a pipeline is created")
	}
	c := s.worker(t)
	must(t, s.Begin())
	desc := gpu.TextureDesc{Format: gpu.RGBA16F, Width: 30, Height: 16, Storage: true}
	dispatch := gpu.Dispatch{
		Images: []gpu.Image{{Texture: newTexture(t, s, desc)}}, Groups: [3]int{3, 2, 1},
		Buffers: []gpu.Buffer{newBuffer(t, s, gpu.StorageBuffer, make([]byte, 16))},
	}
	for _, primed := range []bool{true, false} {
		source := fmt.Sprintf(`layout(local_size_x = 8) in; layout(rgba16f) writeonly uniform image2D result;
			layout(std430) buffer Data { vec4 data; };
			void main() { imageStore(result, ivec2(gl_GlobalInvocationID), data * %.7f); }`, rand.Float32())
		code, err := c.Compile(gpu.ComputeStage, source)
		must(t, err)
		program, _, err := c.Link(&gpu.ProgramDesc{Compute: gpu.Shader{Source: source, Code: code}, Images: []string{"result"}, Buffers: []string{"Data"}})
		must(t, err)
		dispatch.Pipeline, err = c.NewPipeline(program, &gpu.PipelineState{
			Compute: true, Images: []gpu.ImageSlot{{Name: "result", Shape: desc.Shape()}}, Buffers: []string{"Data"},
		})
		must(t, err)
		if primed {
			must(t, c.Prime(dispatch.Pipeline))
		}
		if n := compiles(t, func() { s.Dispatch(&dispatch); must(t, s.b.drain()) }); (n == 0) != primed {
			t.Errorf("primed is %t, and %d shaders were compiled", primed, n)
		}
	}
	must(t, s.End())
}

func TestNoPrimingWithoutMesasCache(t *testing.T) {
	t.Setenv("MESA_SHADER_CACHE_DISABLE", "true")
	s := newStage(t, openDevice(t, setup{}), 2)
	if got := s.b.info.Priming; got == hal.PrimeThroughMesa {
		t.Error("workers prime, though the render thread cannot gain by it")
	}
	if quirks := s.Caps().Quirks; s.b.adapter.priming != hal.PrimeNever && quirks[0].Name != "mesa-no-cache" {
		t.Errorf("the quirks are %v", quirks)
	}
}

// A transmissive material projects a point, and also loops over the lights.
func TestUniformValuesCompileNothing(t *testing.T) {
	s := newStage(t, openDevice(t, setup{}), 2)
	c := s.worker(t)
	projecting := func() string {
		return strings.Replace(litPixel(), "texture(glow, texel)", "texture(glow, (viewProjection * vec4(worldPosition, 1)).xy)", 1)
	}
	if compilesForSizes(s) {
		s.frame(t, unprimed(t, s, c, projecting(), 0))
	}
	p := unprimed(t, s, c, projecting(), 0)
	must(t, c.Prime(p.Pipeline))
	for _, zoom := range []float32{1.25, 1.5} {
		copy(s.blockData, gpu.Bytes([]float32{zoom}))
		if n := compiles(t, func() { s.frame(t, p) }); n != 0 {
			t.Errorf("%d shaders were compiled for a zoom of %v", n, zoom)
		}
	}
}

func TestPrimingIsSkippedOnlyWhileMesaHasTheCode(t *testing.T) {
	t.Setenv("MESA_SHADER_CACHE_DIR", t.TempDir())
	own, other := litPixel(), litPixel()
	var ledger []byte
	// start is a run of a program with a disk cache.
	start := func(name string, state int, wantPriming bool) {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, openDevice(t, setup{}), 2)
			s.LoadPipelineCache(ledger)
			c := s.worker(t)
			if compilesForSizes(s) {
				s.frame(t, unprimed(t, s, c, other, state))
			}
			p := unprimed(t, s, c, own, state)
			must(t, c.Prime(p.Pipeline))
			if opened := s.workers.last.aside != nil; opened != (wantPriming && s.b.adapter.priming != hal.PrimeNever) {
				t.Errorf("the worker opened a device: %t", opened)
			}
			if n := compiles(t, func() { s.frame(t, p) }); n != 0 {
				t.Errorf("the first draw compiled %d shaders", n)
			}
			ledger = s.PipelineCache()
		})
	}
	start("cold", 0, true)
	start("new state", 3, true)
	start("warm", 0, false)
	entries, err := filepath.Glob(filepath.Join(os.Getenv("MESA_SHADER_CACHE_DIR"), "*", "??", "*"))
	must(t, err)
	for _, entry := range entries {
		must(t, os.Remove(entry))
	}
	start("Mesa's cache cleaned", 0, true)
}
