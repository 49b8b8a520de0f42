package vulkan

// #include "vk.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
)

var errClosed = errors.New("vulkan: the device is closed")

// device is a VkDevice and its queue. Workers that prime have one each besides
// the render thread's, so their draws go through the same code as a frame's.
type device struct {
	api     *C.Api
	adapter *adapter
	caps    gpu.Caps

	// These belong to the thread that opened the device.
	ring
	hazards
	encoder
	allocator allocator
	samplers  map[gpu.Sampler]C.VkSampler
	swapchain *swapchain // nil when headless
	serial    compiler
	begun     bool
	err       error // the first since End
	lost      error

	// Compilers share these.
	caches  caches
	layouts layouts
	objects objects
	ledger  mesa.Ledger
	// attached counts the workers' compilers that may be calling the driver.
	attached atomic.Int64

	resident struct{ buffers, textures, programs, pipelines atomic.Int64 }
}

func newDevice(a *adapter, presents bool) (*device, error) {
	api, err := a.createDevice(presents)
	if err != nil {
		return nil, err
	}
	d := &device{api: api, adapter: a, samplers: map[gpu.Sampler]C.VkSampler{}}
	d.allocator = allocator{api: api, types: a.memory.memoryTypes[:a.memory.memoryTypeCount]}
	d.serial = compiler{device: d, serial: true}
	batches := framesInFlight
	if presents {
		d.swapchain = &swapchain{}
		batches *= 2 // Present submits a batch of its own.
	}
	d.caches = caches{api: api, header: a.cacheHeader(), exclusive: a.locksCache}
	if err := d.createBatches(batches); err != nil {
		_ = d.destroy() // Its error would only follow from this one.
		return nil, err
	}
	return d, nil
}

func (d *device) Caps() *gpu.Caps { return &d.caps }

func (d *device) NewCompiler() (gpu.Compiler, error) { return &compiler{device: d}, nil }

func (d *device) SerialCompiler() gpu.Compiler { return &d.serial }

func (d *device) Resident() gpu.Resident {
	return gpu.Resident{
		Buffers:   int(d.resident.buffers.Load()),
		Textures:  int(d.resident.textures.Load()),
		Programs:  int(d.resident.programs.Load()),
		Pipelines: int(d.resident.pipelines.Load()),
	}
}

func (d *device) Begin() error {
	if d.begun {
		return errors.New("vulkan: Begin came twice with no End")
	}
	if err := d.beginBatch(); err != nil {
		return err
	}
	d.begun = true
	return nil
}

func (d *device) End() error {
	if !d.begun {
		return errors.Join(errors.New("vulkan: End came with no Begin"), d.lost)
	}
	if d.inPass {
		d.misuse("End came inside a pass")
		d.EndPass()
	}
	d.fail(d.submitBatch(0, 0))
	d.fail(d.adapter.validation.take())
	err := d.err
	d.begun, d.err = false, nil
	if d.lost != nil {
		return d.lost
	}
	return err
}

func (d *device) Finish() error {
	if d.lost != nil {
		return d.lost
	}
	err := d.waitForAll()
	if err == nil && !d.begun { // Nothing can be using what has been released.
		destroyEach(d.objects.drain(nil))
	}
	return err
}

func (d *device) Close() error {
	if errors.Is(d.lost, errClosed) {
		return nil
	}
	defer runtime.UnlockOSThread()
	if n := d.attached.Load(); n > 0 {
		// One may be stuck in the driver, and Vulkan forbids destroying a device in use.
		d.cmd, d.begun, d.inPass, d.lost = nil, false, false, errClosed
		return fmt.Errorf("vulkan: %d compilers were not detached, so the device's memory is not freed", n)
	}
	err := d.destroy()
	return errors.Join(err, d.adapter.close())
}

// destroy frees the device and whatever is left on it, but not its instance.
func (d *device) destroy() error {
	err := check("closing", C.DeviceWaitIdle(d.api))
	if errors.Is(err, gpu.ErrDeviceLost) {
		err = nil // Closing is the cure for that.
	}
	d.swapchain.destroy(d.api)
	d.destroyBatches()
	d.objects.destroyAll()
	d.layouts.destroy(d.api)
	for _, sampler := range d.samplers {
		C.DestroySampler(d.api, sampler)
	}
	d.caches.destroy()
	C.DestroyDevice(d.api)
	d.api, d.cmd, d.begun, d.inPass, d.lost = nil, nil, false, false, errClosed
	return err
}

// check is the function of that name, and remembers a lost device.
func (d *device) check(doing string, r C.VkResult) error {
	err := check(doing, r)
	if result(r) == deviceLost && d.lost == nil {
		d.lost = err
	}
	return err
}

// fail keeps the first error for End, and reports whether err is one.
func (d *device) fail(err error) bool {
	if d.err == nil {
		d.err = err
	}
	return err != nil
}

// misuse keeps a caller's mistake, which would be undefined behaviour in the driver.
func (d *device) misuse(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("vulkan: "+format, args...)
	}
}

// betweenPasses returns an error unless copies may be recorded.
func (d *device) betweenPasses(call string) error {
	switch {
	case d.lost != nil:
		return d.lost
	case d.inPass:
		return fmt.Errorf("vulkan: %s came inside a pass", call)
	case d.cmd == nil:
		return fmt.Errorf("vulkan: %s came outside Begin and End", call)
	}
	return nil
}
