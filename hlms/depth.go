package hlms

import (
	"regexp"
	"strings"

	"github.com/kiln-render/kiln/gpu"
)

// reversedDepth is the property of Pass.ReversedDepth. Users' code knows depth as
// running from 0 (near) to 1, so it is adapted here, with no line moved.
const reversedDepth = "hlms_reversed_depth"

func reverseTest(test gpu.Compare) gpu.Compare {
	switch test {
	case gpu.LessEqual:
		return gpu.GreaterEqual
	case gpu.Less:
		return gpu.Greater
	case gpu.GreaterEqual:
		return gpu.LessEqual
	case gpu.Greater:
		return gpu.Less
	}
	return test
}

// reverseVertexStage leaves alone a stage that reverses its depth itself, as the
// built-in one does in order to keep every digit.
func reverseVertexStage(text string) string {
	if strings.Contains(text, "pass.reversedDepth") {
		return text
	}
	const ends = "( kilnClip( vec4( 0, 0, 0, 1 ) ).z + kilnClip( vec4( 0, 0, 1, 1 ) ).z )"
	return aroundMain(text, "kilnMain", "", "gl_Position.z = "+ends+" * gl_Position.w - gl_Position.z;")
}

var (
	fragmentCoordinate = regexp.MustCompile(`(in\s+vec4\s+)?\bgl_FragCoord\b(\.[xyw]+\b)?`)
	mainFunction       = regexp.MustCompile(`\bvoid(\s+)main\b`)
)

func reversePixelStage(text string) string {
	var adapted strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "gl_FragCoord") {
			line = fragmentCoordinate.ReplaceAllStringFunc(line, func(use string) string {
				if use != "gl_FragCoord" { // a declaration, or no read of z
					return use
				}
				return "vec4( gl_FragCoord.xy, 1.0 - gl_FragCoord.z, gl_FragCoord.w )"
			})
		}
		adapted.WriteString(line)
	}
	if !strings.Contains(text, "gl_FragDepth") {
		return adapted.String()
	}
	return aroundMain(adapted.String(), "kilnMain", "gl_FragDepth = 1.0 - gl_FragCoord.z;", "gl_FragDepth = 1.0 - gl_FragDepth;")
}

func aroundMain(text, renamed, before, after string) string {
	if !mainFunction.MatchString(text) {
		return text // the compiler says so
	}
	return mainFunction.ReplaceAllString(text, "void${1}"+renamed) + "\nvoid main() { " + before + " " + renamed + "(); " + after + " }\n"
}
