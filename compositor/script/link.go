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
		jobs:      make(map[string]*Job),
		shadows:   make(map[string]*ShadowNode),
		byName:    make(map[string]*instance),
		plan:      &Plan{Workspace: w.Name},
	}
	for i, m := range s.Materials {
		l.materials[m.Name] = &s.Materials[i]
	}
	for i, j := range s.Jobs {
		l.jobs[j.Name] = &s.Jobs[i]
	}
	for i, n := range s.ShadowNodes {
		l.shadows[n.Name] = &s.ShadowNodes[i]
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
	jobs      map[string]*Job
	shadows   map[string]*ShadowNode

	instances []*instance
	byName    map[string]*instance
	plan      *Plan
}

// An instance is a node as one workspace uses it.
type instance struct {
	name  string
	node  *Node
	pos   Pos // where the workspace first names it
	after []*instance
	index int // in the plan

	textures, buffers channels
}

// channels are an instance's for one kind of resource.
type channels struct {
	what    string
	in, out []Ref
	feeds   []*feed        // for each input
	indices map[string]int // from local names to the plan's resources
}

func newChannels(what string, in, out []Ref) channels {
	return channels{what, in, out, make([]*feed, len(in)), map[string]int{}}
}

func texturesOf(in *instance) *channels { return &in.textures }
func buffersOf(in *instance) *channels  { return &in.buffers }

// A feed is a node's output channel or, with no node, an external channel.
type feed struct {
	from    *channels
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
		l.join(c, texturesOf)
	}
	for _, c := range l.workspace.BufferConnections {
		l.join(c, buffersOf)
	}
	for _, e := range l.workspace.Externals {
		if to := l.instance(e.Node, e.Pos); to != nil {
			l.feed(to.name, &to.textures, e.Input, feed{nil, e.Channel, e.Pos})
		}
	}
}

func (l *linker) join(c Connection, of func(*instance) *channels) {
	from, to := l.instance(c.From, c.Pos), l.instance(c.To, c.Pos)
	if from == nil || to == nil {
		return
	}
	to.after = append(to.after, from)
	source, pairs := of(from), c.Channels
	if len(pairs) == 0 {
		for n := range min(len(source.out), len(of(to).in)) {
			pairs = append(pairs, Channel{n, n})
		}
	}
	for _, ch := range pairs {
		if l.check(ch.Out >= 0 && ch.Out < len(source.out), c.Pos, "node %q has no output %s %d", c.From, source.what, ch.Out) {
			l.feed(to.name, of(to), ch.In, feed{source, ch.Out, c.Pos})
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
		in = &instance{
			name: name, node: node, pos: pos,
			textures: newChannels("channel", node.Inputs, node.Outputs),
			buffers:  newChannels("buffer channel", node.BufferInputs, node.BufferOutputs),
		}
		l.instances = append(l.instances, in)
	}
	l.byName[name] = in // even if nil, to report it only once
	return in
}

func (l *linker) feed(node string, to *channels, input int, f feed) {
	if l.check(input >= 0 && input < len(to.feeds), f.pos, "node %q has no input %s %d", node, to.what, input) &&
		l.check(to.feeds[input] == nil, f.pos, "input %s %d of node %q is connected twice", to.what, input, node) {
		to.feeds[input] = &f
	}
}

func (l *linker) checkComplete() {
	w := l.workspace
	items := len(w.Textures) + len(w.Buffers)
	for _, in := range l.instances {
		items += 1 + len(in.node.Textures) + len(in.node.Buffers) + len(in.node.Views)
		for _, t := range in.node.Targets {
			items += max(1, len(t.Passes))
		}
		if !l.check(items <= maxPlanItems, w.Pos, "more than %d nodes, textures and passes", maxPlanItems) {
			return
		}
		for _, c := range []channels{in.textures, in.buffers} {
			for i, f := range c.feeds {
				l.check(f != nil, in.pos, "input %s %d (%q) of node %q is not connected", c.what, i, c.in[i].Name, in.name)
			}
		}
	}
	l.check(slices.ContainsFunc(w.Externals, func(e External) bool { return e.Channel == 0 }),
		w.Pos, "nothing is connected to the final output; add a connect_output")
}

// sort puts the instances in dependency order. As in Ogre, nodes without
// inputs lead, so that they can fill global textures for the rest.
func (l *linker) sort() {
	fed := func(in *instance) int { return min(len(in.textures.in)+len(in.buffers.in), 1) }
	slices.SortStableFunc(l.instances, func(a, b *instance) int { return cmp.Or(fed(a)-fed(b), a.pos.Line-b.pos.Line) })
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
