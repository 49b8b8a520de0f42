package opengl

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/internal/mesa"
)

// ledger is llvmpipe's pipeline cache. The code itself is in Mesa's disk cache,
// and the ledger lists the pipelines that put theirs there. While that cache is
// just as the last run left it, a worker has nothing to add by priming them.
type ledger struct {
	mutex sync.Mutex
	// primed is true for the pipelines of earlier runs, and false for this one's,
	// whose code may not be written yet.
	primed map[uint64]bool
}

// ledgerKey is 0 if the program has no identity that lasts between runs.
func (p *pipeline) ledgerKey() uint64 {
	if p.program.binary == nil {
		return 0
	}
	key := slices.Clone(p.program.binary[:formatOffset]) // the checksum
	key = fmt.Appendf(key, "%q", p.program.samplers)
	s := &p.state
	fields := []any{s.Layout, s.Topology, s.Blend, s.Depth, s.Wireframe, s.Target}
	for _, slot := range s.Textures {
		fields = append(fields, slot.Shape, slot.Sampler)
	}
	for _, field := range fields {
		var err error
		if key, err = binary.Append(key, binary.LittleEndian, field); err != nil {
			return 0
		}
	}
	return xxh3.Hash(key)
}

func (l *ledger) primedEarlier(key uint64) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.primed[key]
}

func (l *ledger) add(key uint64, earlier bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.primed == nil {
		l.primed = map[uint64]bool{}
	}
	if key != 0 {
		l.primed[key] = l.primed[key] || earlier
	}
}

// ledgerHeader changes with the driver and with the contents of Mesa's cache.
func (d *device) ledgerHeader() []byte {
	hash := xxh3.HashString128(d.caps.Fingerprint + mesa.CacheStamp()).Bytes()
	return hash[:]
}

func (d *device) LoadPipelineCache(data []byte) {
	if d.workarounds&awaitMesaCache == 0 || len(data) == 0 {
		return
	}
	if keys, current := bytes.CutPrefix(data, d.ledgerHeader()); current {
		for ; len(keys) >= 8; keys = keys[8:] {
			d.ledger.add(binary.LittleEndian.Uint64(keys), true)
		}
	}
}

func (d *device) PipelineCache() []byte {
	d.ledger.mutex.Lock()
	keys := slices.Sorted(maps.Keys(d.ledger.primed))
	d.ledger.mutex.Unlock()
	if len(keys) == 0 {
		return nil
	}
	mesa.AwaitCacheWrites()
	data := d.ledgerHeader()
	for _, key := range keys {
		data = binary.LittleEndian.AppendUint64(data, key)
	}
	return data
}
