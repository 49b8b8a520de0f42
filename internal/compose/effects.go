package compose

import (
	"fmt"
	"math"
	"strings"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/scene"
)

// Effects are the shipped nodes that go between the default workspace's scene and its tone curve.
type Effects struct{ SSAO, AutoExposure, Bloom bool }

// withEffects returns the workspace that a config stands for.
func (c *Compositor) withEffects(config Config) (*compositor.Workspace, error) {
	if config.Effects == (Effects{}) {
		return config.Workspace, nil
	}
	if config.Workspace != compositor.DefaultWorkspace() {
		c.Logger.Warn("bloom, SSAO and auto exposure are settings of the default workspace; " +
			"a script imports them from Kiln/bloom.compositor, Kiln/ssao.compositor and Kiln/auto-exposure.compositor")
		return config.Workspace, nil
	}
	return compositor.ParseWorkspace("effects.compositor", []byte(config.Effects.script()), nil)
}

func (e Effects) script() string {
	var imports, connections strings.Builder
	last := "Scene"
	if e.SSAO {
		last = "Kiln/SceneWithDepth"
		fmt.Fprintln(&connections, "connect", last, "1 Kiln/SSAO 1")
	}
	add := func(file, node string) {
		fmt.Fprintf(&imports, "import * from \"Kiln/%s.compositor\"\n", file)
		fmt.Fprintln(&connections, "connect", last, 0, node, 0)
		last = node
	}
	if e.SSAO {
		add("ssao", "Kiln/SSAO")
	}
	if e.AutoExposure { // before bloom, whose threshold is of exposed light
		add("auto-exposure", "Kiln/AutoExposure")
	}
	if e.Bloom {
		add("bloom", "Kiln/Bloom")
	}
	return fmt.Sprintf("import * from \"Kiln/default.compositor\"\n%sworkspace Effects {\n%sconnect %s 0 ToneMap 1\nconnect_output ToneMap 0\n}\n",
		&imports, &connections, last)
}

// exposesItself reports a workspace with the shipped auto exposure, which undoes any pre-exposure.
func (in *instance) exposesItself() bool {
	for _, p := range in.passes {
		if q := p.shader(); q != nil && !p.warmUp && q.material.datablock.Name == "Kiln/AutoExposure/Apply" {
			return true
		}
	}
	return false
}

// adaptTime is the seconds after which assets/auto-exposure.glsl has all but arrived.
const adaptTime = 3

// expose gives a frame that will be metered a pre-exposure that keeps its light within half floats.
func (c *Compositor) expose(in *instance) {
	if !in.exposesItself() {
		c.adapting = 0
		return
	}
	if c.frame.PreExposure > 0 {
		origin := c.Scene.Origin()
		c.frame.Exposure *= c.frame.PreExposure
		c.frame.PreExposure = guessExposure(c.Scene.LightsFrom(origin), c.Scene.BoundsFrom(origin))
	}
	if c.frame.Changed {
		c.adapting = adaptTime
	}
	if c.adapting -= c.frame.Step; c.frame.Step <= 0 {
		c.adapting = 0
	}
}

// guessExposure would bring a white surface amid the scene, under its brightest light, to about 1.
func guessExposure(lights []scene.PlacedLight, bounds scene.Box) float32 {
	brightest := float32(math.Pi)
	for _, light := range lights {
		lux := light.Intensity
		if light.Kind != scene.Directional && !bounds.Empty() {
			away := max(light.Position.Sub(bounds.Center()).Len(), bounds.Radius()/4, 1e-3)
			lux /= away * away
		}
		brightest = max(brightest, lux)
	}
	return math.Pi / min(brightest, 1e12)
}
