package window

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kiln-render/kiln/internal/testkit/xvfb"
)

// childVariable makes the test binary run the viewer, on its first thread.
const childVariable = "KILN_TEST_WINDOW"

func init() { runtime.LockOSThread() }

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	if NewCommand().Execute() != nil {
		os.Exit(1)
	}
	syscall.Exit(0) // with no C exit handlers, as without the race detector
}

func viewerProcess(t *testing.T, display string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), childVariable+"=1", "GORACE=halt_on_error=1", "DISPLAY="+display, "WAYLAND_DISPLAY=", "MESA_SHADER_CACHE_DIR="+t.TempDir())
	return cmd
}

// desktop is a real window under a private X server.
type desktop struct {
	t            *testing.T
	display, dir string
	window       string
	output       bytes.Buffer
	exited       chan struct{}
	exit         error
}

var (
	red, green = color.RGBA{255, 0, 0, 255}, color.RGBA{0, 255, 0, 255}
	blue       = color.RGBA{0, 0, 255, 255}
	// panel is the overlay's ground.
	panel = color.RGBA{0x11, 0x13, 0x18, 255}
)

// launch shows the card's red side in the middle of a blue window of 640x400.
func launch(t *testing.T, backend string, more ...string) *desktop {
	return launchWith(t, pixels{{320, 200}: red, {100, 200}: blue, {16, 38}: panel}, append(cardArguments(t, backend), more...))
}

// launchWith takes arguments that start with the model.
func launchWith(t *testing.T, first pixels, arguments []string) *desktop {
	display := xvfb.Display(t)
	d := startOn(t, display, viewerProcess(t, display, arguments...))
	d.expect("the model and the overlay", first)
	d.window = strings.TrimSpace(d.xdotool("search --name " + filepath.Base(arguments[0])))
	d.xdotool("mousemove 20 200")
	return d
}

func cardArguments(t *testing.T, backend string) []string {
	return []string{
		card(1).Write(t, "card.glb"), "--backend", backend, "--no-cache", "--warmup=false", "--msaa", "1",
		"--size", "640x400", "--orbit", "0,90,10", "--background", "#0000ff", "--tonemap", "linear",
	}
}

func startOn(t *testing.T, display string, cmd *exec.Cmd) *desktop {
	d := &desktop{t: t, display: display, dir: cmd.Dir, exited: make(chan struct{})}
	cmd.Stderr = &d.output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		d.exit = cmd.Wait()
		close(d.exited)
	}()
	t.Cleanup(func() { <-d.exited })
	return d
}

func (d *desktop) xdotool(words string) string {
	d.t.Helper()
	cmd := exec.CommandContext(d.t.Context(), "xdotool", strings.Fields(strings.ReplaceAll(words, "WINDOW", d.window))...)
	cmd.Env = append(os.Environ(), "DISPLAY="+d.display)
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.t.Fatalf("xdotool %s: %v: %s", words, err, out)
	}
	return string(out)
}

type pixels map[image.Point]color.RGBA

func (want pixels) check(picture image.Image) error {
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) <= 3 }
	for p, w := range want {
		if c := color.RGBAModel.Convert(picture.At(p.X, p.Y)).(color.RGBA); !near(c.R, w.R) || !near(c.G, w.G) || !near(c.B, w.B) {
			return fmt.Errorf("pixel %v is %v, want %v", p, c, w)
		}
	}
	return nil
}

func (d *desktop) poll(what string, check func() error) {
	d.t.Helper()
	deadline := time.After(patience)
	for err := check(); err != nil; err = check() {
		select {
		case <-d.exited:
			d.t.Fatalf("waiting for %s, the viewer ended: %v\n%s", what, d.exit, &d.output)
		case <-deadline:
			d.t.Fatalf("gave up waiting for %s: %v", what, err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (d *desktop) expect(what string, want pixels) {
	d.t.Helper()
	d.poll(what, func() error {
		picture, err := xvfb.Screenshot(d.display)
		if err != nil {
			return err
		}
		return want.check(picture)
	})
}

func (d *desktop) orbitAndResize() {
	d.t.Helper()
	d.xdotool("mousemove 20 300 mousedown 1 mousemove 170 300 mousemove 320 300 mouseup 1")
	d.expect("half a turn", pixels{{320, 200}: green, {100, 200}: blue})
	d.xdotool("windowsize WINDOW 900 700")
	d.expect("the new size", pixels{{450, 350}: green, {320, 200}: blue, {895, 695}: blue})
}

func (d *desktop) quit(key string) {
	d.t.Helper()
	d.xdotool("key " + key)
	select {
	case <-d.exited:
	case <-time.After(patience):
		d.t.Fatalf("%s did not close the window", key)
	}
	if d.exit != nil {
		d.t.Errorf("the viewer ended with %v\n%s", d.exit, &d.output)
	}
}

func TestRealWindowOnGL(t *testing.T) {
	d := launch(t, "gl", writeFile(t, t.TempDir(), "bad.gltf", "{"))
	d.orbitAndResize()

	d.xdotool("key s")
	d.poll("the screenshot, without the overlay", func() error {
		data, err := os.ReadFile(filepath.Join(d.dir, "card-001.png"))
		if err != nil {
			return err
		}
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			return err
		}
		return pixels{{450, 350}: green, {16, 38}: blue, {899, 699}: blue}.check(picture)
	})

	d.xdotool("key h")
	d.expect("the help", pixels{{16, 400}: panel})
	d.xdotool("key Escape Tab")
	d.expect("no overlay", pixels{{16, 400}: blue, {16, 38}: blue})
	d.xdotool("key 0")
	d.expect("the first view", pixels{{450, 350}: red, {450, 200}: blue})
	d.xdotool("mousemove 450 350 click --repeat 6 4")
	d.expect("a closer view", pixels{{450, 200}: red})

	d.xdotool("key Right")
	d.expect("an error over the same scene", pixels{{450, 350}: red, {450, 647}: panel})
	d.xdotool("key Escape")
	d.expect("the error to go", pixels{{450, 647}: blue})
	d.xdotool("windowunmap WINDOW")
	d.expect("the bare desktop", pixels{{450, 350}: {A: 255}})
	d.xdotool("windowmap WINDOW")
	d.expect("the picture again", pixels{{450, 350}: red})
	d.quit("ctrl+q")
}

func TestRealWindowOnVulkan(t *testing.T) {
	d := launch(t, "vulkan")
	d.orbitAndResize()
	d.quit("Escape")
}

func TestInspectingInARealWindow(t *testing.T) {
	for _, backend := range []string{"gl", "vulkan"} {
		t.Run(backend, func(t *testing.T) {
			file := pair(0, greenPaint).Write(t, "pair.glb")
			d := launchWith(t, pixels{{223, 200}: red, {417, 200}: green}, append([]string{file}, cardArguments(t, backend)[1:]...))
			d.xdotool("mousemove 417 200 click 1 key o")
			d.expect("the right card alone", pixels{{223, 200}: blue, {417, 200}: green})
			d.xdotool("key f")
			framed := func(c color.RGBA) pixels {
				return pixels{{320, 200}: c, {135, 330}: c, {505, 70}: c, {110, 200}: blue, {530, 200}: blue}
			}
			d.expect("it to fill the picture", framed(green))

			export(t, pair(2, []float32{1, 1, 0, 1}), file)
			yellow := color.RGBA{255, 255, 0, 255}
			d.expect("the new export, in the same view", framed(yellow))
			d.xdotool("key 0 key n")
			d.expect("it still to be alone, and so in the middle, beside the inspector", pixels{{320, 200}: yellow, {417, 200}: blue, {14, 150}: panel})
			d.quit("ctrl+q")
		})
	}
}

func TestNoDisplay(t *testing.T) {
	out, err := viewerProcess(t, "").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "no display") || !strings.Contains(string(out), "viewer render") {
		t.Errorf("error %v, output %s", err, out)
	}
}

func TestOnWaylandAloneTheErrorNamesTheOtherBuild(t *testing.T) {
	cmd := viewerProcess(t, "")
	cmd.Env = append(cmd.Env, "WAYLAND_DISPLAY=kiln-test")
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "viewer-wayland") {
		t.Errorf("error %v, output %s", err, out)
	}
}
