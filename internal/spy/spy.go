// Package spy wraps a device for tests. It records what is drawn, and can hold,
// fail or refuse builds. The device beneath still does all the work.
package spy

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/kiln-render/kiln/gpu"
)

// Draw is one recorded draw.
type Draw struct {
	// Source is the pixel shader. It is empty for a program that was restored.
	Source    string
	State     *gpu.PipelineState
	Raster    gpu.Raster
	Instances []gpu.Instance
	Samplers  [gpu.MaxTextures]gpu.Sampler
}

// Device is a gpu.Device. Set its fields before a renderer uses it.
type Device struct {
	gpu.Device
	// Capabilities start as a copy of the wrapped device's.
	Capabilities gpu.Caps
	// NoCompilers makes NewCompiler fail, as when contexts cannot be shared.
	NoCompilers bool
	// StaleBinaries makes Restore refuse everything, as after a driver update.
	StaleBinaries bool

	// These belong to the render thread.
	draws         []Draw
	pipelineBinds int
	bound         *pipeline
	raster        gpu.Raster
	samplers      [gpu.MaxTextures]gpu.Sampler

	mu      sync.Mutex
	changed sync.Cond
	held    []string
	holding int
	failing []string
}

// Wrap returns a spy on a device.
func Wrap(device gpu.Device) *Device {
	d := &Device{Device: device, Capabilities: *device.Caps()}
	d.changed.L = &d.mu
	return d
}

// Caps returns Capabilities.
func (d *Device) Caps() *gpu.Caps { return &d.Capabilities }

// Hold stops builds whose pixel shader contains text, until release is called.
func (d *Device) Hold(text string) (release func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.held = append(d.held, text)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.held = slices.DeleteFunc(d.held, func(other string) bool { return other == text })
		d.changed.Broadcast()
	}
}

// AwaitHeld returns once n builds are being held. Any goroutine may call it.
func (d *Device) AwaitHeld(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.holding < n {
		d.changed.Wait()
	}
}

// Fail makes builds fail if their pixel shader contains text.
func (d *Device) Fail(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failing = append(d.failing, text)
}

// ErrInjected is the error of a build that Fail has chosen.
var ErrInjected = errors.New("injected failure")

func (d *Device) admit(source string) error {
	in := func(text string) bool { return strings.Contains(source, text) }
	d.mu.Lock()
	defer d.mu.Unlock()
	if slices.ContainsFunc(d.held, in) {
		d.holding++
		d.changed.Broadcast()
		for slices.ContainsFunc(d.held, in) {
			d.changed.Wait()
		}
		d.holding--
	}
	if slices.ContainsFunc(d.failing, in) {
		return ErrInjected
	}
	return nil
}

// Take returns the draws and the count of pipeline binds since it was last called.
func (d *Device) Take() (draws []Draw, pipelineBinds int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	draws, pipelineBinds, d.draws, d.pipelineBinds = d.draws, d.pipelineBinds, nil, 0
	return draws, pipelineBinds
}

type buffer struct {
	gpu.Buffer
	data []byte
}

func (b *buffer) Write(offset int, data []byte) {
	copy(b.data[offset:], data)
	b.Buffer.Write(offset, data)
}

func unwrap(b gpu.Buffer) gpu.Buffer {
	if wrapped, ok := b.(*buffer); ok {
		return wrapped.Buffer
	}
	return b
}

// NewBuffer keeps a copy of what vertex buffers hold.
func (d *Device) NewBuffer(kind gpu.BufferKind, size int) (gpu.Buffer, error) {
	made, err := d.Device.NewBuffer(kind, size)
	if err != nil || kind&^gpu.PerFrame != gpu.VertexBuffer {
		return made, err
	}
	return &buffer{made, make([]byte, size)}, nil
}

// BeginPass implements gpu.Encoder.
func (d *Device) BeginPass(pass *gpu.Pass) {
	d.raster = gpu.Raster{}
	d.Device.BeginPass(pass)
}

// SetRaster implements gpu.Encoder.
func (d *Device) SetRaster(raster gpu.Raster) {
	d.raster = raster
	d.Device.SetRaster(raster)
}

// BindTexture implements gpu.Encoder.
func (d *Device) BindTexture(slot int, texture gpu.Texture, sampler gpu.Sampler) {
	d.samplers[slot] = sampler
	d.Device.BindTexture(slot, texture, sampler)
}

// BindMesh implements gpu.Encoder.
func (d *Device) BindMesh(mesh *gpu.Mesh) {
	inner := *mesh
	inner.Vertices, inner.Extras, inner.Skin = unwrap(mesh.Vertices), unwrap(mesh.Extras), unwrap(mesh.Skin)
	d.Device.BindMesh(&inner)
}

// BindPipeline implements gpu.Encoder.
func (d *Device) BindPipeline(p gpu.Pipeline) {
	d.bound = p.(*pipeline)
	d.mu.Lock()
	d.pipelineBinds++
	d.mu.Unlock()
	d.Device.BindPipeline(d.bound.Pipeline)
}

// Draw implements gpu.Encoder.
func (d *Device) Draw(instances gpu.Buffer, first, count int) {
	data := instances.(*buffer).data
	all := unsafe.Slice((*gpu.Instance)(unsafe.Pointer(&data[0])), len(data)/gpu.InstanceStream.Stride())
	d.mu.Lock()
	d.draws = append(d.draws, Draw{d.bound.source, d.bound.state, d.raster, slices.Clone(all[first : first+count]), d.samplers})
	d.mu.Unlock()
	d.Device.Draw(unwrap(instances), first, count)
}
