package script

import "slices"

// FinalOutput is the index in [Plan.Textures] of what the workspace renders to.
const FinalOutput = 0

// A Plan is a linked workspace. It shares slices and pointers with the Script
// it came from, so treat both as read-only.
type Plan struct {
	Workspace string
	Textures  []PlanTexture
	Nodes     []PlanNode // each after those that feed it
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

// A PlanPass is a pass with its names resolved and no LoadDefault left.
type PlanPass struct {
	Pass
	Target   int       // an index in Plan.Textures
	Inputs   []int     // the same, for each slot of a quad
	Material *Material // nil unless the script defines the quad's material
}

// IsQuad reports a render_quad, or the warm-up that [Plan.WarmUp] made of one.
func (p *PlanPass) IsQuad() bool {
	return p.Kind == RenderQuad || p.Kind == WarmUp && (len(p.Inputs) > 0 || p.Material != nil)
}

// WarmUp returns a plan that asks for the pipeline states that p needs, and touches
// no target. Every scene and quad pass becomes a warm-up that collects, and the last
// one also triggers. Other passes are left out, and those that remain run every time.
func (p *Plan) WarmUp() *Plan {
	warm := &Plan{Workspace: p.Workspace, Textures: p.Textures, Nodes: slices.Clone(p.Nodes)}
	var last *PlanPass
	for i := range warm.Nodes {
		passes := slices.DeleteFunc(slices.Clone(warm.Nodes[i].Passes), func(pass PlanPass) bool {
			return pass.Kind == Clear || pass.Kind == Custom || pass.Kind == WarmUp && pass.Mode == Trigger
		})
		for j := range passes {
			last = &passes[j]
			last.Kind, last.Mode, last.NumInitial = WarmUp, Collect, 0
		}
		warm.Nodes[i].Passes = passes
	}
	if last != nil {
		last.Mode = CollectAndTrigger
	}
	return warm
}
