package opengl

import (
	"github.com/go-gl/gl/v4.1-core/gl"

	"github.com/kiln-render/kiln/gpu"
)

const streamCount = gpu.InstanceStream + 1

var (
	instanceSize = gpu.InstanceStream.Stride()

	streamAttributes = func() (streams [streamCount][]gpu.Attribute) {
		for _, a := range (gpu.Layouts - 1).Attributes() {
			streams[a.Stream] = append(streams[a.Stream], a)
		}
		return streams
	}()
)

// vertexArray is a context's only vertex array object, and what it points at.
// It stays bound through a batch, so a deleted buffer drops out of it at once,
// whereas an array for each mesh would keep its buffers alive.
type vertexArray struct {
	name          uint32
	streams       [streamCount]*store
	indices       *store
	firstInstance int
	aged          bool
}

func newVertexArray() (v vertexArray) {
	var name uint32
	gl.GenVertexArrays(1, &name)
	gl.BindVertexArray(name)
	for _, a := range streamAttributes[gpu.InstanceStream] {
		gl.VertexAttribDivisor(uint32(a.Location), 1)
	}
	gl.BindVertexArray(0)
	return vertexArray{name: name}
}

// point changes the streams that differ. A nil one is turned off.
func (v *vertexArray) point(streams *[streamCount]*store, indices *store, firstInstance int) {
	for i, b := range streams {
		stream, start := gpu.Stream(i), 0
		moved := false
		if stream == gpu.InstanceStream {
			start, moved = firstInstance*instanceSize, firstInstance != v.firstInstance
		}
		if b != v.streams[stream] || moved {
			v.pointStream(stream, b, start)
		}
	}
	v.firstInstance = firstInstance
	if indices != v.indices {
		gl.BindBuffer(gl.ELEMENT_ARRAY_BUFFER, indices.name)
		v.indices = indices
	}
	if !v.aged {
		v.age()
	}
}

// changesUntilDynamic is safely over the count at which Mesa takes an array for dynamic.
const changesUntilDynamic = 8

// age changes the array, with empty draws between, until Mesa stops merging its
// attributes. That happens to the render thread's within a frame or two, and
// llvmpipe compiles the merged and the unmerged layout apart. So a worker's array,
// which hardly changes, would prime vertex code that no frame uses.
func (v *vertexArray) age() {
	v.aged = true
	instances, start := v.streams[gpu.InstanceStream], v.firstInstance*instanceSize
	for left := changesUntilDynamic; left >= 0; left-- {
		v.pointStream(gpu.InstanceStream, instances, start+left*instanceSize)
		gl.DrawArrays(gl.POINTS, 0, 0)
	}
}

func (v *vertexArray) pointStream(stream gpu.Stream, b *store, start int) {
	wasOff := v.streams[stream] == nil
	v.streams[stream] = b
	if b == nil {
		for _, a := range streamAttributes[stream] {
			gl.DisableVertexAttribArray(uint32(a.Location))
		}
		return
	}
	gl.BindBuffer(gl.ARRAY_BUFFER, b.name)
	stride := int32(stream.Stride())
	for _, a := range streamAttributes[stream] {
		location, offset := uint32(a.Location), uintptr(start+a.Offset)
		if a.Uint16 {
			gl.VertexAttribIPointerWithOffset(location, int32(a.Components), gl.UNSIGNED_SHORT, stride, offset)
		} else {
			gl.VertexAttribPointerWithOffset(location, int32(a.Components), gl.FLOAT, false, stride, offset)
		}
		if wasOff {
			gl.EnableVertexAttribArray(location)
		}
	}
}
