package opengl

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
	"github.com/kiln-render/kiln/internal/thread"
)

var (
	errWrongThread = errors.New("opengl: the device belongs to the goroutine that opened it, and this is another")
	errClosed      = errors.New("opengl: the device is closed")
	errNoBatch     = errors.New("opengl: this call belongs between Begin and End")
)

type device struct {
	// The render thread's context.
	*encoder
	context glContext
	thread  thread.ID
	closed  bool

	// These never change once the device is open, so workers may read them.
	options       Options
	caps          gpu.Caps
	features      features
	workarounds   workaround
	binaryFormats []int32

	objects   objects
	ledger    mesa.Ledger
	serial    *compiler
	presenter *presenter // nil with nothing to present to

	// Workers' contexts last until Close, since GLFW destroys windows only on
	// the main thread, and Mesa walks all shared programs as it destroys a context.
	workers struct {
		sync.Mutex
		idle []glContext
		lent int
	}
}

func (d *device) Caps() *gpu.Caps              { return &d.caps }
func (d *device) SerialCompiler() gpu.Compiler { return d.serial }
func (d *device) Resident() gpu.Resident       { return d.objects.resident() }

// claim makes the device's context current, for a caller that may use it.
func (d *device) claim() error {
	switch {
	case thread.Current() != d.thread:
		return errWrongThread
	case d.closed:
		return errClosed
	}
	if err := d.context.makeCurrent(); err != nil {
		return fmt.Errorf("opengl: %w", err)
	}
	return nil
}

func (d *device) Begin() error {
	if err := d.claim(); err != nil {
		return err
	}
	if d.inBatch {
		return errors.New("opengl: Begin again before End")
	}
	if err := d.begin(); err != nil {
		return err
	}
	d.sweep()
	return nil
}

func (d *device) End() error {
	if thread.Current() != d.thread {
		return errWrongThread
	}
	if !d.inBatch {
		return errors.New("opengl: End without Begin")
	}
	d.sweep()
	err := d.end()
	gl.Flush()
	return err
}

func (d *device) Finish() error {
	if err := d.claim(); err != nil {
		return err
	}
	gl.Finish()
	return nil
}

func (d *device) Present(picture gpu.Texture, vsync bool) error {
	if d.presenter == nil {
		return nil
	}
	if err := d.claim(); err != nil {
		return err
	}
	if d.inBatch {
		return errors.New("opengl: Present before End")
	}
	return d.presenter.present(picture, vsync)
}

func (d *device) NewBuffer(_ gpu.BufferKind, size int) (gpu.Buffer, error) {
	if !d.inBatch {
		return nil, errNoBatch
	}
	d.sweep()
	b, err := d.newBuffer(size)
	if err != nil {
		return nil, err
	}
	d.objects.add(b)
	return b, nil
}

func (d *device) NewTexture(desc gpu.TextureDesc) (gpu.Texture, error) {
	if !d.inBatch {
		return nil, errNoBatch
	}
	d.sweep()
	t, err := d.newTexture(desc)
	if err != nil {
		return nil, err
	}
	d.objects.add(t)
	return t, nil
}

// sweep deletes the objects that have been released, unless a pass may be using them.
func (d *device) sweep() {
	if !d.inPass {
		d.objects.sweep()
	}
}

func (d *device) NewCompiler() (gpu.Compiler, error) {
	if err := d.claim(); err != nil {
		return nil, err
	}
	if !d.caps.SupportsMultithreadedShaderCompilation {
		return nil, fmt.Errorf("opengl: %s", d.caps.SerialReason)
	}
	d.workers.Lock()
	defer d.workers.Unlock()
	if len(d.workers.idle) == 0 {
		context, err := d.context.share()
		if err != nil {
			return nil, fmt.Errorf("opengl: making a shared context: %w", err)
		}
		d.workers.idle = append(d.workers.idle, context)
	}
	context := d.workers.idle[0]
	d.workers.idle = d.workers.idle[1:]
	d.workers.lent++
	return &compiler{device: d, context: context}, nil
}

func (d *device) takeBack(context glContext) {
	d.workers.Lock()
	defer d.workers.Unlock()
	d.workers.idle = append(d.workers.idle, context)
	d.workers.lent--
}

func (d *device) Close() error {
	err := d.claim()
	switch {
	case d.closed:
		return nil
	case errors.Is(err, errWrongThread):
		return err
	}
	defer runtime.UnlockOSThread()
	d.closed = true

	d.workers.Lock()
	defer d.workers.Unlock()
	if d.workers.lent > 0 {
		// One may be stuck in the driver, and would crash if its objects went away.
		return fmt.Errorf("opengl: %d compilers were not detached, so the device's memory is not freed", d.workers.lent)
	}
	if err == nil {
		d.deleteAll()
	}
	if d.workarounds&awaitMesaCache != 0 {
		// A Go program exits without running C's exit handlers, and the next run wants this code.
		mesa.AwaitCacheWrites()
	}
	for _, context := range d.workers.idle {
		context.destroy()
	}
	d.context.destroy()
	return err
}

// deleteAll empties the context, which may be a host's and live on.
func (d *device) deleteAll() {
	if d.inBatch {
		_ = d.end() // nobody is left to draw the batch
	}
	d.objects.releaseAll()
	d.objects.sweep()
	d.serial.primer.delete()
	if d.presenter != nil {
		d.presenter.delete()
	}
	d.deleteUnshared()
	gl.Finish()
}
