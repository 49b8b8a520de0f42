package kiln

import (
	"github.com/kiln-render/kiln/internal/tier"
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// Tier is the kind of shader that draws an item.
type Tier uint8

// The tiers, worst first.
const (
	// LastRung draws an item in its plain base colour.
	LastRung = Tier(tier.LastRung)
	// GeneralShader is shared by the materials of a type.
	GeneralShader = Tier(tier.GeneralRung)
	OwnPSO        = Tier(tier.OwnRung)
)

// Look is how an item is drawn.
type Look struct {
	Tier Tier
	Key  pso.Key
	// Request has the PSO's properties and state. It must not be changed.
	Request *pso.Request
}

// LookOf returns how an item of the scene was last drawn, by the last of the
// workspace's passes to draw it. It is not ok for one that none has drawn.
func (r *Renderer) LookOf(item scene.Item) (look Look, ok bool) {
	if r.checkCaller() != nil {
		return Look{}, false
	}
	surface, err := r.scene.SurfaceOf(item)
	if err != nil {
		return Look{}, false
	}
	handle, rung := r.compositor.LookOf(surface)
	if handle == nil {
		return Look{}, false
	}
	return Look{Tier(rung), handle.Key(), handle.Request()}, true
}
