package gpu_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/pso"
)

// pieceGenerator takes a request's first piece for its compute shader.
type pieceGenerator struct{}

func (pieceGenerator) Attach(int)                                {}
func (pieceGenerator) Fingerprint(*pso.Request) (pso.Key, error) { return pso.Key{}, nil }

func (pieceGenerator) Generate(_ int, r *pso.Request) ([2]string, error) {
	return [2]string{r.Pieces[0].Text}, nil
}

func (pieceGenerator) Locate(_ int, _ *pso.Request, stage gpu.Stage, line int) string {
	return fmt.Sprint(stage, ".glsl:", line)
}

func computeRequest(body string) *pso.Request {
	source := "layout(local_size_x = 3) in;\nlayout(std430) buffer Values { float values[]; };\nvoid main() { " + body + " }"
	return &pso.Request{Hlms: "Compute", Pieces: []pso.Piece{{Name: "main", Text: source}}, State: gpu.PipelineState{Compute: true, Buffers: []string{"Values"}}}
}

func TestComputePSOsGoThroughThePoolAndTheDiskCache(t *testing.T) {
	request := computeRequest("values[gl_LocalInvocationIndex] *= 2.0;")
	onEachBackend(t, func(t *testing.T, dev gpu.Device) {
		folder, draws := t.TempDir(), dev.Caps().Backend != "null"
		// run is one start of a program, which ends with the stored request.
		run := func(request *pso.Request) (pso.Stats, *pso.Request) {
			cache, err := diskcache.Open(folder, diskcache.Options{})
			must(t, err)
			pool, err := pso.New(dev, pieceGenerator{}, pso.Options{Workers: 1, Store: cache})
			must(t, err)
			defer func() { must(t, errors.Join(pool.Close(), cache.Close())) }()
			h := pool.Request(request, pso.Urgent)
			must(t, errors.Join(pool.Wait(t.Context(), h), h.Err(), dev.Begin()))

			values, computer := []float32{1, 2, 3}, dev.(gpu.Computer)
			buffer := (&kit{Device: dev}).buffer(gpu.StorageBuffer, gpu.Bytes(values))
			computer.Dispatch(&gpu.Dispatch{Pipeline: h.Pipeline(), Buffers: []gpu.Buffer{buffer}, Groups: [3]int{1, 1, 1}})
			must(t, errors.Join(computer.ReadBuffer(buffer, 0, gpu.Bytes(values)), dev.End()))
			if draws && !slices.Equal(values, []float32{2, 4, 6}) {
				t.Errorf("got %v", values)
			}
			data, _ := cache.Get(pso.RequestLayer, request.Key())
			stored, err := pso.DecodeRequest(data)
			must(t, err)
			return pool.Stats(), stored
		}
		cold, stored := run(request)
		if cold.Built != 1 || cold.StagesCompiled != 1 || cold.Expanded != 1 {
			t.Errorf("cold: %+v", cold)
		}
		if warm, _ := run(stored); warm.StagesCompiled != 0 || warm.Expanded != 0 || draws && warm.Restored != 1 {
			t.Errorf("warm: %+v", warm)
		}
		if !draws {
			return
		}
		pool, err := pso.New(dev, pieceGenerator{}, pso.Options{Workers: 1})
		must(t, err)
		defer func() { must(t, pool.Close()) }()
		h := pool.Request(computeRequest("oops();"), pso.Urgent)
		must(t, pool.Wait(t.Context(), h))
		if got := new(pso.ShaderError); !errors.As(h.Err(), &got) || got.Place != "compute.glsl:3" {
			t.Errorf("want an error on line 3 of the compute stage, got %v", h.Err())
		}
	})
}
