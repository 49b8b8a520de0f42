package compose

import (
	"slices"

	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// LookOf returns the PSO with which the last pass to draw a surface did so, or nil.
func (c *Compositor) LookOf(surface *scene.Surface) (*pso.Handle, tier.Rung) {
	for _, p := range slices.Backward(c.current.passes) {
		if queued := p.queuePass(); queued != nil {
			if handle, rung := tier.Of(queued).LookOf(surface); handle != nil {
				return handle, rung
			}
		}
	}
	return nil, tier.LastRung
}
