#include <stdbool.h>
#include <stdlib.h>

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/build_info.h>

// KilnResult holds SPIR-V or a log, which the caller frees.
typedef struct {
	bool ok;
	char *log;
	void *code;
	size_t size;
} KilnResult;

// kilnCompile does the whole job in one call, since glslang keeps its
// allocator in thread-local storage and a goroutine may move between calls.
KilnResult kilnCompile(const char *source, glslang_stage_t stage, bool vulkan);
