package compose

import (
	"slices"

	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/renderqueue"
)

// batch is a run of passes on one target that share a pass of the device.
type batch struct {
	passes []*pass
	// unread marks the results that nothing reads.
	unread portSet
	canvas canvas
}

func (b *batch) first() *pass { return b.passes[0] }

// accepts reports whether next can join the batch: after clears whatever its
// load, and otherwise only if it loads what is there.
func (b *batch) accepts(next *pass) bool {
	first := b.first()
	if next.attachments != first.attachments || next.numInitial != first.numInitial ||
		next.standsAlone() || first.standsAlone() ||
		slices.ContainsFunc(b.passes, func(p *pass) bool { return !p.stencil.agrees(next.stencil) }) {
		return false
	}
	return next.load.keepsAll() || !slices.ContainsFunc(b.passes, func(p *pass) bool { return !p.onlyLoads() })
}

func (b *batch) load() (l load) {
	for _, p := range b.passes {
		l = l.then(p.load)
	}
	return l
}

func (b *batch) execute(c *Compositor) error {
	first := b.first()
	if !first.active {
		return nil
	}
	if alone, ok := first.work.(standalone); ok {
		if err := alone.run(); err != nil {
			return err
		}
	} else if !first.warmUp && (first.custom == nil || !first.load.keepsAll()) {
		if err := b.draw(c); err != nil {
			return err
		}
	}
	if first.usesDevice() {
		size := first.color.desc
		if err := first.custom(c.Device, first.color.texture(), first.depth.texture(), size.Width, size.Height); err != nil {
			return err
		}
	}
	for _, p := range b.passes {
		p.runs++
	}
	return nil
}

func (b *batch) draw(c *Compositor) error {
	b.canvas = canvas{resources: c.Resources, device: c.Device, batch: b, pass: gpu.Pass{Reads: b.canvas.pass.Reads[:0]}}
	clear(c.tiers.Targets)
	for _, p := range b.passes {
		if err := p.upload(); err != nil {
			return err
		}
		for _, t := range p.reads {
			if b.canvas.reads(t.texture()); t.external != nil {
				c.tiers.Targets[t.external] = t.texture()
			}
		}
		b.canvas.pass.StencilReference |= p.stencil.reference // they agree
		if s, ok := p.work.(*scenePass); ok {
			b.canvas.pauses += s.pauses()
		}
	}

	b.canvas.begin(b.load())
	defer c.Device.EndPass()
	for _, p := range b.passes {
		b.canvas.limit(p.viewport)
		if err := p.draw(&b.canvas); err != nil {
			return err
		}
	}
	return nil
}

// canvas is a batch's pass of the device.
type canvas struct {
	resources *renderqueue.Resources
	device    gpu.Device
	batch     *batch
	pass      gpu.Pass
	// pauses counts those still to come. Only after the last may a result be discarded.
	pauses   int
	viewport script.Viewport
}

func (c *canvas) begin(l load) {
	to, last := c.batch.first().attachments, c.pauses == 0
	c.pass.Name = c.batch.passes[len(c.batch.passes)-1].name
	l.begin(&c.pass, to)
	discards := func(t *target) bool { return last && t != nil && c.batch.unread[t.whole().port] }
	c.pass.DiscardColor, c.pass.DiscardDepth, c.pass.DiscardStencil = discards(to.color), discards(to.depth), discards(to.depth)
	for i, t := range to.more {
		c.pass.MoreColors[i].Discard = discards(t)
	}
	c.resources.BeginPass(&c.pass)
	viewport := c.viewport
	c.viewport = script.Viewport{}
	c.limit(viewport)
}

// limit sets the viewport, which outlasts a pause.
func (c *canvas) limit(viewport script.Viewport) {
	if viewport != c.viewport {
		area := c.batch.first().either().area(viewport)
		c.device.SetViewport(area.Min.X, area.Min.Y, area.Dx(), area.Dy())
		c.viewport = viewport
	}
}

// pause ends the device's pass, for work that stands outside passes. Resume follows it.
func (c *canvas) pause() {
	c.device.EndPass()
	c.pauses--
}

func (c *canvas) resume() { c.begin(load{}) }

// reads tells the device, from the next begin on, that draws sample a target.
func (c *canvas) reads(t gpu.Texture) {
	if t != nil && !slices.Contains(c.pass.Reads, t) {
		c.pass.Reads = append(c.pass.Reads, t)
	}
}
