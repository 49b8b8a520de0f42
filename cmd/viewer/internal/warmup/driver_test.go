package warmup

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

const drawWarm = "draw a.glb warm.png --require-warm --warmup=false"

func TestAnExportWarmsAnyDriver(t *testing.T) {
	for name, c := range map[string]struct {
		from, to string
		fault    fault
	}{
		"Vulkan from GL":                {"gl", "vulkan", noFault},
		"a small GL device from Vulkan": {"vulkan", "gl", smallDevice},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			s.model("a.glb", "plain")
			first, _ := s.stats(0, "warmup a.glb --minimal --cache first --backend "+c.from)
			s.export("first")
			s.check(os.RemoveAll(s.path("mesa")))

			s.fault = c.fault
			to := " --shipped-cache exported --backend " + c.to
			if replay, _ := s.stats(0, "warmup"+to); replay.PSOs != first.PSOs || replay.StagesCompiled == 0 {
				t.Errorf("the warm-up did %+v, and the replay %+v", first, replay)
			}
			if warm, _ := s.stats(0, drawWarm+to); warm.StagesCompiled > 0 {
				t.Errorf("the warm frame: %+v", warm)
			}
		})
	}
}

func TestBinariesThatCannotBeUsed(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain")
	const warmUp = "warmup a.glb --minimal --backend gl"
	s.run(0, "draw a.glb cold.png --backend gl")
	if again, _ := s.stats(0, warmUp); again.PSOs.Restored != 2 || again.PSOs.Built+again.StagesCompiled > 0 {
		t.Errorf("on the same driver: %+v", again)
	}
	for _, s.fault = range []fault{otherDriver, noBinaries} {
		if stats, _ := s.stats(0, warmUp); stats.PSOs.Built != 2 || stats.TemplatesExpanded > 0 {
			t.Errorf("%s: %+v", s.fault, stats)
		}
		if warm, _ := s.stats(0, drawWarm+" --backend gl"); warm.StagesCompiled > 0 || !bytes.Equal(s.read("warm.png"), s.read("cold.png")) {
			t.Errorf("%s: the warm picture differs, or was not warm: %+v", s.fault, warm)
		}
	}
}

func TestVersion1RequestsStillBuild(t *testing.T) {
	// The later fields include compute, which GL 4.1 lacks.
	for fixture, backend := range map[string]string{"requests": "gl", "later-fields": "vulkan"} {
		t.Run(fixture, func(t *testing.T) {
			s := newShop(t)
			s.fault = unwrapped
			s.check(os.CopyFS(s.path("shipped"), os.DirFS(filepath.FromSlash("../../../../diskcache/testdata/v1/"+fixture))))
			stats, r := s.stats(0, "warmup --shipped-cache shipped --backend "+backend)
			if want := len(s.requests("shipped")); want == 0 || stats.PSOs.Built != want {
				t.Errorf("built %d of %d requests\n%s", stats.PSOs.Built, want, r.stderr)
			}
		})
	}
}
