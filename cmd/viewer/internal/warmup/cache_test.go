package warmup

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/kiln-render/kiln/diskcache"
)

const logFile = "cache/kiln-v1.cache"

func TestCheck(t *testing.T) {
	s := newShop(t)
	s.model("m/a.glb", "plain")
	s.run(0, "warmup m --minimal")
	s.export("cache")
	before := s.read(logFile)
	s.run(0, "cache check m").prints("2 of 2 PSOs")
	s.run(0, "cache check m --no-cache --shipped-cache exported")
	s.run(1, "cache check m --msaa 4,8").prints("--msaa 8", `material "plain"`)
	s.run(1, "cache check m --shadows=both").prints("--shadows")
	s.run(1, "cache check m missing.glb").warns("missing.glb")
	s.run(1, "cache check exported").warns("found no")
	s.model("m/b.glb", "blended")
	s.run(1, "cache check m").prints(`b.glb" (material "blended"`, "2 of 3 PSOs").warns("lacks 1 PSO")
	if !bytes.Equal(before, s.read(logFile)) {
		t.Error("a check changed the cache")
	}
}

func TestAMissingCacheIsNotMade(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain")
	s.run(0, "cache info").prints("no cache")
	for _, line := range []string{"verify", "prune", "check a.glb", "export out"} {
		s.run(1, "cache "+line)
	}
	s.run(2, "cache info --no-cache")
	if _, err := os.Stat(s.path("cache")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder: %v", err)
	}
}

func TestDamageIsFoundAndPruned(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain")
	s.run(0, "warmup a.glb")
	s.run(0, "cache verify").prints("0 damaged")
	s.run(0, "cache info").prints("request", "program")
	log := s.read(logFile)
	log[100] ^= 1 // in the first record
	s.write(logFile, log)
	if report := decode[diskcache.Report]([]byte(s.run(1, "cache verify --json").stdout)); len(report.Damaged) != 1 {
		t.Errorf("report: %+v", report)
	}
	s.run(0, "cache prune --older-than 30d").prints("Removed 1 record ")
	s.run(0, "cache verify")
	s.run(0, "cache prune --max-size 2KB")
	if size := len(s.read(logFile)); size > 2000 {
		t.Errorf("pruned to %d bytes", size)
	}
}
