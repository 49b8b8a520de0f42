package script

import "slices"

// FinalOutput is the index in [Plan.Textures] of what the workspace renders to.
const FinalOutput = 0

// NoTarget is the [PlanPass.Target] of a pass that only computes or copies.
const NoTarget = -1

// A Plan is a linked workspace. It shares slices and pointers with the Script
// it came from, so treat both as read-only.
type Plan struct {
	Workspace string
	Textures  []PlanTexture
	Nodes     []PlanNode // each after those that feed it
	Buffers   []Buffer
}

// A PlanTexture is one texture, however many channels carry it.
type PlanTexture struct {
	Texture        // of an external texture, only Name and Pos are set
	Node    string // the instance that declares it; empty if global or external

	External bool
	Channel  int // the external channel
}

// A PlanNode is an instance of a node.
type PlanNode struct {
	Name       string // the node's or its alias
	Definition string
	After      []int // the indices of the nodes that feed it, ascending
	Passes     []PlanPass
}

// A PlanPass is a pass with its names resolved and no LoadDefault left in Load.
// Textures are indices in Plan.Textures.
type PlanPass struct {
	Pass
	Target   int       // of a view, the first texture
	Inputs   []int     // for each slot of a quad or a job; for a copy, From and To
	Material *Material // nil unless the script defines the quad's material

	Layer      int         // the target's
	View       *PlanView   // nil unless the target is an rtv
	Exposed    []int       // for each of Expose
	Job        *Job        // nil unless the script defines the pass's job
	UAVs       []int       // for each of Dispatch.UAVs, a texture or an index in Plan.Buffers
	ShadowNode *ShadowNode // nil unless the script defines the pass's shadow node
	// Warms is the kind of pass that a WarmUp asks for the pipeline states of.
	Warms PassKind
}

// A PlanView is a [View] with its names resolved.
type PlanView struct {
	View
	Textures map[string]int
}

// subject returns the kind of a script's pass or, for a warm-up, of the pass that it stands for.
func (p *Pass) subject() PassKind {
	switch {
	case p.Kind != WarmUp:
		return p.Kind
	case p.Dispatch.Job.Name != "":
		return Compute
	case p.Quad.Material.Name != "":
		return RenderQuad
	}
	return RenderScene
}

// IsQuad reports a render_quad, or a warm-up for one.
func (p *PlanPass) IsQuad() bool {
	return p.Kind == RenderQuad ||
		p.Kind == WarmUp && (p.Warms == RenderQuad || p.Warms == RenderScene && (len(p.Inputs) > 0 || p.Material != nil))
}

// without returns a copy of the plan that lacks some passes.
func (p *Plan) without(unwanted func(PlanPass) bool) *Plan {
	plan := *p
	plan.Nodes = slices.Clone(p.Nodes)
	for i, n := range plan.Nodes {
		plan.Nodes[i].Passes = slices.DeleteFunc(slices.Clone(n.Passes), unwanted)
	}
	return &plan
}

// Passes yields every pass, in order.
func (p *Plan) Passes(yield func(*PlanPass) bool) {
	for _, n := range p.Nodes {
		for i := range n.Passes {
			if !yield(&n.Passes[i]) {
				return
			}
		}
	}
}

// Executing returns a plan of the passes whose execution mask shares a bit with mask.
func (p *Plan) Executing(mask uint8) *Plan {
	plan := p.without(func(pass PlanPass) bool {
		switch {
		case pass.ExecutionMask != nil:
			return *pass.ExecutionMask&mask == 0
		case pass.Kind == Clear:
			return mask&1 == 0
		}
		return mask == 0
	})
	plan.spreadStencil()
	return plan
}

// OnDevice returns a plan of the passes that run on a device with compute, or without.
func (p *Plan) OnDevice(compute bool) *Plan {
	plan := p.without(func(pass PlanPass) bool { return pass.OnlyIf != AnyDevice && (pass.OnlyIf == WithCompute) != compute })
	plan.spreadStencil()
	return plan
}

// spreadStencil gives each pass the stencil test of the last SetStencil before it.
func (p *Plan) spreadStencil() {
	var inForce Stencil
	for pass := range p.Passes {
		if pass.Kind == SetStencil || pass.Warms == SetStencil {
			inForce = pass.Stencil
		}
		pass.Stencil = inForce
	}
}

// WarmUp returns a plan that asks for the pipeline states that p needs, and touches
// no target. Every pass that may need one becomes a warm-up that collects, and the last
// one also triggers. Other passes are left out, and those that remain run every time.
func (p *Plan) WarmUp() *Plan {
	warm := p.without(func(pass PlanPass) bool {
		return pass.Kind == WarmUp && pass.Mode == Trigger ||
			pass.View == nil && (pass.Kind == Custom || pass.Kind == Clear && pass.Viewport == Viewport{})
	})
	var last *PlanPass
	for last = range warm.Passes {
		if last.Kind != WarmUp {
			last.Warms = last.Kind
		}
		last.Kind, last.Mode, last.NumInitial = WarmUp, Collect, 0
	}
	if last != nil {
		last.Mode = CollectAndTrigger
	}
	return warm
}
