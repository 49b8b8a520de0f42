//go:build !wayland || !linux

package window

import (
	"errors"
	"os"
	"runtime"
)

const (
	displayVariable = "DISPLAY"
	knowsPositions  = true
)

func findDisplay() error {
	switch {
	case runtime.GOOS == "windows" || runtime.GOOS == "darwin" || os.Getenv(displayVariable) != "":
		return nil
	case os.Getenv("WAYLAND_DISPLAY") != "":
		return errors.New(`this build needs X11 or XWayland, and DISPLAY is not set; on Wayland alone use viewer-wayland, which "make wayland" builds`)
	}
	return errors.New("there is no display, since DISPLAY is not set")
}
