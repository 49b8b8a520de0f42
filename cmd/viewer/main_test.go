package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
)

// TestMain lets the test binary stand in for the viewer.
func TestMain(m *testing.M) {
	if os.Getenv("KILN_TEST_AS_VIEWER") != "" {
		// Under the race detector, os.Exit would destroy the driver beneath a worker that was left in it.
		syscall.Exit(run())
	}
	os.Exit(m.Run())
}

type result struct {
	status         int
	stdout, stderr string
}

// viewer runs a command line in dir, with no display and a cache of its own.
func viewer(t *testing.T, dir string, args ...string) result {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "KILN_TEST_AS_VIEWER=1", "DISPLAY=", "WAYLAND_DISPLAY=", "XDG_CACHE_HOME="+filepath.Join(dir, "caches"), "GORACE=halt_on_error=1")
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err, exit := cmd.Run(), new(exec.ExitError); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func mustRun(t *testing.T, dir string, args ...string) result {
	t.Helper()
	r := viewer(t, dir, args...)
	if r.status != 0 {
		t.Fatalf("viewer %q exited with %d: %s", args, r.status, r.stderr)
	}
	return r
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// folderWithModel holds red.glb: an unlit red square that moves 100 to the right in a second.
func folderWithModel(t *testing.T) string {
	type object = gltftest.Object
	f := gltftest.New()
	red := f.Add("materials", object{
		"name": "red \x1b[31m", "pbrMetallicRoughness": object{"baseColorFactor": []float32{1, 0, 0, 1}},
		"extensions": object{"KHR_materials_unlit": object{}},
	})
	f.Show(object{"mesh": f.Mesh(f.Quad().With("material", red))})
	f.Add("animations", object{
		"samplers": []object{{"input": f.Floats("SCALAR", 0, 1), "output": f.Floats("VEC3", 0, 0, 0, 100, 0, 0)}},
		"channels": []object{{"sampler": 0, "target": object{"node": 0, "path": "translation"}}},
	})
	dir := t.TempDir()
	write(t, dir, "red.glb", string(f.GLB()))
	return dir
}

func TestRender(t *testing.T) {
	dir := folderWithModel(t)
	render := func(args ...string) (picture image.Image, stats app.Stats) {
		mustRun(t, dir, append([]string{"render", "red.glb", "-o", "out.png", "--size", "40x30", "--stats", "stats.json", "--orbit", "0,90,6", "--target", "0,0,0"}, args...)...)
		picture, err := png.Decode(bytes.NewReader(read(t, dir, "out.png")))
		if err = errors.Join(err, json.Unmarshal(read(t, dir, "stats.json"), &stats)); err != nil {
			t.Fatal(err)
		}
		return picture, stats
	}
	expect := func(picture image.Image, x, y int, want color.NRGBA) {
		t.Helper()
		got := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
		for _, d := range []int{int(got.R) - int(want.R), int(got.G) - int(want.G), int(got.B) - int(want.B), int(got.A) - int(want.A)} {
			if d < -8 || d > 8 {
				t.Fatalf("pixel %d,%d is %v, want %v", x, y, got, want)
			}
		}
	}

	picture, stats := render("--background", "transparent", "--frames", "3")
	expect(picture, 21, 14, color.NRGBA{R: 255, A: 255})
	expect(picture, 0, 0, color.NRGBA{})
	if stats.Backend != "gl" || stats.Policy != "wait" || len(stats.Frames) != 3 || stats.PSOs.Built == 0 || stats.PSOs.Missed != 0 || stats.Frames[2].Draws != 1 {
		t.Errorf("cold stats = %+v", stats)
	}

	picture, stats = render("--background", "#3366cc", "--time", "0.5", "--require-warm")
	expect(picture, 21, 14, color.NRGBA{R: 0x33, G: 0x66, B: 0xcc, A: 255})
	if stats.StagesCompiled != 0 || stats.PSOs.Restored != stats.PSOs.Total {
		t.Errorf("warm stats = %+v", stats)
	}
}

func TestMistakes(t *testing.T) {
	dir := folderWithModel(t)
	write(t, dir, "cut.glb", "glTF\x02\x00\x00\x00")
	write(t, dir, "bad.compositor", "compositor_node A\n{\n\tnonsense 1\n}\n")
	write(t, dir, "Bad_piece_ps.glsl", "@piece( custom_ps_posExecution )\n@add( x, 1 \n")
	for _, test := range []struct {
		line   string
		status int
		want   string
	}{
		{"render red.glb", 2, "-o"},
		{"render -o x.png", 2, "1 arg"},
		{"render red.glb -o red.glb", 2, "overwrite"},
		{"render red.glb -o x.png --thread 2", 2, "--threads?"},
		{"render red.glb -o x.png --threads 0", 2, "--threads"},
		{"render red.glb -o x.png --size 0x4", 2, "--size"},
		{"render red.glb -o x.png --orbit 1,2,NaN", 2, "NaN"},
		{"render red.glb -o x.png --policy soon", 2, "fallback"},
		{"render red.glb -o x.png --msaa 3", 2, "--msaa"},
		{"render red.glb cut.glb -o x.png", 2, "{name}"},
		{"render red.glb cut.glb -o -", 2, "{name}"},
		{"render red.glb -o {name}.glb", 2, "overwrite"},
		{"render red.glb -o x.webp", 2, ".png or .jpg"},
		{"render red.glb -o x.png --format jpg", 2, "contradicts"},
		{"render red.glb -o x.png --orbit 0,90,0", 2, "radius of 0"},
		{"render red.glb -o x.png --target 1,2", 2, "X,Y,Z"},
		{"render red.glb -o x.png --turntable", 2, "--frames"},
		{"render red.glb -o x.png --up w", 2, "-z"},
		{"render red.glb -o x.png --set =1", 2, "NAME=INT"},
		{"inspect cut.glb", 1, "cut.glb"},
		{"rendr red.glb -o x.png", 2, "render"},
		{"shader", 2, "subcommand"},
		{"shader expand --templates . --stage vs --set a", 2, "NAME=INT"},
		{"render none.glb -o x.png", 1, "none.glb"},
		{"render cut.glb -o x.png", 1, "cut.glb"},
		{"render demo:none -o x.png", 1, "demo:materials"},
		{"render red.glb -o nowhere/x.png", 1, "nowhere"},
		{"render red.glb -o x.png --camera side", 1, "no cameras"},
		{"render red.glb -o x.png --env red.glb", 1, ".hdr"},
		{"render red.glb -o x.png --workspace bad.compositor", 1, "nonsense"},
		{"render red.glb -o x.png --no-cache --require-warm", 1, "viewer warmup"},
		{"render red.glb -o x.png --library .", 1, "Bad_piece_ps.glsl:1"},
	} {
		args := strings.Fields(test.line)
		if args[0] == "render" {
			args = append(args, "--backend", "null")
		}
		r := viewer(t, dir, args...)
		if r.status != test.status || !strings.Contains(r.stderr, test.want) || r.stdout != "" || strings.Contains(r.stderr, "\x1b") {
			t.Errorf("viewer %s: %+v, want status %d and %q", test.line, r, test.status, test.want)
		}
	}
}

func TestShaderCommands(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "VertexShader_vs.glsl", "@padd( n, 1 ) ")
	write(t, dir, "PixelShader_ps.glsl", "@foreach( n, i )[@i]@end\r\n")
	r := mustRun(t, dir, "shader", "expand", "--templates", ".", "--stage", "ps", "--set", "n=2", "--repeat", "3")
	if r.stdout != "[0][1][2]\n" || !strings.HasSuffix(r.stderr, " us per generation\n") {
		t.Errorf("expand gave %+v", r)
	}

	mustRun(t, dir, "shader", "templates", "mine")
	mustRun(t, dir, "render", "demo:", "-o", "x.png", "--size", "8x8", "--backend", "null", "--templates", "mine", "--workspace", "mine/default.compositor")
	if r := viewer(t, dir, "shader", "templates", "mine"); r.status != 1 {
		t.Errorf("writing over templates gave %+v", r)
	}
}

func TestScriptCheck(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "good", "compositor_node_shadow S {\ntexture atlas 64 64 PFG_D32_FLOAT\nshadow_map 0 atlas light 0\n}")
	write(t, dir, "bad", "compositor_node N { target { pass bind_uav { } } }")
	r := viewer(t, dir, "script", "check", "good", "bad")
	if r.status == 0 || r.stdout != "good: ok\n" || !strings.Contains(r.stderr, "warning: good:3:") || !strings.Contains(r.stderr, `bad:1:35: "bind_uav"`) {
		t.Errorf("the result is %+v", r)
	}
}

func TestGraphAndInfo(t *testing.T) {
	dir := folderWithModel(t)
	var graph struct{ Nodes []struct{ Hint string } }
	if err := json.Unmarshal([]byte(mustRun(t, dir, "graph", "red.glb", "--format", "json").stdout), &graph); err != nil {
		t.Fatal(err)
	}
	hints := map[string]bool{}
	for _, node := range graph.Nodes {
		hints[node.Hint] = true
	}
	if !hints["serial"] || !hints["threadsafe"] || !hints["scene-write"] {
		t.Errorf("the graph's hints are %v", hints)
	}
	if dot := mustRun(t, dir, "graph").stdout; !strings.HasPrefix(dot, "digraph") || !strings.Contains(dot, "shadows") {
		t.Errorf("the demo's graph is %s", dot)
	}

	var got info
	if err := json.Unmarshal([]byte(mustRun(t, dir, "info", "--json", "--threading", "off", "--cache", "here").stdout), &got); err != nil {
		t.Fatal(err)
	}
	if got.Device == "" || got.Threads != 0 || got.SerialReason == "" || got.Cache != "here" || !got.Features.Has(gpu.ArrayTextures) {
		t.Errorf("info = %+v", got)
	}
}
