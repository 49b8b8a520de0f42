package compose

import (
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// Probe reaches into one view of a pass that a frame has prepared.
type Probe struct {
	// Tasks are what a frame does for the view before its gate, in order.
	Tasks []execgraph.Spec
	View  *scene.View
	Queue *renderqueue.Queue
}

// ProbesOf returns the views of the pass that a node stands for, if it is a scene's or its shadows'.
func ProbesOf(node *execgraph.Node) (probes []Probe) {
	p, ok := execgraph.Payload[*pass](node)
	if !ok {
		return nil
	}
	switch w := p.work.(type) {
	case *scenePass:
		tasks := w.compositor.tasks(p)
		tasks[1].Run = func(*execgraph.Context) error { w.resolve(); return nil } // which would look for its pass in the graph
		return []Probe{{tasks[:len(tasks)-1], &w.view, w.queue}}
	case *shadowPass:
		for i, v := range w.inUse() {
			resolve := func(*execgraph.Context) error { v.Resolve(); return nil }
			probes = append(probes, Probe{[]execgraph.Spec{
				{Name: "cull", Run: v.cull}, {Name: "resolve", Run: resolve}, {Name: "sort", Run: v.sort}, {Name: "record", Run: v.record},
			}, &w.plan.Maps[i].View, v.Queue})
		}
	}
	return probes
}

// AnimateTask returns the animate node of a frame that advances s by step.
func AnimateTask(s *scene.Scene, step float64) execgraph.Spec {
	return (&Compositor{Options: Options{Scene: s, Overlay: scene.New()}, frame: Frame{Step: step}}).animate()
}
