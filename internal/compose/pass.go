package compose

import (
	"slices"

	"github.com/kiln-render/kiln/compositor"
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
	pos   script.Pos
	attachments
	load     load
	viewport script.Viewport
	stencil  stencil
	// These are what the pass uses besides its attachments. What it only writes, it replaces.
	reads, writes               []*target
	readsBuffers, writesBuffers []*buffer

	work
	custom      compositor.CustomPass
	writesScene bool
	// warmUp marks a pass that builds PSOs and leaves its target alone.
	warmUp  bool
	overlay bool

	// numInitial, unless 0, is how many frames the pass runs for, and runs counts them.
	numInitial, runs int
	// serves, if set, is the pass of the script that the engine added this one for.
	serves *pass

	// live is false if nobody reads the result, and active if this frame leaves it out.
	live, active bool
	// beforeSnapshot says that a one-shot pass of this frame may keep the result.
	beforeSnapshot bool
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

// sceneWork is the work of a pass that draws items from one view. Its methods run on any thread.
type sceneWork interface {
	work
	cull(parallel scene.Parallel)
	sort()
	record(parallel scene.Parallel)
}

// standalone is work that runs outside the device's passes, in place of upload and draw.
type standalone interface {
	run() error
}

// idler is work that can find, once prepared, that this frame does not need it.
type idler interface {
	idle() bool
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

// standsAlone reports that the pass shares no pass of the device.
func (p *pass) standsAlone() bool {
	_, alone := p.work.(standalone)
	return alone || p.warmUp || p.custom != nil
}

// shader returns the one shader of a pass that draws no items, or nil.
func (p *pass) shader() *quadPass {
	if w, ok := p.work.(interface{ shader() *quadPass }); ok {
		return w.shader()
	}
	return nil
}

// usesDepth reports that the pass's work tests or writes its depth or stencil.
func (p *pass) usesDepth() bool {
	if q := p.shader(); q != nil {
		return p.stencil != stencil{} || q.material.checksDepth() || !q.material.datablock.Macroblock.Depth.ReadOnly
	}
	return p.queuePass() != nil || p.usesDevice()
}

// changes reports that the pass may write to a texture.
func (p *pass) changes(t *target) bool {
	if p.depth.whole() == t {
		return p.usesDepth() || p.load.depth != gpu.Keep
	}
	return p.holds(t) || slices.Contains(p.writes, t)
}

// queuePass returns the bindings of a pass that draws items, or nil.
func (p *pass) queuePass() *renderqueue.Pass {
	if w, ok := p.work.(interface{ items() *renderqueue.Pass }); ok {
		return w.items()
	}
	return nil
}

// due reports that the next frame will prepare the pass.
func (p *pass) due() bool {
	if p.serves != nil && p.numInitial > 0 {
		return p.live && p.serves.due()
	}
	return p.live && (p.numInitial == 0 || p.runs < p.numInitial)
}

// mayRest reports that some frames leave the pass out, and count on what it drew before.
func (p *pass) mayRest() bool {
	_, cached := p.work.(*shadowPass)
	return cached || p.numInitial > 0
}

// takesSnapshot reports a one-shot pass that reads what other passes drew.
func (p *pass) takesSnapshot() bool {
	return p.numInitial > 0 && (p.queuePass() == nil && !p.warmUp && len(p.reads) > 0 || p.usesDevice())
}

// policy returns what the pass does about pending PSOs.
func (p *pass) policy(own script.Policy, renderers renderqueue.Policy) renderqueue.Policy {
	if p.numInitial > 0 || p.beforeSnapshot || p.warmUp {
		return renderqueue.Wait // what it left out would stay out
	}
	return policyOf(own, renderers)
}

func policyOf(own script.Policy, renderers renderqueue.Policy) renderqueue.Policy {
	switch own {
	case script.PolicyWait:
		return renderqueue.Wait
	case script.PolicySkip:
		return renderqueue.Skip
	case script.PolicyFallback:
		return renderqueue.Fallback
	default:
		return renderers
	}
}
