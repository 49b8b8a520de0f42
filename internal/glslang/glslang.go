// Package glslang runs shaders through Khronos's reference GLSL front end.
//
// Any goroutine may call it. The library starts on the first Validate or SPIRV,
// which parses the built-in functions, so a run that compiles nothing pays nothing.
package glslang

/*
#include "bridge.h"
*/
import "C"

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/kiln-render/kiln/gpu"
)

// Version returns glslang's version, without starting it.
func Version() string {
	return fmt.Sprintf("%d.%d.%d", C.GLSLANG_VERSION_MAJOR, C.GLSLANG_VERSION_MINOR, C.GLSLANG_VERSION_PATCH)
}

// Validate checks one stage of OpenGL GLSL, which is 4.10 core unless source
// has a #version line. Its error is a [*gpu.CompileError], whose line counts in
// source and follows #line directives.
func Validate(stage gpu.Stage, source string) error {
	_, err := compile(stage, source, false)
	return err
}

// SPIRV compiles one stage for Vulkan 1.3, and reports errors as [Validate]
// does. Uniforms with no binding are given one, in set 0, with no regard for
// the other stage. Debug names are kept, so that bindings can be patched by name.
func SPIRV(stage gpu.Stage, source string) ([]byte, error) {
	return compile(stage, source, true)
}

var stages = [...]C.glslang_stage_t{
	gpu.VertexStage: C.GLSLANG_STAGE_VERTEX, gpu.PixelStage: C.GLSLANG_STAGE_FRAGMENT, gpu.ComputeStage: C.GLSLANG_STAGE_COMPUTE,
}

var start = sync.OnceFunc(func() { C.glslang_initialize_process() })

func compile(stage gpu.Stage, source string, vulkan bool) ([]byte, error) {
	// C would take the NUL for the end, and pass a shader that it never read.
	if before, _, found := strings.Cut(source, "\x00"); found {
		return nil, &gpu.CompileError{Stage: stage, Line: lineAfter(before), Message: "NUL character"}
	}
	start()

	text := C.CString(source)
	defer C.free(unsafe.Pointer(text))
	result := C.kilnCompile(text, stages[stage], C.bool(vulkan))
	defer C.free(unsafe.Pointer(result.log))
	defer C.free(result.code)

	if !result.ok {
		return nil, firstError(stage, C.GoString(result.log))
	}
	return C.GoBytes(result.code, C.int(result.size)), nil
}

// lineAfter returns the number of the line on which text ends.
func lineAfter(text string) int {
	line := 1
	for rest := range strings.Lines(text) {
		if _, err := fmt.Sscanf(rest, "#line %d", &line); err != nil && strings.HasSuffix(rest, "\n") {
			line++
		}
	}
	return line
}

var errorLine = regexp.MustCompile(`(?m)^ERROR: (?:\d+:(\d+): )?(?:'' : )?(.*)$`)

// firstError picks the first error from a log. The rest mostly follow from it.
func firstError(stage gpu.Stage, log string) *gpu.CompileError {
	match := errorLine.FindStringSubmatch(log)
	if match == nil {
		return &gpu.CompileError{Stage: stage, Message: strings.TrimSpace(log)}
	}
	line, _ := strconv.Atoi(match[1]) // 0 if the error has no place
	return &gpu.CompileError{Stage: stage, Line: line, Message: strings.TrimSpace(match[2])}
}
