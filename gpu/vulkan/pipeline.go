package vulkan

// #include "vk.h"
import "C"

import (
	"sync"
	"unsafe"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// pipelineKey is the state that is baked into a VkPipeline. The rest is dynamic
// or lies in descriptors, so pipelines that differ only there share one.
type pipelineKey struct {
	topology  gpu.Topology
	blend     gpu.Blend
	stencil   gpu.StencilState
	wireframe bool
	target    gpu.Target
}

// compiled is a VkPipeline, shared by a program's pipelines with one key.
type compiled struct {
	device  *logical
	program *program
	key     pipelineKey
	users   int // guarded by program.mu

	once   sync.Once
	handle C.VkPipeline
	layout *layout
	err    error
}

type pipeline struct {
	*compiled
	frames *queue
	depth  gpu.Depth
}

func (c *compiler) NewPipeline(given hal.Program, state *gpu.PipelineState) (hal.Pipeline, error) {
	p, key := given.(*program), pipelineKey{state.Topology, state.Blend, state.Stencil, state.Wireframe, state.Target}
	p.mu.Lock()
	shared := p.compiled[key]
	if shared == nil {
		shared = &compiled{device: c.frames.logical, program: p, key: key}
		p.compiled[key] = shared
	}
	shared.users++
	p.mu.Unlock()

	if shared.once.Do(func() { shared.err = shared.create() }); shared.err != nil {
		shared.release()
		return nil, shared.err
	}
	return &pipeline{shared, c.frames, state.Depth}, nil
}

func (p *pipeline) Destroy() {
	if p.release() {
		p.frames.retire(p.compiled)
	}
}

// release reports whether that was the last user.
func (c *compiled) release() bool {
	p := c.program
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.users--; c.users == 0 {
		delete(p.compiled, c.key)
	}
	return c.users == 0
}

// create is where the driver compiles.
//
// Pipeline libraries are left out: on lavapipe, linking against a shared vertex
// library is no quicker, since the cost is in the first draw.
func (c *compiled) create() (err error) {
	d := c.device
	if c.layout, err = d.layout(c.program.bindings); err != nil {
		return err
	}
	var p pins
	defer p.Unpin()
	var stages []C.VkPipelineShaderStageCreateInfo
	for _, s := range c.program.stages {
		words := s.module.PadBlocks(uint32(d.adapter.blockPadding))
		var module C.VkShaderModule
		if err := check("creating a shader module", C.CreateShaderModule(d.api, &C.VkShaderModuleCreateInfo{
			sType:    C.VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
			codeSize: C.size_t(4 * len(words)), pCode: (*C.uint32_t)(pinSlice(&p, words)),
		}, &module)); err != nil {
			return err
		}
		defer C.DestroyShaderModule(d.api, module)
		stages = append(stages, C.VkPipelineShaderStageCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, stage: stageBits[s.stage], module: module, pName: p.text("main"),
		})
	}
	cache, err := d.caches.borrow()
	if err != nil {
		return err
	}
	defer d.caches.giveBack(cache)

	// Older headers and drivers want feedback for each stage as well.
	feedback := pin(&p, C.VkPipelineCreationFeedbackCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, pPipelineCreationFeedback: pin(&p, C.VkPipelineCreationFeedback{}),
		pipelineStageCreationFeedbackCount: C.uint32_t(len(stages)),
		pPipelineStageCreationFeedbacks:    pinSlice(&p, make([]C.VkPipelineCreationFeedback, len(stages))),
	})
	var handle C.VkPipeline
	var r C.VkResult
	if c.program.stages[0].stage == gpu.ComputeStage {
		r = C.CreateComputePipeline(d.api, cache.handle, &C.VkComputePipelineCreateInfo{
			sType: C.VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, pNext: unsafe.Pointer(feedback), stage: stages[0], layout: c.layout.pipeline,
		}, &handle)
	} else {
		info := fixedState(&p, c.key)
		feedback.pNext, info.pNext = info.pNext, unsafe.Pointer(feedback)
		info.stageCount, info.pStages = C.uint32_t(len(stages)), pinSlice(&p, stages)
		info.pVertexInputState, info.layout = vertexInput(&p, c.program.usage.Inputs), c.layout.pipeline
		r = C.CreateGraphicsPipeline(d.api, cache.handle, &info, &handle)
	}
	if c.handle = handle; r == C.VK_SUCCESS {
		d.name(C.VK_OBJECT_TYPE_PIPELINE, handle, c.program.name)
		d.caches.count(feedback.pPipelineCreationFeedback.flags)
	}
	return check("creating a pipeline", r)
}

func (c *compiled) free() { C.DestroyPipeline(c.device.api, c.handle) }
