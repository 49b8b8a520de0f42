package device

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/gpu/internal/hal"
)

const checksumSize = 8

// checksum covers the fingerprint too. Drivers trust binaries and cache data
// blindly, and crash on what is damaged or another build's.
func (d *Device) checksum(payload []byte) uint64 {
	return xxh3.HashSeed(payload, xxh3.HashString(d.caps.Fingerprint))
}

func (d *Device) seal(payload []byte) []byte {
	return binary.LittleEndian.AppendUint64(payload, d.checksum(payload))
}

// unseal returns nil unless this driver's seal is intact.
func (d *Device) unseal(sealed []byte) []byte {
	end := len(sealed) - checksumSize
	if end <= 0 || binary.LittleEndian.Uint64(sealed[end:]) != d.checksum(sealed[:end]) {
		return nil
	}
	return sealed[:end]
}

// header is what Restore needs to know of a program, and is not told. It is a
// line of JSON before the driver's bytes.
type header struct {
	Name    string   `json:"name,omitempty"`
	Compute bool     `json:"compute,omitempty"`
	Images  []string `json:"images,omitempty"`
	Buffers []string `json:"buffers,omitempty"`
}

func (h *header) wrap(driver []byte) []byte {
	line, _ := json.Marshal(h) // it holds nothing that can fail
	return slices.Concat(line, []byte("\n"), driver)
}

func unwrap(payload []byte) (h *header, driver []byte, ok bool) {
	line, driver, _ := bytes.Cut(payload, []byte("\n"))
	h = new(header)
	return h, driver, len(driver) > 0 && json.Unmarshal(line, h) == nil
}

// LoadPipelineCache implements gpu.Device. Mesa's software drivers have no cache
// worth keeping, so there the ledger takes its place.
func (d *Device) LoadPipelineCache(data []byte) {
	switch {
	case d.phase == closed || d.info.Priming == hal.PrimeSerially:
	case d.info.Priming == hal.PrimeThroughMesa:
		d.ledger.Load(data, d.caps.Fingerprint)
	default:
		if payload := d.unseal(data); payload != nil {
			d.backend.LoadCache(payload)
		}
	}
}

// PipelineCache implements gpu.Device.
func (d *Device) PipelineCache() []byte {
	switch {
	case d.phase == closed || d.info.Priming == hal.PrimeSerially:
	case d.info.Priming == hal.PrimeThroughMesa:
		return d.ledger.Save(d.caps.Fingerprint)
	default:
		return d.CheckpointPipelineCache()
	}
	return nil
}

// CheckpointPipelineCache is PipelineCache for any goroutine, until Close. It leaves
// out a ledger, which Mesa's next write would outdate.
func (d *Device) CheckpointPipelineCache() []byte {
	if d.info.Priming == hal.PrimeSerially || d.info.Priming == hal.PrimeThroughMesa {
		return nil
	}
	if payload := d.backend.SaveCache(); len(payload) > 0 {
		return d.seal(payload)
	}
	return nil
}
