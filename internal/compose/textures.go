package compose

import (
	"cmp"
	"fmt"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
)

var formats = map[script.Format]gpu.Format{
	script.TargetFormat: gpu.RGBA8SRGB, script.RGBA8: gpu.RGBA8, script.RGBA8SRGB: gpu.RGBA8SRGB,
	script.RGBA16F: gpu.RGBA16F, script.RGBA32F: gpu.RGBA32F, script.R8: gpu.R8, script.RG8: gpu.RG8,
	script.R16F: gpu.R16F, script.RG16F: gpu.RG16F, script.R32F: gpu.R32F, script.RG32F: gpu.RG32F,
	script.RGB10A2: gpu.RGB10A2, script.RG11B10F: gpu.RG11B10F,
	script.Depth32F: gpu.Depth32F, script.Depth32FStencil8: gpu.Depth32FStencil8, script.NullFormat: unseenColor,
}

var kinds = map[script.TextureKind]gpu.TextureKind{script.TextureArray: gpu.TextureArray, script.TextureCube: gpu.TextureCube}

// unseenColor is the format that a pass which asks for depth alone draws its colour
// to, so that its shaders need no other form.
const unseenColor = gpu.R8

// errorf reports a mistake in the script.
func (b *instantiator) errorf(pos script.Pos, format string, args ...any) {
	b.errs = append(b.errs, &script.Error{Pos: pos, Cause: fmt.Sprintf(format, args...)})
}

// addTextures makes the targets that the script declares.
func (b *instantiator) addTextures(plan *script.Plan) {
	for _, declared := range plan.Textures {
		t := b.addTarget(declared.Name, shape{
			width: declared.Width, height: declared.Height, format: formats[declared.Format], samples: max(declared.Samples, 1),
			kind: kinds[declared.Kind],
		})
		b.textures = append(b.textures, t)
		if declared.Samples == script.AutoSamples {
			t.samples = b.config.Samples
		}
		if declared.Mipmaps != 1 {
			t.levels = declared.Mipmaps
		}
		switch t.kind {
		case gpu.TextureArray:
			t.layers = max(declared.Layers, 1)
		case gpu.TextureCube:
			if t.layers = 6; t.width != t.height || t.width.Pixels == 0 {
				b.errorf(declared.Pos, "texture %q: the width and height of a cube must be one number of pixels", t.name)
			}
		}
		// Shared depth could be attached, unused, to the very pass that reads it.
		t.unshared, t.explicit = declared.KeepContent || t.isDepth(), declared.ExplicitResolve
		if declared.External {
			b.connect(t, b.config.Workspace.External(declared.Channel))
		}
		if !b.compositor.Device.Caps().Can(t.format, gpu.Drawn) {
			b.errorf(declared.Pos, "texture %q: this device cannot draw to %v", t.name, t.format)
		}
	}
	b.output = b.textures[script.FinalOutput]
}

// connect accepts nil, for the output.
func (b *instantiator) connect(t *target, source *hlms.Texture) {
	if t.external, t.unshared = source, true; source == nil {
		return
	}
	desc := source.Desc()
	t.width, t.height, t.format = script.Size{Pixels: desc.Width}, script.Size{Pixels: desc.Height}, desc.Format
	if desc.Levels > 1 {
		t.levels = desc.Levels
	}
	if source.Target != gpu.NoFormat {
		b.sampled = append(b.sampled, t)
	}
}

// part returns one level of one layer of a texture. A 2D texture ignores the layer, as in Ogre.
func (b *instantiator) part(t *target, level, layer int, pos script.Pos) *target {
	if t.kind == gpu.Texture2D {
		layer = 0
	}
	if layer >= max(t.layers, 1) || t.levels != script.AllMipmaps && level >= max(t.levels, 1) {
		b.errorf(pos, "texture %q lacks level %d of slice %d", t.name, level, layer)
	}
	if t.isPlain() {
		return t
	}
	at := place{t, level, layer}
	if b.parts[at] == nil {
		b.parts[at] = b.addTarget(t.name, shape{width: t.width, height: t.height, shift: level, format: t.format, samples: 1})
		b.parts[at].place = at
	}
	return b.parts[at]
}

// depthPool identifies a depth buffer, which targets of one size share as in Ogre.
// The zero value is none.
type depthPool struct {
	id int
	shape
}

func poolOf(id int, t *target) depthPool { return depthPool{max(id, 1), t.extent(gpu.Depth32F)} }

// surface is where a script says that a pass draws: its depth is attached, or else pooled.
type surface struct {
	attachments
	pool    depthPool
	stencil bool
}

func (b *instantiator) surfaceOf(planned *script.PlanPass) (s surface) {
	declared := b.config.Workspace.Plan().Textures[planned.Target]
	view := script.View{NoDepth: declared.NoDepth || declared.Format == script.NullFormat, DepthPool: declared.DepthPool, DepthFormat: declared.DepthFormat}
	if planned.View != nil {
		view, s.attachments = planned.View.View, b.attach(planned)
	} else if t := b.part(b.textures[planned.Target], 0, planned.Layer, planned.Pos); t.isDepth() {
		s.depth = t
	} else {
		s.color = t
	}
	if s.color == nil {
		s.color = b.unseenFor(s.depth)
	}
	if s.depth == nil && !view.NoDepth {
		s.pool, s.stencil = poolOf(view.DepthPool, s.color), view.DepthFormat == script.Depth32FStencil8
	}
	return s
}

func (b *instantiator) unseenFor(depth *target) *target {
	if b.unseen[depth] == nil {
		b.unseen[depth] = b.addTarget("colour of "+depth.name, depth.extent(unseenColor))
	}
	return b.unseen[depth]
}

// attach returns the textures of an rtv.
func (b *instantiator) attach(planned *script.PlanPass) attachments {
	view := planned.View
	var first *target
	part := func(a script.Attachment, depth bool) *target {
		if a.Texture.Name == "" {
			return nil
		}
		t := b.part(b.textures[view.Textures[a.Texture.Name]], a.Level, cmp.Or(planned.Layer, a.Layer), a.Texture.Pos)
		switch first = cmp.Or(first, t); {
		case t.isDepth() != depth:
			b.errorf(a.Texture.Pos, "rtv %q: %q is %v, and only its depth may have a depth format, as that must", view.Name, a.Texture.Name, t.format)
		case t.samples != first.samples || !t.mayMatch(first.shape):
			b.errorf(a.Texture.Pos, "rtv %q: %q differs from %q in size or samples", view.Name, a.Texture.Name, first.name)
		}
		return t
	}
	a := attachments{color: part(view.Colours[0], false), depth: part(view.Depth, true)}
	for i := range a.more {
		a.more[i] = part(view.Colours[i+1], false)
	}
	return a
}

// addDepthPools finds each pass's surface. Only one that some scene is drawn to, or
// that has a stencil test, needs depth.
func (b *instantiator) addDepthPools(plan *script.Plan) {
	for i, declared := range plan.Textures {
		t := b.textures[i]
		if t.private = declared.ReversedDepth; t.isDepth() && t.isPlain() && declared.DepthPool > 0 {
			b.depths[poolOf(declared.DepthPool, t)] = t
		}
	}
	for planned := range plan.Passes {
		if planned.Target == script.NoTarget {
			continue
		}
		s := b.surfaceOf(planned)
		b.surfaces[planned] = s
		stencil := planned.Stencil.Check && kindOf(planned) != script.GenerateMipmaps
		if s.pool == (depthPool{}) || kindOf(planned) != script.RenderScene && !stencil {
			continue
		}
		if b.needDepth[s] = true; b.depths[s.pool] == nil {
			b.depths[s.pool] = b.addTarget("depth of "+s.color.name, s.pool.shape)
			b.depths[s.pool].private = true
		}
		if s.stencil || stencil {
			b.depths[s.pool].format = gpu.Depth32FStencil8
		}
	}
	for planned := range plan.Passes {
		if depth := b.attachmentsOf(planned).depth; depth != nil && showsDepth(planned) {
			depth.private = false
		}
	}
}

// attachmentsOf lets even a target with no scene of its own clear its pool's depth.
func (b *instantiator) attachmentsOf(planned *script.PlanPass) attachments {
	s := b.surfaces[planned]
	if s.pool != (depthPool{}) && (b.needDepth[s] || planned.Load.Depth == script.LoadClear || planned.Load.Stencil == script.LoadClear) {
		s.depth = b.depths[s.pool]
	}
	return s.attachments
}
