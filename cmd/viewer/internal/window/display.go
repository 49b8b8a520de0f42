package window

import (
	"errors"
	"fmt"
	"image"
	"os"
	"runtime"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/kiln-render/kiln/cmd/viewer/internal/app"
)

// screen is what the viewer needs of a window.
type screen interface {
	// size is in pixels, and zero while the window is minimised.
	size() (width, height int)
	// scale is the pixels in a point.
	scale() float64
	// wait returns the events since the last call. If there are none, it waits
	// for one, but no longer than timeout.
	wait(timeout time.Duration) []event
	setTitle(title string)
	fullScreen() bool
	setFullScreen(on bool)
}

// display is a GLFW window. Its callbacks only queue events, since GLFW forbids
// them much of what a key may ask for.
type display struct {
	window *glfw.Window
	events []event
	// windowed is where the window was before it filled a monitor.
	windowed image.Rectangle
	// lastKey is the key that the next character comes from.
	lastKey keystroke
	// repaint is called from within wait, where resizing keeps that from returning.
	repaint func()
	waiting bool
	// pressed is where the last single click began, at pressedAt. polledAt is when events were last taken.
	pointer, pressed    pointerMove
	pressedAt, polledAt time.Time
}

const resizingBlocks = runtime.GOOS == "windows" || runtime.GOOS == "darwin"

const headlessHint = `to draw without one, use "viewer render SCENE -o OUT.png"`

func startGLFW() (err error) {
	if err := findDisplay(); err != nil {
		return fmt.Errorf("%w; %s", err, headlessHint)
	}
	// The bindings do not return a failure to connect; the next call panics with it.
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("cannot open the display %q; %s", os.Getenv(displayVariable), headlessHint)
		}
	}()
	glfw.InitHint(glfw.CocoaChdirResources, glfw.False)
	if err := glfw.Init(); err != nil {
		return fmt.Errorf("cannot open a display: %w; %s", err, headlessHint)
	}
	glfw.DefaultWindowHints()
	return nil
}

// openDisplay opens a window whose size is in points, or if exact, in pixels.
func openDisplay(backend string, size app.Size, exact bool) (*display, error) {
	if err := startGLFW(); err != nil {
		return nil, err
	}
	app.WindowHints(backend)
	glfw.WindowHintString(glfw.X11ClassName, "Kiln")
	glfw.WindowHintString(glfw.X11InstanceName, "viewer")
	if !exact {
		glfw.WindowHint(glfw.ScaleToMonitor, glfw.True)
	}
	glfw.WindowHint(glfw.ContextRobustness, glfw.LoseContextOnReset)
	window, err := createWindow(size)
	if err != nil { // Not every driver can report a reset.
		glfw.WindowHint(glfw.ContextRobustness, glfw.NoRobustness)
		window, err = createWindow(size)
	}
	if err != nil {
		glfw.Terminate()
		return nil, fmt.Errorf("cannot open a window for the %s back end: %w; %s", backend, err, headlessHint)
	}
	d := &display{window: window}
	if density := d.density(); exact && density != 1 {
		window.SetSize(max(int(float64(size.Width)/density), 1), max(int(float64(size.Height)/density), 1))
	}
	d.listen()
	return d, nil
}

// createWindow returns the errors that the bindings panic with, such as the lack
// of a pixel format in a virtual machine, and those that they only log.
func createWindow(size app.Size) (window *glfw.Window, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	if window, err = glfw.CreateWindow(size.Width, size.Height, "Kiln", nil, nil); window == nil && err == nil {
		err = errors.New("the display refused it")
	}
	return window, err
}

func (d *display) close() { glfw.Terminate() }

func (d *display) listen() {
	w, post := d.window, func(e event) { d.events = append(d.events, e) }
	w.SetCloseCallback(func(*glfw.Window) { post(closeRequest{}) })
	w.SetRefreshCallback(func(*glfw.Window) {
		if post(expose{}); resizingBlocks && d.waiting {
			d.waiting = false // Painting may ask for a refresh.
			d.repaint()
			d.waiting = true
		}
	})
	w.SetDropCallback(func(_ *glfw.Window, names []string) { post(drop(names)) })
	w.SetScrollCallback(func(_ *glfw.Window, _, y float64) { post(wheel(y)) })
	w.SetCursorPosCallback(func(_ *glfw.Window, x, y float64) {
		density := d.density()
		d.pointer = pointerMove{x * density, y * density}
		post(d.pointer)
	})
	w.SetMouseButtonCallback(func(_ *glfw.Window, button glfw.MouseButton, action glfw.Action, mods glfw.ModifierKey) {
		b := buttonChange{down: action == glfw.Press, primary: button == glfw.MouseButtonLeft, shift: mods&glfw.ModShift != 0}
		b.double = b.down && b.primary && d.doubles()
		post(b)
	})
	w.SetKeyCallback(func(_ *glfw.Window, key glfw.Key, _ int, action glfw.Action, mods glfw.ModifierKey) {
		if action != glfw.Repeat {
			post(keyChange{key, action == glfw.Press})
		}
		if action != glfw.Release {
			if d.lastKey = keystrokeOf(key, action, mods); d.lastKey.name != "" {
				post(d.lastKey)
			}
		}
	})
	w.SetCharCallback(func(_ *glfw.Window, char rune) {
		if d.lastKey.name == "" {
			post(d.lastKey.typing(char))
		}
	})
}

// doubles reports that a press is the second of a double click. GLFW gives events no
// time, and a slow frame may have held this one up, so it counts from before that.
func (d *display) doubles() bool {
	const interval = 300 * time.Millisecond
	double := d.polledAt.Sub(d.pressedAt) < interval && !d.pointer.strayed(d.pressed, d.scale())
	if d.pressed, d.pressedAt = d.pointer, time.Now(); double {
		d.pressedAt = time.Time{}
	}
	return double
}

// density is the pixels in a unit of window coordinates: 2 on a Retina display.
func (d *display) density() float64 {
	pixels, _ := d.window.GetFramebufferSize()
	units, _ := d.window.GetSize()
	if pixels == 0 || units == 0 {
		return 1
	}
	return float64(pixels) / float64(units)
}

func (d *display) size() (width, height int) {
	if d.window.GetAttrib(glfw.Iconified) == glfw.True {
		return 0, 0
	}
	return d.window.GetFramebufferSize()
}

func (d *display) scale() float64 {
	x, _ := d.window.GetContentScale()
	return float64(x)
}

func (d *display) wait(timeout time.Duration) []event {
	d.waiting = true
	if timeout > 0 && len(d.events) == 0 {
		glfw.WaitEventsTimeout(timeout.Seconds())
	} else {
		glfw.PollEvents()
	}
	events := d.events
	d.events, d.waiting, d.polledAt = nil, false, time.Now()
	return events
}

func (d *display) setTitle(title string) { d.window.SetTitle(title) }

func (d *display) fullScreen() bool { return d.window.GetMonitor() != nil }

func (d *display) setFullScreen(on bool) {
	if !on {
		d.window.SetMonitor(nil, d.windowed.Min.X, d.windowed.Min.Y, d.windowed.Dx(), d.windowed.Dy(), 0)
		return
	}
	var origin image.Point
	if knowsPositions {
		origin = image.Pt(d.window.GetPos())
	}
	d.windowed = image.Rectangle{origin, origin.Add(image.Pt(d.window.GetSize()))}
	if monitor := monitorAt(origin.Add(d.windowed.Size().Div(2))); monitor != nil {
		if mode := monitor.GetVideoMode(); mode != nil {
			d.window.SetMonitor(monitor, 0, 0, mode.Width, mode.Height, mode.RefreshRate)
		}
	}
}

func monitorAt(p image.Point) *glfw.Monitor {
	for _, monitor := range glfw.GetMonitors() {
		if mode := monitor.GetVideoMode(); mode != nil && p.Sub(image.Pt(monitor.GetPos())).In(image.Rect(0, 0, mode.Width, mode.Height)) {
			return monitor
		}
	}
	return glfw.GetPrimaryMonitor()
}
