package compose

import (
	"strings"

	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/scene"
)

// The kinds of node that the compositor's passes match.
const (
	kindWorkspace = "kiln.workspace"
	kindNode      = "kiln.node"
	kindBatch     = "kiln.batch"
	kindPass      = "kiln.pass"
	kindPrepare   = "kiln.prepare"
	kindResolve   = "kiln.resolve"
	kindGate      = "kiln.gate"
	kindExecute   = "kiln.execute"
)

func (c *Compositor) privatePasses() *execgraph.Registry {
	var r execgraph.Registry
	r.PopulateNode(kindWorkspace, func() execgraph.PopulatePass { return c.populateWorkspace })
	r.PopulateNode(kindNode, func() execgraph.PopulatePass { return populateNode })
	r.PopulateNode(kindBatch, func() execgraph.PopulatePass { return c.populateBatch })
	r.PopulateDef(kindPass, func() execgraph.PopulatePass { return c.populatePass })
	r.Partition("kiln.fuse", func() execgraph.PartitionPass { return new(fuse) })
	r.Global("kiln.drop-unread", func() execgraph.GlobalPass { return c.dropUnread })
	r.Global("kiln.share-targets", func() execgraph.GlobalPass { return c.shareTargets })
	r.Global("kiln.order", func() execgraph.GlobalPass { return order })
	r.Global("kiln.scene-writes-first", func() execgraph.GlobalPass { return sceneWritesFirst })
	return &r
}

// chain adds nodes that each run after the one before.
type chain struct {
	*execgraph.Builder
	last *execgraph.Node
}

func (c *chain) add(spec execgraph.Spec) {
	if c.last == nil {
		c.last = c.Add(spec)
	} else {
		c.last = c.Add(spec, c.last)
	}
}

func (c *Compositor) populateWorkspace(b *execgraph.Builder, n *execgraph.Node) error {
	in := c.current
	b.Expand(n, in.config.Workspace.Plan().Workspace, func(b *execgraph.Builder) {
		tasks := chain{Builder: b}
		tasks.add(execgraph.Spec{Name: "apply changes", Hints: execgraph.SceneWrite, Run: func(*execgraph.Context) error {
			c.Scene.ApplyQueued()
			c.Overlay.ApplyQueued()
			return nil
		}})
		tasks.add(execgraph.Spec{Name: "before simulation", Def: c.Stages.BeforeSimulation})
		animate, simulation := b.Add(c.animate(), tasks.last), b.Add(execgraph.Spec{Name: "simulation", Def: c.Stages.Simulation}, tasks.last)
		tasks.last = b.Add(execgraph.Spec{Name: "after simulation", Def: c.Stages.AfterSimulation}, animate, simulation)
		tasks.add(execgraph.Spec{Name: "update transforms", Hints: execgraph.SceneWrite, Run: withParallel(func(parallel scene.Parallel) {
			c.update(in, parallel)
		})})
		tasks.add(execgraph.Spec{Name: "prepare passes", Kind: kindPrepare, Run: func(ctx *execgraph.Context) error {
			defer in.publish(ctx)
			return c.preparePasses(in)
		}})
		for _, node := range in.nodes {
			b.Add(execgraph.Spec{Name: "node " + node.name, Kind: kindNode, Payload: node}, tasks.last)
		}
		for _, t := range in.targets {
			b.Declare(t.port)
		}
		for _, buf := range in.buffers {
			b.Declare(buf.port)
		}
	})
	return nil
}

func populateNode(b *execgraph.Builder, n *execgraph.Node) error {
	node, _ := execgraph.Payload[*node](n)
	b.Expand(n, kindNode, func(b *execgraph.Builder) {
		for _, p := range node.passes {
			b.Add((&batch{passes: []*pass{p}}).spec())
		}
	})
	return nil
}

func (b *batch) spec() execgraph.Spec {
	var names []string
	for _, p := range b.passes {
		names = append(names, p.name)
	}
	return execgraph.Spec{Name: strings.Join(names, " + "), Kind: kindBatch, Payload: b}
}

func (c *Compositor) populateBatch(b *execgraph.Builder, n *execgraph.Node) error {
	batch, _ := execgraph.Payload[*batch](n)
	b.Expand(n, kindBatch, func(b *execgraph.Builder) {
		var passes []*execgraph.Node
		for _, p := range batch.passes {
			if p.work != (noWork{}) {
				passes = append(passes, b.Add(execgraph.Spec{Name: p.name, Kind: kindPass, Payload: p, Def: c.shaderPass}))
			}
		}
		execute := execgraph.Spec{Name: "execute", Kind: kindExecute, Run: c.onDevice(func(*execgraph.Context) error { return batch.execute(c) })}
		execute.Reads, execute.Writes = batch.ports()
		if batch.first().writesScene {
			execute.Hints = execgraph.SceneWrite
		}
		b.Add(execute, passes...)
	})
	return nil
}

// newShaderPass returns the definition that every pass starts as, and that all quads and jobs go on sharing.
func (c *Compositor) newShaderPass() (*execgraph.Def, error) {
	def := execgraph.NewDef(kindPass)
	return def, def.Edit(func(b *execgraph.Builder) {
		resolve, gate := c.resolveAndGate()
		b.Add(gate, b.Add(resolve))
	})
}

// populatePass gives a pass that has more to do a definition of its own.
func (c *Compositor) populatePass(b *execgraph.Builder, n *execgraph.Node) error {
	p, ok := execgraph.Payload[*pass](n)
	if !ok || p.queuePass() == nil && p.work != (offloadedPass{}) {
		return nil
	}
	b.Expand(n, kindPass, func(b *execgraph.Builder) {
		tasks := chain{Builder: b}
		for _, spec := range c.tasks(p) {
			tasks.add(spec)
		}
	})
	return nil
}

// tasks returns what such a pass does before its batch executes, in order.
func (c *Compositor) tasks(p *pass) []execgraph.Spec {
	if p.work == (offloadedPass{}) {
		return []execgraph.Spec{p.offloadedTask()}
	}
	resolve, gate := c.resolveAndGate()
	if s, ok := p.work.(*shadowPass); ok {
		return []execgraph.Spec{s.eachView("cull views", c.viewDefs.cull), resolve, s.eachView("record views", c.viewDefs.record), gate}
	}
	items := p.work.(sceneWork)
	gate.Reads = append(gate.Reads, sceneContents)
	return []execgraph.Spec{
		p.task("cull", "kiln.cull", execgraph.Threadsafe, withTasks(items.cull)),
		resolve,
		p.task("sort", "kiln.sort", execgraph.Threadsafe, withParallel(func(scene.Parallel) { items.sort() })),
		p.task("record", "kiln.record", execgraph.Threadsafe, withParallel(items.record)),
		gate,
	}
}

// resolveAndGate returns the tasks that all passes have. Each finds its pass in the node around it.
func (c *Compositor) resolveAndGate() (resolve, gate execgraph.Spec) {
	resolve = execgraph.Spec{Name: "resolve", Kind: kindResolve, Writes: []execgraph.AnyPort{requests}, Run: func(ctx *execgraph.Context) error {
		if p := passAround(ctx); p.active {
			p.resolve()
		}
		return nil
	}}
	gate = execgraph.Spec{Name: "gate", Kind: kindGate, Reads: []execgraph.AnyPort{requests}, Run: c.onDevice(func(ctx *execgraph.Context) error {
		if p := passAround(ctx); p.active {
			return p.gate()
		}
		return nil
	})}
	return resolve, gate
}

func passAround(task *execgraph.Context) *pass {
	p, _ := execgraph.Payload[*pass](task.Instance().Parent().Node())
	return p
}

func (p *pass) task(name, kind string, hints execgraph.Hint, run func(*execgraph.Context) error) execgraph.Spec {
	return execgraph.Spec{Name: name, Kind: kind, Hints: hints, Run: func(ctx *execgraph.Context) error {
		if !p.active {
			return nil
		}
		return run(ctx)
	}}
}

// withParallel lends the executor's workers to a task. The closures are made
// here, once, so that a frame allocates nothing.
func withParallel(task func(scene.Parallel)) func(*execgraph.Context) error {
	var (
		ctx  *execgraph.Context
		body func(i int)
	)
	each := func(_, start, end int) {
		for i := start; i < end; i++ {
			body(i)
		}
	}
	parallel := func(n int, step func(i int)) {
		body = step
		ctx.ParallelFor(n, 1, each)
	}
	return func(running *execgraph.Context) error {
		ctx = running
		task(parallel)
		return nil
	}
}
