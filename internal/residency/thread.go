package residency

import (
	"runtime"
	"sync"

	"github.com/kiln-render/kiln/gpu"
)

// attachable is a device's context for another thread.
type attachable interface {
	Attach() error
	Detach()
}

// thread runs tasks with such a context. It starts when it is first asked for.
type thread[C attachable] struct {
	// open is nil where the device has no context to offer, and once it has been tried.
	open       func() (C, error)
	tasks      chan func(C)
	quit, gone chan struct{}
}

// start reports whether there is a thread.
func (t *thread[C]) start() bool {
	if t.open != nil {
		if context, err := t.open(); err == nil {
			t.tasks, t.quit, t.gone = make(chan func(C)), make(chan struct{}), make(chan struct{})
			go t.serve(context)
		}
		t.open = nil
	}
	return t.tasks != nil
}

func (t *thread[C]) serve(context C) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(t.gone)
	defer context.Detach()
	if context.Attach() != nil {
		return
	}
	for {
		select {
		case task := <-t.tasks:
			task(context)
		case <-t.quit:
			return
		}
	}
}

// run has the thread do a task, and waits for it. It reports false if the thread
// could not attach, or has been stopped. Any goroutine may call it, after start.
func (t *thread[C]) run(task func(C)) bool {
	done := make(chan struct{})
	select {
	case t.tasks <- func(context C) { task(context); close(done) }:
		<-done
		return true
	case <-t.gone:
		return false
	}
}

// stop returns once no task is running or will run.
func (t *thread[C]) stop() {
	if t.quit != nil {
		close(t.quit)
		<-t.gone
	}
}

// uploader makes textures and buffers beside the render thread.
type uploader struct {
	thread[gpu.Uploader]
	// orphans were made for an upload that was cancelled. Only the render thread may release them.
	mu      sync.Mutex
	orphans []resource
}

type resource interface{ Release() }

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
