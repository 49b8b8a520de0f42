package vulkan

// #include "vk.h"
import "C"

import (
	"math/bits"
	"unsafe"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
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
	compares = [...]C.VkCompareOp{
		gpu.LessEqual: C.VK_COMPARE_OP_LESS_OR_EQUAL, gpu.Less: C.VK_COMPARE_OP_LESS, gpu.Equal: C.VK_COMPARE_OP_EQUAL,
		gpu.GreaterEqual: C.VK_COMPARE_OP_GREATER_OR_EQUAL, gpu.Greater: C.VK_COMPARE_OP_GREATER, gpu.Always: C.VK_COMPARE_OP_ALWAYS,
		gpu.NotEqual: C.VK_COMPARE_OP_NOT_EQUAL, gpu.Never: C.VK_COMPARE_OP_NEVER,
	}
	stencilOps = [...]C.VkStencilOp{
		gpu.StencilKeep: C.VK_STENCIL_OP_KEEP, gpu.StencilZero: C.VK_STENCIL_OP_ZERO,
		gpu.StencilReplace: C.VK_STENCIL_OP_REPLACE, gpu.StencilInvert: C.VK_STENCIL_OP_INVERT,
		gpu.StencilIncrement: C.VK_STENCIL_OP_INCREMENT_AND_CLAMP, gpu.StencilDecrement: C.VK_STENCIL_OP_DECREMENT_AND_CLAMP,
		gpu.StencilIncrementWrap: C.VK_STENCIL_OP_INCREMENT_AND_WRAP, gpu.StencilDecrementWrap: C.VK_STENCIL_OP_DECREMENT_AND_WRAP,
	}
	// floatFormats is indexed by the number of components.
	floatFormats = [...]C.VkFormat{
		1: C.VK_FORMAT_R32_SFLOAT, 2: C.VK_FORMAT_R32G32_SFLOAT, 3: C.VK_FORMAT_R32G32B32_SFLOAT, 4: C.VK_FORMAT_R32G32B32A32_SFLOAT,
	}
	dynamicStates = []C.VkDynamicState{
		C.VK_DYNAMIC_STATE_VIEWPORT, C.VK_DYNAMIC_STATE_SCISSOR, C.VK_DYNAMIC_STATE_CULL_MODE, C.VK_DYNAMIC_STATE_FRONT_FACE,
		C.VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, C.VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, C.VK_DYNAMIC_STATE_STENCIL_REFERENCE,
	}
)

func fixedState(p *pins, key pipelineKey) C.VkGraphicsPipelineCreateInfo {
	var colors []C.VkFormat
	var blends []C.VkPipelineColorBlendAttachmentState
	for _, format := range hal.Colors(key.target) {
		colors, blends = append(colors, formats[format]), append(blends, blendState(key.blend))
	}
	var stencilFormat C.VkFormat
	if key.target.Depth.Info().Stencil {
		stencilFormat = formats[key.target.Depth]
	}
	var polygons C.VkPolygonMode = C.VK_POLYGON_MODE_FILL
	if key.wireframe {
		polygons = C.VK_POLYGON_MODE_LINE
	}
	return C.VkGraphicsPipelineCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
		pNext: unsafe.Pointer(pin(p, C.VkPipelineRenderingCreateInfo{
			sType:                C.VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
			colorAttachmentCount: C.uint32_t(len(colors)), pColorAttachmentFormats: pinSlice(p, colors),
			depthAttachmentFormat: formats[key.target.Depth], stencilAttachmentFormat: stencilFormat,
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
			stencilTestEnable: boolean(key.target.Depth.Info().Stencil && key.stencil != gpu.StencilState{}),
			front:             stencilState(key.stencil, key.stencil.Front), back: stencilState(key.stencil, key.stencil.Back),
		}),
		pColorBlendState: pin(p, C.VkPipelineColorBlendStateCreateInfo{
			sType:           C.VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
			attachmentCount: C.uint32_t(len(blends)), pAttachments: pinSlice(p, blends),
		}),
		pDynamicState: pin(p, C.VkPipelineDynamicStateCreateInfo{
			sType:             C.VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
			dynamicStateCount: C.uint32_t(len(dynamicStates)), pDynamicStates: pinSlice(p, dynamicStates),
		}),
	}
}

func blendState(blend gpu.Blend) C.VkPipelineColorBlendAttachmentState {
	return C.VkPipelineColorBlendAttachmentState{
		blendEnable:         boolean(blend != gpu.Blend{}),
		srcColorBlendFactor: factors[blend.SrcColor], dstColorBlendFactor: factors[blend.DstColor],
		srcAlphaBlendFactor: factors[blend.SrcAlpha], dstAlphaBlendFactor: factors[blend.DstAlpha],
		colorWriteMask: C.VK_COLOR_COMPONENT_R_BIT | C.VK_COLOR_COMPONENT_G_BIT | C.VK_COLOR_COMPONENT_B_BIT | C.VK_COLOR_COMPONENT_A_BIT,
	}
}

func stencilState(state gpu.StencilState, face gpu.StencilFace) C.VkStencilOpState {
	return C.VkStencilOpState{
		failOp: stencilOps[face.Fail], depthFailOp: stencilOps[face.DepthFail], passOp: stencilOps[face.Pass],
		compareOp: compares[face.Compare], compareMask: C.uint32_t(state.ReadMask), writeMask: C.uint32_t(state.WriteMask),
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
