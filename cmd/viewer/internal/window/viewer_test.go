package window

import (
	"encoding/json"
	"errors"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
)

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return file
}

func (r *rig) untilShowing(name string) {
	r.t.Helper()
	r.until(name, func() bool { return r.fake.title == name+" - Kiln" && r.next == nil })
}

func TestItIdlesAndWakes(t *testing.T) {
	r := open(t, card(1).Write(t, "card.glb"))
	r.until("the overlay to catch up", func() bool { return r.fake.slept == idlePoll && r.status() == r.hud.shown })
	frames := r.frames
	for range 20 {
		r.send(pointerMove{10, 10}, expose{})
	}
	if r.frames != frames {
		t.Errorf("it drew %d frames of a still scene", r.frames-frames)
	}

	r.fake.width, r.fake.height = 0, 0
	r.press("W", "H")
	r.drag(primary, pointerMove{400, 300}, pointerMove{450, 280})
	if r.settle(); r.frames != frames {
		t.Errorf("it drew %d frames while minimised", r.frames-frames)
	}
	for _, size := range []image.Point{{1, 1}, {3000, 2}, {300, 200}} {
		r.fake.width, r.fake.height = size.X, size.Y
		frames = r.frames
		r.until("a frame", func() bool { return r.frames > frames })
		if s := r.current.Settings; s.Width != size.X || s.Height != size.Y {
			t.Errorf("a window of %v draws %dx%d", size, s.Width, s.Height)
		}
	}
}

func TestAPausedDemoIdles(t *testing.T) {
	r := open(t)
	r.press("Space")
	r.settle()
	if r.press("Space"); !r.current.Scene().Busy() {
		t.Error("its animations did not resume")
	}
}

func TestSteppingThroughScenes(t *testing.T) {
	bad := writeFile(t, t.TempDir(), "bad.gltf", "{")
	r := open(t, bad, card(1).Write(t, "a.glb"), card(2).Write(t, "ü 图.glb"), "demo:streaming")
	if r.untilShowing("a.glb"); !strings.Contains(r.hud.problem, "bad.gltf") {
		t.Errorf("passing over a bad file showed %q", r.hud.problem)
	}
	first := r.current
	r.press("T", "→")
	r.untilShowing("ü 图.glb")
	if size := r.current.Scene().Bounds().Max.X(); r.current != first || size < 1.99 || r.hud.problem != "" {
		t.Errorf("the second model has size %g, error %q, same renderer %t", size, r.hud.problem, r.current == first)
	}
	r.press("→")
	r.untilShowing("demo:streaming")

	r.press("→")
	r.until("the error", func() bool { return r.hud.problem != "" })
	if r.current.playback.Demo == nil {
		t.Error("a bad file replaced the scene")
	}
	r.press("→")
	r.untilShowing("a.glb")
	if s := r.current; s.Scene().Bounds().Max.X() > 1.01 || len(s.Scene().Lights()) > 0 || s.Settings.ToneMap != kiln.Neutral {
		t.Errorf("after the demo: bounds %v, lights %v, tone map %d", s.Scene().Bounds(), s.Scene().Lights(), s.Settings.ToneMap)
	}
}

func TestDroppedFiles(t *testing.T) {
	dir := t.TempDir()
	sky := writeFile(t, dir, "sky.HDR", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n"+strings.Repeat("\x80\x40\x20\x81", 8))
	// The dropped model has neither the variant nor the camera.
	r := open(t, fullCard().Write(t, "full.glb"), "--variant", "night", "--camera", "front")
	r.send(drop{card(1).Write(t, "dropped.glb"), sky})
	r.untilShowing("dropped.glb")
	r.until("the environment", func() bool { return r.lighting == nil })
	environment := r.current.Settings.Environment
	if environment == nil || !r.current.Settings.Skybox || r.hud.problem != "" {
		t.Fatalf("environment %v, error %q", environment, r.hud.problem)
	}

	for _, file := range []string{writeFile(t, dir, "bad.hdr", "no"), dir, filepath.Join(dir, "gone.glb")} {
		r.send(drop{file})
		r.until("the error", func() bool { return r.hud.problem != "" })
		if !strings.Contains(r.hud.problem, filepath.Base(file)) || r.current.Settings.Environment != environment || r.fake.title != "dropped.glb - Kiln" {
			t.Errorf("dropping %s: error %q, title %q", file, r.hud.problem, r.fake.title)
		}
		r.press("Esc")
	}
}

func TestColdStartBuildsNewShaders(t *testing.T) {
	dump := t.TempDir()
	r := open(t, card(1).Write(t, "card.glb"), "--warmup=false", "--dump-shaders", dump)
	r.send(wheel(1), keystroke{name: "F3"})
	r.settle()
	view := r.current.camera.Goal
	button, _ := r.find(panels.SkipButton)
	r.drag(primary, button, button)
	for range 2 {
		before := r.current
		r.press("K")
		r.until("the new renderer", func() bool { return r.current != before })
		r.settle()
	}
	if s := r.current; s.camera.Goal != view || s.Settings.Policy != kiln.Skip || s.PSOStats().Missed == 0 {
		t.Errorf("after a cold start: camera %+v, policy %v, PSOs %+v", s.camera.Goal, s.Settings.Policy, s.PSOStats())
	}

	lines := map[string]bool{}
	shaders, _ := filepath.Glob(filepath.Join(dump, "*_ps.glsl"))
	for _, file := range shaders {
		text, _ := os.ReadFile(file)
		for line := range strings.Lines(string(text)) {
			if strings.Contains(line, "gl_FragCoord.x < -") {
				lines[line] = true
			}
		}
	}
	if len(lines) != 2 {
		t.Errorf("two cold starts made the lines %v", lines)
	}
}

func TestHotReloadShowsTheMistake(t *testing.T) {
	const good = "@piece( custom_ps_posExecution )\noutColor.r = 0.5;\n@end\n"
	library := t.TempDir()
	writeFile(t, library, "Mine_piece_ps.glsl", good)
	r := open(t, card(1).Write(t, "card.glb"), "--library", library)
	r.settle()
	writeFile(t, library, "Mine_piece_ps.glsl", "\n\n@piece( custom_ps_posExecution )\n")
	r.until("the mistake", func() bool { return strings.Contains(r.view().Error, "Mine_piece_ps.glsl:3") })
	writeFile(t, library, "Mine_piece_ps.glsl", good)
	r.until("the cure", func() bool { return r.view().Error == "" })
}

func TestCountedFrames(t *testing.T) {
	for _, threading := range []string{"auto", "off"} {
		file := filepath.Join(t.TempDir(), "stats.json")
		r := newRig(t, fullCard().Write(t, "full.glb"), "--frames", "7", "--realtime", "--time", "1", "--stats", file, "--threading", threading)
		err := r.run()
		at, finish := r.current.playback.Instance.Time(), r.current.Settings.Finish
		if err := errors.Join(err, r.close()); err != nil {
			t.Fatal(err)
		}
		var stats app.Stats
		text, _ := os.ReadFile(file)
		if err := json.Unmarshal(text, &stats); err != nil {
			t.Fatal(err)
		}
		if len(stats.Frames) != 7 || stats.Policy != "fallback" || at < 1.099 || at > 1.101 || !finish {
			t.Errorf("%d frames under %s, ending at %g s, with Finish %t", len(stats.Frames), stats.Policy, at, finish)
		}
	}
}

func TestRequireWarm(t *testing.T) {
	scene, cache := card(1).Write(t, "card.glb"), t.TempDir()
	for _, warm := range []bool{false, true} {
		r := newRig(t, scene, "--cache", cache, "--frames", "2", "--require-warm", "--policy", "wait", "--specialize", "always")
		err := r.run()
		if !r.cached(r.current) {
			t.Error("the first frame came before the scene's PSOs")
		}
		if err := errors.Join(err, r.close(), r.cache.Close()); (err == nil) != warm {
			t.Errorf("warm %t: error %v", warm, err)
		}
	}
}

func TestItEndsWithNothingToShow(t *testing.T) {
	bad, good := writeFile(t, t.TempDir(), "bad.gltf", "{"), card(1).Write(t, "card.glb")
	for want, args := range map[string][]string{
		"bad.gltf": {bad, bad},
		"no demo":  {"demo:nothing"},
		"gone.hdr": {good, "--env", "gone.hdr"},
		"camera":   {good, "--camera", "3", "--frames", "1"},
	} {
		r := newRig(t, args...)
		if err := errors.Join(r.run(), r.close()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v", args, err)
		}
	}
}

func TestScreenshotsOverwriteNothing(t *testing.T) {
	dir := t.TempDir()
	mine := writeFile(t, dir, "card-001.png", "mine")
	file, err := saveNumbered(filepath.Join(dir, "card"), image.NewNRGBA(image.Rect(0, 0, 2, 2)))
	if text, _ := os.ReadFile(mine); err != nil || filepath.Base(file) != "card-002.png" || string(text) != "mine" {
		t.Errorf("saved %q, error %v, and the old file holds %q", file, err, text)
	}
}

func TestMistypedCommand(t *testing.T) {
	cmd := NewCommand()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.AddCommand(&cobra.Command{Use: "render", Run: func(*cobra.Command, []string) {}})
	cmd.SetArgs([]string{"rendr", "a.glb"})
	if err := cmd.Execute(); !errors.As(err, new(*app.UsageError)) || !strings.Contains(err.Error(), `did you mean "render"`) {
		t.Errorf("error %v", err)
	}
}
