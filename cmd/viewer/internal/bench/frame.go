package bench

import (
	"fmt"
	"slices"
)

// fewMaterials is for the benchmarks of items, not of shaders.
const fewMaterials = 16

// motions are the cases of a frame. Only the first can keep its command buffer.
var motions = [...]struct {
	name string
	args []string
}{
	{"static", nil},
	{"moving camera", []string{"--orbit-camera"}},
	{"moving", []string{"--moving"}},
}

// decades goes up from 1,000 by tens, and ends at most.
func decades(most int) (sizes []int) {
	for n := 1000; n < most; n *= 10 {
		sizes = append(sizes, n)
	}
	return append(sizes, most)
}

func frameRound(r *round) error {
	for _, motion := range motions {
		for _, items := range decades(r.count("items", r.items, 1_000_000)) {
			record := r.begin(fmt.Sprint(items, " ", motion.name))
			args := []string{"--backend=null", flag("items", items), flag("materials", r.count("materials", r.materials, fewMaterials))}
			result, err := cubesProbe.run(r, r.emptyCaches(), slices.Concat(args, motion.args, r.given("frames"))...)
			if err != nil {
				return err
			}
			if result.Instances != items {
				return fmt.Errorf("%d of %d items were drawn", result.Instances, items)
			}
			record("steady_frame_ms", result.SteadyFrameMS)
			record("time_per_item_ns", result.SteadyFrameMS*1e6/float64(items))
			record("heap_per_item_bytes", result.HeapMB*(1<<20)/float64(items))
			record("peak_rss_mb", result.PeakRSSMB)
			record("allocations_per_frame", result.AllocationsPerFrame)
		}
	}
	return nil
}
