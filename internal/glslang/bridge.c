#include "bridge.h"

#include <string.h>

// What GL 4.1 guarantees, so that a shader which passes here fits any device.
// Not every distribution ships glslang's library of default limits.
static const glslang_resource_t limits = {
	.max_lights = 8,
	.max_clip_planes = 8,
	.max_texture_units = 2,
	.max_texture_coords = 8,
	.max_vertex_attribs = 16,
	.max_vertex_uniform_components = 1024,
	.max_varying_floats = 60,
	.max_vertex_texture_image_units = 16,
	.max_combined_texture_image_units = 80,
	.max_texture_image_units = 16,
	.max_fragment_uniform_components = 1024,
	.max_draw_buffers = 8,
	.max_vertex_uniform_vectors = 256,
	.max_varying_vectors = 15,
	.max_fragment_uniform_vectors = 256,
	.min_program_texel_offset = -8,
	.max_program_texel_offset = 7,
	.max_clip_distances = 8,
	.max_varying_components = 60,
	.max_vertex_output_components = 64,
	.max_fragment_input_components = 128,
	.max_viewports = 16,
	.max_patch_vertices = 32,
	.max_samples = 4,
	// What GL 4.3 guarantees of compute.
	.max_compute_work_group_count_x = 65535,
	.max_compute_work_group_count_y = 65535,
	.max_compute_work_group_count_z = 65535,
	.max_compute_work_group_size_x = 1024,
	.max_compute_work_group_size_y = 1024,
	.max_compute_work_group_size_z = 64,
	.max_compute_uniform_components = 512,
	.max_compute_texture_image_units = 16,
	.max_compute_image_uniforms = 8,
	.max_image_units = 8,
	.max_combined_image_uniforms = 8,
	.limits = {true, true, true, true, true, true, true, true, true},
};

static void generate(glslang_program_t *program, glslang_stage_t stage, KilnResult *result) {
	glslang_program_SPIRV_generate(program, stage);
	result->size = glslang_program_SPIRV_get_size(program) * sizeof(unsigned);
	result->code = malloc(result->size);
	if (result->code) {
		glslang_program_SPIRV_get(program, result->code);
	} else {
		result->ok = false;
		result->log = strdup("out of memory");
	}
}

KilnResult kilnCompile(const char *source, glslang_stage_t stage, bool vulkan) {
	glslang_input_t input = {
		.language = GLSLANG_SOURCE_GLSL,
		.stage = stage,
		.code = source,
		.default_version = 410,
		.default_profile = GLSLANG_CORE_PROFILE,
		.resource = &limits,
	};
	if (vulkan) {
		input.client = GLSLANG_CLIENT_VULKAN;
		input.client_version = GLSLANG_TARGET_VULKAN_1_3;
		input.target_language = GLSLANG_TARGET_SPV;
		input.target_language_version = GLSLANG_TARGET_SPV_1_6;
		input.messages = GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT;
	}

	KilnResult result = {0};
	glslang_shader_t *shader = glslang_shader_create(&input);
	if (vulkan) {
		glslang_shader_set_options(shader, GLSLANG_SHADER_AUTO_MAP_BINDINGS);
	}
	if (!glslang_shader_preprocess(shader, &input) || !glslang_shader_parse(shader, &input)) {
		result.log = strdup(glslang_shader_get_info_log(shader));
		glslang_shader_delete(shader);
		return result;
	}

	// Linking a lone stage finds a missing main, or a function with no body.
	glslang_program_t *program = glslang_program_create();
	glslang_program_add_shader(program, shader);
	result.ok = glslang_program_link(program, input.messages) && (!vulkan || glslang_program_map_io(program));
	if (!result.ok) {
		result.log = strdup(glslang_program_get_info_log(program));
	} else if (vulkan) {
		generate(program, input.stage, &result);
	}
	glslang_program_delete(program);
	glslang_shader_delete(shader);
	return result;
}
