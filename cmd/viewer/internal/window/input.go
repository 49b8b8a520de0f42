package window

import (
	"math"
	"runtime"
	"unicode"

	"github.com/go-gl/glfw/v3.3/glfw"
	"github.com/go-gl/mathgl/mgl64"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
)

// event is something that happened to the window.
type event interface{ apply(v *viewer) }

type (
	closeRequest struct{}
	// expose asks for the picture again.
	expose struct{}
	drop   []string
	// wheel is in notches, away from the user.
	wheel float64
	// pointerMove is a place in pixels.
	pointerMove  struct{ x, y float64 }
	buttonChange struct{ down, primary, shift, double bool }
	// keyChange is about a key's place on the keyboard, whatever it types.
	keyChange struct {
		key  glfw.Key
		down bool
	}
	// keystroke is about its meaning.
	keystroke struct {
		// name is a character in upper case, or a word such as "Space".
		name          string
		key           glfw.Key
		shift, repeat bool
	}
)

var keyNames = map[glfw.Key]string{
	glfw.KeySpace: "Space", glfw.KeyTab: "Tab", glfw.KeyEscape: "Esc", glfw.KeyHome: "Home",
	glfw.KeyLeft: "←", glfw.KeyRight: "→", glfw.KeyPageUp: "PageUp", glfw.KeyPageDown: "PageDown",
	glfw.KeyUp: "↑", glfw.KeyDown: "↓", glfw.KeyF1: "F1", glfw.KeyF3: "F3", glfw.KeyF11: "F11", glfw.KeyF12: "F12",
}

// commandKey is the modifier of shortcuts.
var commandKey, commandName = func() (glfw.ModifierKey, string) {
	if runtime.GOOS == "darwin" {
		return glfw.ModSuper, "Cmd+"
	}
	return glfw.ModControl, "Ctrl+"
}()

// keystrokeOf leaves the name empty for a key that will type a character, which
// only the keyboard's layout can tell.
func keystrokeOf(key glfw.Key, action glfw.Action, mods glfw.ModifierKey) keystroke {
	k := keystroke{name: keyNames[key], key: key, shift: mods&glfw.ModShift != 0, repeat: action == glfw.Repeat}
	// Windows reports AltGr as Ctrl and Alt.
	if mods&commandKey != 0 && mods&glfw.ModAlt == 0 && key >= glfw.KeyA && key <= glfw.KeyZ {
		letter := rune(key)
		if name := []rune(glfw.GetKeyName(key, 0)); len(name) == 1 {
			letter = name[0]
		}
		k.name = commandName + k.typing(letter).name
	}
	return k
}

// typing names a keystroke by its character. Under an alphabet other than the
// Latin one, a key counts as the same key of a US keyboard.
func (k keystroke) typing(char rune) keystroke {
	if char > unicode.MaxASCII && k.key > glfw.KeySpace && k.key <= glfw.KeyGraveAccent {
		char = rune(k.key)
	}
	k.name = string(unicode.ToUpper(char))
	return k
}

func (closeRequest) apply(v *viewer) { v.quit = true }
func (expose) apply(v *viewer)       { v.exposed = true }
func (d drop) apply(v *viewer)       { v.openDropped(d) }

func (w wheel) apply(v *viewer) {
	switch s, at := v.current, v.pointer; {
	case s == nil:
	case s.panels.Scroll(at.x, at.y, float64(w)):
		v.dirty = true
	default:
		width, height := float64(s.Settings.Width), float64(s.Settings.Height)
		s.camera.wheel(float64(w), (at.x-width/2)/height, (at.y-height/2)/height)
	}
}

// pointer is the mouse, and what it is dragging.
type pointer struct {
	pointerMove
	drag    drag
	pressed pointerMove
	// step is -1 if Shift was down at the last press, and otherwise 1.
	step int
}

type drag uint8

const (
	noDrag drag = iota
	// clicking becomes turning once the pointer has strayed.
	clicking
	turning
	panning
	scrubbing
	// holding is a press on a panel.
	holding
)

// strayed reports a move of more than a hand's tremor, given the pixels in a point.
func (to pointerMove) strayed(from pointerMove, scale float64) bool {
	return math.Hypot(to.x-from.x, to.y-from.y) > 4*scale
}

func (to pointerMove) apply(v *viewer) {
	from, s := v.pointer.pointerMove, v.current
	v.pointer.pointerMove = to
	if s == nil {
		return
	}
	if v.pointer.drag == clicking && to.strayed(v.pointer.pressed, v.screen.scale()) {
		v.pointer.drag, from = turning, v.pointer.pressed
	}
	// In heights of the picture, so that a drag feels the same at any size.
	dx, dy := (to.x-from.x)/float64(s.Settings.Height), (to.y-from.y)/float64(s.Settings.Height)
	switch v.pointer.drag {
	case holding:
		v.dirty = s.panels.Drag(to.y) || v.dirty
	case turning:
		s.camera.turn(dx, dy)
	case panning:
		s.camera.takeOver().Pan(dx, dy)
	case scrubbing:
		s.playback.seekFraction(s.panels.Along(panels.TimeTrack, to.x))
		v.dirty = true
	}
}

func (b buttonChange) apply(v *viewer) {
	p := &v.pointer
	if !b.down && p.drag == clicking {
		v.selectAt(p.pressed)
	}
	if p.drag = noDrag; !b.down || v.current == nil {
		return
	}
	if p.pressed, p.step = p.pointerMove, 1; b.shift {
		p.step = -1
	}
	switch control := v.current.panels.At(p.x, p.y); {
	case b.primary && control != panels.NoControl:
		v.click(control)
	case !b.primary || b.shift:
		p.drag = panning
	case b.double:
		v.pivotAt(p.pressed)
		p.drag = turning
	default:
		p.drag = clicking
	}
}

func (v *viewer) click(control panels.Control) {
	v.dirty = true
	switch control {
	case panels.Card:
		v.pointer.drag = holding
		v.current.panels.Press(v.pointer.x, v.pointer.y)
	case panels.InspectorButton:
		v.toggleInspector(1)
	case panels.WarningsButton:
		v.hud.inspecting, v.hud.tab = true, warningsTab
	case panels.MonitorButton:
		v.toggleMonitor(1)
	case panels.TimeTrack:
		v.pointer.drag = scrubbing
		v.pointer.apply(v)
	case panels.PlayButton:
		v.togglePause(1)
	case panels.WaitButton:
		v.setPolicy(kiln.Wait)
	case panels.SkipButton:
		v.setPolicy(kiln.Skip)
	case panels.FallbackButton:
		v.setPolicy(kiln.Fallback)
	case panels.ColdButton:
		v.startCold(1)
	case panels.HelpButton:
		v.hud.help = !v.hud.help
	case panels.ErrorCard:
		v.hud.problem = ""
	}
}

// flightKeys are directions in the camera's own space.
var flightKeys = map[glfw.Key]mgl64.Vec3{
	glfw.KeyW: {0, 0, -1}, glfw.KeyS: {0, 0, 1}, glfw.KeyA: {-1, 0, 0}, glfw.KeyD: {1, 0, 0}, glfw.KeyQ: {0, -1, 0}, glfw.KeyE: {0, 1, 0},
}

// keyboard knows which keys are down.
type keyboard struct {
	// tapped keeps those that went down and up between two slow frames.
	held, tapped map[glfw.Key]bool
}

func (c keyChange) apply(v *viewer) {
	v.keyboard.held[c.key] = c.down
	if c.down {
		v.keyboard.tapped[c.key] = true
	}
}

// thrust returns where the keys push a flying camera, and forgets the taps.
func (k *keyboard) thrust() (sum mgl64.Vec3) {
	const hurry = 4
	for key, direction := range flightKeys {
		if k.held[key] || k.tapped[key] {
			sum = sum.Add(direction)
		}
	}
	clear(k.tapped)
	if k.held[glfw.KeyLeftShift] || k.held[glfw.KeyRightShift] {
		return sum.Mul(hurry)
	}
	return sum
}
