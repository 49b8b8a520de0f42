package device

import (
	"sync"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
)

// object is what buffers, textures, programs and pipelines have in common.
type object struct {
	device   *Device
	released atomic.Bool
	destroy  func()

	// The rest is guarded by objects.mutex.
	count *int
	// holds counts the caller, until Release, and the objects whose parent this is.
	holds  int
	parent *object
}

// Release does nothing the second time.
func (o *object) Release() { o.device.objects.release(o) }

func (o *object) liveOn(d *Device) bool { return o.device == d && !o.released.Load() }

// objects tracks what a device has handed out. Release may come from any
// thread, or inside a pass, so the render thread destroys objects later.
type objects struct {
	mutex   sync.Mutex
	live    map[*object]struct{}
	garbage []*object
	counts  gpu.Resident
}

// track makes o one of the device's live objects. A parent outlives it.
func (d *Device) track(o *object, count *int, parent *object, destroy func()) {
	all := &d.objects
	all.mutex.Lock()
	defer all.mutex.Unlock()
	o.device, o.count, o.parent, o.destroy, o.holds = d, count, parent, destroy, 1
	if parent != nil {
		parent.holds++
	}
	if all.live == nil {
		all.live = map[*object]struct{}{}
	}
	all.live[o] = struct{}{}
	*count++
}

func (all *objects) release(o *object) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.releaseLocked(o)
}

func (all *objects) releaseAll() {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	for o := range all.live {
		all.releaseLocked(o)
	}
}

func (all *objects) releaseLocked(o *object) {
	if o.released.Swap(true) {
		return
	}
	delete(all.live, o)
	*o.count--
	for ; o != nil; o = o.parent {
		if o.holds--; o.holds > 0 {
			break
		}
		all.garbage = append(all.garbage, o)
	}
}

func (all *objects) sweep() {
	all.mutex.Lock()
	garbage := all.garbage
	all.garbage = nil
	all.mutex.Unlock()
	for _, o := range garbage {
		o.destroy()
	}
}

func (all *objects) resident() gpu.Resident {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	return all.counts
}
