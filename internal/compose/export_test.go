package compose

import (
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/scene"
)

// Probe reaches into a render_scene pass that a frame has prepared.
type Probe struct{ s *scenePass }

func NewProbe(passNode *execgraph.Instance) Probe {
	p, _ := execgraph.Payload[*pass](passNode.Node())
	return Probe{p.work.(*scenePass)}
}

func (p Probe) Tasks() []execgraph.Spec { return p.s.compositor.tasks(p.s.pass) }
func (p Probe) Look(view scene.View)    { p.s.view = view }
func (p Probe) Draws() int              { return p.s.queue.Len() }
