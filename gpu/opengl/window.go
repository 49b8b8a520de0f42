package opengl

import (
	"errors"
	"fmt"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/kiln-render/kiln/gpu"
)

// WindowHints asks GLFW for the context that [OpenWindow] needs. Call it on the
// main thread, between glfw.Init and glfw.CreateWindow. Kiln needs no depth or
// stencil buffer in the window; a host that does should ask for them afterwards.
//
// A reset of the GPU is [gpu.ErrDeviceLost] only if the host also sets
// glfw.ContextRobustness to glfw.LoseContextOnReset, which some drivers refuse.
func WindowHints() {
	glfw.WindowHint(glfw.ClientAPI, glfw.OpenGLAPI)
	glfw.WindowHint(glfw.ContextVersionMajor, 4)
	glfw.WindowHint(glfw.ContextVersionMinor, 1)
	glfw.WindowHint(glfw.OpenGLProfile, glfw.OpenGLCoreProfile)
	glfw.WindowHint(glfw.OpenGLForwardCompatible, glfw.True) // macOS insists
	glfw.WindowHint(glfw.DepthBits, 0)
	glfw.WindowHint(glfw.StencilBits, 0)
}

// OpenWindow opens a device on a window's context, on the main thread. The
// window stays the caller's, and must outlive the device.
//
// NewCompiler makes a hidden window for each worker, which resets GLFW's window
// hints to their defaults.
func OpenWindow(window *glfw.Window, options Options) (gpu.Device, error) {
	if window == nil || window.GetAttrib(glfw.ClientAPI) != glfw.OpenGLAPI {
		return nil, errors.New("opengl: the window has no OpenGL context; call opengl.WindowHints before glfw.CreateWindow")
	}
	w := &glfwWindow{window: window, swapInterval: -1}
	return open(func() (glContext, error) { return w, nil }, w, options)
}

// glfwWindow is a glContext and a screen.
type glfwWindow struct {
	window *glfw.Window
	// hidden marks a window that this package made.
	hidden       bool
	swapInterval int
}

func newHiddenWindow(shared *glfw.Window) (_ glContext, err error) {
	defer catchGLFW(&err)
	glfw.DefaultWindowHints()
	defer glfw.DefaultWindowHints()
	WindowHints()
	glfw.WindowHint(glfw.Visible, glfw.False)
	glfw.WindowHint(glfw.ContextRobustness, glfw.LoseContextOnReset) // WGL and macOS ignore what they lack
	if shared != nil {
		// Contexts share objects only if they agree on these.
		for _, hint := range []glfw.Hint{glfw.ContextCreationAPI, glfw.ContextRobustness} {
			glfw.WindowHint(hint, shared.GetAttrib(hint))
		}
	}
	window, err := glfw.CreateWindow(1, 1, "Kiln", nil, shared)
	if err != nil {
		return nil, err
	}
	if window == nil {
		return nil, errors.New("GLFW could not make a hidden window")
	}
	return &glfwWindow{window: window, hidden: true}, nil
}

// catchGLFW returns the errors that go-gl/glfw panics with.
func catchGLFW(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *glfw.Error:
		*err = fmt.Errorf("GLFW: %w", cause)
	default:
		panic(cause)
	}
}

func (w *glfwWindow) makeCurrent() (err error) {
	defer catchGLFW(&err)
	if glfw.GetCurrentContext() == w.window {
		return nil
	}
	w.window.MakeContextCurrent()
	if glfw.GetCurrentContext() != w.window {
		return errors.New("GLFW could not make the context current")
	}
	return nil
}

func (w *glfwWindow) release() {
	defer catchGLFW(new(error)) // it may be another thread's, and nothing can be done
	glfw.DetachCurrentContext()
}

func (w *glfwWindow) share() (glContext, error) { return newHiddenWindow(w.window) }

func (w *glfwWindow) destroy() {
	if w.hidden {
		w.window.Destroy()
	}
}

func (w *glfwWindow) size() (width, height int) { return w.window.GetFramebufferSize() }

func (w *glfwWindow) swap(vsync bool) (err error) {
	defer catchGLFW(&err)
	interval := 0
	if vsync {
		interval = 1
	}
	if interval != w.swapInterval {
		glfw.SwapInterval(interval)
		w.swapInterval = interval
	}
	w.window.SwapBuffers()
	return nil
}
