package vulkan

// #include "vk.h"
import "C"

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"
	"unsafe"

	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// caches lends VkPipelineCaches to whoever creates a pipeline. Any thread may use it.
//
// Vulkan forbids merging into a cache that is in use, and a build may take
// seconds, so new data never goes into an old cache. It joins the seed, from
// which the next borrower makes another.
type caches struct {
	api *C.Api
	// header is what this driver's data starts with.
	header []byte
	// exclusive gives each borrower a cache of its own.
	exclusive bool
	counts    hal.CacheCounts

	mu   sync.Mutex
	seed []byte
	made []*cache
}

type cache struct {
	handle    C.VkPipelineCache
	borrowers int
	// outdated is set once the seed has what this cache lacks.
	outdated bool
}

// cacheHeader returns the driver's VkPipelineCacheHeaderVersionOne.
func (a *adapter) cacheHeader() []byte {
	var header []byte
	for _, field := range []C.uint32_t{
		C.sizeof_VkPipelineCacheHeaderVersionOne, C.VK_PIPELINE_CACHE_HEADER_VERSION_ONE, a.properties.vendorID, a.properties.deviceID,
	} {
		header = binary.LittleEndian.AppendUint32(header, uint32(field))
	}
	return append(header, a.cacheUUID()...)
}

// borrow returns a cache, to be given back.
func (c *caches) borrow() (*cache, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, free := range c.made {
		if !free.outdated && (!c.exclusive || free.borrowers == 0) {
			free.borrowers++
			return free, nil
		}
	}
	handle, err := c.create(c.seed)
	if err != nil {
		return nil, err
	}
	made := &cache{handle: handle, borrowers: 1}
	c.made = append(c.made, made)
	return made, nil
}

func (c *caches) giveBack(borrowed *cache) {
	c.mu.Lock()
	defer c.mu.Unlock()
	borrowed.borrowers--
}

// count notes what the driver has said of a new pipeline, if anything.
func (c *caches) count(feedback C.VkPipelineCreationFeedbackFlags) {
	switch {
	case feedback&C.VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT == 0:
	case feedback&C.VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT != 0:
		c.counts.Hits.Add(1)
	default:
		c.counts.Misses.Add(1)
	}
}

func (c *caches) create(data []byte) (handle C.VkPipelineCache, err error) {
	var p pins
	defer p.Unpin()
	err = check("creating the pipeline cache", C.CreatePipelineCache(c.api, &C.VkPipelineCacheCreateInfo{
		sType:           C.VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
		initialDataSize: C.size_t(len(data)), pInitialData: unsafe.Pointer(pinSlice(&p, data)),
	}, &handle))
	return handle, err
}

// merge adds what export returned, if its header is this driver's.
func (c *caches) merge(data []byte) {
	if !bytes.HasPrefix(data, c.header) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seed == nil && c.made == nil { // The driver parses it later, on a worker.
		c.seed = bytes.Clone(data)
		return
	}
	if all := c.union(data); all != nil {
		c.seed = all
		c.made = slices.DeleteFunc(c.made, func(old *cache) bool {
			if old.outdated = true; old.borrowers == 0 {
				C.DestroyPipelineCache(c.api, old.handle)
			}
			return old.borrowers == 0
		})
	}
}

// export returns all that has been merged or compiled, or nil if that is nothing.
func (c *caches) export() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := c.union()
	if len(all) <= len(c.header) {
		return nil
	}
	return all
}

// union returns the data of the seed, every cache and more, or nil if the driver fails.
// It merges copies, since RADV 22 empties the caches that it merges from.
func (c *caches) union(more ...[]byte) []byte {
	for _, made := range c.made {
		more = append(more, c.data(made.handle))
	}
	if len(more) == 0 {
		return bytes.Clone(c.seed)
	}
	all, err := c.create(c.seed)
	if err != nil {
		return nil
	}
	defer C.DestroyPipelineCache(c.api, all)
	for _, data := range more {
		part, err := c.create(data)
		if err != nil {
			return nil
		}
		r := C.MergePipelineCaches(c.api, all, 1, &part)
		if C.DestroyPipelineCache(c.api, part); r < 0 {
			return nil
		}
	}
	return c.data(all)
}

// data returns nil if the driver fails.
func (c *caches) data(handle C.VkPipelineCache) []byte {
	var size C.size_t
	if C.GetPipelineCacheData(c.api, handle, &size, nil) < 0 || size == 0 {
		return nil
	}
	data := make([]byte, size)
	if C.GetPipelineCacheData(c.api, handle, &size, unsafe.Pointer(&data[0])) < 0 {
		return nil
	}
	return data[:size]
}

func (c *caches) destroy() {
	for _, made := range c.made {
		C.DestroyPipelineCache(c.api, made.handle)
	}
	c.made = nil
}
