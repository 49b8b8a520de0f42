package warmup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/diskcache"
	"github.com/kiln-render/kiln/pso"
)

func TestLaterFramesMissNothing(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain", "masked", "points")
	stats, r := s.stats(0, "warmup a.glb --msaa 1,8 --shadows=both")
	r.prints("1 of 1 done", "compiles nothing")
	if want := len(s.requests("cache")); stats.PSOs.Total != want || stats.StagesCompiled != 0 || r.stderr != "" {
		t.Errorf("for %d requests, got %+v and the warnings %q", want, stats, r.stderr)
	}
	const draw = "draw a.glb a.png --require-warm --warmup=false "
	s.run(0, draw+"--msaa 1 --size 64x64 --skybox")
	s.run(0, draw+"--msaa 8 --size 33x64 --shadows --policy fallback --force-fallback")
	s.run(1, draw+"--msaa 4").warns("missed")

	if minimal, _ := s.stats(0, "warmup a.glb --msaa 1,8 --shadows=both --minimal"); minimal.TemplatesExpanded > 0 || minimal.PSOs.Total >= stats.PSOs.Total {
		t.Errorf("a minimal warm-up after a thorough one: %+v", minimal)
	}
}

// Scenes overlap in the queue, and a demo brings settings of its own.
func TestScenesTogetherGiveWhatEachDoesAlone(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain")
	s.model("b.glb", "masked", "blended")
	s.model("c.glb", "unlit", "points", "plain")
	s.write("bare.compositor", []byte(app.BareWorkspace))
	const flags = " --minimal --workspace= --workspace bare.compositor "
	scenes := []string{"a.glb", "b.glb", "demo:streaming", "c.glb"}
	for _, scene := range scenes {
		s.run(0, "warmup --cache alone"+flags+scene)
	}
	stats, _ := s.stats(0, "warmup --threads 3"+flags+strings.Join(scenes, " "))
	if got, want := s.export("cache"), s.export("alone"); !bytes.Equal(got, want) || stats.PSOs.Total != len(s.requests("alone")) || stats.PSOs.Total < 80 {
		t.Errorf("together: %+v; alone: %d requests", stats.PSOs, len(s.requests("alone")))
	}
	s.run(0, "draw c.glb c.png --require-warm --workspace bare.compositor")
}

func (s *shop) export(cache string) []byte {
	s.Helper()
	s.run(0, "cache export --cache "+cache+" exported")
	return s.read("exported/kiln-v1.cache")
}

func TestShardsCoverEachPSOOnce(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain", "masked", "blended")
	s.run(0, "warmup a.glb --cache whole")
	total := 0
	for i := range 3 {
		stats, _ := s.stats(0, fmt.Sprintf("warmup a.glb --shard %d/3 --cache s%d", i+1, i))
		total += stats.PSOs.Total
	}
	s.run(0, "warmup a.glb --shard 7/4000000000 --cache idle").prints("PSOs:    0")
	s.run(0, "cache merge s0 s1 s2 idle")
	if want := len(s.requests("whole")); total != want || !bytes.Equal(s.export("cache"), s.export("whole")) {
		t.Errorf("the shards built %d PSOs, and the whole has %d", total, want)
	}
}

func TestBadScenesFailTheRunButSpareTheRest(t *testing.T) {
	s := newShop(t)
	s.write("models/a.glb", []byte("glTF, but not really"))
	s.model("models/b.glb", "plain")
	s.run(1, "warmup --minimal missing.glb demo:nothing models").
		prints("1 of 4 done, 3 failed").warns("missing.glb", "no demo", "a.glb", "3 scenes failed")
	s.run(0, "cache check models/b.glb")
}

func TestRefusals(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain")
	s.write("empty/readme.txt", nil)
	s.write("future/kiln-v99.cache", nil)
	for line, status := range map[string]int{"--no-cache": 2, "--shard 4/3": 2, "--timeout 0s": 2, "--max-size 0": 2, "--shadows=soft": 2} {
		s.run(status, "warmup a.glb "+line)
	}
	for line, cause := range map[string]string{
		"empty":                         "found no .gltf",
		"":                              "lists no PSO",
		"a.glb --cache a.glb/cache":     "cannot save",
		"a.glb --cache future":          "newer format",
		"a.glb --workspace no.script":   "no.script",
		"a.glb --env no.hdr":            "no.hdr",
		"a.glb --stats nowhere/s.json":  "nowhere",
		"a.glb --templates no-such-dir": "no-such-dir",
	} {
		s.run(1, "warmup "+line).warns(cause)
	}
}

func TestReplayKeepsWhatItCannotBuild(t *testing.T) {
	s := newShop(t)
	foreign := &pso.Request{Hlms: "Terrain"}
	s.open("cache", func(c *diskcache.Cache) { c.Put(pso.RequestLayer, foreign.Key(), foreign.Encode()) })
	s.run(1, "warmup").warns("Terrain", "can build none")

	s.model("a.glb", "plain")
	first, _ := s.stats(0, "warmup a.glb --cache elsewhere")
	s.export("elsewhere")
	replay, r := s.stats(0, "warmup --shipped-cache exported --max-size 1")
	r.prints("Kept:    1 record").warns(foreign.Key().String())
	if replay.PSOs != first.PSOs || replay.TemplatesExpanded != first.TemplatesExpanded || !slices.Contains(s.requests("cache"), foreign.Key()) {
		t.Errorf("the replay did %+v, and the warm-up %+v", replay, first)
	}
}

func TestTheCapSparesTheRunsOwnResults(t *testing.T) {
	s := newShop(t)
	s.model("old.glb", "plain", "blended")
	s.model("new/a.glb", "masked")
	s.model("new/b.glb", "plain")
	s.write("sky.hdr", append([]byte("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n"), bytes.Repeat([]byte{128}, 32)...))
	s.run(0, "warmup --minimal old.glb")
	if stats, _ := s.stats(0, "warmup --minimal new --max-size 1KB --env sky.hdr"); stats.TemplatesExpanded != 1 {
		t.Errorf("only the masked material is new, but got %+v", stats)
	}
	s.run(0, "cache check new")
	s.run(1, "cache check old.glb").prints("blended")
	info := decode[diskcache.Info]([]byte(s.run(0, "cache info --json").stdout))
	if assets := info.Layers[pso.AssetLayer-1]; assets.Records != 1 {
		t.Errorf("want the environment in %+v", assets)
	}
}

func TestTraceAndDump(t *testing.T) {
	s := newShop(t)
	s.model("a.glb", "plain", "masked")
	stats, _ := s.stats(0, "warmup a.glb --trace trace.json --dump-shaders dump")
	builds := 0
	for _, event := range decode[struct{ TraceEvents []struct{ Name string } }](s.read("trace.json")).TraceEvents {
		if event.Name == "build" {
			builds++
		}
	}
	dumped := must(filepath.Glob(s.path("dump/*_ps.glsl")))
	if n := stats.PSOs.Total; n == 0 || builds != n || len(dumped) != n {
		t.Errorf("%d PSOs, %d builds in the trace and %d shaders dumped", n, builds, len(dumped))
	}
}

func TestFindScenes(t *testing.T) {
	s := newShop(t)
	for _, name := range []string{"m/b.GLB", "m/a/z.gltf", "m/a/._z.gltf", "m/c.bin", "m/d.glb/e.glb", "other/f.glb", "odd.model"} {
		s.write(name, nil)
	}
	s.check(os.Symlink("..", s.path("m/a/loop")))
	s.check(os.Symlink("../other", s.path("m/link")))
	s.check(os.Symlink("self", s.path("m/self")))
	paths := []string{s.path("odd.model"), "demo:cubes", s.path("m"), s.path("other/f.glb"), "demo:cubes"}
	got, unreadable := findScenes(t.Context(), paths, new(app.Flags).NewLogger(t.Output()))
	want := []string{s.path("odd.model"), "demo:cubes", s.path("m/a/z.gltf"), s.path("m/b.GLB"), s.path("m/d.glb/e.glb"), s.path("m/link/f.glb")}
	if !slices.Equal(got, want) || unreadable != nil {
		t.Errorf("got %q and %v\nwant %q", got, unreadable, want)
	}
}
