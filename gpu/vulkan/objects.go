package vulkan

import "sync"

// object is something of the driver's that commands may use.
type object interface {
	// destroy runs on the device's own thread, once no command uses the object.
	destroy()
}

// objects tracks a device's objects, so that each is destroyed exactly once:
// after its last batch, or at Close. Any thread may add and retire.
type objects struct {
	mu      sync.Mutex
	live    map[object]struct{}
	retired []object
}

func (o *objects) add(x object) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.live == nil {
		o.live = map[object]struct{}{}
	}
	o.live[x] = struct{}{}
}

// retire hands x to the next batch to be submitted, which completes after all
// that can have used it. It reports whether x was live.
func (o *objects) retire(x object) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, ok := o.live[x]; !ok {
		return false
	}
	delete(o.live, x)
	o.retired = append(o.retired, x)
	return true
}

// drain appends the retired objects to list.
func (o *objects) drain(list []object) []object {
	o.mu.Lock()
	defer o.mu.Unlock()
	list = append(list, o.retired...)
	clear(o.retired)
	o.retired = o.retired[:0]
	return list
}

func (o *objects) destroyAll() {
	o.mu.Lock()
	all := o.retired
	for x := range o.live {
		all = append(all, x)
	}
	o.live, o.retired = nil, nil
	o.mu.Unlock()
	destroyEach(all)
}

// destroyEach returns list emptied.
func destroyEach(list []object) []object {
	for _, x := range list {
		x.destroy()
	}
	clear(list)
	return list[:0]
}
