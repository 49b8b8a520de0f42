package opengl

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// backend is a hal.Backend.
type backend struct {
	// The render thread's context.
	*queue
	context   glContext
	serial    *compiler
	clock     *clock
	presenter *presenter // nil with nothing to present to
	// inFlight has the fences of the last batches, oldest first, under limitBatches.
	inFlight [3]uintptr
	// drawing is for shieldDraws.
	drawing sync.Mutex

	// These never change once the device is open, so workers may read them.
	options     Options
	info        hal.Info
	extensions  extensions
	workarounds workaround
	// binariesGrow is false on Mesa, whose binaries hold no machine code.
	binariesGrow bool

	// asides counts the separate contexts that compilers have opened.
	asides atomic.Int32

	// Workers' contexts last until Close, since GLFW destroys windows only on
	// the main thread, and Mesa walks all shared programs as it destroys a context.
	idle struct {
		sync.Mutex
		contexts []glContext
	}
}

func (b *backend) Info() *hal.Info              { return &b.info }
func (b *backend) SerialCompiler() hal.Compiler { return b.serial }

// GL has no pipeline cache.
func (b *backend) LoadCache([]byte)  {}
func (b *backend) SaveCache() []byte { return nil }

func (b *backend) Claim() error {
	if err := b.context.makeCurrent(); err != nil {
		b.context.release() // or Close would delete another context's objects
		return fmt.Errorf("opengl: %w", err)
	}
	return nil
}

func (b *backend) End() error {
	err := b.end()
	if b.workarounds&limitBatches != 0 {
		b.awaitOldBatch()
	}
	b.shield()
	defer b.unshield()
	gl.Flush()
	return err
}

func (b *backend) awaitOldBatch() {
	oldest := b.inFlight[0]
	b.inFlight = [...]uintptr{b.inFlight[1], b.inFlight[2], gl.FenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)}
	if oldest != 0 {
		gl.ClientWaitSync(oldest, 0, uint64(time.Second))
		gl.DeleteSync(oldest)
	}
}

func (b *backend) Finish() error {
	gl.Finish()
	return nil
}

func (b *backend) Present(picture hal.Texture, vsync bool) error {
	return b.presenter.present(picture.(*texture), vsync)
}

// Close empties the context, which may be a host's and live on.
func (b *backend) Close() error {
	err := b.Claim()
	if err == nil {
		b.serial.forgetShaders()
		if b.presenter != nil {
			b.presenter.delete()
		}
		for _, fence := range b.inFlight {
			gl.DeleteSync(fence) // which ignores zero
		}
		b.clock.delete()
		b.deleteUnshared()
		gl.Finish()
	}
	for _, context := range b.idle.contexts {
		context.destroy()
	}
	b.context.destroy()
	return err
}

// worker is a shared context. Its queue is in one batch from Attach to Detach.
type worker struct {
	backend *backend
	context glContext
	// queue is nil unless the worker is attached.
	queue *queue
}

func (b *backend) newWorker() (w worker, err error) {
	b.idle.Lock()
	defer b.idle.Unlock()
	w.backend = b
	if len(b.idle.contexts) > 0 {
		w.context, b.idle.contexts = b.idle.contexts[0], b.idle.contexts[1:]
	} else if w.context, err = b.context.share(); err != nil {
		return w, fmt.Errorf("opengl: making a shared context: %w", err)
	}
	return w, nil
}

func (w *worker) Attach() error {
	if err := w.context.makeCurrent(); err != nil {
		return fmt.Errorf("opengl: attaching a shared context: %w", err)
	}
	w.queue = newQueue(w.backend)
	return w.queue.Begin()
}

func (w *worker) Detach() {
	if w.queue != nil {
		w.queue.deleteUnshared()
		gl.Finish()
		w.context.release()
	}
	idle := &w.backend.idle
	idle.Lock()
	defer idle.Unlock()
	idle.contexts = append(idle.contexts, w.context)
}

// publish calls f, and returns its errors and GL's. Afterwards other contexts may
// use what f made: GL promises that only of completed commands.
func (w *worker) publish(f func() error) error {
	return w.queue.checked(func() {
		w.queue.keep(f())
		gl.Finish()
	})
}
