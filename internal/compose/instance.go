package compose

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/gpu"
)

// instance is a workspace made real: its targets, and its passes in order.
type instance struct {
	compositor *Compositor
	config     Config
	targets    []*target
	output     *target
	// sampled are the external targets, which materials may read.
	sampled []*target
	buffers []*buffer
	// size is the last that the output has had with every target in step.
	size   size
	nodes  []*node
	passes []*pass
	// collected is what warm_up passes have gathered and not yet triggered.
	collected Collection
	// portable is the workspace as a device without compute runs it, once a cache has needed that.
	portable *instance
}

// node is a compositor_node.
type node struct {
	name   string
	passes []*pass
}

// instantiator holds what only the making of an instance needs.
type instantiator struct {
	*instance
	errs []error
	// textures are indexed like the plan's.
	textures  []*target
	parts     map[place]*target
	surfaces  map[*script.PlanPass]surface
	needDepth map[surface]bool
	depths    map[depthPool]*target
	// unseen holds the colour that goes with a depth which has none.
	unseen map[*target]*target
	// copies holds what readable has made of a texture, until a pass changes that.
	copies map[*target]*target
	// shadows holds the latest pass of each shadow node, for later passes to share.
	shadows map[string]*shadowPass
	// skies marks the parts of targets whose sky some pass draws.
	skies map[skyKey]bool
}

type skyKey struct {
	target   *target
	viewport script.Viewport
}

func (c *Compositor) instantiate(config Config) (*instance, error) {
	if config.Samples < 1 || config.Samples > 64 || config.Samples&(config.Samples-1) != 0 {
		return nil, fmt.Errorf("the MSAA sample count is %d, and must be 1, 2, 4, 8, 16, 32 or 64", config.Samples)
	}
	if config.Workspace.Plan() == nil {
		return nil, errors.New("the workspace is empty; compositor.LoadWorkspace makes one")
	}
	var err error
	if config.Workspace, err = c.withEffects(config); err != nil {
		return nil, err
	}
	return c.instantiateFor(config, gpu.FeaturesOf(c.Device).Has(gpu.Compute))
}

func (c *Compositor) instantiateFor(config Config, compute bool) (*instance, error) {
	plan := config.Workspace.Plan().OnDevice(compute)
	b := instantiator{
		instance: &instance{compositor: c, config: config},
		parts:    map[place]*target{}, surfaces: map[*script.PlanPass]surface{}, needDepth: map[surface]bool{},
		depths: map[depthPool]*target{}, unseen: map[*target]*target{}, copies: map[*target]*target{},
		shadows: map[string]*shadowPass{}, skies: map[skyKey]bool{},
	}
	b.addTextures(plan)
	b.addDepthPools(plan)
	for _, declared := range plan.Buffers {
		b.buffers = append(b.buffers, &buffer{Buffer: declared, port: execgraph.NewPort[gpu.Buffer](declared.Name)})
	}
	if len(b.errs) > 0 {
		return nil, joinDistinct(b.errs)
	}
	b.checkSamples(plan)

	c.warnOfShadowNodes(plan)
	for _, planned := range plan.Nodes {
		n := &node{name: planned.Name}
		for i := range planned.Passes {
			b.addPass(n, planned.Passes, i)
		}
		b.addNode(n)
	}
	if !c.NoOverlay && showsOverlay(plan) {
		b.addNode(&node{name: "Kiln/Overlay", passes: []*pass{b.newOverlayPass()}})
	}
	if len(b.errs) > 0 {
		b.release()
		return nil, joinDistinct(b.errs)
	}
	b.pin()
	return b.instance, nil
}

// joinDistinct tells once of a mistake that several passes meet.
func joinDistinct(errs []error) error {
	seen := map[string]bool{}
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool {
		repeated := seen[err.Error()]
		seen[err.Error()] = true
		return repeated
	})...)
}

// checkSamples warns if no scene gets the samples that the user asked for. The output has one.
func (b *instantiator) checkSamples(plan *script.Plan) {
	drawsScene := false
	for p := range plan.Passes {
		if kindOf(p) != script.RenderScene {
			continue
		}
		if drawsScene = true; plan.Textures[p.Target].Samples == script.AutoSamples {
			return
		}
	}
	if !drawsScene || !b.config.SamplesGiven {
		return
	}
	b.compositor.Logger.Warn("MSAA is asked for and has no effect: draw the scene to a texture that says msaa_auto, and copy that to the output",
		"workspace", plan.Workspace, "samples", b.config.Samples)
}

// require reports whether the device has what a pass needs.
func (b *instantiator) require(planned *script.PlanPass, needs gpu.Features) bool {
	lacks := needs &^ gpu.FeaturesOf(b.compositor.Device)
	if lacks != 0 {
		title := strings.TrimSpace(fmt.Sprint(kindOf(planned), " ", cmp.Or(planned.ProfilingID, planned.Dispatch.Job.Name)))
		b.errorf(planned.Pos, "pass %q needs the feature %s, which this device lacks", title, cmp.Or(lacks.String(), "gpu.Streaming"))
	}
	return lacks == 0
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
	t := &target{name: name, shape: s, port: execgraph.NewPort[gpu.Texture](name)}
	b.targets = append(b.targets, t)
	return t
}

// kindOf looks through a warm-up.
func kindOf(planned *script.PlanPass) script.PassKind {
	switch {
	case planned.IsQuad():
		return script.RenderQuad
	case planned.Kind == script.WarmUp:
		return planned.Warms
	}
	return planned.Kind
}

func (b *instantiator) addPass(n *node, passes []script.PlanPass, index int) {
	planned, to := &passes[index], b.attachmentsOf(&passes[index])
	p := &pass{
		name: passName(planned, index), pos: planned.Pos, attachments: to, work: noWork{},
		numInitial: planned.NumInitial, warmUp: planned.Kind == script.WarmUp,
	}
	if planned.Target != script.NoTarget {
		p.load, p.viewport, p.stencil = loadOf(&planned.Pass, to), planned.Viewport, stencilOf(planned.Stencil, to)
	}
	if p.load.color == gpu.Clear && !p.warmUp {
		maps.DeleteFunc(b.skies, func(key skyKey, _ bool) bool {
			return key.target == p.color && (planned.Kind != script.Clear || p.viewport == script.Viewport{} || p.viewport == key.viewport)
		})
	}
	switch kindOf(planned) {
	case script.RenderScene:
		if p.color != p.color.whole() {
			b.require(planned, gpu.Streaming) // for glass
		}
		b.addScenePass(n, p, planned)
	case script.RenderQuad:
		b.addQuadPass(n, p, planned)
	case script.Compute:
		b.setCompute(n, p, planned)
	case script.GenerateMipmaps:
		b.setMipmaps(n, p, planned)
	case script.TextureCopy:
		b.setCopy(n, p, planned)
	case script.Custom:
		b.setCustom(p, planned)
	case script.Clear:
		if p.viewport != (script.Viewport{}) {
			b.setFill(n, p)
		}
	case script.SetStencil, script.WarmUp:
	}

	var next *script.PlanPass
	if index+1 < len(passes) {
		next = &passes[index+1]
	}
	if p.warmUp { // what it triggers must have been collected
		b.addResolves(n, p, planned, nil)
	}
	if b.add(n, p, planned.Mode); !p.warmUp {
		b.addResolves(n, p, planned, next)
	}
}

// add appends a pass to a node, unless it would do nothing.
func (b *instantiator) add(n *node, p *pass, mode script.WarmUpMode) {
	if p.onlyLoads() && p.either() == nil && !p.warmUp {
		return
	}
	maps.DeleteFunc(b.copies, func(source, _ *target) bool { return p.changes(source) })
	n.passes = append(n.passes, b.finish(p, mode))
}

func passName(planned *script.PlanPass, index int) string {
	name := fmt.Sprintf("%s %d", planned.Kind, index)
	if title := cmp.Or(planned.ProfilingID, planned.CustomID, planned.Dispatch.Job.Name); title != "" {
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
		if q := p.shader(); q != nil && !q.quad.Pending() {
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
	for _, b := range in.buffers {
		b.release()
	}
	in.portable.release()
}
