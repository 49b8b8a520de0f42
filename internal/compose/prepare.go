package compose

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kiln-render/kiln/execgraph"
)

// sync catches up with the scenes.
func (c *Compositor) sync() error {
	limit := c.Device.Caps().MaxTextureSize
	if w, h := c.frame.Width, c.frame.Height; min(w, h) < 1 || max(w, h) > limit {
		return fmt.Errorf("the picture is %dx%d, and each side must be from 1 to %d on this device", w, h, limit)
	}
	c.Resources.Prepare(c.frame.Frame)
	return errors.Join(c.stage.Sync(), c.overlay.Sync())
}

// preparePasses settles which passes this frame runs, and hashes them.
func (c *Compositor) preparePasses(in *instance) error {
	if err := c.sync(); err != nil {
		return err
	}
	c.deferred = !in.resize(size{c.frame.Width, c.frame.Height}, !c.mayDefer(c.frame.Policy))
	if err := in.allocate(); err != nil {
		return err
	}
	in.collected = Collection{}
	c.expose(in)

	// A one-shot pass keeps what it is shown, so the passes before it must be complete too.
	lastSnapshot := -1
	for _, p := range in.passes {
		if p.due() && p.takesSnapshot() {
			lastSnapshot = p.index
		}
	}
	for _, p := range in.passes {
		p.beforeSnapshot = p.index < lastSnapshot
		if p.active = p.due(); !p.active {
			continue
		}
		if err := p.prepare(&c.frame); err != nil {
			return err
		}
		if w, ok := p.work.(idler); ok && w.idle() {
			p.active = false
		}
	}
	return c.prepareNext()
}

// allocate gives memory to the targets that need their own, and takes it from the rest.
func (in *instance) allocate() error {
	for _, t := range in.targets {
		if !t.used || t.alias != nil {
			t.release()
			continue
		}
		blanked, err := t.allocate(in.compositor.tiers)
		if err != nil {
			return err
		}
		if blanked {
			in.rerun(func(p *pass) bool { return p.either().whole() == t || p.changes(t) && !t.private })
		}
	}
	for _, b := range in.buffers {
		if !b.used {
			b.release()
			continue
		}
		blanked, err := b.allocate(in.compositor.tiers.Residency)
		if err != nil {
			return err
		}
		if blanked {
			in.rerun(func(p *pass) bool { return slices.Contains(p.writesBuffers, b) })
		}
	}
	return nil
}

// rerun has one-shot passes draw again what has been lost.
func (in *instance) rerun(drew func(*pass) bool) {
	for _, p := range in.passes {
		if drew(p) {
			p.runs = 0
		}
	}
}

// publish gives the ports their values, for users' nodes.
func (in *instance) publish(scope execgraph.Scope) {
	for _, t := range in.targets {
		t.port.Set(scope, t.texture())
	}
	for _, b := range in.buffers {
		b.port.Set(scope, b.memory.Buffer)
	}
}
