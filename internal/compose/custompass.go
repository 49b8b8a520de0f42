package compose

import (
	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/execgraph"
)

// offloadedPass is a threadsafe custom pass. The device belongs to the render thread,
// so the program's function gets none, and runs in a task of its own beside the culling.
type offloadedPass struct{ noWork }

func (b *instantiator) setCustom(p *pass, planned *script.PlanPass) {
	if p.custom = b.compositor.CustomPasses[planned.CustomID]; p.custom == nil {
		b.errorf(planned.Pos, "custom pass %q is not registered", planned.CustomID)
	}
	if p.writesScene = planned.Hint == script.SceneWrite; planned.Hint == script.Threadsafe {
		p.work = offloadedPass{}
	}
}

func (p *pass) offloadedTask() execgraph.Spec {
	return p.task("run", "kiln.custom", execgraph.Threadsafe, func(*execgraph.Context) error {
		return p.custom(nil, nil, nil, p.color.desc.Width, p.color.desc.Height)
	})
}

// usesDevice reports a custom pass that is lent the device and its target.
func (p *pass) usesDevice() bool { return p.custom != nil && p.work != offloadedPass{} }
