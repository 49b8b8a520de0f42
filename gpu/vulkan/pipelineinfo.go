package vulkan

// #include "vk.h"
import "C"

import (
	"math/bits"
	"unsafe"

	"github.com/kiln-render/kiln/gpu"
)

var (
	topologies = [...]C.VkPrimitiveTopology{
		gpu.Triangles: C.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
		gpu.Lines:     C.VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
		gpu.Points:    C.VK_PRIMITIVE_TOPOLOGY_POINT_LIST,
	}
	factors = [...]C.VkBlendFactor{
		gpu.Zero: C.VK_BLEND_FACTOR_ZERO, gpu.One: C.VK_BLEND_FACTOR_ONE,
		gpu.SrcAlpha: C.VK_BLEND_FACTOR_SRC_ALPHA, gpu.OneMinusSrcAlpha: C.VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
		gpu.SrcColor: C.VK_BLEND_FACTOR_SRC_COLOR, gpu.OneMinusSrcColor: C.VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR,
		gpu.DstAlpha: C.VK_BLEND_FACTOR_DST_ALPHA, gpu.OneMinusDstAlpha: C.VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA,
		gpu.DstColor: C.VK_BLEND_FACTOR_DST_COLOR, gpu.OneMinusDstColor: C.VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR,
	}
	// floatFormats is indexed by the number of components.
	floatFormats = [...]C.VkFormat{
		1: C.VK_FORMAT_R32_SFLOAT, 2: C.VK_FORMAT_R32G32_SFLOAT, 3: C.VK_FORMAT_R32G32B32_SFLOAT, 4: C.VK_FORMAT_R32G32B32A32_SFLOAT,
	}
	dynamicStates = []C.VkDynamicState{
		C.VK_DYNAMIC_STATE_VIEWPORT, C.VK_DYNAMIC_STATE_SCISSOR, C.VK_DYNAMIC_STATE_CULL_MODE, C.VK_DYNAMIC_STATE_FRONT_FACE,
		C.VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, C.VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE,
	}
)

// createPipeline is where the driver compiles. Any thread may call it, with any
// device's program.
//
// Pipeline libraries are left out: on lavapipe, linking against a shared vertex
// library is no quicker, since the cost is in the first draw.
func (d *device) createPipeline(program *program, key pipelineKey) (*layout, C.VkPipeline, error) {
	layout, err := d.layout(program.bindings)
	if err != nil {
		return nil, 0, err
	}
	var p pins
	defer p.Unpin()
	stages := make([]C.VkPipelineShaderStageCreateInfo, len(program.modules))
	for stage, words := range program.modules {
		words = words.PadBlocks(uint32(d.adapter.blockPadding))
		var module C.VkShaderModule
		if err := check("creating a shader module", C.CreateShaderModule(d.api, &C.VkShaderModuleCreateInfo{
			sType:    C.VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
			codeSize: C.size_t(4 * len(words)), pCode: (*C.uint32_t)(pinSlice(&p, words)),
		}, &module)); err != nil {
			return nil, 0, err
		}
		defer C.DestroyShaderModule(d.api, module)
		stages[stage] = C.VkPipelineShaderStageCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, stage: stageBits[stage], module: module, pName: p.text("main"),
		}
	}
	info := fixedState(&p, key)
	info.stageCount, info.pStages = C.uint32_t(len(stages)), pinSlice(&p, stages)
	info.pVertexInputState = vertexInput(&p, program.inputs)
	info.layout = layout.pipeline

	cache, err := d.caches.borrow()
	if err != nil {
		return nil, 0, err
	}
	defer d.caches.giveBack(cache)
	var handle C.VkPipeline
	err = check("creating a pipeline", C.CreateGraphicsPipeline(d.api, cache.handle, &info, &handle))
	return layout, handle, err
}

func (d *device) destroyPipeline(handle C.VkPipeline) { C.DestroyPipeline(d.api, handle) }

func fixedState(p *pins, key pipelineKey) C.VkGraphicsPipelineCreateInfo {
	colors := boolean(key.target.Color != gpu.NoFormat) // a count of 0 or 1
	var polygons C.VkPolygonMode = C.VK_POLYGON_MODE_FILL
	if key.wireframe {
		polygons = C.VK_POLYGON_MODE_LINE
	}
	return C.VkGraphicsPipelineCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
		pNext: unsafe.Pointer(pin(p, C.VkPipelineRenderingCreateInfo{
			sType:                C.VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
			colorAttachmentCount: colors, pColorAttachmentFormats: pin(p, formats[key.target.Color]),
			depthAttachmentFormat: formats[key.target.Depth],
		})),
		pInputAssemblyState: pin(p, C.VkPipelineInputAssemblyStateCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, topology: topologies[key.topology],
		}),
		pViewportState: pin(p, C.VkPipelineViewportStateCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, viewportCount: 1, scissorCount: 1,
		}),
		pRasterizationState: pin(p, C.VkPipelineRasterizationStateCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, polygonMode: polygons, lineWidth: 1,
		}),
		pMultisampleState: pin(p, C.VkPipelineMultisampleStateCreateInfo{
			sType:                C.VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
			rasterizationSamples: C.VkSampleCountFlagBits(key.target.Samples),
		}),
		pDepthStencilState: pin(p, C.VkPipelineDepthStencilStateCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, depthTestEnable: boolean(key.target.Depth != gpu.NoFormat),
		}),
		pColorBlendState: pin(p, C.VkPipelineColorBlendStateCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, attachmentCount: colors,
			pAttachments: pin(p, C.VkPipelineColorBlendAttachmentState{
				blendEnable:         boolean(key.blend != gpu.Blend{}),
				srcColorBlendFactor: factors[key.blend.SrcColor], dstColorBlendFactor: factors[key.blend.DstColor],
				srcAlphaBlendFactor: factors[key.blend.SrcAlpha], dstAlphaBlendFactor: factors[key.blend.DstAlpha],
				colorWriteMask: C.VK_COLOR_COMPONENT_R_BIT | C.VK_COLOR_COMPONENT_G_BIT | C.VK_COLOR_COMPONENT_B_BIT | C.VK_COLOR_COMPONENT_A_BIT,
			}),
		}),
		pDynamicState: pin(p, C.VkPipelineDynamicStateCreateInfo{
			sType:             C.VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
			dynamicStateCount: C.uint32_t(len(dynamicStates)), pDynamicStates: pinSlice(p, dynamicStates),
		}),
	}
}

// vertexInput feeds the locations in the mask, whatever the layout, since a
// location means the same in all.
//
// Gaps are fed from the position. lavapipe would leave the last pipeline's
// attributes in them, and compile the vertex stage again for each mixture.
func vertexInput(p *pins, inputs uint64) *C.VkPipelineVertexInputStateCreateInfo {
	attributes := make([]C.VkVertexInputAttributeDescription, bits.Len64(inputs))
	for i := range attributes {
		attributes[i] = C.VkVertexInputAttributeDescription{location: C.uint32_t(i), format: floatFormats[1]}
	}
	for _, a := range (gpu.WithExtra | gpu.WithSkin).Attributes() {
		if inputs>>a.Location&1 == 0 {
			continue
		}
		fed := &attributes[a.Location]
		fed.binding, fed.offset, fed.format = C.uint32_t(a.Stream), C.uint32_t(a.Offset), floatFormats[a.Components]
		if a.Uint16 {
			fed.format = C.VK_FORMAT_R16G16B16A16_UINT
		}
	}
	streams := make([]C.VkVertexInputBindingDescription, gpu.InstanceStream+1)
	for i := range streams {
		streams[i] = C.VkVertexInputBindingDescription{binding: C.uint32_t(i), stride: C.uint32_t(gpu.Stream(i).Stride())}
	}
	streams[gpu.InstanceStream].inputRate = C.VK_VERTEX_INPUT_RATE_INSTANCE
	return pin(p, C.VkPipelineVertexInputStateCreateInfo{
		sType:                         C.VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
		vertexBindingDescriptionCount: C.uint32_t(len(streams)), pVertexBindingDescriptions: pinSlice(p, streams),
		vertexAttributeDescriptionCount: C.uint32_t(len(attributes)), pVertexAttributeDescriptions: pinSlice(p, attributes),
	})
}
