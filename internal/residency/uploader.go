package residency

import (
	"runtime"
	"sync"

	"github.com/kiln-render/kiln/gpu"
)

// uploader is a thread that makes textures and buffers beside the render thread.
type uploader struct {
	tried      bool
	tasks      chan func(gpu.Uploader)
	quit, gone chan struct{}

	// orphans were made for an upload that was cancelled. Only the render thread may release them.
	mu      sync.Mutex
	orphans []resource
}

type resource interface{ Release() }

// start reports whether the driver has such a thread to offer.
func (u *uploader) start(device gpu.Device) bool {
	if !u.tried && gpu.FeaturesOf(device).Has(gpu.Streaming) {
		if context, err := device.(gpu.Streamer).NewUploader(); err == nil {
			u.tasks, u.quit, u.gone = make(chan func(gpu.Uploader)), make(chan struct{}), make(chan struct{})
			go u.serve(context)
		}
	}
	u.tried = true
	return u.tasks != nil
}

func (u *uploader) serve(context gpu.Uploader) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(u.gone)
	defer context.Detach()
	if context.Attach() != nil {
		return
	}
	for {
		select {
		case task := <-u.tasks:
			task(context)
		case <-u.quit:
			return
		}
	}
}

// run has the thread do a task, and waits for it. It reports false if the thread
// could not attach, or has been stopped. Any goroutine may call it, after start.
func (u *uploader) run(task func(gpu.Uploader)) bool {
	done := make(chan struct{})
	select {
	case u.tasks <- func(context gpu.Uploader) { task(context); close(done) }:
		<-done
		return true
	case <-u.gone:
		return false
	}
}

// stop returns once no task is running or will run.
func (u *uploader) stop() {
	if u.quit != nil {
		close(u.quit)
		<-u.gone
	}
	u.releaseOrphans()
}

func (u *uploader) orphan(r resource) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.orphans = append(u.orphans, r)
}

func (u *uploader) releaseOrphans() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, r := range u.orphans {
		r.Release()
	}
	u.orphans = nil
}
