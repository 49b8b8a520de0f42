package compose

import (
	"slices"

	"github.com/kiln-render/kiln/compositor"
	"github.com/kiln-render/kiln/execgraph"
)

// requests stands for the PSOs that a frame has asked for.
var requests = execgraph.NewPort[struct{}]("PSO requests")

// order is the global pass that connects the tasks of different passes, by their ports.
// Passes cull and sort side by side, and all ask for their PSOs before the first gate waits.
func order(b *execgraph.PlanBuilder) error {
	b.Order(slices.Concat(tasksOf(b.Plan, kindResolve), tasksOf(b.Plan, kindGate), tasksOf(b.Plan, kindExecute))...)
	return nil
}

// tasksOf returns the tasks of a kind, in the order of their passes in the script.
func tasksOf(plan *execgraph.Plan, kind string) []*execgraph.Instance {
	position := func(task *execgraph.Instance) int {
		if p, ok := execgraph.Payload[*pass](task.Parent().Node()); ok {
			return p.index
		}
		return batchOf(task).first().index
	}
	tasks := slices.DeleteFunc(plan.Instances(), func(in *execgraph.Instance) bool { return in.Node().Kind() != kind })
	slices.SortFunc(tasks, func(a, b *execgraph.Instance) int { return position(a) - position(b) })
	return tasks
}

func batchOf(execute *execgraph.Instance) *batch {
	b, _ := execgraph.Payload[*batch](execute.Parent().Node())
	return b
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
