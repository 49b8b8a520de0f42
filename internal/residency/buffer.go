package residency

import "github.com/kiln-render/kiln/gpu"

// Buffer is a device buffer that grows to fit what is written. Its zero value is empty.
type Buffer struct {
	gpu.Buffer
	size int
}

// Write replaces the contents. It stands outside passes.
func (b *Buffer) Write(s *Set, kind gpu.BufferKind, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	size := len(data)
	if b.size > 0 && size > b.size && kind&^gpu.PerFrame != gpu.UniformBuffer {
		size += size / 4
	}
	if err := b.Reserve(s, kind, size); err != nil {
		return err
	}
	b.Buffer.Write(0, data)
	return nil
}

// Reserve makes the buffer at least so large. If it grows, its contents are lost.
// gpu.PerFrame is a hint, left out where the device lacks it.
func (b *Buffer) Reserve(s *Set, kind gpu.BufferKind, size int) error {
	if size <= b.size {
		return nil
	}
	// A wrapper, which hides Streaming, may compare kinds with those that it knows.
	if !gpu.FeaturesOf(s.device).Has(gpu.PerFrameBuffers | gpu.Streaming) {
		kind &^= gpu.PerFrame
	}
	b.Release()
	made, err := s.device.NewBuffer(kind, size)
	for err != nil && s.Relieve(int64(size), err) {
		made, err = s.device.NewBuffer(kind, size)
	}
	if err == nil {
		b.Buffer, b.size = made, size
	}
	return err
}

// Release empties the buffer.
func (b *Buffer) Release() {
	releaseBuffers(b.Buffer)
	*b = Buffer{}
}
