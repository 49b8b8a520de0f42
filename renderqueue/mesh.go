package renderqueue

import (
	"fmt"
	"time"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// uploadChunk is small enough to copy in a fraction of the upload budget.
const uploadChunk = 512 << 10

// mesh is a scene.Mesh on the device, or on its way there.
type mesh struct {
	source *scene.Mesh
	users  int
	gpu    gpu.Mesh
	wanted bool
	whole  bool
	// stream and offset say how far the upload has come.
	stream, offset int
}

func (r *Resources) acquireMesh(source *scene.Mesh) *mesh {
	m := r.meshes[source]
	if m == nil {
		m = &mesh{source: source, gpu: gpu.Mesh{IndexCount: len(source.Indices)}}
		r.meshes[source] = m
	}
	m.users++
	return m
}

func (r *Resources) releaseMesh(m *mesh) {
	if m.users--; m.users > 0 {
		return
	}
	delete(r.meshes, m.source)
	for _, s := range m.streams() {
		if *s.buffer != nil {
			(*s.buffer).Release()
		}
	}
	m.whole = true // so that the backlog lets go of it
}

// wantMesh has a mesh uploaded in the background.
func (r *Resources) wantMesh(m *mesh) {
	if !m.wanted && !m.whole {
		m.wanted = true
		r.meshBacklog = append(r.meshBacklog, m)
	}
}

type stream struct {
	buffer *gpu.Buffer
	kind   gpu.BufferKind
	data   []byte
}

func (m *mesh) streams() [4]stream {
	return [...]stream{
		{&m.gpu.Vertices, gpu.VertexBuffer, gpu.Bytes(m.source.Vertices)},
		{&m.gpu.Extras, gpu.VertexBuffer, gpu.Bytes(m.source.Extras)},
		{&m.gpu.Skin, gpu.VertexBuffer, gpu.Bytes(m.source.Skin)},
		{&m.gpu.Indices, gpu.IndexBuffer, gpu.Bytes(m.source.Indices)},
	}
}

// upload goes on from where it stopped, until the mesh is whole or the budget spent.
func (m *mesh) upload(device gpu.Device, b *budget) (whole bool, err error) {
	for !m.whole && !b.spent() {
		start := time.Now()
		streams := m.streams()
		s := streams[m.stream]
		if len(s.data) > 0 {
			if *s.buffer == nil {
				if *s.buffer, err = device.NewBuffer(s.kind, len(s.data)); err != nil {
					return false, fmt.Errorf("mesh %q: %w", m.source.Name, err)
				}
			}
			end := min(m.offset+uploadChunk, len(s.data))
			(*s.buffer).Write(m.offset, s.data[m.offset:end])
			m.offset = end
		}
		if m.offset == len(s.data) {
			m.stream, m.offset = m.stream+1, 0
			m.whole = m.stream == len(streams)
		}
		b.charge(start)
	}
	return m.whole, nil
}
