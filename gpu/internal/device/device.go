// Package device is the one gpu.Device. It owns what does not depend on the
// graphics API: validation, lifetimes, the filtering of binds, priming and
// checksums. So the same misuse gets the same error on every back end.
package device

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
	"github.com/kiln-render/kiln/gpu/internal/mesa"
	"github.com/kiln-render/kiln/internal/thread"
)

var (
	errWrongThread = errors.New("gpu: the device belongs to the goroutine that opened it, and this is another")
	errClosed      = errors.New("gpu: the device is closed")
)

// phase is where the render thread stands.
type phase uint8

const (
	idle phase = iota
	inBatch
	inPass
	// inFailedPass drops the pass's commands, whose errors would only follow from the first.
	inFailedPass
	closed
)

// Device is a gpu.Device with every optional interface.
type Device struct {
	// These never change, so workers may read them.
	backend hal.Backend
	info    *hal.Info
	caps    gpu.Caps
	thread  thread.ID

	// These are safe for concurrent use.
	objects objects
	workers workers
	ledger  mesa.Ledger
	sizes   sizes

	// The rest is the render thread's.
	phase phase
	// err is the first since End.
	err      error
	bound    bindings
	serial   *compiler
	profiler profiler
	// What is passed to the back end by pointer would be allocated on each call.
	scratch struct {
		pass     hal.Pass
		mesh     hal.Mesh
		dispatch hal.Dispatch
	}
}

var _ interface {
	gpu.Device
	gpu.Computer
	gpu.Streamer
	gpu.Namer
	gpu.Profiler
} = (*Device)(nil)

// New takes over a back end. The calling goroutine becomes the render thread.
func New(backend hal.Backend) *Device {
	d := &Device{backend: backend, info: backend.Info()}
	d.caps = d.info.Caps
	d.caps.Features |= derivedFeatures(&d.caps)
	if !d.info.AnyThread {
		runtime.LockOSThread()
		d.thread = thread.Current()
	}
	d.serial = &compiler{worker: worker{device: d}, inner: backend.SerialCompiler()}
	return d
}

// derivedFeatures returns those that every back end has, and those whose formats are all there.
func derivedFeatures(caps *gpu.Caps) gpu.Features {
	var brought, lacking gpu.Features
	for _, format := range gpu.Formats() {
		brought |= format.Info().Needs
		if caps.Formats[format] == 0 {
			lacking |= format.Info().Needs
		}
	}
	return brought&^lacking | gpu.ArrayTextures | gpu.CubeTextures | gpu.DepthTextures | gpu.MultipleTargets |
		gpu.ShortIndices | gpu.PerFrameBuffers | gpu.Streaming | gpu.Profiling
}

// require returns an error that names the features which the device lacks.
func (d *Device) require(features gpu.Features) error {
	if lacking := features &^ d.caps.Features; lacking != 0 {
		return fmt.Errorf("gpu: the device lacks the feature %v", lacking)
	}
	return nil
}

// Caps implements gpu.Device.
func (d *Device) Caps() *gpu.Caps { return &d.caps }

// Resident implements gpu.Device.
func (d *Device) Resident() gpu.Resident { return d.objects.resident() }

// failf keeps a caller's mistake for End.
func (d *Device) failf(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("gpu: "+format, args...)
	}
}

// keep keeps the first error for End, and reports whether err is one.
func (d *Device) keep(err error) bool {
	if d.err == nil {
		d.err = err
	}
	return err != nil
}

func (d *Device) isOn(owner thread.ID) bool { return d.info.AnyThread || thread.Current() == owner }

// usable returns an error unless the caller may use the device.
func (d *Device) usable() error {
	switch {
	case !d.isOn(d.thread):
		return errWrongThread
	case d.phase == closed:
		return errClosed
	}
	return nil
}

// claim readies the driver, for a caller that may use the device.
func (d *Device) claim() error {
	if err := d.usable(); err != nil {
		return err
	}
	return d.backend.Claim()
}

// duringBatch returns an error outside Begin and End.
func (d *Device) duringBatch(call string) error {
	switch d.phase {
	case closed:
		return errClosed
	case idle:
		return fmt.Errorf("gpu: %s belongs between Begin and End", call)
	}
	return nil
}

// betweenPasses returns an error inside a pass too.
func (d *Device) betweenPasses(call string) error {
	if d.phase == inPass || d.phase == inFailedPass {
		return fmt.Errorf("gpu: %s belongs outside passes", call)
	}
	return d.duringBatch(call)
}

// sweep destroys the objects that have been released, unless a pass may be using them.
func (d *Device) sweep() {
	if d.phase == idle || d.phase == inBatch {
		d.objects.sweep()
	}
}

// Begin implements gpu.Device.
func (d *Device) Begin() error {
	if err := d.claim(); err != nil {
		return err
	}
	if d.phase != idle {
		return errors.New("gpu: Begin again before End")
	}
	if err := d.backend.Begin(); err != nil {
		return err
	}
	d.phase = inBatch
	d.sweep()
	d.reportSpans()
	return nil
}

// End implements gpu.Device.
func (d *Device) End() error {
	if err := d.usable(); err != nil {
		return err
	}
	if d.phase == idle {
		return errors.New("gpu: End without Begin")
	}
	if d.phase != inBatch {
		d.failf("End before EndPass")
		d.EndPass()
	}
	d.sweep()
	misuse, driver := d.err, d.backend.End()
	d.phase, d.err, d.profiler.reportPass = idle, nil, nil
	if errors.Is(driver, gpu.ErrDeviceLost) {
		return driver
	}
	return cmp.Or(misuse, driver)
}

// Finish implements gpu.Device.
func (d *Device) Finish() error {
	if err := d.claim(); err != nil {
		return err
	}
	d.sweep()
	err := d.backend.Finish()
	if err == nil && d.phase == idle {
		d.reportSpans()
	}
	return err
}

// Present implements gpu.Device.
func (d *Device) Present(picture gpu.Texture, vsync bool) error {
	if d.info.Headless {
		return nil
	}
	if err := d.claim(); err != nil {
		return err
	}
	t := d.liveTexture(picture)
	switch {
	case d.phase != idle:
		return errors.New("gpu: Present before End")
	case t == nil || t.desc.Format != gpu.RGBA8SRGB || t.desc.Samples > 1 || t.desc.Kind != gpu.Texture2D:
		return errors.New("gpu: Present needs a live, single-sampled RGBA8SRGB texture")
	}
	return d.backend.Present(t.inner, vsync)
}

// Close implements gpu.Device.
func (d *Device) Close() error {
	if d.phase == closed {
		return nil
	}
	if !d.isOn(d.thread) {
		return errWrongThread
	}
	if !d.info.AnyThread {
		defer runtime.UnlockOSThread()
	}
	defer func() { d.phase = closed }()
	if attached := d.workers.close(); attached > 0 {
		// One may be stuck in the driver, and would crash if its objects went away.
		return fmt.Errorf("gpu: %d compilers or uploaders were not detached, so the device's memory is not freed", attached)
	}
	// Closing is the cure for a lost device, and nobody is left to see an open batch.
	_ = d.backend.Claim()
	if d.phase != idle {
		_ = d.End()
	}
	d.objects.releaseAll()
	d.objects.sweep()
	d.serial.primer.destroy()
	if d.info.Priming == hal.PrimeThroughMesa {
		// A Go program exits without running C's exit handlers, and the next run wants this code.
		mesa.AwaitCacheWrites()
	}
	return d.backend.Close()
}
