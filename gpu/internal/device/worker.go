package device

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/internal/thread"
)

// worker is a compiler's or an uploader's tie to its thread.
type worker struct {
	device *Device
	// tie is nil for the serial compiler.
	tie hal.Worker
	// thread is set before attached.
	thread   thread.ID
	attached atomic.Bool
}

// workers are those that have been made and not detached.
type workers struct {
	mutex sync.Mutex
	// started is true from the start of Attach.
	started map[*worker]bool
}

func (all *workers) add(w *worker) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if all.started == nil {
		all.started = map[*worker]bool{}
	}
	all.started[w] = false
}

// start reports whether w is new. From then on the device does not close under it.
func (all *workers) start(w *worker) (fresh, known bool) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	started, known := all.started[w]
	if known {
		all.started[w] = true
	}
	return known && !started, known
}

func (all *workers) remove(w *worker) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	delete(all.started, w)
}

// close detaches the workers that never started, and counts the others.
func (all *workers) close() int {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for w, started := range all.started {
		if !started {
			w.tie.Detach()
			delete(all.started, w)
		}
	}
	return len(all.started)
}

func (w *worker) Attach() error {
	if w.tie == nil {
		return nil
	}
	if fresh, _ := w.device.workers.start(w); !fresh {
		return errors.New("gpu: a compiler or uploader can be attached only once, and before Close")
	}
	if err := w.tie.Attach(); err != nil {
		return err
	}
	w.thread = thread.Current()
	w.attached.Store(true)
	return nil
}

// detach calls cleanUp while the worker can still use the driver.
func (w *worker) detach(cleanUp func()) {
	if _, known := w.device.workers.start(w); !known {
		return
	}
	defer w.device.workers.remove(w)
	if w.attached.Swap(false) {
		cleanUp()
	}
	w.tie.Detach()
}

func (w *worker) usable() error {
	if !w.attached.Load() || !w.device.isOn(w.thread) {
		return errors.New("gpu: a compiler or uploader works only on the thread that it is attached to")
	}
	return nil
}

type uploader struct {
	worker
	inner hal.Uploader
}

// NewUploader implements gpu.Streamer.
func (d *Device) NewUploader() (gpu.Uploader, error) {
	if err := d.claim(); err != nil {
		return nil, err
	}
	if d.info.NoUploaders != "" {
		return nil, errors.New("gpu: " + d.info.NoUploaders)
	}
	inner, err := d.backend.NewUploader()
	if err != nil {
		return nil, err
	}
	u := &uploader{worker: worker{device: d, tie: inner}, inner: inner}
	d.workers.add(&u.worker)
	return u, nil
}

func (u *uploader) Detach() { u.detach(func() {}) }

func (u *uploader) NewBuffer(kind gpu.BufferKind, data []byte) (gpu.Buffer, error) {
	if err := u.usable(); err != nil {
		return nil, err
	}
	return u.device.newBuffer(kind, len(data), func(desc hal.BufferDesc) (hal.Buffer, error) { return u.inner.NewBuffer(desc, data) })
}

func (u *uploader) NewTexture(desc gpu.TextureDesc, levels [][]byte) (gpu.Texture, error) {
	if err := u.usable(); err != nil {
		return nil, err
	}
	return u.device.newTexture(desc, func(desc gpu.TextureDesc) (hal.Texture, error) {
		switch {
		case desc.Target || desc.Storage || desc.Format.Info().Stencil:
			return nil, errors.New("an uploader makes no targets and no storage")
		case len(levels) > desc.Levels:
			return nil, fmt.Errorf("it has %d levels, and got %d", desc.Levels, len(levels))
		}
		for level, texels := range levels {
			if size := hal.LevelBytes(desc, level); len(texels) > 0 && len(texels) != size {
				return nil, fmt.Errorf("level %d has %d bytes, and got %d", level, size, len(texels))
			}
		}
		return u.inner.NewTexture(desc, levels)
	})
}
