package spirv

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/glslang"
)

const source = `#version 430 core
layout(std140) uniform Used { vec4 a; float f[3]; layout(row_major) mat2x3 m; } instance;
layout(std140) uniform Idle { vec4 b; };
layout(std430) readonly buffer Counted { float items[]; };
layout(std430) buffer Written { vec4 w; };
layout(r32ui) uniform uimage2D bins;
uniform sampler2D passed, idle, many[2];
layout(location = 1) in mat3x4 matrix;
layout(location = 5) in vec4 spare;
layout(location = 6) in vec4 interpolated;
layout(location = 2) out vec4 colors[2];
vec4 read(sampler2D map) { return texture(map, vec2(0)); }
void main() { w = vec4(items.length() + imageAtomicAdd(bins, ivec2(0), 1u));
	colors[0] = instance.a + read(passed) + read(many[1]) + matrix[2] + interpolateAtCentroid(interpolated); }`

func compile(t testing.TB) []byte {
	code, err := glslang.SPIRV(gpu.PixelStage, source)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func TestInterfaceOfWhatIsUsed(t *testing.T) {
	module, err := Parse(compile(t))
	if err != nil {
		t.Fatal(err)
	}
	want := Interface{
		Uniforms: []Uniform{
			{Name: "Written", Kind: Storage}, {Name: "Counted", Kind: Storage, ReadOnly: true}, {Name: "bins", Kind: Image},
			{Name: "Used", Kind: Block, Size: 16 + 3*16 + 3*16}, {Name: "passed", Kind: Sampler}, {Name: "many", Kind: Other},
		},
		Inputs:  0b1001110,
		Outputs: 0b1100,
	}
	if diff := cmp.Diff(want, module.Strip().Interface(), cmpopts.IgnoreUnexported(Uniform{})); diff != "" {
		t.Error(diff)
	}
}

// FuzzParse checks that whatever parses can be patched, and then parses again.
func FuzzParse(f *testing.F) {
	code := compile(f)
	for size := len(code); size >= 0; size -= 62 {
		f.Add(code[:size])
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		module, err := Parse(code)
		if err != nil {
			return
		}
		module = module.Strip().PadBlocks(16)
		for _, uniform := range module.Interface().Uniforms {
			module.Bind(uniform, 7)
		}
		if _, err := Parse(module.Append(nil)); err != nil {
			t.Error(err)
		}
	})
}
