package opengl

import (
	"errors"
	"fmt"

	"github.com/go-gl/gl/v4.1-core/gl"
)

// openAside returns an attached worker whose context is on another instance of
// the driver, so that it shares no object, lock or queue with the frames.
func (b *backend) openAside() (*worker, error) {
	context, err := newSeparateContext(int(b.asides.Add(1)))
	if err != nil {
		return nil, err
	}
	w := &worker{backend: b, context: context}
	if err = context.makeCurrent(); err == nil {
		if caps := &b.info.Caps; getString(gl.RENDERER) != caps.Device || getString(gl.VERSION) != caps.Driver {
			err = errors.New("it has another driver")
		} else {
			err = w.Attach()
		}
	}
	if err != nil {
		context.destroy()
		return nil, err
	}
	return w, nil
}

// stepAside calls f with the compiler's aside current, and reports whether it has one.
func (c *compiler) stepAside(f func()) (stepped bool, err error) {
	if !c.primesAside {
		return false, nil
	}
	// A thread cannot have an EGL context while it has a GLX one.
	c.context.release()
	if c.aside == nil {
		if c.aside, err = c.backend.openAside(); err != nil {
			c.backend.options.Logger.Warn("a worker cannot have a driver of its own, so frames may wait for it", "cause", err)
			c.primesAside = false
			return false, c.context.makeCurrent()
		}
	}
	if err = c.aside.context.makeCurrent(); err == nil {
		f()
		c.aside.context.release()
	}
	if err = errors.Join(err, c.context.makeCurrent()); err != nil {
		return true, fmt.Errorf("opengl: switching contexts: %w", err)
	}
	return true, nil
}

// DropStandIns also closes the aside. Its errors would change nothing.
func (c *compiler) DropStandIns(destroy func()) {
	if c.aside == nil {
		destroy()
		return
	}
	_, _ = c.stepAside(destroy)
	c.aside.context.destroy()
}
