//go:build !linux

package opengl

import (
	"errors"

	"github.com/go-gl/glfw/v3.3/glfw"
)

// newHeadlessContext uses a hidden window, for want of EGL. GLFW stays
// initialised afterwards, since the host may be using it too.
func newHeadlessContext() (glContext, error) {
	if !mayUseGLFW() {
		return nil, errors.New("on macOS a device must be opened on the main goroutine")
	}
	// A program with no window keeps its working folder, and stays out of the Dock.
	glfw.InitHint(glfw.CocoaChdirResources, glfw.False)
	glfw.InitHint(glfw.CocoaMenubar, glfw.False)
	if err := glfw.Init(); err != nil {
		return nil, err
	}
	return newHiddenWindow(nil)
}

func newSeparateContext(int) (glContext, error) { return nil, errors.ErrUnsupported }
