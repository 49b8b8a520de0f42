package hlms

import "github.com/kiln-render/kiln/hlms/template"

// Type is a family of shaders: Pbs, Unlit, or one of the user's.
type Type struct {
	// Name is what datablocks and cache records call it.
	Name string
	// Templates holds VertexShader_vs.glsl and PixelShader_ps.glsl, or ComputeShader_cs.glsl.
	Templates template.Folder
	// Libraries hold piece files. They are read after Kiln's common library.
	Libraries []template.Folder

	// Generalize returns a stand-in for a datablock, drawn by an ubershader while
	// the datablock's own PSO builds. Stand-ins should differ from each other in
	// uniform values and texels only, or each costs a PSO of its own. It runs on
	// the render thread. If it is nil or returns nil, the last rung draws.
	Generalize func(*Datablock) *Datablock
	// Covers reports whether a datablock's stand-in draws the same picture as its
	// own PSO, so that it may do so for good. It runs on the render thread. Nil
	// means whenever the datablock has no pieces.
	Covers func(*Datablock) bool
	// Caster returns what is left of a datablock in a shadow caster pass, so that
	// many share one PSO, or nil if it casts no shadow. It runs on the render
	// thread. If Caster is nil, the type casts no shadows.
	Caster func(*Datablock) *Datablock
}
