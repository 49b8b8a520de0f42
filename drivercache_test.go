package kiln_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/null"
	"github.com/kiln-render/kiln/pso"
)

// hoarder is a device whose pipeline cache is a set of letters.
type hoarder struct {
	gpu.Device
	letters []byte
}

func (h *hoarder) LoadPipelineCache(data []byte) { h.letters = append(h.letters, data...) }

func (h *hoarder) PipelineCache() []byte {
	return slices.Compact(slices.Sorted(slices.Values(h.letters)))
}

func (h *hoarder) CheckpointPipelineCache() []byte { return h.PipelineCache() }

func hoard(t *testing.T, options kiln.Options, letters string) (*kiln.Renderer, *hoarder) {
	device := &hoarder{null.Open(null.Options{}), []byte(letters)}
	r, err := kiln.New(device, options)
	check(t, err)
	t.Cleanup(func() { check(t, r.Close()); check(t, device.Close()) })
	return r, device
}

func TestTheDriversCacheSurvivesShardsAndMerges(t *testing.T) {
	elsewhere := t.TempDir()
	shared, shard := kiln.Options{Cache: openCache(t, t.TempDir())}, kiln.Options{Cache: openCache(t, elsewhere)}
	a, _ := hoard(t, shared, "a")
	b, _ := hoard(t, shared, "b")
	c, _ := hoard(t, shard, "c")
	for _, r := range []*kiln.Renderer{a, b, c} {
		check(t, r.Close())
	}
	check(t, shard.Cache.Flush())
	_, err := shared.Cache.Merge(t.Context(), elsewhere)
	check(t, err)

	for range 2 {
		r, device := hoard(t, shared, "")
		check(t, r.Close())
		if got, records := string(device.PipelineCache()), len(shared.Cache.Keys(pso.DriverLayer)); got != "abc" || records != 1 {
			t.Errorf("the driver got %q, and left %d records", got, records)
		}
	}
}

func TestTheDriversCacheIsSavedBeforeClose(t *testing.T) {
	options := kiln.Options{Cache: openCache(t, t.TempDir())}
	r, _ := hoard(t, options, "a")
	_, err := r.Frame(t.Context(), 0)
	check(t, err)
	for limit := time.Now().Add(time.Minute); len(options.Cache.Keys(pso.DriverLayer)) == 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("gave up waiting for a checkpoint")
		}
	}
}

func TestPassesAreTimedOnTheDevice(t *testing.T) {
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			device, err := b.open()
			check(t, err)
			defer func() { check(t, device.Close()) }()
			r, err := kiln.New(device, kiln.Options{Trace: true, Settings: kiln.Settings{Width: 16, Height: 16, Samples: 1, Finish: true}})
			check(t, err)
			defer func() { check(t, r.Close()) }()
			for range 2 {
				if stats, err := r.Frame(t.Context(), 0); err != nil || stats.Device == 0 {
					t.Fatalf("the frame has %+v: %v", stats, err)
				}
			}
			passes := r.PassTimes()
			last := passes[len(passes)-1]
			if !strings.HasPrefix(last.Name, "render_quad") || last.Runs != 2 || last.Worst > last.Total {
				t.Errorf("the passes are %+v", passes)
			}
			var trace bytes.Buffer
			check(t, r.WriteTrace(&trace))
			if !json.Valid(trace.Bytes()) || !strings.Contains(trace.String(), `"name":"`+last.Name+`","cat":"device"`) {
				t.Errorf("the trace lacks %q on the device's lane", last.Name)
			}
		})
	}
}
