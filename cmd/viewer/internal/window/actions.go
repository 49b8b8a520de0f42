package window

import (
	"fmt"
	"math"

	"github.com/kiln-render/kiln"
)

// This file holds what the keys do. Each action takes a step of 1 or -1.

func (v *viewer) zoom(step int) { v.current.camera.wheel(float64(step), 0, 0) }

func (v *viewer) resetView(int) {
	_ = v.current.resetCamera() // it was reported when the scene opened
}

func (v *viewer) toggleFlight(int)    { v.current.camera.flying = !v.current.camera.flying }
func (v *viewer) flightState() string { return onOff(v.current.camera.flying) }

func (v *viewer) nextCamera(step int) {
	if cameras, index := v.current.cameras(); len(cameras) == 0 {
		v.notify("This scene has no cameras")
	} else {
		v.chooseCamera(cycle(index+1, step, len(cameras)+1) - 1)
	}
}

func (v *viewer) chooseCamera(index int) {
	v.current.chooseCamera(index)
	v.notify("Camera: %s", v.cameraName())
}

func (v *viewer) cameraName() string {
	cameras, index := v.current.cameras()
	if index < 0 {
		return "free"
	}
	return nameOr(cameras[index].Name, "camera", index)
}

func (v *viewer) nextScene(step int) {
	if len(v.entries) == 1 {
		v.notify("This is the only scene; drop more files on the window")
		return
	}
	v.open(cycle(v.cursor, step, len(v.entries)))
}

func (v *viewer) reopen(int) { v.open(v.cursor) }

// chooseScene shows another of the file's scenes.
func (v *viewer) chooseScene(index int) {
	s := v.current
	e, flags := s.entry, *s.entry.flags
	flags.Scene, flags.Camera, e.flags = index, "", &flags
	v.entries[e.index] = e
	v.complain(v.place(e, s.source, false))
}

func (v *viewer) hasAnimation() bool {
	p := &v.current.playback
	if !p.animated() && len(p.animations()) < 2 {
		v.notify("This scene has no animation")
		return false
	}
	return true
}

func (v *viewer) togglePause(int) {
	p := &v.current.playback
	if !v.hasAnimation() {
		return
	}
	if p.setPaused(!p.paused); p.paused && p.Demo != nil {
		v.notify("Paused") // a demo has no timeline to say so
	}
}

func (v *viewer) scrub(step int) {
	if v.hasAnimation() {
		v.current.playback.scrub(float64(step) / 30)
	}
}

func (v *viewer) nextAnimation(step int) {
	if !v.hasAnimation() {
		return
	}
	if p := &v.current.playback; len(p.animations()) > 1 {
		v.chooseAnimation(cycle(p.Animation+1, step, len(p.animations())+1) - 1)
	} else {
		v.notify("This scene has no other animation")
	}
}

func (v *viewer) chooseAnimation(index int) {
	v.current.playback.choose(index)
	v.notify("Animation: %s", v.animationName())
}

func (v *viewer) changeSpeed(step int) {
	if p := &v.current.playback; v.hasAnimation() {
		p.pace = min(max(p.pace+step, slowest), fastest)
		v.notify("Speed: %s", v.speed())
	}
}

func (v *viewer) speed() string { return fmt.Sprintf("×%g", v.current.playback.speed()) }

func (v *viewer) animationName() string { return v.current.playback.name() }

func (v *viewer) variants() []string {
	if model := v.current.source.Model; model != nil {
		return model.Variants
	}
	return nil
}

func (v *viewer) nextVariant(step int) {
	if len(v.variants()) == 0 {
		v.notify("This scene has no material variants")
		return
	}
	v.chooseVariant(cycle(v.current.playback.Variant+1, step, len(v.variants())+1) - 1)
}

func (v *viewer) chooseVariant(index int) {
	p := &v.current.playback
	p.Variant = index
	v.complain(p.Instance.SetVariant(index))
	v.notify("Variant: %s", v.variantName())
}

func (v *viewer) variantName() string {
	switch index := v.current.playback.Variant; {
	case len(v.variants()) == 0:
		return ""
	case index < 0:
		return "default"
	default:
		return nameOr(v.variants()[index], "variant", index)
	}
}

func (v *viewer) stops() float64 { return math.Log2(float64(v.current.Settings.Exposure)) }

// expose moves to the next half stop.
func (v *viewer) expose(step int) {
	const limit = 20
	stops := (math.Round(2*v.stops()) + float64(step)) / 2
	v.current.Settings.Exposure = float32(math.Exp2(min(max(stops, -limit), limit)))
	v.notify("Exposure: %s", v.exposure())
}

func (v *viewer) exposure() string { return fmt.Sprintf("×%.3g", v.current.Settings.Exposure) }

const environmentSteps = 24

func (v *viewer) environmentStep() int {
	return int(math.Round(float64(v.current.Settings.EnvironmentRotation) / (2 * math.Pi) * environmentSteps))
}

func (v *viewer) turnEnvironment(step int) {
	v.current.Settings.EnvironmentRotation = float32(cycle(v.environmentStep(), step, environmentSteps)) * 2 * math.Pi / environmentSteps
	v.notify("Environment: %s", v.environmentAngle())
}

func (v *viewer) environmentAngle() string {
	return fmt.Sprint(v.environmentStep()*360/environmentSteps, "°")
}

var toneMapNames = [...]string{kiln.ACES: "ACES", kiln.Neutral: "neutral", kiln.Linear: "linear"}

func (v *viewer) nextToneMap(step int) {
	s := &v.current.Settings
	s.ToneMap = cycle(s.ToneMap, step, len(toneMapNames))
	v.notify("Tone map: %s", v.toneMapName())
}

func (v *viewer) toneMapName() string { return toneMapNames[v.current.Settings.ToneMap] }

var debugViewNames = [...]string{
	kiln.DebugOff: "off", kiln.DebugNormals: "normals", kiln.DebugBaseColor: "base colour", kiln.DebugRoughness: "roughness",
	kiln.DebugMetallic: "metallic", kiln.DebugOcclusion: "occlusion", kiln.DebugEmissive: "emissive",
	kiln.DebugUV: "UVs", kiln.DebugTangents: "tangents", kiln.DebugAlpha: "alpha",
}

func (v *viewer) nextDebugView(step int) {
	s := &v.current.Settings
	s.DebugView = cycle(s.DebugView, step, len(debugViewNames))
	v.notify("Debug view: %s", v.debugViewName())
}

func (v *viewer) debugViewName() string { return debugViewNames[v.current.Settings.DebugView] }

var policyMeanings = [...]string{
	kiln.Wait:     "frames stop until their shaders are built",
	kiln.Skip:     "items are left out until their shaders are built",
	kiln.Fallback: "items are drawn with a general shader until their own is built",
}

func (v *viewer) nextPolicy(step int) {
	v.setPolicy(cycle(v.current.Settings.Policy, step, len(policyMeanings)))
}

func (v *viewer) setPolicy(policy kiln.Policy) {
	v.current.Settings.Policy = policy
	v.notify("Policy %s: %s. Press K to see it.", policy, policyMeanings[policy])
}

func (v *viewer) policyName() string { return v.current.Settings.Policy.String() }

var specializeMeanings = [...]string{
	kiln.SpecializeAlways: "each kind of material gets a shader of its own",
	kiln.SpecializeAuto:   "materials start on a general shader, and earn their own",
	kiln.SpecializeNever:  "materials stay on a general shader",
}

func (v *viewer) nextSpecialize(step int) {
	s := &v.current.Settings
	s.Specialize = cycle(s.Specialize, step, len(specializeMeanings))
	v.notify("Specialize %s: %s. Press I to see it.", s.Specialize, specializeMeanings[s.Specialize])
}

func (v *viewer) specializeName() string { return v.current.Settings.Specialize.String() }

func (v *viewer) startCold(int) {
	switch err := v.place(v.current.entry, v.current.source, true); {
	case err != nil:
		v.complain(err)
	case v.ownTemplates():
		v.notify("Cold start: no PSOs and no disk cache, but the driver's own cache stays warm")
	default:
		v.notify("Cold start: no PSOs, no disk cache, and materials that the driver has never compiled")
	}
}

func (v *viewer) toggleMonitor(int)    { v.hud.monitorFlipped = !v.hud.monitorFlipped }
func (v *viewer) toggleOverlay(int)    { v.hud.hidden = !v.hud.hidden }
func (v *viewer) toggleFullScreen(int) { v.screen.setFullScreen(!v.screen.fullScreen()) }

func (v *viewer) escape(int) {
	switch {
	case v.hud.help:
		v.hud.help = false
	case v.hud.problem != "":
		v.hud.problem = ""
	case v.current != nil && v.current.camera.flying:
		v.current.camera.flying = false
	case v.current != nil && v.current.outline.selected != none:
		v.current.outline.choose(none)
	case v.hud.inspecting && !v.hud.hidden:
		v.hud.inspecting = false
	case v.screen.fullScreen():
		v.screen.setFullScreen(false)
	default:
		v.quit = true
	}
}
