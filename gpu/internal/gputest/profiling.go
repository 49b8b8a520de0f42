package gputest

import (
	"slices"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// await submits what has been encoded, and starts batches until done.
func (r *rig) await(done func() bool) {
	r.Helper()
	for range 100 {
		r.must(r.dev.End())
		r.must(r.dev.Finish())
		if r.must(r.dev.Begin()); done() {
			return
		}
		time.Sleep(10 * time.Millisecond) // Zink's Finish may return before its queries are complete
	}
	r.Error("a report never came")
}

func testPassTimes(r *rig) {
	r.needsShaders()
	target, flat := r.target(gpu.RGBA8, 64, 64), r.build(recipe{})
	var names []string
	var total time.Duration
	report := func(p gpu.PassTime) { names, total = append(names, p.Name), total+p.Took }

	// Those that find no timestamps are left out, and the ring serves again afterwards.
	r.dev.(gpu.Profiler).TimePasses(report)
	for range hal.Timestamps/2 + 1 {
		r.pass(&gpu.Pass{Name: "many", Color: target.Texture})
	}
	r.await(func() bool { return len(names) == hal.Timestamps/2 })

	names, total = nil, 0
	r.pass(&gpu.Pass{Name: "not asked for", Color: target.Texture})
	r.dev.(gpu.Profiler).TimePasses(report)
	for _, name := range []string{"first", "second"} {
		r.pass(&gpu.Pass{Name: name, Color: target.Texture}, draw{pipeline: flat, color: red})
	}
	r.await(func() bool { return len(names) >= 2 })
	if !slices.Equal(names, []string{"first", "second"}) || total == 0 {
		r.Errorf("the passes %q took %v", names, total)
	}
}

func testRehearsal(r *rig) {
	target, flat := r.target(gpu.RGBA8, 2, 2), r.build(recipe{})
	mesh, instances, material := r.quad(-1, -1, 1, 1), r.instances(moved(0, 0, 0)), r.uniforms(red)
	due := 0
	for _, want := range [][]string{{"..", ".."}, {"RR", ".."}} {
		r.dev.BeginPass(target.clearing())
		r.dev.SetViewport(0, 0, 2, 1)
		r.dev.BindPipeline(flat.Pipeline)
		r.dev.BindUniforms(gpu.MaterialBlock, material)
		r.dev.BindMesh(mesh)
		if r.dev.(gpu.Profiler).Rehearse(instances, func(time.Duration) { due-- }) {
			due++
		}
		if want[0] == "RR" {
			r.dev.Draw(instances, 0, 1)
		}
		r.dev.EndPass()
		r.expect("a rehearsal", target, want...)
	}
	r.await(func() bool { return due == 0 })
}
