package opengl

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kiln-render/kiln/gpu"
)

const benchmarkPipelines = 64

func benchmarkMaterial(id int) *material {
	m := &material{id: id, state: gpu.PipelineState{Target: gpu.Target{Color: gpu.RGBA16F, Depth: gpu.Depth32F}}}
	for slot := range 1 + id%2 {
		m.state.Textures = append(m.state.Textures, gpu.TextureSlot{
			Name:    fmt.Sprint("map", slot),
			Shape:   gpu.TextureShape{Format: gpu.RGBA8SRGB, Mipmapped: true, PowerOfTwoWidth: id%3 > 0},
			Sampler: gpu.Sampler{WrapU: gpu.Wrap(id % 3)},
		})
	}
	return m
}

// threadTime leaves out the time that the thread spent waiting for a core.
func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

// run is what one start of a program keeps for the next, and what it measured.
type run struct {
	binaries      [benchmarkPipelines][]byte
	pipelineCache []byte
	builds, draws [benchmarkPipelines]time.Duration
	residentKB    int
}

// start opens a device, and draws each pipeline the moment that a worker has it ready.
func (r *run) start(b *testing.B, workers int) {
	dev, stage := openStage(b, Options{})
	dev.LoadPipelineCache(r.pipelineCache)
	var next atomic.Int32
	var pipelines [benchmarkPipelines]gpu.Pipeline
	ready := make(chan int, benchmarkPipelines)
	wait := startWorkers(b, dev, workers, func(c gpu.Compiler) (err error) {
		for id := int(next.Add(1)) - 1; id < benchmarkPipelines && err == nil; id = int(next.Add(1)) - 1 {
			start := threadTime()
			pipelines[id], r.binaries[id], err = benchmarkMaterial(id).build(c, r.binaries[id])
			r.builds[id] = threadTime() - start
			ready <- id
		}
		return err
	})
	go func() {
		wait()
		close(ready)
	}()
	for id := range ready {
		start := threadTime()
		stage.frame(pipelines[id], &benchmarkMaterial(id).state)
		r.draws[id] = threadTime() - start
	}
	status, _ := os.ReadFile("/proc/self/status")
	_, resident, _ := strings.Cut(string(status), "VmRSS:")
	_, _ = fmt.Sscan(resident, &r.residentKB)
	r.pipelineCache = dev.PipelineCache()
	must(b, dev.Close())
}

func (r *run) report(b *testing.B) {
	milliseconds := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	builds, draws := slices.Sorted(slices.Values(r.builds[:])), slices.Sorted(slices.Values(r.draws[:]))
	b.ReportMetric(milliseconds(builds[len(builds)/2]), "ms/median-build")
	b.ReportMetric(milliseconds(draws[len(draws)/2]), "ms/median-first-draw")
	b.ReportMetric(milliseconds(draws[len(draws)-1]), "ms/worst-first-draw")
	b.ReportMetric(float64(r.residentKB)/1024, "MB-resident")
}

// BenchmarkColdStart builds 64 pipelines with Mesa's cache empty. One counts as
// built again if its first draw takes over half the processor time of its build.
func BenchmarkColdStart(b *testing.B) {
	for _, workers := range []int{1, 2} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			var r run
			again := 0
			for b.Loop() {
				emptyMesaCache(b)
				r = run{}
				r.start(b, workers)
				for id, draw := range r.draws {
					if draw > r.builds[id]/2 {
						again++
					}
				}
			}
			r.report(b)
			b.ReportMetric(float64(again), "built-again")
		})
	}
}

// BenchmarkWarmStart does the same from binaries, with Mesa's cache full.
func BenchmarkWarmStart(b *testing.B) {
	emptyMesaCache(b)
	var r run
	r.start(b, 2)
	for b.Loop() {
		r.start(b, 2)
	}
	r.report(b)
}
