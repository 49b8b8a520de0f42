package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/kiln-render/kiln/gpu"
)

// Each new block of a pool is twice the last, between these sizes. What is
// larger than the next block gets one of its own.
const (
	minBlock = 4 << 20
	maxBlock = 64 << 20
)

// memoryUse says what an allocation is for. Each has its own blocks, so buffers
// and images never share a page (bufferImageGranularity).
type memoryUse uint8

const (
	bufferMemory memoryUse = iota
	imageMemory
	perFrameMemory
	uploadMemory
	readbackMemory
)

const mappable = C.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | C.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT

// unusableMemory needs a feature that we do not enable, or cannot hold our images.
const unusableMemory = C.VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD | C.VK_MEMORY_PROPERTY_PROTECTED_BIT | C.VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT

// memoryChoices gives the properties to look for, best first.
var memoryChoices = [...][]C.VkMemoryPropertyFlags{
	bufferMemory:   {C.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
	imageMemory:    {C.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
	perFrameMemory: {mappable | C.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, mappable},
	uploadMemory:   {mappable},
	readbackMemory: {mappable | C.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable},
}

// allocator parcels out a few large blocks, as drivers may allow only 4096.
// Any thread may use it.
type allocator struct {
	api    *C.Api
	memory C.VkPhysicalDeviceMemoryProperties

	// mu is not held while the driver allocates, which an uploader must not make a frame wait for.
	mu    sync.Mutex
	pools map[poolKey][]*block
}

type poolKey struct {
	memoryType int
	use        memoryUse
}

type block struct {
	pool   poolKey
	handle C.VkDeviceMemory
	size   int
	mapped []byte
	free   freeList
}

type allocation struct {
	block *block
	// taken starts with the padding before offset.
	taken  span
	offset int
}

// bytes returns memory that is mapped.
func (a allocation) bytes() []byte { return a.block.mapped[a.offset:a.taken.end] }

// allocate falls back on slower memory when the best is full.
func (a *allocator) allocate(needs C.VkMemoryRequirements, use memoryUse) (allocation, error) {
	err := errors.New("vulkan: the device has no suitable memory")
	var tried C.uint32_t
	for _, wanted := range memoryChoices[use] {
		for i, memoryType := range a.memory.memoryTypes[:a.memory.memoryTypeCount] {
			if (needs.memoryTypeBits&^tried)>>i&1 == 0 || memoryType.propertyFlags&(wanted|unusableMemory) != wanted {
				continue
			}
			tried |= 1 << i
			var found allocation
			if found, err = a.allocateFrom(poolKey{i, use}, int(needs.size), int(needs.alignment)); err == nil {
				return found, nil
			}
		}
	}
	return allocation{}, err
}

func (a *allocator) allocateFrom(pool poolKey, size, alignment int) (allocation, error) {
	found, blocks := a.search(pool, size, alignment)
	if found.block != nil {
		return found, nil
	}
	blockSize := size // Staging buffers are few and large already.
	if pool.use < uploadMemory {
		blockSize = max(size, min(minBlock<<min(blocks, 8), maxBlock))
	}
	b, err := a.newBlock(pool, blockSize)
	if err != nil {
		a.trim()
		if b, err = a.newBlock(pool, size); err != nil {
			return allocation{}, err
		}
	}
	taken, _ := b.free.take(size, alignment)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.pools == nil {
		a.pools = map[poolKey][]*block{}
	}
	a.pools[pool] = append(a.pools[pool], b)
	return allocation{b, taken, 0}, nil
}

// search looks for room in a pool's blocks, and counts them.
func (a *allocator) search(pool poolKey, size, alignment int) (found allocation, blocks int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, b := range a.pools[pool] {
		if taken, ok := b.free.take(size, alignment); ok {
			found = allocation{b, taken, taken.end - size}
			break
		}
	}
	return found, len(a.pools[pool])
}

func (a *allocator) newBlock(pool poolKey, size int) (*block, error) {
	if heap := a.memory.memoryHeaps[a.memory.memoryTypes[pool.memoryType].heapIndex]; C.VkDeviceSize(size) > heap.size {
		return nil, fmt.Errorf("vulkan: allocating memory: %w", gpu.ErrOutOfMemory)
	}
	b := &block{pool: pool, size: size, free: freeList{{0, size}}}
	if err := check("allocating memory", C.AllocateMemory(a.api, &C.VkMemoryAllocateInfo{
		sType: C.VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, allocationSize: C.VkDeviceSize(size), memoryTypeIndex: C.uint32_t(pool.memoryType),
	}, &b.handle)); err != nil {
		return nil, err
	}
	if pool.use >= perFrameMemory {
		var address unsafe.Pointer
		if err := check("mapping memory", C.MapMemory(a.api, b.handle, &address)); err != nil {
			C.FreeMemory(a.api, b.handle)
			return nil, err
		}
		b.mapped = unsafe.Slice((*byte)(address), size)
	}
	return b, nil
}

func (b *block) empty() bool { return len(b.free) == 1 && b.free[0] == span{0, b.size} }

// free gives a block back to the driver once it is empty. A pool of resources
// keeps one, or replacing a texture every frame would allocate every frame.
func (a *allocator) free(x allocation) {
	b := x.block
	if b == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	spare := b.pool.use < uploadMemory && b.size <= maxBlock && !slices.ContainsFunc(a.pools[b.pool], (*block).empty)
	if b.free.give(x.taken); b.empty() && !spare {
		a.drop(b)
	}
}

// trim gives back every empty block.
func (a *allocator) trim() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, pool := range a.pools {
		if i := slices.IndexFunc(pool, (*block).empty); i >= 0 {
			a.drop(pool[i])
		}
	}
}

func (a *allocator) drop(b *block) {
	C.FreeMemory(a.api, b.handle)
	a.pools[b.pool] = slices.DeleteFunc(a.pools[b.pool], func(other *block) bool { return other == b })
}
