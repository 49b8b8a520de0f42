package hlms

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/hlms/template"
)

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

	// PrepareRenderableHash and PreGenerate are a Listener's hooks, for this type alone.
	// They run before any listener's, and CacheKey stands for the second.
	PrepareRenderableHash func(h *Hlms, r Renderable)
	PreGenerate           func(h *Hlms, halves Halves, tid Tid)
	CacheKey              string

	// ItemData is how many values each item has of its own, up to MaxItemData. The piece
	// kiln_mesh_vertex_shader reads them as itemData( i ), and items still share a draw.
	ItemData int
	// FillItem supplies them. It runs on the render thread, in each frame and pass
	// that draws the item, with data zeroed.
	FillItem func(item Item, data []mgl32.Vec4)
}

// TypeProperty returns the property that is 1 in all shaders of the type with this name,
// for libraries to test: hlms_type_pbs for "Pbs". All but letters and digits become _.
func TypeProperty(name string) string {
	return "hlms_type_" + strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return '_'
	}, name)
}

// MaxItemData is the limit of Type.ItemData.
const MaxItemData = 16

// Item is one that is about to be drawn.
type Item struct {
	// Index is scene.Item.Index, and Tag that of scene.ItemOptions.
	Index int
	Tag   uint64
	// Datablock is the renderer's copy, and must not be changed.
	Datablock *Datablock
}

func (t *Type) check() error {
	if t.ItemData < 0 || t.ItemData > MaxItemData || (t.ItemData > 0) != (t.FillItem != nil) {
		return fmt.Errorf("the Hlms type %q needs both FillItem and an ItemData from 1 to %d, or neither", t.Name, MaxItemData)
	}
	return nil
}

// call runs a hook, and turns its panic into an error that names the type.
func (t *Type) call(hook string, run func()) error { return call("Hlms type", t.Name, hook, run) }
