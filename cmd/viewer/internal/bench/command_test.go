package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/internal/demo"
)

// TestMain lets the test binary stand for the viewer, which probes start again.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "bench" {
		if err := os.Setenv("GORACE", os.Getenv("GORACE")+" halt_on_error=1"); err != nil {
			panic(err)
		}
		os.Exit(m.Run())
	}
	if err := execute(context.Background(), os.Stdout, os.Stderr, os.Args[2:]...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	syscall.Exit(0) // with no C exit handlers, as without the race detector
}

func execute(ctx context.Context, stdout, stderr io.Writer, args ...string) error {
	root := &cobra.Command{SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(NewCommand())
	root.SetArgs(append([]string{"bench"}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)
	return root.ExecuteContext(ctx)
}

func runJSON[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if err := execute(t.Context(), &stdout, &stderr, append(args, "--backend=null", "--json")...); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	if err := json.Unmarshal(stdout.Bytes(), &result); err != nil {
		t.Fatalf("%v\n%s", err, &stdout)
	}
	return result
}

// emptyFolders points the user's folders and the temporary one at a new folder, and
// checks that the test leaves nothing there.
func emptyFolders(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "TMPDIR"} {
		t.Setenv(name, dir)
	}
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
	})
}

func TestCubesPrintsTheKeysThatScriptsRead(t *testing.T) {
	emptyFolders(t)
	keys := runJSON[map[string]json.RawMessage](t, "cubes", "--items=50", "--materials=6", "--moving", "--orbit-camera")
	for _, key := range []string{"first_frame_ms", "start_to_first_frame_ms", "steady_frame_ms", "peak_rss_mb"} {
		if keys[key] == nil {
			t.Errorf("no %s", key)
		}
	}
	for key, want := range map[string]string{"shaders_generated": "6", "instances": "50", "frames": "30", "size": `"256x256"`} {
		if got := string(keys[key]); got != want {
			t.Errorf("%s is %s, want %s", key, got, want)
		}
	}
}

func TestCubesUsesAGivenCache(t *testing.T) {
	dir := t.TempDir()
	picture := filepath.Join(dir, "cubes.png")
	for _, want := range []int{4, 0} {
		got := runJSON[cubesResult](t, "cubes", "--materials=4", "--frames=1", "--size=40x20", flag("cache", dir), flag("png", picture))
		if got.ShadersGenerated != want {
			t.Errorf("%d shaders were generated, want %d", got.ShadersGenerated, want)
		}
	}
	data, err := os.ReadFile(picture)
	if err != nil {
		t.Fatal(err)
	}
	if size, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width != 40 || size.Height != 20 {
		t.Errorf("the picture is %dx%d, %v", size.Width, size.Height, err)
	}
}

func (r *report) values(benchmark, caseName, name string) []float64 {
	for _, b := range r.Benchmarks {
		for _, f := range b.Figures {
			if b.Name == benchmark && f.Case == caseName && f.Name == name {
				return f.Values
			}
		}
	}
	return nil
}

func TestEveryRunStartsCold(t *testing.T) {
	emptyFolders(t)
	got := runJSON[report](t, "cubes", "--runs=2", "--materials=3", "--threads=3")
	if got.Machine.Backend != "null" || got.Machine.Threads != 3 {
		t.Errorf("the machine is %+v", got.Machine)
	}
	cold, warm := got.values("cubes", "cold", "shaders_generated"), got.values("cubes", "warm", "shaders_generated")
	if !slices.Equal(cold, []float64{3, 3}) || !slices.Equal(warm, []float64{0, 0}) {
		t.Errorf("shaders generated: %v cold and %v warm", cold, warm)
	}
}

func TestBenchmarksDoTheirWork(t *testing.T) {
	emptyFolders(t)
	got := runJSON[report](t, "warm", "first-draw", "templates", "frame", "cache", "psos", "tiers", "crowd", "steady", "--runs=1", "--items=20", "--materials=5")
	for _, want := range []struct {
		benchmark, caseName, name string
		least, most               float64
	}{
		{"warm", "cold", "stages_compiled", demo.StreamingKinds, 200},
		{"warm", "warm", "stages_compiled", 0, 0},
		{"warm", "warm", "psos_missed", 0, 0},
		{"first-draw", app.Count(got.Machine.Threads, "worker"), "psos_built", 5, 5},
		{"templates", "built-in Pbs", "text_bytes", 1e3, 1e6},
		{"frame", "20 moving camera", "heap_per_item_bytes", 1, 1e7},
		{"cache", "per PSO", "request_bytes", 1, 1e4},
		{"steady", "demo:materials", "steady_frame_ms", 1e-9, 1e6},
		{"crowd", "playing, two cores", "same_as_one_core", 1, 1},
		{"crowd", "two layers by Pose", "instances", 20, 200},
		{"psos", "cold", "psos", 5, 5},
		{"tiers", "5 kinds, always", "psos_built", 6, 9},
		{"tiers", "5 kinds, auto", "speed_up", 1e-3, 1e3},
	} {
		if values := got.values(want.benchmark, want.caseName, want.name); len(values) != 1 || values[0] < want.least || values[0] > want.most {
			t.Errorf("got %v for %+v", values, want)
		}
	}
}

func TestStreamUnderFallback(t *testing.T) {
	got := runJSON[streamResult](t, append(cacheFolder(t.TempDir()).flags(), "--probe=stream", "--policy=fallback")...)
	if len(got.UntilOwnMS) != demo.StreamingKinds {
		t.Errorf("%d materials got their own PSO, want %d", len(got.UntilOwnMS), demo.StreamingKinds)
	}
	if got.Reload.Built < demo.StreamingKinds || got.SecondScene.Built < secondSceneItems {
		t.Errorf("the reload built %d PSOs and the second scene %d", got.Reload.Built, got.SecondScene.Built)
	}
	before, after := got.Frames[len(got.Frames)-1], got.SecondScene.Frames[len(got.SecondScene.Frames)-1]
	if !before.complete() || !after.complete() || after.Instances != before.Instances+secondSceneItems {
		t.Errorf("the demo ended on %+v, and the second scene on %+v", before, after)
	}
}

func TestStutterPlaysTheChosenActs(t *testing.T) {
	emptyFolders(t)
	got := runJSON[report](t, "stutter", "--acts=burst,resize", "--size=40x30", "--warmup=false")
	if missed := got.values("stutter", "burst, 40x30", "psos_missed_or_late"); len(missed) != 1 || missed[0] < 16 {
		t.Errorf("frames missed %v PSOs of a burst of 16", missed)
	}
	if frames := got.values("stutter", "resize, 40x30", "frames"); len(frames) != 1 || frames[0] < 18 {
		t.Errorf("six sizes took %v frames", frames)
	}
	if got.values("stutter", "flash, 40x30", "frames") != nil || got.values("stutter", "wait", "frames") != nil {
		t.Error("an act was played that was not chosen")
	}
}

func TestAFailureKeepsTheOtherFigures(t *testing.T) {
	emptyFolders(t)
	var stdout bytes.Buffer
	err := execute(t.Context(), &stdout, io.Discard, "templates", "cubes", "--backend=null", "--runs=1", "--materials=2", "--templates=no-such-folder")
	if err == nil || !strings.Contains(err.Error(), "no-such-folder") {
		t.Errorf("the error is %v", err)
	}
	if !strings.Contains(stdout.String(), "steady_frame_ms") {
		t.Errorf("the table is:\n%s", &stdout)
	}
}

func TestWrongUsage(t *testing.T) {
	for _, args := range [][]string{
		{"cube"}, {"--runs=0"}, {"cubes", "--items=0"}, {"cubes", "--materials=5000"},
		{"versus"}, {"f3d"}, {"stutter", "--acts=burst,ballet"}, {"cubes", "--ogre=program"}, {"templates", "--set=a"},
	} {
		err := execute(t.Context(), io.Discard, io.Discard, args...)
		if usage := new(app.UsageError); !errors.As(err, &usage) {
			t.Errorf("%q: got %v, want a usage error", args, err)
		}
	}
}
