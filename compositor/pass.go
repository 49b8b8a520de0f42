package compositor

import (
	"github.com/kiln-render/kiln/compositor/script"
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/renderqueue"
	"github.com/kiln-render/kiln/scene"
)

// pass is one operation on a target.
type pass struct {
	name string
	// index is the place in the instance's passes.
	index int
	attachments
	reads                      []*target
	load                       load
	discardColor, discardDepth bool

	work
	custom CustomPass
	// warmUp marks a pass that builds PSOs and leaves its target alone.
	warmUp  bool
	overlay bool

	// numInitial, unless 0, is how many frames the pass runs for, and runs counts them.
	numInitial, runs int
	// live is false if nobody reads the result, and active if this frame leaves it out.
	live, active bool
}

// work is what a kind of pass does, in the order that a frame calls for it.
type work interface {
	prepare(frame *Frame) error
	// resolve asks for PSOs, and never waits.
	resolve()
	gate() error
	// upload stands outside the device's pass, and draw inside it.
	upload() error
	draw(c *canvas) error

	// collect visits every PSO that the pass could need. It follows prepare.
	collect(cover coverage, visit func(renderqueue.Use))
	release()
}

// sceneWork is the work of a pass that draws items. Its methods run on any thread.
type sceneWork interface {
	work
	cull(parallel scene.Parallel)
	sort()
	record(parallel scene.Parallel)
	items() *renderqueue.Pass
}

// noWork is a pass that only loads its target.
type noWork struct{}

func (noWork) prepare(*Frame) error                    { return nil }
func (noWork) resolve()                                {}
func (noWork) gate() error                             { return nil }
func (noWork) upload() error                           { return nil }
func (noWork) draw(*canvas) error                      { return nil }
func (noWork) collect(coverage, func(renderqueue.Use)) {}
func (noWork) release()                                {}

func (p *pass) onlyLoads() bool { return p.work == noWork{} && p.custom == nil }

// queuePass returns the bindings of a pass that draws items, or nil.
func (p *pass) queuePass() *renderqueue.Pass {
	if w, ok := p.work.(sceneWork); ok {
		return w.items()
	}
	return nil
}

// policy returns what the pass does about pending PSOs.
func (p *pass) policy(frame *Frame, own script.Policy) renderqueue.Policy {
	switch {
	case p.numInitial > 0 || p.overlay || p.warmUp || own == script.PolicyWait:
		return renderqueue.Wait // what it left out would stay out
	case own == script.PolicySkip:
		return renderqueue.Skip
	case own == script.PolicyFallback:
		return renderqueue.Fallback
	default:
		return frame.Policy
	}
}

// load says what a pass finds in its attachments.
type load struct {
	color, depth gpu.Load
	clearColor   [4]float32
	clearDepth   float32
}

func loadOf(declared script.Load) load {
	actions := map[script.LoadAction]gpu.Load{script.LoadClear: gpu.Clear, script.LoadDontCare: gpu.DontCare}
	l := load{color: actions[declared.Colour], depth: actions[declared.Depth]}
	l.clearColor, l.clearDepth = declared.ClearValues()
	return l
}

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

// canvas is a pass of the device, which several of the compositor's may share.
type canvas struct {
	resources *renderqueue.Resources
	device    gpu.Device
	attachments
	pass gpu.Pass
	// discardColor and discardDepth apply when the last stretch of the pass ends.
	discardColor, discardDepth bool
}

// begin starts drawing. A pass that will be interrupted must store everything.
func (c *canvas) begin(l load, interrupted bool) {
	c.pass.Color, c.pass.Depth = c.color.texture(), c.depth.texture()
	c.pass.LoadColor, c.pass.LoadDepth = l.color, l.depth
	c.pass.ClearColor, c.pass.ClearDepth = l.clearColor, l.clearDepth
	c.pass.DiscardColor, c.pass.DiscardDepth = c.discardColor && !interrupted, c.discardDepth && !interrupted
	c.resources.BeginPass(&c.pass)
}

// batch is a run of passes on one target that share a pass of the device.
type batch struct {
	passes []*pass
	canvas canvas
}

func (b *batch) first() *pass { return b.passes[0] }
func (b *batch) last() *pass  { return b.passes[len(b.passes)-1] }

// accepts reports whether next can join the batch: after clears whatever its
// load, and otherwise only if it loads what is there.
func (b *batch) accepts(next *pass) bool {
	last := b.last()
	if next.attachments != last.attachments || next.numInitial != last.numInitial ||
		next.warmUp || last.warmUp || next.custom != nil || last.custom != nil {
		return false
	}
	for _, p := range b.passes {
		if !p.onlyLoads() {
			return next.load.color == gpu.Keep && next.load.depth == gpu.Keep
		}
	}
	return true
}

func (b *batch) load() (l load) {
	for _, p := range b.passes {
		l = l.then(p.load)
	}
	return l
}

func (b *batch) execute(c *Compositor) error {
	first, last := b.first(), b.last()
	if !first.active {
		return nil
	}
	if !first.warmUp {
		if err := b.draw(c); err != nil {
			return err
		}
	}
	if last.custom != nil {
		size := last.color.desc
		if err := last.custom(c.Device, last.color.texture(), last.depth.texture(), size.Width, size.Height); err != nil {
			return err
		}
	}
	for _, p := range b.passes {
		p.runs++
	}
	return nil
}

func (b *batch) draw(c *Compositor) error {
	last := b.last()
	b.canvas = canvas{
		resources: c.Resources, device: c.Device, attachments: last.attachments,
		discardColor: last.discardColor && last.custom == nil, discardDepth: last.discardDepth && last.custom == nil,
		pass: gpu.Pass{Reads: b.canvas.pass.Reads[:0]},
	}
	interrupted := false
	for _, p := range b.passes {
		if err := p.upload(); err != nil {
			return err
		}
		for _, t := range p.reads {
			b.canvas.pass.Reads = append(b.canvas.pass.Reads, t.texture())
		}
		if s, ok := p.work.(*scenePass); ok && s.refracts {
			interrupted = true
		}
	}
	if interrupted && len(b.passes) > 1 {
		// More than one stretch may follow, so none may be the one that discards.
		b.canvas.discardColor, b.canvas.discardDepth = false, false
	}

	b.canvas.begin(b.load(), interrupted)
	defer c.Device.EndPass()
	for _, p := range b.passes {
		if err := p.draw(&b.canvas); err != nil {
			return err
		}
	}
	return nil
}
