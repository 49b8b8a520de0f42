//go:build drivers

package window

import (
	"flag"
	"fmt"
	"image"
	"image/color"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/kiln-render/kiln/internal/testkit/xvfb"
)

// find waits for a colour to span an acceptable area, wherever the window has been put.
func (d *desktop) find(what string, c color.RGBA, acceptable func(image.Rectangle) bool) (area image.Rectangle) {
	d.t.Helper()
	d.poll(what, func() error {
		picture, err := xvfb.Screenshot(d.display)
		if err != nil {
			return err
		}
		area = image.Rectangle{}
		for y := range picture.Rect.Dy() {
			for x := range picture.Rect.Dx() {
				if picture.RGBAAt(x, y) == c {
					area = area.Union(image.Rect(x, y, x+1, y+1))
				}
			}
		}
		if !acceptable(area) {
			return fmt.Errorf("%v spans %v", c, area)
		}
		return nil
	})
	return area
}

// TestCommand drives the viewer that the test's arguments start, on the back end BACKEND.
func TestCommand(t *testing.T) {
	command := append(flag.Args(), cardArguments(t, os.Getenv("BACKEND"))...)
	display := xvfb.Display(t)
	cmd := exec.CommandContext(t.Context(), command[0], append(command[1:], "--overlay=false")...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "DISPLAY="+display, "WAYLAND_DISPLAY="), time.Minute
	d := startOn(t, display, cmd)

	square := func(area image.Rectangle) bool { return area.Dy() > 50 && area.Dx() > area.Dy()*9/10 }
	windowed := func(area image.Rectangle) bool { return area.Size() == image.Pt(640, 400) }
	d.find("the card", red, square)
	at := d.find("the background", blue, windowed).Min.Add(image.Pt(20, 300))
	d.xdotool(fmt.Sprintf("mousemove %d %d click 1 sleep 1 mousedown 1 sleep 0.2 mousemove_relative 150 0 sleep 0.2 mousemove_relative 150 0 sleep 0.2 mouseup 1", at.X, at.Y))
	d.find("the card's back", green, square)
	d.xdotool("key F11")
	d.find("a full screen", blue, func(area image.Rectangle) bool { return area.Size() == image.Pt(1280, 1024) })
	d.xdotool("key F11")
	at = d.find("the window again", blue, windowed).Min
	d.xdotool(fmt.Sprintf("mousemove %d %d click 1 sleep 1", at.X+20, at.Y+300))
	if d.quit("Escape"); strings.Contains(d.output.String(), "PlatformError") {
		t.Errorf("GLFW complained:\n%s", &d.output)
	}
}
