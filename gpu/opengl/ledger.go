package opengl

import (
	"fmt"

	"github.com/kiln-render/kiln/gpu/internal/mesa"
)

// ledgerKey is 0 if the program has no identity that lasts between runs.
func (p *pipeline) ledgerKey() mesa.PipelineKey {
	if p.program.binary == nil {
		return 0
	}
	checksum := p.program.binary[:formatOffset]
	return mesa.KeyOf(fmt.Appendf(nil, "%s%q", checksum, p.program.samplers), &p.state)
}

// LoadPipelineCache takes llvmpipe's ledger. GL itself has no such cache.
func (d *device) LoadPipelineCache(data []byte) {
	if d.workarounds&awaitMesaCache != 0 {
		d.ledger.Load(data, d.caps.Fingerprint)
	}
}

func (d *device) PipelineCache() []byte { return d.ledger.Save(d.caps.Fingerprint) }
