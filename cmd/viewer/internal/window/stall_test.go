package window

import (
	"strings"
	"testing"
)

func TestViewsAndPanelsNeedNoNewPSO(t *testing.T) {
	for _, mode := range []string{"always", "auto", "never"} {
		r := open(t, "demo:kinds-12", "--specialize", mode)
		r.until("the warm-up", func() bool { return r.fake.slept == idlePoll && r.current.Progress().Pending == 0 })
		before := r.current.PSOStats()
		r.hud.frames = nil
		for _, key := range strings.Fields("N ↓ O F3 J Z E O D D D W D D D D D D D I W F H B") {
			frames := r.frames
			r.press(key)
			r.notify("Glyphs that the atlas lacks: %c", 'α'+rune(frames%20))
			r.until("a frame", func() bool {
				return r.frames > frames && r.current.grid.arrival == nil && r.current.edges.arrival == nil
			})
			if r.last.Pending+r.last.Skipped > 0 {
				t.Errorf("%s, after %s: %+v", mode, key, r.last)
			}
		}
		if !r.current.grid.shown || !r.current.edges.shown || r.hud.problem != "" {
			t.Errorf("%s: the guides are not shown: %s", mode, r.hud.problem)
		}
		if after := r.current.PSOStats(); after.Late != before.Late || after.Missed != before.Missed {
			stall, _ := r.current.LatestStall()
			t.Errorf("%s: from %+v to %+v; the last stall is %+v", mode, before, after, stall)
		}
		for _, f := range r.hud.frames {
			if f.Wait > 0 {
				t.Errorf("%s: a frame waited %v", mode, f.Wait)
			}
		}
	}
}
