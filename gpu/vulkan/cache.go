package vulkan

import (
	"encoding/binary"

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

// LoadPipelineCache takes the ledger on lavapipe, whose VkPipelineCache holds nothing.
func (d *device) LoadPipelineCache(sealed []byte) {
	if d.adapter.compilesAtDraw {
		d.ledger.Load(sealed, d.caps.Fingerprint)
		return
	}
	if data, ok := unseal(sealed, d.caps.Fingerprint); ok && d.lost == nil {
		d.caches.merge(data)
	}
}

func (d *device) PipelineCache() []byte {
	if d.adapter.compilesAtDraw {
		return d.ledger.Save(d.caps.Fingerprint)
	}
	if d.lost != nil {
		return nil
	}
	if data := d.caches.export(); data != nil {
		return seal(data, d.caps.Fingerprint)
	}
	return nil
}
