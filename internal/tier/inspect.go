package tier

import (
	"github.com/kiln-render/kiln/pso"
	"github.com/kiln-render/kiln/scene"
)

// Rung is kiln.Tier.
type Rung uint8

// The rungs.
const (
	LastRung Rung = iota
	GeneralRung
	OwnRung
)

// LookOf returns what the pass last chose for a surface, or nil. It binds nothing.
func (p *Pass) LookOf(surface *scene.Surface) (*pso.Handle, Rung) {
	if p.desc.Caster || surface.ID >= len(p.bindings) {
		return nil, LastRung
	}
	switch b := p.bindings[surface.ID]; {
	case b == nil || b.drawable.surface != surface:
		return nil, LastRung
	case b.Look.rung == &b.own:
		return b.Look.Handle, OwnRung
	case b.Look.rung == &b.general:
		return b.Look.Handle, GeneralRung
	default:
		return b.Look.Handle, LastRung
	}
}
