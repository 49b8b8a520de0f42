package warmup

import (
	"strings"
	"testing"
)

func (s *shop) threeModels() {
	s.model("m/a.glb", "plain")
	s.model("m/b.glb", "masked", "points", "blended")
	s.model("m/c.glb", "unlit")
}

func TestOneBadPSOIsNamedAndSetAside(t *testing.T) {
	for name, c := range map[string]struct {
		fault        fault
		flags, cause string
	}{
		"crash":        {crashes, "--threads 4", "the driver fell over"},
		"serial crash": {crashes, "--threading off", "the driver fell over"},
		"hang":         {hangs, "--threads 2 --timeout 3s", "hung for 3s while building it"},
		"error":        {refuses, "", "points are out of stock"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.fault = c.fault
			s.threeModels()
			stats, r := s.stats(1, "warmup m --minimal "+c.flags)
			r.prints("3 of 3 done").warns(`b.glb" (material "points"`, c.cause, "1 PSO failed")

			s.fault = noFault
			result := decode[coverage]([]byte(s.run(1, "cache check m --json").stdout))
			if len(result.Missing) != 1 || result.Missing[0].Material != "points" || !strings.Contains(r.stderr, result.Missing[0].PSO) {
				t.Errorf("the cache lacks %+v", result.Missing)
			}
			if p := stats.PSOs; p.Total != result.PSOs || p.Built != result.PSOs-1 || p.Failed != 1 {
				t.Errorf("for %d PSOs, the statistics are %+v", result.PSOs, p)
			}
		})
	}
}

func TestACrashInAReplay(t *testing.T) {
	s := newShop(t)
	s.threeModels()
	whole, _ := s.stats(0, "warmup m --minimal")
	s.fault = crashes
	if stats, _ := s.stats(1, "warmup --threads 4"); stats.PSOs.Failed != 1 || stats.PSOs.Built != whole.PSOs.Built-1 {
		t.Errorf("of %d PSOs, the replay did %+v", whole.PSOs.Total, stats.PSOs)
	}
}

func TestACrashThatDoesNotRecurIsAWarning(t *testing.T) {
	s := newShop(t)
	s.fault = crashesOnce
	s.threeModels()
	s.run(0, "warmup m --minimal").warns("warning: the child process crashed")
	s.run(0, "cache check m")
}

func TestACrashInLoadingBlamesTheScene(t *testing.T) {
	s := newShop(t)
	s.threeModels()
	s.model("m/b-fatal.glb", "plain")
	s.run(1, "warmup m --minimal").prints("3 of 4 done, 1 failed").warns(`b-fatal.glb": set aside`, "Error: 1 scene failed")
	s.run(0, "cache check m")
}

func TestFaultsOutsideTheWork(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain")
	for fault, cause := range map[fault]string{cannotOpen: "no such adapter", crashesEarly: "giving up after 3", crashesLate: "as it closed"} {
		s.fault = fault
		s.run(1, "warmup a.glb --minimal").warns(cause)
	}
	s.fault = chatters
	if stats, _ := s.stats(0, "warmup a.glb --minimal"); stats.PSOs.Total != len(s.requests("cache")) {
		t.Errorf("with a driver that prints, the statistics are %+v", stats.PSOs)
	}
}
