package compose

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/pso"
)

// instance is a workspace made real: its targets, and its passes in order.
type instance struct {
	compositor *Compositor
	config     Config
	targets    []*target
	output     *target
	// size is the last that the output has had with every target in step.
	size   size
	nodes  []*node
	passes []*pass
	// collected is what warm_up passes have gathered and not yet triggered.
	collected []*pso.Handle
}

// node is a compositor_node.
type node struct {
	name   string
	passes []*pass
}

// instantiator holds what only the making of an instance needs.
type instantiator struct {
	*instance
	// views are indexed like the plan's textures.
	views  []attachments
	depths map[depthPool]*target
	// shadows holds the latest pass of each shadow node, for later passes to share.
	shadows map[string]*shadowPass
	// skies marks the targets whose sky some pass draws.
	skies map[*target]bool
}

// depthPool identifies a depth buffer, which targets of one shape share as in Ogre.
type depthPool struct {
	id int
	shape
}

func depthPoolOf(declared *script.PlanTexture, color *target) depthPool {
	pool := depthPool{max(declared.DepthPool, 1), color.shape}
	pool.format = gpu.Depth32F
	return pool
}

func (c *Compositor) instantiate(config Config) (*instance, error) {
	if config.Samples < 1 || config.Samples > 64 || config.Samples&(config.Samples-1) != 0 {
		return nil, fmt.Errorf("the MSAA sample count is %d, and must be 1, 2, 4, 8, 16, 32 or 64", config.Samples)
	}
	plan := config.Workspace.Plan()
	if plan == nil {
		return nil, errors.New("the workspace is empty; compositor.LoadWorkspace makes one")
	}
	b := instantiator{
		instance: &instance{compositor: c, config: config},
		depths:   map[depthPool]*target{}, shadows: map[string]*shadowPass{}, skies: map[*target]bool{},
	}
	b.addTargets(plan)

	var errs []error
	for _, planned := range plan.Nodes {
		n := &node{name: planned.Name}
		for i := range planned.Passes {
			errs = append(errs, b.addPass(n, &planned.Passes[i], i))
		}
		b.addNode(n)
	}
	if !c.NoOverlay && showsOverlay(plan) {
		b.addNode(&node{name: "Kiln/Overlay", passes: []*pass{b.newOverlayPass()}})
	}
	if err := errors.Join(errs...); err != nil {
		b.release()
		return nil, err
	}
	return b.instance, nil
}

// label names a pass in stalls and failures.
func (n *node) label(p *pass) string { return n.name + "/" + p.name }

func (b *instantiator) addNode(n *node) {
	for slices.ContainsFunc(b.nodes, func(other *node) bool { return other.name == n.name }) {
		n.name += "'"
	}
	b.nodes = append(b.nodes, n)
	for _, p := range n.passes {
		p.index, b.passes = len(b.passes), append(b.passes, p)
	}
}

func (b *instantiator) addTarget(name string, s shape) *target {
	t := &target{name: name, shape: s}
	b.targets = append(b.targets, t)
	return t
}

func (b *instantiator) addTargets(plan *script.Plan) {
	formats := map[script.Format]gpu.Format{
		script.TargetFormat: gpu.RGBA8SRGB, script.RGBA8: gpu.RGBA8, script.RGBA8SRGB: gpu.RGBA8SRGB, script.RGBA16F: gpu.RGBA16F,
	}
	for _, t := range plan.Textures {
		s := shape{width: t.Width, height: t.Height, format: formats[t.Format], samples: max(t.Samples, 1)}
		if t.Samples == script.AutoSamples {
			s.samples = b.config.Samples
		}
		b.views = append(b.views, attachments{color: b.addTarget(t.Name, s)})
	}
	b.output = b.views[script.FinalOutput].color

	// Only a target that some scene is drawn to needs depth.
	for _, n := range plan.Nodes {
		for _, p := range n.Passes {
			declared, view := &plan.Textures[p.Target], &b.views[p.Target]
			if p.Kind != script.RenderScene && p.Kind != script.WarmUp || p.IsQuad() || declared.NoDepth {
				continue
			}
			pool := depthPoolOf(declared, view.color)
			if b.depths[pool] == nil {
				b.depths[pool] = b.addTarget("depth of "+declared.Name, pool.shape)
				b.depths[pool].private = true
			}
			view.depth = b.depths[pool]
		}
	}
	for _, n := range plan.Nodes {
		for i := range n.Passes {
			if depth := b.attachmentsOf(&n.Passes[i]).depth; depth != nil && showsDepth(&n.Passes[i]) {
				depth.private = false
			}
		}
	}
}

func (b *instantiator) addPass(n *node, planned *script.PlanPass, index int) error {
	p := &pass{
		name: passName(planned, index), attachments: b.attachmentsOf(planned), work: noWork{},
		load: loadOf(planned.Load), numInitial: planned.NumInitial, warmUp: planned.Kind == script.WarmUp,
	}
	if p.load.color == gpu.Clear && !p.warmUp {
		b.skies[p.color] = false
	}
	switch {
	case planned.IsQuad():
		b.addQuadPass(n, p, planned)
	case planned.Kind == script.Custom:
		if p.custom = b.compositor.CustomPasses[planned.CustomID]; p.custom == nil {
			return &script.Error{Pos: planned.Pos, Cause: fmt.Sprintf("custom pass %q is not registered", planned.CustomID)}
		}
	case planned.Kind > script.Custom:
		return &script.Error{Pos: planned.Pos, Cause: fmt.Sprintf("pass %v cannot be run", planned.Kind)}
	case planned.Kind != script.Clear:
		b.addScenePass(n, p, planned)
	}
	n.passes = append(n.passes, b.finish(p, planned.Mode))
	return nil
}

// attachmentsOf lets even a target with no scene of its own clear its pool's depth.
func (b *instantiator) attachmentsOf(planned *script.PlanPass) attachments {
	view, declared := b.views[planned.Target], &b.config.Workspace.Plan().Textures[planned.Target]
	if planned.Load.Depth == script.LoadClear && !declared.NoDepth {
		view.depth = b.depths[depthPoolOf(declared, view.color)]
	}
	return view
}

func passName(planned *script.PlanPass, index int) string {
	name := fmt.Sprintf("%s %d", planned.Kind, index)
	if title := cmp.Or(planned.ProfilingID, planned.CustomID); title != "" {
		name += " " + title
	}
	return name
}

// helper returns a pass that the engine adds for p, and that runs when p does.
func (p *pass) helper(name string, to attachments) *pass {
	return &pass{name: name, attachments: to, serves: p, numInitial: p.numInitial, warmUp: p.warmUp}
}

// finish has a warm-up only ask for the PSOs of its work.
func (b *instantiator) finish(p *pass, mode script.WarmUpMode) *pass {
	if p.warmUp {
		p.work = &warmUpPass{work: p.work, instance: b.instance, mode: mode}
	}
	return p
}

// quadFailure returns the errors of the quads whose PSOs have failed.
func (in *instance) quadFailure() error {
	var errs []error
	for _, p := range in.passes {
		if q, ok := p.work.(*quadPass); ok && !q.quad.Pending() {
			errs = append(errs, q.gate())
		}
	}
	return errors.Join(errs...)
}

// release accepts nil.
func (in *instance) release() {
	if in == nil {
		return
	}
	for _, p := range in.passes {
		p.release()
	}
	for _, t := range in.targets {
		t.release()
	}
}
