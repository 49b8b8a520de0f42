package window

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/kiln-render/kiln"
	"github.com/kiln-render/kiln/cmd/viewer/internal/window/panels"
)

func TestKeysChangeTheSettings(t *testing.T) {
	r := open(t, card(1).Write(t, "card.glb"))
	want := r.current.Settings
	if want.Policy != kiln.Fallback || want.Specialize != kiln.SpecializeAuto || want.TintFallbacks {
		t.Fatalf("a window starts with %+v", want)
	}
	r.press("]", "]", "]", "[", "T", "W", "B", "L", "V", "P", "I", "U", "J", "1", "2", "3")
	r.send(keystroke{name: "D", shift: true}, keystroke{name: "W", repeat: true})
	frames := r.frames
	r.until("a frame", func() bool { return r.frames > frames })

	want.Exposure, want.ToneMap, want.DebugView, want.Policy = 2, kiln.Neutral, kiln.DebugAlpha, kiln.Wait
	want.Wireframe, want.Skybox, want.Shadows, want.NoVSync, want.TintFallbacks = true, true, true, true, true
	want.Bloom, want.SSAO, want.AutoExposure = true, true, true
	want.Specialize, want.EnvironmentRotation, want.RenderScale = kiln.SpecializeNever, r.current.Settings.EnvironmentRotation, r.current.Settings.RenderScale
	if math.Abs(float64(want.EnvironmentRotation)-math.Pi/12) > 1e-6 {
		t.Errorf("J turned the environment by %g", want.EnvironmentRotation)
	}
	if got := r.current.Settings; got != want {
		t.Errorf("settings\n got %+v\nwant %+v", got, want)
	}
}

func TestEveryKeySuitsEveryScene(t *testing.T) {
	empty := card(1)
	empty.At("scenes", 0).With("nodes", []int{})
	for _, scene := range []string{empty.Write(t, "empty.glb"), fullCard().Write(t, "full.glb"), "demo:streaming"} {
		r := open(t, scene, "--screenshots", t.TempDir())
		r.fake.width, r.fake.height = 320, 200
		for _, group := range bindingGroups {
			for _, b := range group.bindings {
				if len(b.forward) > 0 {
					r.press(b.forward[0])
					if r.hud.problem != "" {
						t.Errorf("%s: %s: %s", scene, b.action, r.hud.problem)
					}
				}
			}
		}
		if !r.quit {
			t.Errorf("%s: the last key should quit", scene)
		}
	}
}

func TestEachKeyHasOneMeaningAndIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/viewer.md")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, group := range bindingGroups {
		for _, b := range group.bindings {
			for _, name := range slices.Concat(b.forward, b.back) {
				if seen[name] {
					t.Errorf("%s has two meanings", name)
				}
				seen[name] = true
				if !strings.Contains(string(manual), "`"+strings.Replace(name, commandName, "Ctrl+", 1)+"`") {
					t.Errorf("the manual lacks %s", name)
				}
			}
		}
	}
}

func TestKeysFollowTheLayout(t *testing.T) {
	for _, test := range []struct {
		key  glfw.Key
		char rune
		want string
	}{{glfw.KeyH, 'h', "H"}, {glfw.KeyQ, 'a', "A"}, {glfw.KeyH, 'р', "H"}, {glfw.Key8, '[', "["}} {
		if got := keystrokeOf(test.key, glfw.Press, 0).typing(test.char).name; got != test.want {
			t.Errorf("key %c typing %c is %q, want %q", rune(test.key), test.char, got, test.want)
		}
	}
}

func TestEscapeGoesBackOneStepAtATime(t *testing.T) {
	r := open(t, card(1).Write(t, "card.glb"))
	r.press("F11", "H", "Esc")
	if r.hud.help || !r.fake.full {
		t.Errorf("the first Esc left help %t, full screen %t", r.hud.help, r.fake.full)
	}
	if r.press("Esc"); r.fake.full || r.quit {
		t.Errorf("the second Esc left full screen %t, quit %t", r.fake.full, r.quit)
	}
	if r.press("Esc"); !r.quit {
		t.Error("the third Esc did not quit")
	}
}

// find returns the leftmost and rightmost points of a control.
func (r *rig) find(control panels.Control) (left, right pointerMove) {
	r.t.Helper()
	for y := range r.fake.height {
		for x := range r.fake.width {
			if p := (pointerMove{float64(x), float64(y)}); r.current.panels.At(p.x, p.y) == control {
				if right = p; left == (pointerMove{}) {
					left = p
				}
			}
		}
		if left != (pointerMove{}) {
			return left, right
		}
	}
	r.t.Fatalf("control %d is not on the screen", control)
	return left, right
}

func TestAnimationCameraAndVariant(t *testing.T) {
	file := fullCard().Write(t, "full.glb")
	r := open(t, file, "--time", "30")
	instance := r.current.playback.Instance
	if name := r.animationName(); name != "short" || instance.Time() < 30 || !instance.Playing() {
		t.Fatalf("it starts %q at %g s, playing %t", name, instance.Time(), instance.Playing())
	}
	if r.press("A"); r.animationName() != "long" || instance.Duration() != 200 {
		t.Errorf("A chose %q, of %g s", r.animationName(), instance.Duration())
	}
	r.press("Space")
	r.settle()
	before := instance.Time()
	if r.press(".", ".", ","); instance.Playing() || instance.Time() <= before {
		t.Errorf("a step forward went from %g to %g s", before, instance.Time())
	}

	left, right := r.find(panels.TimeTrack)
	view := r.current.camera.Goal
	r.drag(primary, left, pointerMove{(left.x + right.x) / 2, 0})
	if at := instance.Time(); at < 99 || at > 101 || r.current.camera.Goal != view {
		t.Errorf("a drag to the track's middle went to %g s, and the camera to %+v", at, r.current.camera.Goal)
	}
	button, _ := r.find(panels.PlayButton)
	if r.drag(primary, button, button); !instance.Playing() {
		t.Error("the button did not resume")
	}

	for _, want := range []string{"front night", "free default"} {
		if r.press("C", "M"); r.cameraName()+" "+r.variantName() != want {
			t.Errorf("C and M chose %s and %s, want %s", r.cameraName(), r.variantName(), want)
		}
	}

	r = open(t, file, "--animation", "long", "--variant", "0", "--camera", "front")
	if got := r.animationName() + " " + r.variantName() + " " + r.cameraName(); got != "long night front" {
		t.Errorf("the flags chose %s", got)
	}
}
