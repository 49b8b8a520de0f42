package hlms

import (
	"regexp"
	"strings"
)

// alias is a macro for a name that pieces written for Ogre use.
type alias struct{ name, parameters, text string }

var aliases = []alias{
	{"outPs_colour0", "", "outColor"}, {"outColour", "", "outColor"}, {"passBuf", "", "pass"},
	{"float2", "", "vec2"}, {"float3", "", "vec3"}, {"float4", "", "vec4"},
	{"int2", "", "ivec2"}, {"int3", "", "ivec3"}, {"int4", "", "ivec4"},
	{"uint2", "", "uvec2"}, {"uint3", "", "uvec3"}, {"uint4", "", "uvec4"},
	{"midf", "", "float"}, {"midf2", "", "vec2"}, {"midf3", "", "vec3"}, {"midf4", "", "vec4"},
	{"float2x2", "", "mat2"}, {"float3x3", "", "mat3"}, {"float4x4", "", "mat4"},
	{"lerp", "", "mix"}, {"rsqrt", "", "inversesqrt"}, {"INLINE", "", ""},
	{"saturate", "( x )", "clamp( x, 0.0, 1.0 )"}, {"mul", "( x, y )", "( ( x ) * ( y ) )"},
}

// defineAliases is no part of a template, since a user may have the same names for
// other things. Each is defined only for a stage that uses it and does not declare it.
func (t *stageText) defineAliases() {
	for _, a := range aliases {
		if t.lacks(a.name) {
			t.preamble += "#define " + a.name + a.parameters + " " + a.text + "\n"
		}
	}
}

// declares matches what stands before a name that is being declared.
var declares = regexp.MustCompile(`(?:#\s*define|\b(?:struct|void|bool|double|(?:float|u?int|midf|[biud]?vec|mat)[2-4x]*))\s+$`)

// lacks reports that the body uses a name, and does not declare it.
func (t *stageText) lacks(name string) (used bool) {
	for done := 0; ; {
		at := strings.Index(t.body[done:], name)
		if at < 0 {
			return used
		}
		before := t.body[:done+at]
		done += at + len(name)
		line, after := before[strings.LastIndexByte(before, '\n')+1:], t.body[done:]
		if line != "" && inName(line[len(line)-1]) || after != "" && inName(after[0]) || strings.Contains(line, "//") {
			continue
		}
		isInstance := strings.HasPrefix(after, ";") && strings.HasSuffix(strings.TrimSpace(line), "}")
		if isInstance || declares.MatchString(line[max(len(line)-32, 0):]) {
			return false
		}
		used = true
	}
}

func inName(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
