package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// frameBudget is a frame at 60 Hz, in milliseconds.
const frameBudget = 16.7

// timedFrame is a frame, and when it ended, in milliseconds since its run began.
type timedFrame struct {
	app.FrameStats
	EndMS float64
}

type timedFrames []timedFrame

func (frames timedFrames) times() []float64 {
	times := make([]float64, len(frames))
	for i, f := range frames {
		times[i] = f.MS
	}
	return times
}

func (frames timedFrames) record(record recorder) {
	var slow, waited, skipped int
	for _, f := range frames {
		if f.MS > frameBudget {
			slow++
		}
		if f.WaitMS > 0 {
			waited++
		}
		skipped += f.Skipped
	}
	times := frames.times()
	record("worst_frame_ms", worst(times))
	record("p99_frame_ms", quantile(times, 0.99))
	record("median_frame_ms", median(times))
	record.count("frames", len(frames))
	record.count("frames_over_16.7_ms", slow)
	record.count("frames_that_waited", waited)
	record.count("items_skipped", skipped)
}

// stutterCases start with wait, which the others are compared with. Fallback has the last panel.
var stutterCases = [...]struct {
	name  string
	args  []string
	panel int
}{
	{"wait", []string{"--policy=wait"}, 1},
	{"fallback", []string{"--policy=fallback"}, 3},
	{"skip", []string{"--policy=skip"}, 2},
	{"threading off", []string{"--policy=wait", "--threading=off"}, 0},
}

// These acts fly through the streaming demo. The second includes the first.
const streamingAct, policiesAct = "streaming", "policies"

var flights = []act{
	{name: streamingAct, about: "demo:streaming, a new material every 100 ms, under wait and fallback"},
	{name: policiesAct, about: "that, and under skip, with no workers, with a reload and with a second scene"},
}

func (c *config) plays(act string) bool { return len(c.acts) == 0 || slices.Contains(c.acts, act) }

func stutterRound(r *round) error {
	if err := actsRound(r); err != nil || !r.plays(streamingAct) && !r.plays(policiesAct) {
		return err
	}
	cases, oneWorkerMS := stutterCases[:2], 0.0
	if r.plays(policiesAct) {
		record := r.begin("one worker")
		backlogMS, err := backlogProbe.run(r, r.emptyCaches(), "--threads=1")
		if err != nil {
			return err
		}
		record("backlog_ms", backlogMS)
		cases, oneWorkerMS = stutterCases[:], backlogMS
	}

	var worstWait float64
	var waitCaches cacheFolder
	p := plot{
		caption: fmt.Sprintf("Empty caches, %s, %s, %s", &r.Size, r.machine.Device, app.Count(r.machine.Cores, "core")),
		series:  make([]series, len(stutterCases)),
	}
	for _, c := range cases {
		record, caches := r.begin(c.name), r.emptyCaches()
		s, err := streamProbe.run(r, caches, slices.Concat(r.given("deadline", "acts"), c.args, caches.flags())...)
		if err != nil {
			return err
		}
		s.record(record, oneWorkerMS)
		p.series[c.panel] = series{name: c.name, frames: s.Frames}
		if c.name == "wait" {
			worstWait, waitCaches = worst(s.Frames.times()), caches
			if s.ForcedItems > 0 {
				record := r.result.recorder("forced fallback")
				record("psnr_db", s.ForcedPSNR)
				record.count("items_with_fallback", s.ForcedItems)
			}
			continue
		}
		record.ratio("worst_wait_over_worst", worstWait, worst(s.Frames.times()))
		if err := record.samePicture("picture_equals_wait", caches, waitCaches); err != nil {
			return err
		}
		s.Reload.record(r.result.recorder("hot reload"), worstWait)
		s.SecondScene.record(r.result.recorder("second scene"), worstWait)
	}
	p.series = slices.DeleteFunc(p.series, func(s series) bool { return s.name == "" })
	r.plots = append(r.plots, p)
	return nil
}

func (s *streamResult) record(record recorder, oneWorkerMS float64) {
	record("first_frame_ms", s.FirstFrameMS)
	s.Frames.record(record)
	record.count("slow_first_draws", s.SlowFirstDraws)
	record("drain_ms", s.DrainMS)
	record.ratio("drain_over_one_worker", s.DrainMS, oneWorkerMS)
	record("drain_after_last_arrival_ms", s.DrainMS-s.ArrivalsMS)
	record("median_until_own_pso_ms", median(s.UntilOwnMS))
	record("worst_until_own_pso_ms", worst(s.UntilOwnMS))
}

func (d *disturbance) record(record recorder, worstWait float64) {
	if d == nil {
		return
	}
	d.Frames.record(record)
	record.ratio("worst_wait_over_worst", worstWait, worst(d.Frames.times()))
	record("duration_ms", d.Frames[len(d.Frames)-1].EndMS)
	record.count("psos_built", d.Built)
	record("median_frame_afterwards_ms", d.AfterwardsMS)
}

// samePicture compares files, since one encoder gives equal pixels equal bytes.
func (record recorder) samePicture(name string, a, b cacheFolder) error {
	first, err := os.ReadFile(a.picture())
	if err != nil {
		return err
	}
	second, err := os.ReadFile(b.picture())
	if err == nil {
		record.check(name, bytes.Equal(first, second))
	}
	return err
}

// writePlot draws the round whose worst frame under fallback is the median.
func (s *session) writePlot() error {
	worstFallback := func(p plot) float64 { return worst(p.series[len(p.series)-1].frames.times()) }
	slices.SortFunc(s.plots, func(a, b plot) int { return cmp.Compare(worstFallback(a), worstFallback(b)) })
	picture, err := s.plots[len(s.plots)/2].draw()
	if err == nil {
		err = app.WritePNG(s.plot, picture)
	}
	if err == nil {
		fmt.Fprintf(s.stderr, "stutter: the plot is %q\n", s.plot)
	}
	return err
}
