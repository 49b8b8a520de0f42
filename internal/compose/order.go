package compose

import (
	"slices"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/execgraph"
)

// interleave is the global pass that frees passes from the script's order, which
// only their executions need. Passes then cull and sort side by side, and all have
// asked for their PSOs before the first gate waits.
func interleave(b *execgraph.PlanBuilder) error {
	byKind := map[string][]*execgraph.Instance{}
	for _, instance := range b.Instances() {
		kind := instance.Node().Kind()
		byKind[kind] = append(byKind[kind], instance)
	}
	executes := inOrder(byKind[kindExecute])
	for _, outer := range slices.Concat(byKind[kindNode], byKind[kindBatch]) {
		for _, next := range slices.Clone(outer.Successors()) {
			if next.Node().Kind() == outer.Node().Kind() {
				b.Disconnect(outer, next)
			}
		}
	}
	for _, prepare := range byKind[kindPrepare] {
		for _, node := range byKind[kindNode] {
			b.Connect(prepare, node)
		}
	}
	for i := 1; i < len(executes); i++ {
		b.Connect(executes[i-1], executes[i])
	}
	// Through the last resolve, so that the edges do not grow with the square of the passes.
	resolves := inOrder(byKind[kindResolve])
	for i := 1; i < len(resolves); i++ {
		b.Connect(resolves[i-1], resolves[i])
	}
	for _, gate := range byKind[kindGate] {
		b.Connect(resolves[len(resolves)-1], gate)
	}
	return nil
}

// inOrder sorts tasks into the order of their passes in the script.
func inOrder(tasks []*execgraph.Instance) []*execgraph.Instance {
	position := func(task *execgraph.Instance) int {
		if p, ok := execgraph.Payload[*pass](task.Parent().Node()); ok {
			return p.index
		}
		b, _ := execgraph.Payload[*batch](task.Parent().Node())
		return b.first().index
	}
	slices.SortFunc(tasks, func(a, b *execgraph.Instance) int { return position(a) - position(b) })
	return tasks
}

// sceneWritesFirst is the global pass that keeps users' scene writes out of the
// middle of a frame. One that is not ordered after the workspace runs before it.
func sceneWritesFirst(b *execgraph.PlanBuilder) error {
	workspace := b.Root().Find(compositor.WorkspaceNode)
	if workspace == nil {
		return nil
	}
	later := map[*execgraph.Instance]bool{workspace: true}
	for queue := []*execgraph.Instance{workspace}; len(queue) > 0; queue = queue[1:] {
		for _, next := range queue[0].Successors() {
			if !later[next] {
				later[next], queue = true, append(queue, next)
			}
		}
	}
	for _, top := range b.Root().Children() {
		if !later[top] && writesScene(top) {
			b.Connect(top, workspace)
		}
	}
	return nil
}

func writesScene(instance *execgraph.Instance) bool {
	return instance.Hints()&execgraph.SceneWrite != 0 || slices.ContainsFunc(instance.Children(), writesScene)
}
