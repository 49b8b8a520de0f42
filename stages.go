package kiln

import "github.com/kiln-render/kiln/execgraph"

// Stages are the definitions to which a program adds its work for each frame. They run
// in order, between the scene's queued changes and the update of its transforms, so the
// frame shows what they write. Their nodes stay when the workspace changes.
type Stages struct {
	// BeforeSimulation is for input, and for choosing animations.
	BeforeSimulation *execgraph.Def
	// Simulation runs beside the sampling of animations. It is for physics and the like.
	Simulation *execgraph.Def
	// AfterSimulation sees the poses and what Simulation wrote. It is for what follows a bone or a body.
	AfterSimulation *execgraph.Def
}

// Stages returns the frame's stages. Any goroutine may call it.
func (r *Renderer) Stages() Stages { return Stages(r.compositor.Stages) }
