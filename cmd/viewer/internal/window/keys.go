package window

import (
	"slices"
	"strings"

	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
)

// binding is a control, and its line of the help.
type binding struct {
	// caps show the control in the help, if forward does not.
	caps   []string
	action string
	// The keys of forward call do with a step of 1, and those of back with -1. If
	// there are none of the latter, Shift turns the step round.
	forward, back []string
	do            func(v *viewer, step int)
	// value, unless nil, says how things stand.
	value func(v *viewer) string
	// repeats goes on while the key is held, and early works before there is a scene.
	repeats, early bool
}

type bindingGroup struct {
	name     string
	bindings []binding
	// listed puts those that have a value in the inspector.
	listed bool
}

func keys(names ...string) []string { return names }

var bindingGroups = []bindingGroup{
	{name: "Camera", bindings: []binding{
		{caps: keys("Drag"), action: "orbit"},
		{caps: keys("Right drag"), action: "pan (or Shift and drag)"},
		{caps: keys("Wheel", "-", "+"), action: "zoom", forward: keys("+", "="), back: keys("-"), do: (*viewer).zoom, repeats: true},
		{caps: keys("Double click"), action: "orbit that point"},
		{action: "frame the selection, or all", forward: keys("F"), do: (*viewer).frameSelection},
		{action: "back to the first view", forward: keys("Home", "0"), do: (*viewer).resetView},
		{action: "fly, with W A S D Q E", forward: keys("G"), do: (*viewer).toggleFlight, value: (*viewer).flightState},
		{action: "next camera", forward: keys("C"), do: (*viewer).nextCamera, value: (*viewer).cameraName},
	}},
	{name: "Inspector", bindings: []binding{
		{action: "open, close", forward: keys("N"), do: (*viewer).toggleInspector},
		{caps: keys("Click", "↑", "↓"), action: "select", forward: keys("↓"), back: keys("↑"), do: (*viewer).moveSelection, repeats: true},
		{action: "hide (with Shift, show all)", forward: keys("X"), do: (*viewer).hideSelection},
		{action: "isolate", forward: keys("O"), do: (*viewer).isolateSelection, value: (*viewer).isolationState},
	}},
	{name: "Scene", bindings: []binding{
		{caps: keys("←", "→"), action: "previous, next scene", forward: keys("→", "PageDown"), back: keys("←", "PageUp"), do: (*viewer).nextScene},
		{action: "read the file again", forward: keys("R"), do: (*viewer).reopen},
		{action: "play, pause", forward: keys("Space"), do: (*viewer).togglePause},
		{caps: keys(",", "."), action: "step back, forward", forward: keys("."), back: keys(","), do: (*viewer).scrub, repeats: true},
		{caps: keys("<", ">"), action: "slower, faster", forward: keys(">"), back: keys("<"), do: (*viewer).changeSpeed, value: (*viewer).speed},
		{action: "next animation", forward: keys("A"), do: (*viewer).nextAnimation, value: (*viewer).animationName},
		{action: "next variant", forward: keys("M"), do: (*viewer).nextVariant, value: (*viewer).variantName},
		{caps: keys("Drop a file"), action: "open a model or an .hdr"},
	}},
	{name: "Picture", listed: true, bindings: []binding{
		{caps: keys("[", "]"), action: "exposure", forward: keys("]"), back: keys("["), do: (*viewer).expose, value: (*viewer).exposure, repeats: true},
		{action: "tone map", forward: keys("T"), do: (*viewer).nextToneMap, value: (*viewer).toneMapName},
		{action: "debug view", forward: keys("D"), do: (*viewer).nextDebugView, value: (*viewer).debugViewName},
		toggle("W", "wireframe", func(v *viewer) *bool { return &v.current.Settings.Wireframe }, true),
		toggle("E", "edges", func(v *viewer) *bool { return &v.hud.edges }, true),
		{action: "grid and axes", forward: keys("Z"), do: (*viewer).toggleGrid, value: func(v *viewer) string { return onOff(v.hud.grid) }},
		{action: "turn the environment", forward: keys("J"), do: (*viewer).turnEnvironment, value: (*viewer).environmentAngle, repeats: true},
		toggle("B", "sky", func(v *viewer) *bool { return &v.current.Settings.Skybox }, true),
		toggle("L", "shadows", func(v *viewer) *bool { return &v.current.Settings.Shadows }, true),
		toggle("1", "bloom", func(v *viewer) *bool { return &v.current.Settings.Bloom }, true),
		toggle("2", "ambient occlusion", func(v *viewer) *bool { return &v.current.Settings.SSAO }, true),
		toggle("3", "auto exposure", func(v *viewer) *bool { return &v.current.Settings.AutoExposure }, true),
	}},
	{name: "Shaders", listed: true, bindings: []binding{
		{action: "frames and PSOs", forward: keys("F3"), do: (*viewer).toggleMonitor},
		{action: "policy", forward: keys("P"), do: (*viewer).nextPolicy, value: (*viewer).policyName},
		{action: "specialize", forward: keys("U"), do: (*viewer).nextSpecialize, value: (*viewer).specializeName},
		{action: "start cold again", forward: keys("K"), do: (*viewer).startCold},
		toggle("I", "tint by tier", func(v *viewer) *bool { return &v.hud.tinted }, true),
	}},
	{name: "Window", bindings: []binding{
		{action: "this list", forward: keys("H", "F1", "?"), do: func(v *viewer, _ int) { v.hud.help = !v.hud.help }},
		{action: "overlay", forward: keys("Tab"), do: (*viewer).toggleOverlay},
		{action: "screenshot", forward: keys("S", "F12"), do: (*viewer).screenshot},
		{action: "full screen", forward: keys("F11", commandName+"F"), do: (*viewer).toggleFullScreen, early: true},
		toggle("V", "vsync", func(v *viewer) *bool { return &v.current.Settings.NoVSync }, false),
		{action: "go back, or quit", forward: keys("Esc"), do: (*viewer).escape, early: true},
		{action: "quit", forward: keys(commandName+"Q", commandName+"W"), do: func(v *viewer, _ int) { v.quit = true }, early: true},
	}},
}

// toggle binds a key to a switch, which counts as on when it equals on.
func toggle(key, name string, field func(*viewer) *bool, on bool) binding {
	value := func(v *viewer) string { return onOff(*field(v) == on) }
	return binding{action: name, forward: keys(key), value: value, do: func(v *viewer, _ int) {
		*field(v) = !*field(v)
		v.notify("%s: %s", capitalised(name), value(v))
	}}
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// step returns which way a keystroke works the binding, or 0 if it does not.
func (b *binding) step(k keystroke) int {
	switch forward := slices.Contains(b.forward, k.name); {
	case k.repeat && !b.repeats:
		return 0
	case slices.Contains(b.back, k.name), forward && k.shift && b.back == nil:
		return -1
	case forward:
		return 1
	default:
		return 0
	}
}

func (k keystroke) apply(v *viewer) {
	if _, steers := flightKeys[k.key]; steers && v.current != nil && v.current.camera.flying && !strings.HasPrefix(k.name, commandName) {
		return
	}
	for _, group := range v.controls {
		for _, b := range group.bindings {
			if step := b.step(k); step != 0 && (b.early || v.current != nil) {
				v.dirty = true
				b.do(v, step)
			}
		}
	}
}

func (v *viewer) help() (groups []panels.HelpGroup) {
	for _, group := range v.controls {
		listed := panels.HelpGroup{Name: group.name}
		for _, b := range group.bindings {
			row := panels.HelpRow{Keys: b.caps, Action: b.action}
			if row.Keys == nil {
				row.Keys = b.forward
			}
			if b.value != nil {
				row.Value = b.value(v)
			}
			listed.Rows = append(listed.Rows, row)
		}
		groups = append(groups, listed)
	}
	return groups
}
