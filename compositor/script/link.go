package script

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxPlanItems bounds nodes, textures and passes together, which aliases multiply.
const maxPlanItems = 4096

// Link validates the script and connects the named workspace, or the last one
// if name is empty.
func (s *Script) Link(name string) (*Plan, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	w, err := s.workspace(name)
	if err != nil {
		return nil, err
	}
	var r report
	l := linker{
		validator: validator{report: &r}.in("workspace %q", w.Name),
		workspace: w,
		nodes:     s.nodesByName(),
		materials: make(map[string]*Material),
		byName:    make(map[string]*instance),
		plan:      &Plan{Workspace: w.Name},
	}
	for i, m := range s.Materials {
		l.materials[m.Name] = &s.Materials[i]
	}
	// Each stage relies on those before it.
	for _, stage := range []func(){l.connect, l.checkComplete, l.sort, l.resolve} {
		if stage(); len(r.errs) > 0 {
			return nil, r.err()
		}
	}
	return l.plan, nil
}

func (s *Script) workspace(name string) (*Workspace, error) {
	var names []string
	var file Pos
	for i, w := range s.Workspaces {
		if w.Name == name || name == "" && i == len(s.Workspaces)-1 {
			return &s.Workspaces[i], nil
		}
		names, file.File = append(names, strconv.Quote(w.Name)), w.Pos.File
	}
	if len(names) > 0 {
		return nil, errorAt(file, "no workspace %q; there is %s", name, strings.Join(names, ", "))
	}
	if len(s.Nodes) > 0 {
		file.File = s.Nodes[0].Pos.File
	}
	return nil, errorAt(file, "the script has no workspace")
}

func (s *Script) nodesByName() map[string]*Node {
	nodes := make(map[string]*Node, len(s.Nodes))
	for i, n := range s.Nodes {
		nodes[n.Name] = &s.Nodes[i]
	}
	return nodes
}

type linker struct {
	validator
	workspace *Workspace
	nodes     map[string]*Node
	materials map[string]*Material

	instances []*instance
	byName    map[string]*instance
	plan      *Plan
}

// An instance is a node as one workspace uses it.
type instance struct {
	name  string
	node  *Node
	pos   Pos     // where the workspace first names it
	feeds []*feed // for each input channel
	after []*instance

	index    int            // in the plan
	textures map[string]int // from local names to the plan's textures
}

// A feed is a node's output channel or, with no node, an external channel.
type feed struct {
	from    *instance
	channel int
	pos     Pos
}

func (l *linker) connect() {
	for _, a := range l.workspace.Aliases {
		if l.check(l.nodes[a.Name] == nil, a.Pos, "alias %q is the name of a node", a.Name) {
			l.instantiate(a.Name, a.Node, a.Pos)
		}
	}
	for _, c := range l.workspace.Connections {
		from, to := l.instance(c.From, c.Pos), l.instance(c.To, c.Pos)
		if from == nil || to == nil {
			continue
		}
		to.after = append(to.after, from)
		channels := c.Channels
		if len(channels) == 0 {
			for n := range min(len(from.node.Outputs), len(to.node.Inputs)) {
				channels = append(channels, Channel{n, n})
			}
		}
		for _, ch := range channels {
			if l.check(ch.Out >= 0 && ch.Out < len(from.node.Outputs), c.Pos, "node %q has no output channel %d", c.From, ch.Out) {
				l.feed(to, ch.In, feed{from, ch.Out, c.Pos})
			}
		}
	}
	for _, e := range l.workspace.Externals {
		if to := l.instance(e.Node, e.Pos); to != nil {
			l.feed(to, e.Input, feed{nil, e.Channel, e.Pos})
		}
	}
}

// instance finds an alias or a node, which is instantiated on first use.
func (l *linker) instance(name string, pos Pos) *instance {
	if in, seen := l.byName[name]; seen {
		return in
	}
	return l.instantiate(name, name, pos)
}

func (l *linker) instantiate(name, nodeName string, pos Pos) *instance {
	var in *instance
	if node := l.nodes[nodeName]; l.check(node != nil, pos, "unknown node %q", nodeName) {
		in = &instance{name: name, node: node, pos: pos, feeds: make([]*feed, len(node.Inputs))}
		l.instances = append(l.instances, in)
	}
	l.byName[name] = in // even if nil, to report it only once
	return in
}

func (l *linker) feed(to *instance, input int, f feed) {
	if l.check(input >= 0 && input < len(to.feeds), f.pos, "node %q has no input channel %d", to.name, input) &&
		l.check(to.feeds[input] == nil, f.pos, "input channel %d of node %q is connected twice", input, to.name) {
		to.feeds[input] = &f
	}
}

func (l *linker) checkComplete() {
	w := l.workspace
	items := len(w.Textures)
	for _, in := range l.instances {
		items += 1 + len(in.node.Textures)
		for _, t := range in.node.Targets {
			items += max(1, len(t.Passes))
		}
		if !l.check(items <= maxPlanItems, w.Pos, "more than %d nodes, textures and passes", maxPlanItems) {
			return
		}
		for i, f := range in.feeds {
			l.check(f != nil, in.pos, "input channel %d (%q) of node %q is not connected", i, in.node.Inputs[i].Name, in.name)
		}
	}
	l.check(slices.ContainsFunc(w.Externals, func(e External) bool { return e.Channel == 0 }),
		w.Pos, "nothing is connected to the final output; add a connect_output")
}

// sort puts the instances in dependency order. As in Ogre, nodes without
// inputs lead, so that they can fill global textures for the rest.
func (l *linker) sort() {
	slices.SortStableFunc(l.instances, func(a, b *instance) int {
		return cmp.Or(min(len(a.feeds), 1)-min(len(b.feeds), 1), a.pos.Line-b.pos.Line)
	})
	var sorted, path []*instance
	placed := make(map[*instance]bool)
	var place func(*instance) bool
	place = func(in *instance) bool {
		if placed[in] {
			return true
		}
		if i := slices.Index(path, in); i >= 0 {
			cycle := strconv.Quote(in.name)
			for _, member := range slices.Backward(path[i:]) {
				cycle += fmt.Sprintf(" -> %q", member.name)
			}
			return l.check(false, in.pos, "nodes feed each other in a cycle: %s", cycle)
		}
		path = append(path, in)
		for _, earlier := range in.after {
			if !place(earlier) {
				return false
			}
		}
		path = path[:len(path)-1]
		placed[in], in.index, sorted = true, len(sorted), append(sorted, in)
		return true
	}
	for _, in := range l.instances {
		if !place(in) {
			return
		}
	}
	l.instances = sorted
}

func (l *linker) resolve() {
	externals := map[int]int{0: l.addTexture(PlanTexture{Texture: Texture{Name: "output"}, External: true})}
	for _, e := range l.workspace.Externals {
		if _, seen := externals[e.Channel]; !seen {
			texture := Texture{Name: fmt.Sprintf("external %d", e.Channel), Pos: e.Pos}
			externals[e.Channel] = l.addTexture(PlanTexture{Texture: texture, External: true, Channel: e.Channel})
		}
	}
	globals := make(map[string]int)
	for _, t := range l.workspace.Textures {
		globals[t.Name] = l.addTexture(PlanTexture{Texture: t})
	}
	for _, in := range l.instances {
		in.textures = make(map[string]int)
		for i, f := range in.feeds {
			texture := externals[f.channel]
			if f.from != nil {
				texture = f.from.textures[f.from.node.Outputs[f.channel].Name]
			}
			in.textures[in.node.Inputs[i].Name] = texture
		}
		for _, t := range in.node.Textures {
			in.textures[t.Name] = l.addTexture(PlanTexture{Texture: t, Node: in.name})
		}
		l.plan.Nodes = append(l.plan.Nodes, l.resolveNode(in, globals))
	}
}

func (l *linker) addTexture(t PlanTexture) int {
	l.plan.Textures = append(l.plan.Textures, t)
	return len(l.plan.Textures) - 1
}

func (l *linker) resolveNode(in *instance, globals map[string]int) PlanNode {
	v := l.in("node %q", in.name)
	lookup := func(use Ref) (int, bool) {
		if !isGlobal(use.Name) {
			return in.textures[use.Name], true
		}
		index, ok := globals[use.Name]
		return index, v.check(ok, use.Pos, "the workspace declares no texture %q", use.Name)
	}

	node := PlanNode{Name: in.name, Definition: in.node.Name}
	for _, earlier := range in.after {
		node.After = append(node.After, earlier.index)
	}
	slices.Sort(node.After)
	node.After = slices.Compact(node.After)

	for _, t := range in.node.Targets {
		target, ok := lookup(Ref{t.Texture, t.Pos})
		if !ok {
			continue
		}
		for _, p := range t.Passes {
			pass := PlanPass{Pass: withLoadDefaults(p), Target: target}
			if p.Kind == RenderQuad {
				pass.Material = l.materials[p.Quad.Material.Name]
				for _, use := range p.Quad.Inputs {
					input, ok := lookup(use)
					v.check(!ok || input != target, use.Pos, "the quad reads its own target: %q and %q are one texture", use.Name, t.Texture)
					pass.Inputs = append(pass.Inputs, input)
				}
			}
			node.Passes = append(node.Passes, pass)
		}
	}
	return node
}

func withLoadDefaults(p Pass) Pass {
	action := LoadKeep
	if p.Kind == Clear {
		action = LoadClear
	}
	p.Load.Colour = cmp.Or(p.Load.Colour, action)
	p.Load.Depth = cmp.Or(p.Load.Depth, action)
	p.Load.Stencil = cmp.Or(p.Load.Stencil, action)
	return p
}
