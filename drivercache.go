package kiln

import (
	"bytes"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/pso"
)

// Checkpoints come ever more rarely, since each writes the whole cache.
const firstCheckpoint, slowestCheckpoint = 2 * time.Second, time.Minute

// driverCache keeps the driver's pipeline cache in the disk cache.
//
// Each run has a record of its own, so that shards and merges lose nothing. The
// first half of its key is the device's, and the second its contents'. A run loads
// all of its device's records, and what it saves takes their place.
type driverCache struct {
	store  *diskcache.Cache
	device gpu.Device
	prefix []byte
	// covered are the records that the device's cache includes.
	covered []pso.Key

	stop, stopped chan struct{}
}

// PipelineCacheHits counts the pipelines that the device's driver has said it found in
// its pipeline cache, and those that it did not. Any goroutine may call it.
func (r *Renderer) PipelineCacheHits() (hits, misses int) {
	if !gpu.FeaturesOf(r.device).Has(gpu.Profiling) {
		return 0, 0
	}
	return r.device.(gpu.Profiler).PipelineCacheHits()
}

// checkpointer is a device whose pipeline cache any goroutine may read.
type checkpointer interface{ CheckpointPipelineCache() []byte }

// loadDriverCache returns nil if there is no store.
func loadDriverCache(store *diskcache.Cache, device gpu.Device) *driverCache {
	if store == nil {
		return nil
	}
	fingerprint := xxh3.HashString128(device.Caps().Fingerprint).Bytes()
	c := &driverCache{store: store, device: device, prefix: fingerprint[:len(fingerprint)/2]}
	for _, key := range store.Keys(pso.DriverLayer) {
		if !bytes.HasPrefix(key[:], c.prefix) {
			continue
		}
		if data, ok := store.Get(pso.DriverLayer, key); ok {
			device.LoadPipelineCache(data)
			c.covered = append(c.covered, key)
		}
	}
	return c
}

// startCheckpoints saves in the background while PSOs are being made, so that a
// crash loses only the latest. It accepts nil.
func (c *driverCache) startCheckpoints(pool *pso.Pool) {
	if c == nil || c.store.Writable() != nil {
		return
	}
	device, ok := c.device.(checkpointer)
	if !ok {
		return
	}
	c.stop, c.stopped = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(c.stopped)
		for pause, saved := firstCheckpoint, 0; ; {
			select {
			case <-c.stop:
				return
			case <-time.After(pause):
			}
			if s := pool.Stats(); s.Built+s.Restored > saved {
				c.save(device.CheckpointPipelineCache())
				pause, saved = min(2*pause, slowestCheckpoint), s.Built+s.Restored
			}
		}
	}()
}

// stopCheckpoints accepts nil.
func (c *driverCache) stopCheckpoints() {
	if c != nil && c.stop != nil {
		close(c.stop)
		<-c.stopped
	}
}

func (c *driverCache) save(data []byte) {
	if len(data) == 0 {
		return
	}
	key := pso.Key(xxh3.Hash128(data).Bytes())
	copy(key[:], c.prefix)
	if !slices.Contains(c.covered, key) {
		c.store.Put(pso.DriverLayer, key, data)
	}
	for _, older := range c.covered {
		if older != key {
			c.store.Drop(pso.DriverLayer, older)
		}
	}
	c.covered = append(c.covered[:0], key)
}
