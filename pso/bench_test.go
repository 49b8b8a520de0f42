package pso

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/kiln-render/kiln/gpu/null"
)

func benchPool(b *testing.B, workers int, buildTime time.Duration) *Pool {
	p, err := New(null.Open(null.Options{BuildTime: buildTime}), generator{script: new(script)}, Options{Workers: workers})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = p.Close() })
	return p
}

// buildAll builds the materials from first on, which have 32 properties each.
func buildAll(b *testing.B, p *Pool, first, count int) (handles []*Handle) {
	for i := range count {
		handles = append(handles, p.Request(material(first+i), Predicted))
	}
	if err := p.Wait(b.Context(), handles...); err != nil {
		b.Fatal(err)
	}
	return handles
}

func material(n int) *Request {
	r := request("shared", strconv.Itoa(n))
	for i := range 32 {
		r.Properties = append(r.Properties, Property{"feature_" + strconv.Itoa(10+i), int32(n >> (i % 11) & 1)})
	}
	return r
}

// BenchmarkHit is what a frame pays for each PSO that is ready.
func BenchmarkHit(b *testing.B) {
	p := benchPool(b, 1, 0)
	handles := buildAll(b, p, 0, 1024)
	for i := 0; b.Loop(); i++ {
		if h := handles[i%1024]; p.Need(h) != NoStall || h.Pipeline() == nil {
			b.Fatal("a miss")
		}
	}
}

// BenchmarkMiss is what a frame pays to queue a PSO, and to explain the stall.
func BenchmarkMiss(b *testing.B) {
	p := benchPool(b, 0, 0)
	buildAll(b, p, 0, 1024)
	missed := material(1500)
	for b.Loop() {
		h := p.Handle(missed)
		p.Need(h)
		p.Differences(missed)
		p.Release(h)
	}
}

// BenchmarkWorkers reports the share of their time that workers spend in the driver.
func BenchmarkWorkers(b *testing.B) {
	const buildTime, each = 20 * time.Millisecond, 16
	for _, workers := range []int{1, 8, 64} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			p := benchPool(b, workers, buildTime)
			rounds := 0
			for ; b.Loop(); rounds++ {
				buildAll(b, p, rounds*workers*each, workers*each)
			}
			b.ReportMetric(100*float64(rounds*each)*buildTime.Seconds()/b.Elapsed().Seconds(), "%efficiency")
		})
	}
}
