package gputest

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
)

// SizesCompileNothing checks that once a worker has primed, frames generate no code
// for a map as its resident levels change, nor for an environment or a table. It needs
// a software driver on Linux, and MESA_SHADER_CACHE_DIR. It closes the device.
func SizesCompileNothing(t *testing.T, dev gpu.Device) {
	r := &rig{T: t, dev: dev}
	defer func() { r.must(dev.Close()) }()
	r.must(dev.Begin())
	target := r.target(gpu.RGBA8, 8, 8)
	sky := r.image(gpu.TextureDesc{Format: gpu.RGBA16F, Width: 64, Height: 32, Levels: 4})
	table := r.image(gpu.TextureDesc{Format: gpu.RGBA32F, Width: 256, Height: 2})
	var maps []image
	for level := range 4 {
		maps = append(maps, r.image(gpu.TextureDesc{Format: gpu.RGBA8SRGB, Width: 128 >> level, Height: 96 >> level, Levels: 8 - level}))
	}
	const read = "texture(map, uv, uv.x)"
	lit := recipe{
		pixel: pixelShader("uniform sampler2D map, sky, table;", read+" + textureLod(sky, uv, uv.y) + textureLod(sky, uv, tint.x) + texelFetch(table, ivec2(uv), 0)"),
		state: gpu.PipelineState{Textures: []gpu.TextureSlot{maps[0].slot("map", gpu.Sampler{}), sky.slot("sky", gpu.Sampler{}), table.slot("table", nearest)}},
	}

	// SwiftShader's code is for a sampler that lives on, and the worker's would go with it.
	r.build(recipe{pixel: pixelShader("uniform sampler2D map, table;", "texture(map, uv) + texture(table, uv)"), state: lit.state})

	var primed *pipeline
	r.onWorkers(1, func() {}, func(_ int, compiler gpu.Compiler) error {
		program, _, err := lit.link(compiler)
		if err == nil {
			primed, err = lit.join(compiler, program)
		}
		for i := 0; i < len(maps) && gpu.FeaturesOf(dev).Has(gpu.SizePriming); i++ {
			err = cmp.Or(err, compiler.(gpu.SizePrimer).PrimeSize(maps[i].desc, gpu.Sampler{}, read))
		}
		return err
	})
	for _, m := range maps {
		if r.generatesCode(func() {
			r.pass(target.clearing(), draw{pipeline: primed, raster: gpu.Raster{Cull: gpu.CullNone}, textures: []image{m, sky, table}})
		}) {
			r.Errorf("the driver compiled for a map of %dx%d", m.desc.Width, m.desc.Height)
		}
	}
	if !r.generatesCode(func() { r.build(recipe{pixel: pixelShader("", "tint * 0.731")}) }) {
		r.Error("a new shader generated no code, so this test sees nothing")
	}
	r.must(dev.End())
}

// generatesCode looks for a new entry in Mesa's cache, or new memory in SwiftShader's compiler.
func (r *rig) generatesCode(encode func()) bool {
	traces := func() (count int) {
		r.nextBatch()
		r.must(r.dev.Finish())
		if strings.Contains(r.dev.Caps().Device, "SwiftShader") {
			mappings, err := os.ReadFile("/proc/self/maps")
			r.must(err)
			return strings.Count(string(mappings), "swiftshader_jit")
		}
		mesa.AwaitCacheWrites()
		entries, err := filepath.Glob(filepath.Join(os.Getenv("MESA_SHADER_CACHE_DIR"), "*", "??", "*"))
		r.must(err)
		return len(entries)
	}
	before := traces()
	encode()
	return traces() > before
}
