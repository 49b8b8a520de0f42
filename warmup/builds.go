package warmup

import (
	"context"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/pso"
)

// batch is the PSOs that a child queues at once: the new ones of one scene in one
// configuration, which is step out of steps.
type batch struct {
	task, step, steps int
	names             map[pso.Key]string
	// allStarted may be nil.
	allStarted func()
	started    int
}

func (b *batch) options() kiln.BuildOptions {
	return kiln.BuildOptions{CacheOnly: true, Select: func(key pso.Key) bool { return b.names[key] != "" }}
}

// builds turns the workers' events into messages.
type builds struct {
	out   *outbox
	cache *diskcache.Cache
	stop  context.CancelCauseFunc
	seed  maphash.Seed

	mu      sync.Mutex
	batch   *batch
	running map[pso.Key]*running
	// restored is by hash of the text. PSOs share programs, and only the first is
	// told where its program came from.
	restored map[uint64]bool
}

type running struct {
	work
	text uint64
}

func newBuilds(out *outbox, cache *diskcache.Cache, stop context.CancelCauseFunc) *builds {
	return &builds{
		out: out, cache: cache, stop: stop, seed: maphash.MakeSeed(),
		running: map[pso.Key]*running{}, restored: map[uint64]bool{},
	}
}

// begin comes before a batch is queued, and after all of the last one have started.
func (b *builds) begin(next *batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batch = next
}

func (b *builds) observe(e pso.Event) {
	// No later child builds a PSO that was reported, so a crash must not lose it.
	if e.Phase == pso.Done {
		if err := b.cache.Flush(); err != nil {
			b.stop(fmt.Errorf("cannot save: %w", err))
			return
		}
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	switch r := b.running[e.Key]; e.Phase {
	case pso.Queued:
		b.start(e.Key)
	case pso.Generate:
		r.Expanded++
	case pso.Generated:
		r.text = maphash.Comparable(b.seed, e.Source)
	case pso.Glslang:
		r.Stages++
	case pso.Restore:
		if _, known := b.restored[r.text]; !known { // or the binary is this run's own work
			b.restored[r.text] = true
		}
	case pso.Link:
		b.restored[r.text] = false
	case pso.Done:
		delete(b.running, e.Key)
		r.Restored, r.Compute = b.restored[r.text], e.Request.State.Compute
		b.out.send(message{Kind: built, Key: e.Key, Text: textOf(e.Err), Work: r.work})
	}
}

func (b *builds) start(key pso.Key) {
	b.running[key] = new(running)
	batch := b.batch
	batch.started++
	share := (float64(batch.step) + float64(batch.started)/float64(len(batch.names))) / float64(batch.steps)
	b.out.send(message{Kind: started, Task: batch.task, Key: key, Text: batch.names[key], Share: share})
	if batch.started == len(batch.names) && batch.allStarted != nil {
		batch.allStarted()
	}
}
