package vulkan

// #include "vk.h"
import "C"

import (
	"math/bits"
	"sync"

	"github.com/kiln-render/kiln/gpu"
)

// Everything is in set 0: a block at its gpu.Block, then the texture slots.
const firstTextureBinding = int(gpu.Blocks)

// vk.h must agree.
var (
	_ [gpu.Blocks]C.VkDescriptorBufferInfo     = C.Descriptors{}.blocks
	_ [gpu.MaxTextures]C.VkDescriptorImageInfo = C.Descriptors{}.textures
)

// bindings has a bit for each binding that each stage reads.
type bindings [2]uint32

func (b bindings) all() uint32 { return b[gpu.VertexStage] | b[gpu.PixelStage] }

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
	gpu.VertexStage: C.VK_SHADER_STAGE_VERTEX_BIT,
	gpu.PixelStage:  C.VK_SHADER_STAGE_FRAGMENT_BIT,
}

func (d *device) layout(used bindings) (*layout, error) {
	d.layouts.mu.Lock()
	defer d.layouts.mu.Unlock()
	if l, ok := d.layouts.made[used]; ok {
		return l, nil
	}
	var entries []C.VkDescriptorSetLayoutBinding
	for rest := used.all(); rest != 0; rest &= rest - 1 {
		binding := bits.TrailingZeros32(rest)
		entry := C.VkDescriptorSetLayoutBinding{
			binding: C.uint32_t(binding), descriptorType: C.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, descriptorCount: 1,
		}
		if binding < firstTextureBinding {
			entry.descriptorType = C.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
		}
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
		sType: C.VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, maxSets: setsPerPool, poolSizeCount: 2,
		pPoolSizes: pinSlice(&p, []C.VkDescriptorPoolSize{
			{C.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, setsPerPool * C.BLOCKS},
			{C.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, setsPerPool * C.TEXTURES},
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
