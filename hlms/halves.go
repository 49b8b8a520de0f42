package hlms

import (
	"slices"
	"strings"

	"github.com/kiln-render/kiln/pso"
)

// Halves is what a request was merged from.
type Halves struct {
	// Type is the name of the Hlms type.
	Type string
	// Pass and Renderable are the properties that each half set, by name. They must not be changed.
	Pass, Renderable []pso.Property
}

// A request that a PreGenerate hook will see remembers its halves in more properties:
// one for each of the pass's, and one where the renderable set it too.
const passMark, sharedMark = "hlms_pass:", "hlms_shared:"

// needsHalves reports whether a request will meet a PreGenerate hook.
func (h *Hlms) needsHalves(kind *Type, listeners []string) bool {
	return kind != nil && kind.PreGenerate != nil ||
		slices.ContainsFunc(listeners, func(name string) bool { return h.listener(name).PreGenerate != nil })
}

func (s *slot) markHalves(pass, renderable []pso.Property) {
	for _, p := range pass {
		s.properties.Set(passMark+p.Name, p.Value)
		s.flag(sharedMark+p.Name, slices.ContainsFunc(renderable, func(r pso.Property) bool { return r.Name == p.Name }))
	}
}

// takeHalves moves a loaded request's marks out of its properties.
func (s *slot) takeHalves(r *pso.Request) Halves {
	halves := Halves{Type: r.Hlms}
	for _, p := range r.Properties {
		_, fromPass := s.properties.Lookup(passMark + p.Name)
		switch name, marked := strings.CutPrefix(p.Name, passMark); {
		case marked:
			halves.Pass = append(halves.Pass, pso.Property{Name: name, Value: p.Value})
		case strings.HasPrefix(p.Name, sharedMark):
		case !fromPass || s.properties.Get(sharedMark+p.Name) != 0:
			halves.Renderable = append(halves.Renderable, p)
		}
	}
	for _, p := range halves.Pass {
		s.properties.Unset(passMark + p.Name)
		s.properties.Unset(sharedMark + p.Name)
	}
	return halves
}
