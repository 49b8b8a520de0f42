package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/pso"
)

var openProbe = probe[openResult]{"open", (*config).openLargeCache}

func cacheRound(r *round) error {
	record, caches := r.begin("per PSO"), r.emptyCaches()
	cubes, err := cubesProbe.run(r, caches, append(r.given("materials"), flag("items", r.materials), flag("cache", caches.kiln()), "--frames=1")...)
	if err != nil {
		return err
	}
	cache, err := diskcache.Open(caches.kiln(), diskcache.Options{ReadOnly: true, Logger: r.log})
	if err != nil {
		return err
	}
	info := cache.Info()
	if err := cache.Close(); err != nil {
		return err
	}
	record.ratio("total_bytes", float64(info.Bytes), float64(cubes.PSOs))
	for _, layer := range info.Layers {
		record.ratio(layer.Name+"_bytes", float64(layer.Bytes), float64(cubes.PSOs))
	}

	for _, records := range decades(r.count("items", r.items, 100_000)) {
		record, caches := r.begin(fmt.Sprint(records, " records")), r.emptyCaches()
		result, err := openProbe.run(r, caches, flag("items", records), flag("cache", caches.kiln()))
		if err != nil {
			return err
		}
		record("open_ms", result.OpenMS)
		record("open_per_record_ns", result.OpenMS*1e6/float64(records))
		record("list_ms", result.ListMS)
		record("heap_mb", megabytes(result.HeapBytes))
		record("heap_per_record_bytes", float64(result.HeapBytes)/float64(records))
	}
	return nil
}

type openResult struct {
	OpenMS, ListMS float64
	HeapBytes      int64
}

// openLargeCache fills a cache and opens it again, with its file in the system's memory.
func (c *config) openLargeCache(ctx context.Context) (result openResult, err error) {
	if c.CacheDir == "" {
		return result, errNeedsCache
	}
	if err := c.fillCache(ctx); err != nil {
		return result, err
	}
	before := liveHeap()
	start := time.Now()
	cache, err := diskcache.Open(c.CacheDir, diskcache.Options{Logger: c.log})
	if err != nil {
		return result, err
	}
	result.OpenMS = since(start)
	result.HeapBytes = liveHeap() - before

	start = time.Now()
	listed := len(cache.Requests())
	result.ListMS = since(start)
	if listed != c.items {
		err = fmt.Errorf("the cache lists %d of its %d records", listed, c.items)
	}
	return result, errors.Join(err, cache.Close())
}

// fillCache saves real requests, with one more property to tell them apart.
func (c *config) fillCache(ctx context.Context) error {
	requests, err := c.cubeRequests(ctx)
	if err != nil {
		return err
	}
	cache, err := diskcache.Open(c.CacheDir, diskcache.Options{Logger: c.log})
	if err != nil {
		return err
	}
	for n := range c.items {
		request := *requests[n%len(requests)]
		request.Properties = append(slices.Clip(request.Properties), pso.Property{Name: "zz_number", Value: int32(n)})
		cache.Put(pso.RequestLayer, request.Key(), request.Encode())
	}
	return cache.Close()
}
