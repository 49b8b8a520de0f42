package script

import (
	"cmp"
	"fmt"
	"slices"
)

// resolve fills the plan from the sorted instances.
func (l *linker) resolve() {
	externals := map[int]int{0: l.addTexture(PlanTexture{Texture: Texture{Name: "output"}, External: true})}
	for _, e := range l.workspace.Externals {
		if _, seen := externals[e.Channel]; !seen {
			texture := Texture{Name: fmt.Sprintf("external %d", e.Channel), Pos: e.Pos}
			externals[e.Channel] = l.addTexture(PlanTexture{Texture: texture, External: true, Channel: e.Channel})
		}
	}
	r := resolver{linker: l, globalTextures: map[string]int{}, globalBuffers: map[string]int{}}
	for _, t := range l.workspace.Textures {
		r.globalTextures[t.Name] = l.addTexture(PlanTexture{Texture: t})
	}
	for _, b := range l.workspace.Buffers {
		r.globalBuffers[b.Name] = l.addBuffer(b)
	}
	for _, in := range l.instances {
		in.textures.nameInputs(externals)
		in.buffers.nameInputs(nil)
		for _, t := range in.node.Textures {
			in.textures.indices[t.Name] = l.addTexture(PlanTexture{Texture: t, Node: in.name})
		}
		for _, b := range in.node.Buffers {
			in.buffers.indices[b.Name] = l.addBuffer(b)
		}
		r.validator, r.instance = l.in("node %q", in.name), in
		l.plan.Nodes = append(l.plan.Nodes, r.planNode())
	}
	l.plan.spreadStencil()
}

func (c *channels) nameInputs(externals map[int]int) {
	for i, f := range c.feeds {
		index := externals[f.channel]
		if f.from != nil {
			index = f.from.indices[f.from.out[f.channel].Name]
		}
		c.indices[c.in[i].Name] = index
	}
}

func (l *linker) addTexture(t PlanTexture) int {
	l.plan.Textures = append(l.plan.Textures, t)
	return len(l.plan.Textures) - 1
}

func (l *linker) addBuffer(b Buffer) int {
	l.plan.Buffers = append(l.plan.Buffers, b)
	return len(l.plan.Buffers) - 1
}

// A resolver turns one instance's names into indices.
type resolver struct {
	validator
	linker                        *linker
	instance                      *instance
	globalTextures, globalBuffers map[string]int
}

// unknown is the index of what has been reported missing.
const unknown = -2

func (r *resolver) texture(use Ref) int {
	if !isGlobal(use.Name) {
		return r.instance.textures.indices[use.Name]
	}
	if index, ok := r.globalTextures[use.Name]; r.check(ok, use.Pos, "the workspace declares no texture %q", use.Name) {
		return index
	}
	return unknown
}

func (r *resolver) textures(uses ...Ref) (indices []int) {
	for _, use := range uses {
		indices = append(indices, r.texture(use))
	}
	return indices
}

func (r *resolver) buffer(use Ref) int {
	index, ok := r.instance.buffers.indices[use.Name]
	if !ok {
		index, ok = r.globalBuffers[use.Name]
	}
	r.check(ok, use.Pos, "unknown buffer %q", use.Name)
	return index
}

func (r *resolver) planNode() PlanNode {
	in := r.instance
	node := PlanNode{Name: in.name, Definition: in.node.Name}
	for _, earlier := range in.after {
		node.After = append(node.After, earlier.index)
	}
	slices.Sort(node.After)
	node.After = slices.Compact(node.After)

	for _, t := range in.node.Targets {
		common := PlanPass{Target: NoTarget, Layer: t.Layer}
		if at := slices.IndexFunc(in.node.Views, func(v View) bool { return v.Name == t.Texture }); at >= 0 {
			common.View, common.Target = r.planView(in.node.Views[at])
		} else if t.Texture != "" {
			common.Target = r.texture(Ref{t.Texture, t.Pos})
		}
		for _, p := range t.Passes {
			pass := common
			if pass.Pass = withLoadDefaults(p); !p.subject().hasTarget() {
				pass.Target, pass.Layer, pass.View = NoTarget, 0, nil
			}
			r.resolvePass(&pass, t.Texture)
			node.Passes = append(node.Passes, pass)
		}
	}
	return node
}

// planView also returns the view's first texture.
func (r *resolver) planView(v View) (*PlanView, int) {
	// A view that is named like a texture adds to that texture's own.
	if _, named := r.instance.textures.indices[v.Name]; named || isGlobal(v.Name) {
		own := Attachment{Texture: Ref{v.Name, v.Pos}}
		if index := r.texture(own.Texture); index >= 0 {
			t := r.linker.plan.Textures[index]
			if t.Format.isDepth() {
				v.Depth = cmp.Or(v.Depth, own)
			} else {
				v.Colours[0] = cmp.Or(v.Colours[0], own)
			}
			if v.DepthPool == 0 && !v.NoDepth {
				v.DepthPool, v.NoDepth = t.DepthPool, t.NoDepth
			}
			v.DepthFormat = cmp.Or(v.DepthFormat, t.DepthFormat)
		}
	}
	view := &PlanView{View: v, Textures: map[string]int{}}
	for use := range v.uses {
		view.Textures[use.Name] = r.texture(use)
	}
	for i := 1; i < MaxColours; i++ {
		r.check(v.Colours[i].Texture.Name == "" || v.Colours[i-1].Texture.Name != "", v.Pos, "rtv %q lacks colour %d; they have no gaps", v.Name, i-1)
	}
	first := cmp.Or(v.Colours[0].Texture.Name, v.Depth.Texture.Name)
	r.check(first != "", v.Pos, "rtv %q has neither colour nor depth", v.Name)
	return view, view.Textures[first]
}

func (r *resolver) resolvePass(pass *PlanPass, target string) {
	l := r.linker
	if pass.Kind == WarmUp {
		pass.Warms = pass.subject()
	}
	switch pass.subject() {
	case RenderScene:
		pass.ShadowNode = l.shadows[pass.Scene.ShadowNode.Name]
	case RenderQuad:
		pass.Material, pass.Inputs = l.materials[pass.Quad.Material.Name], r.textures(pass.Quad.Inputs...)
		r.notDrawn(pass, target, "quad", pass.Quad.Inputs, pass.Inputs)
	case TextureCopy:
		pass.Inputs = r.textures(pass.Copy.From, pass.Copy.To)
		r.check(pass.Inputs[0] != pass.Inputs[1], pass.Pos, "%q and %q are one texture", pass.Copy.From.Name, pass.Copy.To.Name)
	case Compute:
		pass.Job, pass.Inputs = l.jobs[pass.Dispatch.Job.Name], r.textures(pass.Dispatch.Inputs...)
		for _, uav := range pass.Dispatch.UAVs {
			if uav.Buffer {
				pass.UAVs = append(pass.UAVs, r.buffer(uav.Resource))
				continue
			}
			index := r.texture(uav.Resource)
			r.check(!slices.Contains(pass.Inputs, index), uav.Resource.Pos, "%q is both an input and a uav", uav.Resource.Name)
			pass.UAVs = append(pass.UAVs, index)
		}
	}
	pass.Exposed = r.textures(pass.Expose...)
	r.notDrawn(pass, target, "pass", pass.Expose, pass.Exposed)
}

// notDrawn checks what a pass reads. A view's depth is no obstacle: shaders get a copy.
func (r *resolver) notDrawn(pass *PlanPass, target, reader string, uses []Ref, indices []int) {
	for i, index := range indices {
		drawn := index == pass.Target
		if view := pass.View; view != nil {
			drawn = drawn || slices.ContainsFunc(view.Colours[:], func(a Attachment) bool {
				return a.Texture.Name != "" && view.Textures[a.Texture.Name] == index
			})
		}
		r.check(!drawn || index == unknown, uses[i].Pos, "the %s reads its own target: %q and %q are one texture", reader, uses[i].Name, target)
	}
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
