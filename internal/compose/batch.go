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
	// discardColor and discardDepth say that nothing reads the result.
	discardColor, discardDepth bool
	canvas                     canvas
}

func (b *batch) first() *pass { return b.passes[0] }

// accepts reports whether next can join the batch: after clears whatever its
// load, and otherwise only if it loads what is there.
func (b *batch) accepts(next *pass) bool {
	first := b.first()
	if next.attachments != first.attachments || next.numInitial != first.numInitial ||
		next.warmUp || first.warmUp || next.custom != nil || first.custom != nil {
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
	if !first.warmUp && (first.custom == nil || !first.load.keepsAll()) {
		if err := b.draw(c); err != nil {
			return err
		}
	}
	if first.custom != nil {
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
	for _, p := range b.passes {
		if err := p.upload(); err != nil {
			return err
		}
		for _, t := range p.reads {
			b.canvas.reads(t.texture())
		}
		if s, ok := p.work.(*scenePass); ok && s.refracts {
			b.canvas.pauses++
		}
	}

	b.canvas.begin(b.load())
	defer c.Device.EndPass()
	for _, p := range b.passes {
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
	pauses int
}

func (c *canvas) begin(l load) {
	to, last := c.batch.first().attachments, c.pauses == 0
	c.pass.Name = c.batch.passes[len(c.batch.passes)-1].name
	c.pass.Color, c.pass.Depth = to.color.texture(), to.depth.texture()
	c.pass.LoadColor, c.pass.LoadDepth = l.color, l.depth
	c.pass.ClearColor, c.pass.ClearDepth = l.clearColor, to.depth.stored(l.clearDepth)
	c.pass.DiscardColor, c.pass.DiscardDepth = last && c.batch.discardColor, last && c.batch.discardDepth
	c.resources.BeginPass(&c.pass)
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

// load says what a pass finds in its attachments.
type load struct {
	color, depth gpu.Load
	clearColor   [4]float32
	clearDepth   float32
}

// loadOf takes dont_care for load, so that a pass which leaves some pixels alone
// shows the same on every device. Quads that replace every pixel load nothing anyway.
func loadOf(declared script.Load) load {
	var l load
	if declared.Colour == script.LoadClear {
		l.color = gpu.Clear
	}
	if declared.Depth == script.LoadClear {
		l.depth = gpu.Clear
	}
	l.clearColor, l.clearDepth = declared.ClearValues()
	return l
}

func (l load) keepsAll() bool { return l.color == gpu.Keep && l.depth == gpu.Keep }

// then returns the load that has the effect of l followed by next.
func (l load) then(next load) load {
	if next.color != gpu.Keep {
		l.color, l.clearColor = next.color, next.clearColor
	}
	if next.depth != gpu.Keep {
		l.depth, l.clearDepth = next.depth, next.clearDepth
	}
	return l
}
