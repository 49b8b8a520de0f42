package vulkan

import (
	"errors"
	"time"

	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// backend is the render thread's queue, with its window.
type backend struct {
	*queue
	info      hal.Info
	swapchain swapchain
	clock     *clock
}

func (b *backend) Info() *hal.Info { return &b.info }

// Claim has no thread to prepare.
func (b *backend) Claim() error { return nil }

func (b *backend) Begin() error { return b.beginBatch() }

func (b *backend) EndPass() {
	several := b.targets.colorCount > 1
	b.queue.EndPass()
	if several && b.adapter.priming == hal.PrimeThroughMesa {
		// Lavapipe 26 keeps the other targets' blending until the batch ends, and
		// compiles every later pipeline again for it.
		b.fail(b.flush())
	}
	if b.adapter.compilesOnQueue {
		b.lastDrawn.Store(int64(time.Since(b.opened)))
	}
}

func (b *backend) End() error {
	b.fail(b.submitBatch(0, 0))
	b.fail(b.adapter.validation.take())
	return b.takeError()
}

func (b *backend) Finish() error { return b.waitForAll() }

func (b *backend) SerialCompiler() hal.Compiler { return &compiler{frames: b.queue, serial: true} }

func (b *backend) NewCompiler() (hal.Compiler, error) { return &compiler{frames: b.queue}, nil }

func (b *backend) NewUploader() (hal.Uploader, error) { return &uploader{frames: b.queue}, nil }

func (b *backend) LoadCache(data []byte) { b.caches.merge(data) }

func (b *backend) SaveCache() []byte { return b.caches.export() }

func (b *backend) Close() error {
	_ = b.port.idle(b.api) // closeDevice meets any error again.
	b.swapchain.destroy(b.api)
	b.clock.destroy()
	return errors.Join(b.closeDevice(), b.adapter.close())
}
