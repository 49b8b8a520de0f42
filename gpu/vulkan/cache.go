package vulkan

// #include "vk.h"
import "C"

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/zeebo/xxh3"
)

const checksumSize = 8

// seal appends a checksum of the payload and the fingerprint. Drivers trust
// SPIR-V and cache data blindly, and crash on what is damaged or another build's.
func seal(payload []byte, fingerprint string) []byte {
	return binary.LittleEndian.AppendUint64(payload, xxh3.HashSeed(payload, xxh3.HashString(fingerprint)))
}

func unseal(sealed []byte, fingerprint string) (payload []byte, ok bool) {
	if len(sealed) < checksumSize {
		return nil, false
	}
	payload = sealed[:len(sealed)-checksumSize]
	return payload, binary.LittleEndian.Uint64(sealed[len(payload):]) == xxh3.HashSeed(payload, xxh3.HashString(fingerprint))
}

// cacheHeader returns the VkPipelineCacheHeaderVersionOne that this driver's data starts with.
func (a *adapter) cacheHeader() []byte {
	var header []byte
	for _, field := range []C.uint32_t{
		C.sizeof_VkPipelineCacheHeaderVersionOne, C.VK_PIPELINE_CACHE_HEADER_VERSION_ONE, a.properties.vendorID, a.properties.deviceID,
	} {
		header = binary.LittleEndian.AppendUint32(header, uint32(field))
	}
	return append(header, a.cacheUUID()...)
}

func (d *device) createCache(data []byte) (cache C.VkPipelineCache, err error) {
	var p pins
	defer p.Unpin()
	err = check("creating the pipeline cache", C.CreatePipelineCache(d.api, &C.VkPipelineCacheCreateInfo{
		sType:           C.VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
		initialDataSize: C.size_t(len(data)), pInitialData: unsafe.Pointer(pinSlice(&p, data)),
	}, &cache))
	return cache, err
}

// LoadPipelineCache takes the ledger on lavapipe, whose VkPipelineCache holds nothing.
func (d *device) LoadPipelineCache(sealed []byte) {
	if d.adapter.compilesAtDraw {
		d.ledger.Load(sealed, d.caps.Fingerprint)
		return
	}
	data, ok := unseal(sealed, d.caps.Fingerprint)
	if !ok || d.lost != nil || !bytes.HasPrefix(data, d.adapter.cacheHeader()) {
		return
	}
	if cache, err := d.createCache(data); err == nil {
		C.DestroyPipelineCache(d.api, d.cache)
		d.cache = cache
	}
}

func (d *device) PipelineCache() []byte {
	if d.adapter.compilesAtDraw {
		return d.ledger.Save(d.caps.Fingerprint)
	}
	var size C.size_t
	if d.lost != nil || C.GetPipelineCacheData(d.api, d.cache, &size, nil) < 0 || size <= C.sizeof_VkPipelineCacheHeaderVersionOne {
		return nil
	}
	// If a worker adds to the cache meanwhile, we get a part, which is valid too.
	data := make([]byte, size, size+checksumSize)
	if C.GetPipelineCacheData(d.api, d.cache, &size, unsafe.Pointer(&data[0])) < 0 {
		return nil
	}
	return seal(data[:size], d.caps.Fingerprint)
}
