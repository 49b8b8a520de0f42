package device

import (
	"errors"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/gpu"
)

func TestOnlyDeepExpressionsAreRefused(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, 30_000) }
	// The line is 0 for a shader that is accepted.
	for name, c := range map[string]struct {
		source string
		line   int
	}{
		"sum":        {"void main() {\nx = " + many("a + ") + "a; }", 2},
		"calls":      {"void main() { x = " + many("f(a, b) * ") + "a; }", 1},
		"commas":     {"void main() { x = (" + many("a, ") + "a); }", 1},
		"swizzles":   {"void main() { x = a" + many(".x") + "; }", 1},
		"groups":     {"x = " + strings.Repeat("(", 30) + "a" + strings.Repeat(strings.Repeat("+a", 1000)+")", 30) + ";", 1},
		"macros":     {"#define A " + strings.Repeat("a+", 200) + "a\n# define B \\\r\n" + strings.Repeat("A+", 200) + "A\nx = B;", 4},
		"statements": {"void main() {" + many("x += a * b;\n") + "}", 0},
		"blocks":     {many("void f() { if (a) { x = -a; } }\n"), 0},
		"table":      {"float t[] = float[](" + many("-1.0, ") + "0.0); float u[] = {" + many("-1.0, ") + "};", 0},
		"in a macro": {"#define T " + many("-1.0, ") + "0.0\nfloat t[] = float[](T);", 0},
		"comments":   {"// " + many("+") + "\n/* " + many("*\n") + "*/ x = a;", 0},
	} {
		line := 0
		if refusal, ok := errors.AsType[*gpu.CompileError](checkDepth(gpu.PixelStage, c.source)); ok {
			line = refusal.Line
		}
		if line != c.line {
			t.Errorf("%s: refused at line %d, want %d", name, line, c.line)
		}
	}
}

func FuzzCheckDepth(f *testing.F) {
	f.Add("#define A(x) x + \\\n1 /* c\nvoid main() { x = f(a[1], -b.x)); }} // d")
	f.Fuzz(func(t *testing.T, source string) {
		if err := checkDepth(gpu.PixelStage, source); err != nil && len(source) < maxExpressionDepth && !strings.Contains(source, "define") {
			t.Error(err)
		}
	})
}
