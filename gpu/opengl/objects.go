package opengl

import (
	"sync"

	"github.com/kiln-render/kiln/gpu"
)

// object is a buffer, texture, program or pipeline.
type object interface {
	// counter picks the object's own kind.
	counter(*gpu.Resident) *int
	// delete needs a current context.
	delete()
}

// objects tracks what a device has handed out. Release may come from a thread
// with no context, so the render thread deletes released objects later.
type objects struct {
	mutex    sync.Mutex
	live     map[object]struct{}
	released []object
	counts   gpu.Resident
}

func (o *objects) add(made object) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.live == nil {
		o.live = map[object]struct{}{}
	}
	o.live[made] = struct{}{}
	*made.counter(&o.counts)++
}

// release does nothing the second time.
func (o *objects) release(done object) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if _, live := o.live[done]; live {
		delete(o.live, done)
		o.released = append(o.released, done)
		*done.counter(&o.counts)--
	}
}

func (o *objects) releaseAll() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for done := range o.live {
		o.released = append(o.released, done)
	}
	o.live, o.counts = nil, gpu.Resident{}
}

// sweep deletes the released objects. GL keeps their memory for as long as
// earlier commands need it.
func (o *objects) sweep() {
	o.mutex.Lock()
	released := o.released
	o.released = nil
	o.mutex.Unlock()
	for _, done := range released {
		done.delete()
	}
}

func (o *objects) resident() gpu.Resident {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.counts
}
