package bench

import (
	"image"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/kiln-render/kiln/pso"
)

func TestQuantile(t *testing.T) {
	values := []float64{40, 10, 30, 20}
	for q, want := range map[float64]float64{0: 10, 0.25: 17.5, 0.5: 25, 1: 40} {
		if got := quantile(values, q); got != want {
			t.Errorf("quantile %v is %v, want %v", q, got, want)
		}
	}
	if values[0] != 40 || median(nil) != 0 {
		t.Errorf("the values are now %v, and the median of none is %v", values, median(nil))
	}
}

func TestPSNR(t *testing.T) {
	a, b := image.NewNRGBA(image.Rect(0, 0, 10, 10)), image.NewNRGBA(image.Rect(0, 0, 10, 10))
	if got := psnr(a, b); got != maxPSNR {
		t.Errorf("equal pictures score %v", got)
	}
	// One pixel in a hundred is as wrong as can be.
	copy(b.Pix, []byte{255, 255, 255, 255})
	if got := psnr(a, b); math.Abs(got-20) > 1e-9 {
		t.Errorf("got %v dB, want 20", got)
	}
}

func TestARatioIsThatOfTheMedians(t *testing.T) {
	var r result
	record := r.recorder("case")
	for _, pair := range [][2]float64{{8, 2}, {30, 10}, {5, 0}, {20, 4}} {
		record.ratio("ratio", pair[0], pair[1])
	}
	want := []figure{{Case: "case", Name: "ratio", Median: 5, Min: 3, Max: 5, Values: []float64{4, 3, 5}}}
	if diff := cmp.Diff(want, r.Figures, cmpopts.IgnoreUnexported(figure{})); diff != "" {
		t.Error(diff)
	}
}

func TestIdleShare(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	var builds buildLog
	// The second job waits 4 s: for 3 with one of two workers idle, and 1 with none.
	for _, job := range [][3]int64{{0, 0, 10}, {0, 4, 6}, {3, 3, 4}} {
		builds.observe(pso.Event{Phase: pso.Queued, Start: at(job[0]), End: at(job[1])})
		builds.observe(pso.Event{Phase: pso.Done, Start: at(job[1]), End: at(job[2])})
	}
	if got := builds.idleShare(2); got != 3.0/8 {
		t.Errorf("got %v, want 3/8", got)
	}
}

func TestNumber(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 64: "64", 0.012345: "0.0123", 1.2345: "1.23", 16.66: "16.7", 12345.6: "12346"} {
		if got := number(value); got != want {
			t.Errorf("%v prints as %s, want %s", value, got, want)
		}
	}
}

func TestLaddersEndAtTheirLimit(t *testing.T) {
	if got := workerCounts(6); !slices.Equal(got, []int{1, 2, 4, 6}) {
		t.Errorf("workers: %v", got)
	}
	if got := decades(100_000); !slices.Equal(got, []int{1000, 10_000, 100_000}) {
		t.Errorf("items: %v", got)
	}
}
