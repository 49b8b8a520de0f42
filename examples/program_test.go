package examples_test

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/internal/testkit/xvfb"
)

// hangTimeout only ends a program that would never finish.
const hangTimeout = 3 * time.Minute

// build builds the examples, with the race detector if the test has it, and
// returns their folder.
func build(t *testing.T, packages string) string {
	dir := t.TempDir()
	args := []string{"build", "-ldflags=-s", "-o", dir}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.CommandContext(t.Context(), "go", append(args, packages)...).CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return dir
}

func writeBalls(t *testing.T) string {
	f := gltftest.New()
	addBall := func(x float32, color ...float32) {
		material := f.Add("materials", gltftest.Object{"pbrMetallicRoughness": gltftest.Object{"baseColorFactor": color, "metallicFactor": 0}})
		f.Show(gltftest.Object{"mesh": f.Mesh(f.Sphere(12).With("material", material)), "translation": []float32{x, 0, 0}})
	}
	addBall(-1.2, 0.6, 0, 0, 1)
	addBall(1.2, 0, 0.6, 0, 1)
	return f.Write(t, "balls.glb")
}

// program is a built example, with a folder to run in.
type program struct {
	path, model, dir string
	// moving says that no two of its frames are alike.
	moving bool
}

func (p *program) command(t *testing.T, display string) (*exec.Cmd, *bytes.Buffer) {
	ctx, cancel := context.WithTimeout(t.Context(), hangTimeout)
	t.Cleanup(cancel)
	cmd, output := exec.CommandContext(ctx, p.path, p.model), new(bytes.Buffer)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, output, output
	cmd.Env = append(os.Environ(), "DISPLAY="+display, "XDG_CACHE_HOME="+p.dir, "GORACE=atexit_sleep_ms=0")
	return cmd, output
}

// picture runs the program with no display, and returns what it drew and printed.
func (p *program) picture(t *testing.T) (image.Image, string) {
	t.Helper()
	cmd, output := p.command(t, "")
	if err := cmd.Run(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	data, err := os.ReadFile(filepath.Join(p.dir, "picture.png"))
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return picture, output.String()
}

// window runs the program on a display of its own until its window looks ready, and
// ends it with Escape. It returns that picture, and what the program printed.
func (p *program) window(t *testing.T, ready func(image.Image) bool) (image.Image, string) {
	t.Helper()
	display := xvfb.Display(t)
	cmd, output := p.command(t, display)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	// A screenshot may catch a frame half shown, so two in a row must agree.
	var previous, screen *image.RGBA
	for previous == nil || !p.moving && !bytes.Equal(previous.Pix, screen.Pix) || !ready(screen) {
		select {
		case err := <-exited:
			t.Fatalf("it ended before its window was ready: %v\n%s", err, output)
		case <-time.After(200 * time.Millisecond):
		}
		whole, err := xvfb.Screenshot(display)
		if err != nil {
			t.Fatal(err)
		}
		previous, screen = screen, whole.SubImage(image.Rect(0, 0, 640, 360)).(*image.RGBA)
	}

	// With no window manager, keys go to the window under the pointer.
	escape := exec.CommandContext(t.Context(), "xdotool", "mousemove", "20", "20", "keydown", "Escape")
	escape.Env = cmd.Env
	if message, err := escape.CombinedOutput(); err != nil {
		t.Fatalf("xdotool: %v\n%s", err, message)
	}
	if err := <-exited; err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return screen, output.String()
}
