package vulkan

// #include "vk.h"
import "C"

import (
	"iter"
	"math/bits"
	"sync"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// Everything is in set 0, each kind of resource in a run of bindings.
var (
	firstBinding = [hal.Resources]int{
		hal.UniformBlock: 0, hal.Sampler: C.FIRST_TEXTURE, hal.Image: C.FIRST_IMAGE, hal.StorageBlock: C.FIRST_BUFFER,
	}
	// vk.h must agree.
	_ [gpu.Blocks]C.VkDescriptorBufferInfo     = C.Descriptors{}.blocks
	_ [gpu.MaxTextures]C.VkDescriptorImageInfo = C.Descriptors{}.textures
	_ [gpu.MaxImages]C.VkDescriptorImageInfo   = C.Descriptors{}.images
	_ [gpu.MaxBuffers]C.VkDescriptorBufferInfo = C.Descriptors{}.buffers
	_ [gpu.MaxColors]C.Attachment              = C.Targets{}.colors
)

// bindings has a bit for each binding that each stage reads.
type bindings [len(stageBits)]uint32

func (b bindings) all() uint32 { return b[gpu.VertexStage] | b[gpu.PixelStage] | b[gpu.ComputeStage] }

func eachBit(mask uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for mask != 0 && yield(bits.TrailingZeros32(mask)) {
			mask &= mask - 1
		}
	}
}

// layout holds exactly what a program reads. One layout for all would be
// simpler, but a driver that specialises on samplers would then specialise a
// stage on those that it never reads.
type layout struct {
	mask     uint32
	set      C.VkDescriptorSetLayout
	pipeline C.VkPipelineLayout
}

// layouts keeps a device's layouts until it closes. Any thread may use it.
type layouts struct {
	mu   sync.Mutex
	made map[bindings]*layout
}

var stageBits = [...]C.VkShaderStageFlagBits{
	gpu.VertexStage:  C.VK_SHADER_STAGE_VERTEX_BIT,
	gpu.PixelStage:   C.VK_SHADER_STAGE_FRAGMENT_BIT,
	gpu.ComputeStage: C.VK_SHADER_STAGE_COMPUTE_BIT,
}

func (d *logical) layout(used bindings) (*layout, error) {
	d.layouts.mu.Lock()
	defer d.layouts.mu.Unlock()
	if l, ok := d.layouts.made[used]; ok {
		return l, nil
	}
	var entries []C.VkDescriptorSetLayoutBinding
	for binding := range eachBit(used.all()) {
		entry := C.VkDescriptorSetLayoutBinding{binding: C.uint32_t(binding), descriptorType: C.DescriptorType(C.uint32_t(binding)), descriptorCount: 1}
		for stage, mask := range used {
			if mask>>binding&1 != 0 {
				entry.stageFlags |= C.VkShaderStageFlags(stageBits[stage])
			}
		}
		entries = append(entries, entry)
	}

	var p pins
	defer p.Unpin()
	l := &layout{mask: used.all()}
	set := C.VkDescriptorSetLayoutCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, bindingCount: C.uint32_t(len(entries)), pBindings: pinSlice(&p, entries),
	}
	if d.adapter.pushDescriptors {
		set.flags = C.VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR
	}
	if err := check("creating a layout", C.CreateDescriptorSetLayout(d.api, &set, &l.set)); err != nil {
		return nil, err
	}
	info := C.VkPipelineLayoutCreateInfo{sType: C.VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, setLayoutCount: 1, pSetLayouts: pin(&p, l.set)}
	if err := check("creating a layout", C.CreatePipelineLayout(d.api, &info, &l.pipeline)); err != nil {
		C.DestroyDescriptorSetLayout(d.api, l.set)
		return nil, err
	}
	if d.layouts.made == nil {
		d.layouts.made = map[bindings]*layout{}
	}
	d.layouts.made[used] = l
	return l, nil
}

func (l *layouts) destroy(api *C.Api) {
	for _, layout := range l.made {
		C.DestroyPipelineLayout(api, layout.pipeline)
		C.DestroyDescriptorSetLayout(api, layout.set)
	}
}

const setsPerPool = 256

// descriptorPools hands out a batch's sets, on devices that cannot push descriptors.
type descriptorPools struct {
	pools []C.VkDescriptorPool
	sets  int
}

// next returns a pool with room for one more set of any layout.
func (d *descriptorPools) next(api *C.Api) (C.VkDescriptorPool, error) {
	index := d.sets / setsPerPool
	if index == len(d.pools) {
		if err := d.grow(api); err != nil {
			return 0, err
		}
	}
	d.sets++
	return d.pools[index], nil
}

func (d *descriptorPools) grow(api *C.Api) error {
	var p pins
	defer p.Unpin()
	var pool C.VkDescriptorPool
	if err := check("creating a descriptor pool", C.CreateDescriptorPool(api, &C.VkDescriptorPoolCreateInfo{
		sType: C.VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, maxSets: setsPerPool, poolSizeCount: 4,
		pPoolSizes: pinSlice(&p, []C.VkDescriptorPoolSize{
			{C.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, setsPerPool * C.BLOCKS},
			{C.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, setsPerPool * C.TEXTURES},
			{C.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, setsPerPool * C.IMAGES},
			{C.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, setsPerPool * C.BUFFERS},
		}),
	}, &pool)); err != nil {
		return err
	}
	d.pools = append(d.pools, pool)
	return nil
}

func (d *descriptorPools) reset(api *C.Api) {
	for _, pool := range d.pools[:(d.sets+setsPerPool-1)/setsPerPool] {
		C.ResetDescriptorPool(api, pool) // It cannot fail.
	}
	d.sets = 0
}

func (d *descriptorPools) destroy(api *C.Api) {
	for _, pool := range d.pools {
		C.DestroyDescriptorPool(api, pool)
	}
}
