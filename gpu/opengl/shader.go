package opengl

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-gl/gl/v4.1-core/gl"
	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/internal/glslang"
)

// These go before a stage's source. kilnClip draws the picture upside down in
// GL's terms, so that row 0 of a target is its top, as in a file.
const (
	baseVersion    = "#version 410 core\n"
	storageVersion = "#version 430 core\n"
	clipFunction   = "vec4 kilnClip(vec4 p) { return vec4(p.x, -p.y, %s, p.w); }\n"
	firstLine      = "#line 1\n"
)

// helperMacro has a guard for glslang, which lacks the extension.
const helperMacro = `#ifdef GL_ARB_ES3_1_compatibility
#extension GL_ARB_ES3_1_compatibility : enable
#define KILN_HELPER gl_HelperInvocation
#endif
`

func (e *extensions) helperMacro() string {
	if e.helpers {
		return helperMacro
	}
	return ""
}

func (e *extensions) clipFunction() string {
	if e.clipControl {
		return fmt.Sprintf(clipFunction, "p.z")
	}
	return fmt.Sprintf(clipFunction, "2.0 * p.z - p.w")
}

func (e *extensions) preludeVersion() string {
	return fmt.Sprintf("prelude %016x", xxh3.HashString(baseVersion+storageVersion+e.clipFunction()+e.helperMacro()+firstLine))
}

func (e *extensions) withPrelude(stage gpu.Stage, source string) string {
	prelude := baseVersion
	if stage == gpu.ComputeStage || hal.HasStorageBlock(source) {
		prelude = storageVersion
	}
	if stage == gpu.VertexStage {
		prelude += e.clipFunction()
	}
	if stage == gpu.PixelStage {
		prelude += e.helperMacro()
	}
	return prelude + firstLine + source
}

func (c *compiler) compileShader(stage gpu.Stage, source string) uint32 {
	name := gl.CreateShader(shaderKinds[stage])
	text, free := gl.Strs(c.backend.extensions.withPrelude(stage, source) + "\x00")
	defer free()
	gl.ShaderSource(name, 1, text, nil)
	gl.CompileShader(name)
	return name
}

// explain returns glslang's account of shaders that the driver has rejected, since
// it reads the same everywhere, or else the driver's verdict. Sound shaders never
// start glslang, whose first call costs more than a PSO.
func (c *compiler) explain(verdict error, shaders ...hal.Shader) error {
	for _, s := range shaders {
		if err := glslang.Validate(s.Stage, c.backend.extensions.withPrelude(s.Stage, s.Source)); err != nil {
			return err
		}
	}
	return verdict
}

func query(get func(uint32, uint32, *int32), object, property uint32) int32 {
	var value int32
	get(object, property, &value)
	return value
}

func infoLog(get func(uint32, uint32, *int32), read func(uint32, int32, *int32, *uint8), object uint32) string {
	text := make([]byte, query(get, object, gl.INFO_LOG_LENGTH)+1)
	read(object, int32(len(text)), nil, &text[0])
	return strings.TrimSpace(gl.GoStr(&text[0]))
}

// Mesa writes "0:12(5): error: ", NVIDIA "0(12) : error C1008: ", and the rest "ERROR: 0:12: ".
var shaderLogLine = regexp.MustCompile(`(?m)^(?:ERROR: \d+:(\d+):|\d+[:(](\d+)[\d() ]*: (?:preprocessor )?error[^:]*:) *(.*)$`)

func parseShaderLog(stage gpu.Stage, log string) *gpu.CompileError {
	match := shaderLogLine.FindStringSubmatch(log)
	if match == nil {
		return &gpu.CompileError{Stage: stage, Message: log}
	}
	line, _ := strconv.Atoi(match[1] + match[2])
	return &gpu.CompileError{Stage: stage, Line: line, Message: strings.TrimSpace(match[3])}
}
