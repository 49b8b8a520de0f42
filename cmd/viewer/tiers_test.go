package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

func statsOf(t *testing.T, dir, line string) (stats app.Stats) {
	t.Helper()
	mustRun(t, dir, append(strings.Fields(line), "--size=48x48", "--stats=stats.json")...)
	if err := json.Unmarshal(read(t, dir, "stats.json"), &stats); err != nil {
		t.Fatal(err)
	}
	return stats
}

func TestASmallCacheServesAnyNumberOfMaterials(t *testing.T) {
	dir := t.TempDir()
	warmed := statsOf(t, dir, "warmup demo:kinds-48 --backend=null --specialize=auto --minimal")
	if warmed.PSOs.Total > 12 || warmed.Specialize != "auto" {
		t.Errorf("the warm-up made %+v under %q", warmed.PSOs, warmed.Specialize)
	}
	for mode, status := range map[string]int{"auto": 0, "never": 0, "always": 1} {
		if r := viewer(t, dir, "cache", "check", "demo:kinds-100", "--specialize", mode); r.status != status {
			t.Errorf("under %s, the check exited with %d: %s", mode, r.status, r.stderr)
		}
	}
	stats := statsOf(t, dir, "render demo:kinds-100 -o x.png --backend=null --specialize=auto --require-warm")
	if f := stats.Frames[0]; f.General != 100 || f.Fallback != 0 || len(stats.Stalls) > 0 || stats.FirstFrameMS < f.MS {
		t.Errorf("the frame is %+v, after %v ms, with stalls %v", f, stats.FirstFrameMS, stats.Stalls)
	}
}

func TestEarningAPSOIsWarmEnough(t *testing.T) {
	dir := t.TempDir()
	statsOf(t, dir, "warmup demo:kinds-4 --backend=null --specialize=auto")
	const line = "render demo:kinds-4 -o x.png --backend=null --specialize=auto --require-warm --frames=%d"
	for frames := 500; statsOf(t, dir, fmt.Sprintf(line, frames)).PSOs.Built == 0; frames *= 2 {
		if frames > 50000 {
			t.Fatal("no material has earned a PSO")
		}
	}
}

func TestAFullWarmUpServesEveryMode(t *testing.T) {
	dir := t.TempDir()
	statsOf(t, dir, "warmup demo:kinds-48 --backend=null")
	for _, mode := range []string{"always", "auto", "never"} {
		statsOf(t, dir, "render demo:kinds-48 -o x.png --backend=null --require-warm --specialize="+mode)
	}
}

func TestOneFrameLeavesItsBacklogAndKeepsWhatItBuilt(t *testing.T) {
	const line = "render demo:kinds-48 -o x.png --policy=fallback --warmup=false"
	dir := t.TempDir()
	cold, warm := statsOf(t, dir, line), statsOf(t, dir, line)
	if f := cold.Frames[0]; f.Fallback != 48 || f.Skipped != 0 || cold.PSOs.Built == 0 {
		t.Errorf("the cold frame is %+v, with %+v", f, cold.PSOs)
	}
	if warm.PSOs.Restored == 0 {
		t.Errorf("the cold run built %d PSOs, and the next restored none", cold.PSOs.Built)
	}
	mustRun(t, dir, "cache", "verify")
}
