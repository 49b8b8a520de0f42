package glslang

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

const pixel = `#version 410 core
layout(std140) uniform MaterialBlock { vec4 tint; };
uniform sampler2D albedo;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() { color = tint * texture(albedo, uv); }
`

func TestSPIRVKeepsNamesAndIsTheSameOnEveryThread(t *testing.T) {
	var results [8][]byte
	var group sync.WaitGroup
	for i := range results {
		group.Go(func() {
			var err error
			results[i], err = SPIRV(gpu.PixelStage, pixel)
			if err := errors.Join(err, Validate(gpu.PixelStage, pixel)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for _, code := range results {
		if !bytes.Equal(code, results[0]) || !bytes.HasPrefix(code, []byte{3, 2, 0x23, 7}) {
			t.Fatalf("not the same SPIR-V: %x", code)
		}
	}
	for _, name := range []string{"MaterialBlock", "albedo"} {
		if !bytes.Contains(results[0], []byte(name+"\x00")) {
			t.Errorf("the name %s is gone", name)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for _, c := range []struct {
		name, source, message string
		line                  int
	}{
		{"undeclared", "#version 410\n\n// note\nvoid main() {\n  oops = 1;\n}\n", "oops", 5},
		{"no version", "/* a\nb */\nvoid main() {\n  oops = 1;\n}\n", "oops", 4},
		{"after #line", "#version 410\nfloat f;\n#line 1\n\nvoid main() {\n  oops = 1;\n}\n", "oops", 3},
		{"after #if", "#version 410\n#if 0\na\nb\n#endif\n#define X oops\n\nvoid main() { X = 1; }\n", "oops", 8},
		{"preprocessor", "#version 410\n\n#error stop here\n", "stop here", 3},
		{"syntax", "#version 410\nvoid main() {\nfloat f = ;\n}\n", "syntax error", 3},
		{"NUL", "#version 410\n#line 1\nvoid main() {}\n\x00oops", "NUL", 2},
		{"no main", "#version 410\nfloat f;\n", "entry point", 0},
		{"empty", "", "entry point", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, vulkan := SPIRV(gpu.VertexStage, c.source)
			for _, err := range []error{Validate(gpu.VertexStage, c.source), vulkan} {
				var got *gpu.CompileError
				if !errors.As(err, &got) || got.Line != c.line || !strings.Contains(got.Message, c.message) {
					t.Errorf("got %v, want %q on line %d", err, c.message, c.line)
				}
			}
		})
	}
}

func TestValidateKeepsToGL41(t *testing.T) {
	if Validate(gpu.PixelStage, strings.Replace(pixel, "std140", "std140, binding = 1", 1)) == nil {
		t.Error("a binding qualifier passed as GLSL 4.10")
	}
}

func TestVersion(t *testing.T) {
	if !regexp.MustCompile(`^[1-9]\d+\.\d+\.\d+$`).MatchString(Version()) {
		t.Errorf("Version() = %q", Version())
	}
}

func BenchmarkValidate(b *testing.B) {
	for b.Loop() {
		if err := Validate(gpu.PixelStage, pixel); err != nil {
			b.Fatal(err)
		}
	}
}
