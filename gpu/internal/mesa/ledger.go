package mesa

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
)

// Ledger is a software driver's pipeline cache. The code itself is in Mesa's
// disk cache, and the ledger lists the pipelines that put theirs there. While
// that cache is just as the last run left it, a worker has nothing to add by
// priming them. The zero value is empty.
type Ledger struct {
	mutex sync.Mutex
	// primed is true for the pipelines of earlier runs, and false for this one's,
	// whose code may not be written yet.
	primed map[PipelineKey]bool
}

// PipelineKey identifies a pipeline between runs. A ledger never lists the zero key.
type PipelineKey uint64

// PrimedEarlier reports whether Mesa's cache has the pipeline's code from an earlier run.
func (l *Ledger) PrimedEarlier(key PipelineKey) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.primed[key]
}

// Add notes that the pipeline has been drawn with.
func (l *Ledger) Add(key PipelineKey) { l.add(key, false) }

func (l *Ledger) add(key PipelineKey, earlier bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.primed == nil {
		l.primed = map[PipelineKey]bool{}
	}
	if key != 0 {
		l.primed[key] = l.primed[key] || earlier
	}
}

// ledgerHeader changes with the driver and with the contents of Mesa's cache.
func ledgerHeader(fingerprint string) []byte {
	hash := xxh3.HashString128(fingerprint + cacheStamp()).Bytes()
	return hash[:]
}

// Load adds what Save returned, unless the driver or Mesa's cache has changed since.
func (l *Ledger) Load(data []byte, fingerprint string) {
	if len(data) == 0 {
		return
	}
	if keys, current := bytes.CutPrefix(data, ledgerHeader(fingerprint)); current {
		for ; len(keys) >= 8; keys = keys[8:] {
			l.add(PipelineKey(binary.LittleEndian.Uint64(keys)), true)
		}
	}
}

// Save waits for Mesa's writes and encodes the ledger. It returns nil for an empty one.
func (l *Ledger) Save(fingerprint string) []byte {
	l.mutex.Lock()
	keys := slices.Sorted(maps.Keys(l.primed))
	l.mutex.Unlock()
	if len(keys) == 0 {
		return nil
	}
	AwaitCacheWrites()
	data := ledgerHeader(fingerprint)
	for _, key := range keys {
		data = binary.LittleEndian.AppendUint64(data, uint64(key))
	}
	return data
}
