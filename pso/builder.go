package pso

import (
	"slices"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
)

type source struct {
	text   [2]string
	hashes [2]Key
}

// stageCode is what the compiler made of one stage.
type stageCode struct {
	code   []byte
	stored bool
}

type program struct {
	gpu.Program
	restored bool
	stages   [2]*shared[stageCode]
}

// fromStore reports that the program rests on bytes from an earlier run.
func (p *program) fromStore() bool {
	return p.restored || slices.ContainsFunc(p.stages[:], func(s *shared[stageCode]) bool { return s != nil && s.value.stored })
}

// stagesOf returns the stage of each of a request's texts.
func stagesOf(r *Request) []gpu.Stage {
	if r.State.Compute {
		return []gpu.Stage{gpu.ComputeStage}
	}
	return []gpu.Stage{gpu.VertexStage, gpu.PixelStage}
}

// describeProgram leaves out the shaders.
func describeProgram(r *Request) gpu.ProgramDesc {
	desc := gpu.ProgramDesc{Name: r.Hlms, Buffers: r.State.Buffers}
	for _, slot := range r.State.Textures {
		desc.Samplers = append(desc.Samplers, slot.Name)
	}
	for _, slot := range r.State.Images {
		desc.Images = append(desc.Images, slot.Name)
	}
	return desc
}

type pipeline struct {
	gpu.Pipeline
	program *shared[program]
	// drawn records that the render thread has drawn with it, and is that thread's.
	drawn bool
}

// builder is the one build function, with what its jobs share.
type builder struct {
	caps    *gpu.Caps
	store   Store
	observe func(Event)

	sources   level[source]
	stages    level[stageCode]
	programs  level[program]
	pipelines level[pipeline]

	expanded, stagesCompiled atomic.Int64
}

func newBuilder(caps *gpu.Caps, store Store, observe func(Event)) *builder {
	if store == nil {
		store = noStore{}
	}
	if observe == nil {
		observe = func(Event) {}
	}
	b := &builder{caps: caps, store: store, observe: observe}
	b.programs.free = func(p program) {
		p.Release()
		b.releaseStages(p.stages)
	}
	b.pipelines.free = func(p pipeline) {
		p.Release()
		b.programs.release(p.program)
	}
	return b
}

func (b *builder) releaseStages(stages [2]*shared[stageCode]) {
	for _, stage := range stages {
		b.stages.release(stage)
	}
}

// discard lets go of what an outcome holds. It accepts nil.
func (b *builder) discard(o *outcome) {
	if o != nil {
		b.pipelines.release(o.pipeline)
		b.sources.release(o.source)
	}
}
