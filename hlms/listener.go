package hlms

import (
	"fmt"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
)

// Listener steps into the making of scene items' shaders. Any hook may be nil.
// Full-screen quads and the last fallback never meet a listener.
type Listener struct {
	// Name is what cache records call it.
	Name string
	// CacheKey stands for the code of the worker hooks, which cannot be hashed.
	// Change it with them, or cached text will be used in place of theirs.
	CacheKey string

	// PreparePassHash runs on the render thread, with NoTid, for each pass of each
	// frame. The properties and pieces that it sets reach every item in the pass.
	PreparePassHash func(h *Hlms, pass *Pass)
	// PrepareRenderableHash runs on the render thread, with NoTid, when an item's
	// mesh and datablock are first seen together. Per-item data enters here.
	PrepareRenderableHash func(h *Hlms, r Renderable)

	// PropertiesMergedPreGenerationStep runs on a worker, just before the
	// templates of the named type are expanded. It must be a pure function of the
	// properties and pieces, for it is skipped when the text is cached, and run again
	// to trace a compile error.
	PropertiesMergedPreGenerationStep func(h *Hlms, hlmsType string, tid Tid)
	// PreGenerate is that hook, and is told what the pass and the renderable each gave.
	PreGenerate func(h *Hlms, halves Halves, tid Tid)
	// ShaderCreated runs on the same worker just after, with the final properties.
	ShaderCreated func(h *Hlms, shader Shader, tid Tid)
}

func (l *Listener) hasWorkerHooks() bool {
	return l.PropertiesMergedPreGenerationStep != nil || l.PreGenerate != nil || l.ShaderCreated != nil
}

// call runs a hook, and turns its panic into an error that names the listener.
func (l *Listener) call(hook string, run func()) error { return call("listener", l.Name, hook, run) }

func call(kind, name, hook string, run func()) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("%s %q panicked in %s: %w", kind, name, hook, value)
		default:
			err = fmt.Errorf("%s %q panicked in %s: %v", kind, name, hook, value)
		}
	}()
	run()
	return nil
}

// Shader is generated text.
type Shader struct {
	Type          string
	Vertex, Pixel string
}

// Pass is what a pass adds to a PSO. Listeners read it, and call SetUniform.
type Pass struct {
	Name      string
	Target    gpu.Target
	Wireframe bool
	// Caster marks a pass that draws a shadow map.
	Caster bool
	// ReversedDepth marks a depth buffer that holds 1 at the near plane and 0 at the far
	// one. Macroblocks and shaders go on as if it did not.
	ReversedDepth bool
	// Internal marks a pass that listeners do not see.
	Internal bool
	// Flags are the properties that the engine sets to 1.
	Flags []string
	// Textures are bound for every draw.
	Textures []gpu.TextureSlot
	// Stencil is the test of every draw.
	Stencil gpu.StencilState
	// Compute marks a job's dispatch, which has no Target, and storage slots.
	Compute bool
	Images  []gpu.ImageSlot
	Buffers []string
	// Uniforms are the members of ListenerBlock, which shaders read as listener.NAME.
	Uniforms []Uniform
}

// SetUniform gives the pass's shaders a value for this frame. A new name selects
// new shaders; a new value does not.
func (p *Pass) SetUniform(name string, value mgl32.Vec4) {
	p.Uniforms = setUniform(p.Uniforms, name, value)
}

// Renderable is what an item adds to a PSO.
type Renderable struct {
	// Datablock is the renderer's copy, so its address identifies nothing.
	Datablock *Datablock
	Layout    gpu.Layout
	Topology  gpu.Topology
	// Tag is the user's, from scene.ItemOptions.
	Tag uint64
	// Internal marks a draw that listeners do not see.
	Internal bool
}
