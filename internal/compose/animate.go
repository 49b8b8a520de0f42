package compose

import (
	"github.com/kiln-render/kiln/execgraph"
	"github.com/kiln-render/kiln/scene"
)

// animate samples poses on every core, beside whatever else reads the scene, and defers showing them.
func (c *Compositor) animate() execgraph.Spec {
	sample := withTasks(func(parallel scene.Parallel) {
		c.Scene.SamplePoses(c.frame.Step, parallel)
		c.Overlay.SamplePoses(c.frame.Step, parallel)
	})
	apply := withParallel(func(parallel scene.Parallel) {
		c.Scene.ApplyPoses(parallel)
		c.Overlay.ApplyPoses(parallel)
	})
	return execgraph.Spec{Name: "animate", Hints: execgraph.Threadsafe | execgraph.SceneWrite, Run: func(ctx *execgraph.Context) error {
		ctx.DeferWork(apply)
		return sample(ctx)
	}}
}

// withTasks is withParallel for work that varies from frame to frame. Each job is a task that
// the node generates, and while the last ones finish, the node's worker takes other nodes' tasks.
func withTasks(work func(scene.Parallel)) func(*execgraph.Context) error {
	var (
		ctx *execgraph.Context
		job func(i int)
	)
	task := func(own *execgraph.Context) error {
		job(own.Task())
		return nil
	}
	parallel := func(n int, body func(i int)) {
		job = body
		_ = ctx.Spawn(n, task) // a job fails only by panicking, which passes through
	}
	return func(running *execgraph.Context) error {
		ctx = running
		work(parallel)
		return nil
	}
}
