package compose

import (
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// shadowView is the work for one map: a cascade, a cone or a cube's face.
type shadowView struct {
	*renderqueue.Queue
	cull, sort, record func(*execgraph.Context) error
}

func (s *shadowPass) newView(index int) *shadowView {
	q := s.bindings.NewQueue()
	return &shadowView{
		Queue:  q,
		cull:   withParallel(func(parallel scene.Parallel) { q.Cull(&s.plan.Maps[index].View, parallel) }),
		sort:   withParallel(func(scene.Parallel) { q.Sort() }),
		record: withParallel(q.Record),
	}
}

// viewDefs say what is done for one view, before the pass resolves and after. All views of
// all shadow passes share them. How many there are is known only in the frame, so their
// executor generates a task for each.
type viewDefs struct {
	cull, record *execgraph.Def
}

func newViewDefs() (viewDefs, error) {
	defs := viewDefs{execgraph.NewDef("cull a shadow view"), execgraph.NewDef("record a shadow view")}
	err := defs.cull.Edit(func(b *execgraph.Builder) {
		b.SetExecutor(forEachView)
		b.Add(viewTask("cull", func(v *shadowView, ctx *execgraph.Context) error { return v.cull(ctx) }))
	})
	if err != nil {
		return defs, err
	}
	return defs, defs.record.Edit(func(b *execgraph.Builder) {
		b.SetExecutor(forEachView)
		sort := b.Add(viewTask("sort", func(v *shadowView, ctx *execgraph.Context) error { return v.sort(ctx) }))
		b.Add(viewTask("record", func(v *shadowView, ctx *execgraph.Context) error { return v.record(ctx) }), sort)
	})
}

func viewTask(name string, run func(*shadowView, *execgraph.Context) error) execgraph.Spec {
	return execgraph.Spec{Name: name, Kind: "kiln." + name, Hints: execgraph.Threadsafe, Run: func(ctx *execgraph.Context) error {
		return run(shadowPassOf(ctx.Instance().Parent()).views[ctx.Task()], ctx)
	}}
}

// eachView returns a node that runs one of the viewDefs for every map of the frame.
func (s *shadowPass) eachView(name string, def *execgraph.Def) execgraph.Spec {
	return execgraph.Spec{Name: name, Hints: execgraph.Threadsafe, Def: def, Payload: s}
}

func shadowPassOf(eachView *execgraph.Instance) *shadowPass {
	s, _ := execgraph.Payload[*shadowPass](eachView.Node())
	return s
}

func forEachView(ctx *execgraph.Context, nodes []*execgraph.Instance) error {
	s := shadowPassOf(ctx.Instance())
	if !s.pass.active {
		return nil
	}
	s.viewNodes = nodes
	return ctx.Spawn(len(s.plan.Maps), runView)
}

func runView(ctx *execgraph.Context) error {
	for _, node := range shadowPassOf(ctx.Instance()).viewNodes {
		if err := ctx.Run(node); err != nil {
			return err
		}
	}
	return nil
}
