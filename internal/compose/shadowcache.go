package compose

import (
	"slices"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/shading"
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/renderqueue"
)

// atlasContents is all that decides what a shadow pass draws. Filling the atlas
// is much of a frame on a software rasteriser, and mostly it would not change.
type atlasContents struct {
	casters  casterState
	maps     []shading.ShadowMap
	uniforms []hlms.Uniform
	// pipelines change when a template is reloaded. Listing them takes a walk over
	// every surface, so it waits until the rest has held for a frame.
	pipelines, spare []gpu.Pipeline
	listed           bool
	// drawn says that the atlas holds all this, with no caster late or approximated.
	drawn bool
}

type casterState struct {
	sceneVersion, materialVersions uint64
	// time is 0 if no shader can be reading it.
	time   float64
	forced bool
}

func (c *Compositor) casterState() casterState {
	state := casterState{sceneVersion: c.Scene.Version(), forced: c.frame.ForceFallback}
	stock := c.StockShaders
	for _, surface := range c.Scene.Surfaces() {
		if surface != nil {
			state.materialVersions += surface.Datablock.Version()
			stock = stock && len(surface.Datablock.Pieces) == 0
		}
	}
	if !stock {
		state.time = c.frame.Time
	}
	return state
}

// idle reports that nothing will read the atlas, or that it is right as it is.
func (s *shadowPass) idle() bool {
	if len(s.plan.Maps) == 0 {
		return true
	}
	a := &s.contents
	casters, uniforms := s.owner.compositor.casterState(), s.bindings.Desc.Uniforms
	casters.materialVersions += tier.Of(s.bindings).TextureUpdates()
	if casters != a.casters || !slices.Equal(s.plan.Maps, a.maps) || !slices.Equal(uniforms, a.uniforms) {
		a.casters, a.maps, a.uniforms = casters, append(a.maps[:0], s.plan.Maps...), append(a.uniforms[:0], uniforms...)
		a.listed, a.drawn = false, false
		return false
	}
	a.pipelines, a.spare = a.spare[:0], a.pipelines
	s.bindings.Collect(false, func(use renderqueue.Use) { a.pipelines = append(a.pipelines, use.Handle.Pipeline()) })
	a.drawn = a.drawn && a.listed && slices.Equal(a.pipelines, a.spare) && !casters.forced && s.pass.runs > 0
	a.listed = true
	return a.drawn
}
