package device

import (
	"errors"
	"fmt"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

// maxBufferSize is what a 32-bit size holds, as it must in some drivers.
const maxBufferSize = 1<<31 - 256

var kindNames = [...]string{
	gpu.VertexBuffer: "vertex", gpu.IndexBuffer: "index", gpu.UniformBuffer: "uniform", gpu.StorageBuffer: "storage",
}

type buffer struct {
	object
	inner hal.Buffer
	kind  gpu.BufferKind
	size  int
}

// NewBuffer implements gpu.Device.
func (d *Device) NewBuffer(kind gpu.BufferKind, size int) (gpu.Buffer, error) {
	if err := d.duringBatch("NewBuffer"); err != nil {
		return nil, err
	}
	d.sweep()
	return d.newBuffer(kind, size, d.backend.NewBuffer)
}

// newBuffer may run on any thread.
func (d *Device) newBuffer(kind gpu.BufferKind, size int, create func(hal.BufferDesc) (hal.Buffer, error)) (gpu.Buffer, error) {
	desc := hal.BufferDesc{Kind: kind &^ gpu.PerFrame, Size: size, PerFrame: kind&gpu.PerFrame != 0}
	switch {
	case desc.Kind > gpu.StorageBuffer:
		return nil, fmt.Errorf("gpu: there is no buffer kind %d", desc.Kind)
	case size <= 0 || size > maxBufferSize:
		return nil, fmt.Errorf("gpu: a buffer holds from 1 to %d bytes, not %d", maxBufferSize, size)
	case desc.Kind == gpu.StorageBuffer && desc.PerFrame:
		return nil, errors.New("gpu: a storage buffer cannot be PerFrame")
	case desc.Kind == gpu.StorageBuffer:
		if err := d.require(gpu.StorageBuffers); err != nil {
			return nil, err
		}
	}
	inner, err := create(desc)
	if err != nil {
		return nil, fmt.Errorf("making a buffer of %d bytes: %w", size, err)
	}
	b := &buffer{inner: inner, kind: desc.Kind, size: size}
	d.track(&b.object, &d.objects.counts.Buffers, nil, inner.Destroy)
	return b, nil
}

// liveBuffer returns nil for a buffer that is nil, released, another device's or of another kind.
func (d *Device) liveBuffer(given gpu.Buffer, kind gpu.BufferKind) *buffer {
	b, _ := given.(*buffer)
	if b != nil && b.liveOn(d) && (b.kind == kind || b.kind == gpu.StorageBuffer && kind == gpu.VertexBuffer) {
		return b
	}
	return nil
}

func needsBuffer(call string, kind gpu.BufferKind) error {
	return fmt.Errorf("gpu: %s needs a live %s buffer of this device", call, kindNames[kind])
}

func (b *buffer) fits(offset, size int) error {
	if offset < 0 || offset > b.size-size {
		return fmt.Errorf("gpu: %d bytes at offset %d do not fit a buffer of %d", size, offset, b.size)
	}
	return nil
}

func (b *buffer) Write(offset int, data []byte) {
	switch d := b.device; {
	case d.keep(d.betweenPasses("Buffer.Write")) || len(data) == 0:
	case b.released.Load():
		d.failf("Write to a released buffer")
	case !d.keep(b.fits(offset, len(data))):
		d.backend.WriteBuffer(b.inner, offset, data)
	}
}

// ReadBuffer implements gpu.Computer.
func (d *Device) ReadBuffer(given gpu.Buffer, offset int, dst []byte) error {
	if err := d.betweenPasses("ReadBuffer"); err != nil {
		return err
	}
	b := d.liveBuffer(given, gpu.StorageBuffer)
	if b == nil {
		return needsBuffer("ReadBuffer", gpu.StorageBuffer)
	}
	if err := b.fits(offset, len(dst)); err != nil || len(dst) == 0 {
		return err
	}
	return d.backend.ReadBuffer(b.inner, offset, dst)
}

// NameBuffer implements gpu.Namer.
func (d *Device) NameBuffer(given gpu.Buffer, name string) {
	switch b, _ := given.(*buffer); {
	case d.keep(d.duringBatch("NameBuffer")):
	case b == nil || !b.liveOn(d):
		d.failf("NameBuffer needs a live buffer of this device")
	default:
		d.backend.NameBuffer(b.inner, name)
	}
}
