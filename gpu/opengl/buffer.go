package opengl

import (
	"unsafe"

	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/gpu/internal/hal"
)

func generateName(generate func(int32, *uint32)) uint32 {
	var name uint32
	generate(1, &name)
	return name
}

func deleteName(remove func(int32, *uint32), name uint32) { remove(1, &name) }

// ringLength is the frames that a driver may have in flight, and the one being encoded.
const ringLength = 3

// store is a GL buffer object. Its address stands for it, since GL reuses names.
type store struct{ name uint32 }

// buffer is one store, or for a per-frame buffer a ring of them: a write to one
// that a draw has yet to read makes some drivers wait, and others copy it.
type buffer struct {
	ring    []store
	current int
	// used says that the current store has been bound since it was written.
	used bool
	size int
}

// use returns the store that a command is to read.
func use(given hal.Buffer) *store {
	b := given.(*buffer)
	b.used = true
	return &b.ring[b.current]
}

func (q *queue) NewBuffer(desc hal.BufferDesc) (hal.Buffer, error) {
	length, hint := 1, uint32(gl.DYNAMIC_DRAW)
	if desc.PerFrame {
		length, hint = ringLength, gl.STREAM_DRAW
	} else if desc.Kind == gpu.VertexBuffer || desc.Kind == gpu.IndexBuffer {
		hint = gl.STATIC_DRAW
	}
	b := &buffer{ring: make([]store, length), size: desc.Size}
	if err := q.checked(func() {
		for i := range b.ring {
			b.ring[i].name = generateName(gl.GenBuffers)
			gl.BindBuffer(gl.COPY_WRITE_BUFFER, b.ring[i].name)
			gl.BufferData(gl.COPY_WRITE_BUFFER, desc.Size, nil, hint)
		}
	}); err != nil {
		b.Destroy()
		return nil, err
	}
	return b, nil
}

// Destroy need not wait: GL keeps the memory for as long as earlier commands need it.
func (b *buffer) Destroy() {
	for _, s := range b.ring {
		deleteName(gl.DeleteBuffers, s.name)
	}
}

func (q *queue) NameBuffer(given hal.Buffer, name string) {
	for _, s := range given.(*buffer).ring {
		q.backend.label(gl.BUFFER, s.name, name)
	}
}

func (q *queue) WriteBuffer(given hal.Buffer, offset int, data []byte) {
	b := given.(*buffer)
	// Given new memory, a lone store need not wait for the draws that read the old.
	renew := b.used && len(b.ring) == 1 && len(data) == b.size
	if b.used {
		b.current, b.used = (b.current+1)%len(b.ring), false
	}
	gl.BindBuffer(gl.COPY_WRITE_BUFFER, b.ring[b.current].name)
	if renew {
		gl.BufferData(gl.COPY_WRITE_BUFFER, b.size, q.staged(data), gl.DYNAMIC_DRAW)
	} else {
		gl.BufferSubData(gl.COPY_WRITE_BUFFER, offset, len(data), q.staged(data))
	}
}

func (q *queue) ReadBuffer(given hal.Buffer, offset int, dst []byte) error {
	return q.checked(func() {
		gl.BindBuffer(gl.COPY_WRITE_BUFFER, use(given).name)
		gl.GetBufferSubData(gl.COPY_WRITE_BUFFER, offset, len(dst), address(dst))
	})
}

func address(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

// staged returns the address of data for an upload. cgo panics if it lies in a
// struct that holds pointers, as a block of uniforms may, so small data is copied.
func (q *queue) staged(data []byte) unsafe.Pointer {
	if len(data) > 64<<10 {
		return address(data)
	}
	q.scratch.bytes = append(q.scratch.bytes[:0], data...)
	return address(q.scratch.bytes)
}
