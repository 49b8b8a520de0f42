package compose

import (
	"cmp"
	"fmt"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/shading"
)

// copyPass is a texture_copy of single-sampled textures.
type copyPass struct {
	noWork
	device       gpu.Device
	from, to     *target
	first, count int
}

func (b *instantiator) setCopy(n *node, p *pass, planned *script.PlanPass) {
	from, to := b.textures[planned.Inputs[0]], b.textures[planned.Inputs[1]]
	byQuad := from.samples > 1 || to.samples > 1 || from.format.Info().Stencil
	switch {
	case from.format != to.format || from.layers != to.layers || !from.mayMatch(to.shape):
		b.errorf(planned.Pos, "texture_copy: %q and %q differ in format, size or slices", planned.Copy.From.Name, planned.Copy.To.Name)
	case byQuad && (!from.isPlain() || !to.isPlain()):
		b.errorf(planned.Pos, "texture_copy: with samples or a stencil, neither texture may have slices or mipmaps")
	case byQuad:
		b.setCopyQuad(n, p, from, to)
	case b.require(planned, gpu.Streaming):
		b.part(from, planned.Copy.FirstLevel, 0, planned.Pos)
		b.part(to, planned.Copy.FirstLevel, 0, planned.Pos)
		p.work = &copyPass{device: b.compositor.Device, from: from, to: to, first: planned.Copy.FirstLevel, count: cmp.Or(planned.Copy.Levels, 1)}
		if p.reads, p.writes = []*target{from}, []*target{to}; !to.isPlain() {
			p.reads = append(p.reads, to)
		}
	}
}

func (c *copyPass) run() error {
	end := min(c.from.desc.Levels, c.to.desc.Levels)
	if c.count != script.AllMipmaps {
		end = min(end, c.first+c.count)
	}
	for level := c.first; level < max(end, 1); level++ {
		for layer := range max(c.from.layers, 1) {
			c.device.(gpu.Streamer).CopyLevel(
				gpu.Level{Texture: c.to.texture(), Level: level, Layer: layer}, gpu.Level{Texture: c.from.texture(), Level: level, Layer: layer})
		}
	}
	return nil
}

// setCopyQuad draws one texture to another: the mean of its samples, or for depth the first.
func (b *instantiator) setCopyQuad(n *node, p *pass, from, to *target) {
	material := &quadMaterial{datablock: shading.ResolveQuad()}
	if p.attachments, p.reads = (attachments{color: to}), []*target{from}; from.isDepth() {
		material.datablock = shading.CopyDepthQuad()
	}
	if to.isDepth() {
		p.attachments = attachments{color: b.unseenFor(to), depth: to}
		p.load.depth, material.datablock.Macroblock.Depth.ReadOnly = gpu.DontCare, false
	}
	b.setQuad(n, p, material)
}

// readable returns a texture as a shader of a pass can read it, and adds a pass that
// makes a copy if it must: of samples, unless the shader takes them, and of attached depth.
func (b *instantiator) readable(n *node, reader *pass, as string, source *target, takesSamples bool) *target {
	if !reader.holds(source) && (source.samples == 1 || takesSamples) {
		return source
	}
	everyFrame := reader.numInitial == 0 && !reader.warmUp
	if known := b.copies[source]; known != nil && everyFrame {
		return known
	}
	if !source.isPlain() {
		b.errorf(reader.pos, "%s: the pass draws to %q, and so cannot read it", reader.name, source.name)
	}
	s := source.extent(source.format)
	if s.samples = 1; source.isDepth() {
		s.format = gpu.R32F
	}
	p := reader.helper(fmt.Sprintf("resolve %s of %s", as, reader.name), attachments{})
	b.setCopyQuad(n, p, source, b.addTarget("resolved "+source.name, s))
	p.color.original = source
	if b.add(n, p, script.Collect); everyFrame {
		b.copies[source] = p.color
	}
	return p.color
}

// resolves reports that a pass's store fills the resolve textures of its rtv.
func resolves(planned *script.PlanPass, action script.StoreAction) bool {
	return planned.View != nil && kindOf(planned) != script.GenerateMipmaps && action != script.StoreKeep && action != script.StoreDontCare
}

// addResolves fills an rtv's resolve textures after a pass, unless the next one will at once.
func (b *instantiator) addResolves(n *node, p *pass, planned, next *script.PlanPass) {
	if planned.View == nil {
		return
	}
	again := next != nil && next.View == planned.View && next.NumInitial == planned.NumInitial && next.Kind != script.WarmUp &&
		len(next.Inputs)+len(next.Exposed) == 0
	for i, a := range append(planned.View.Colours[:], planned.View.Depth) {
		action := func(p *script.PlanPass) script.StoreAction {
			if i == script.MaxColours {
				return p.Store.Depth
			}
			return p.Store.Colour
		}
		if a.Resolve.Name == "" || !resolves(planned, action(planned)) || again && resolves(next, action(next)) {
			continue
		}
		from, to := b.textures[planned.View.Textures[a.Texture.Name]], b.textures[planned.View.Textures[a.Resolve.Name]]
		if !from.isPlain() || from == to {
			b.errorf(a.Resolve.Pos, "rtv %q: only a texture without slices or mipmaps can be resolved, and not into itself", planned.View.Name)
		}
		resolve := p.helper(fmt.Sprintf("resolve attachment %d of %s", i, p.name), attachments{})
		b.setCopyQuad(n, resolve, from, b.part(to, a.ResolveLevel, cmp.Or(planned.Layer, a.ResolveLayer), a.Resolve.Pos))
		b.add(n, resolve, script.Collect)
	}
}
