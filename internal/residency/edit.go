package residency

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// edits is the part of a mesh that serves scene.SetMesh.
type edits struct {
	// stale says that the device is behind the source, and edited that it has ever been.
	stale, edited bool
	// buffers hold the streams from the first of the writes on.
	buffers [4]Buffer
	writes  int
}

// outdate has the next frame that shows the mesh upload it.
func (m *Mesh) outdate() {
	m.cancel()
	m.stale, m.edited = true, true
	for i := range m.measured {
		m.measured[i], m.densities[i] = true, density{} // not worth measuring for every frame
	}
}

// abandon leaves the buffers as they are to the present users, and to no others.
func (m *Mesh) abandon() {
	m.unlist()
	m.edited = true
}

// become takes over the caller's use of m, and returns the mesh for a source that has
// been edited, or that replaces m's. It keeps the buffers where nobody else needs them.
func (m *Mesh) become(source *scene.Mesh) *Mesh {
	s := m.set
	switch known := s.meshes[source]; {
	case source == m.source:
	case m.users > 1 || known != nil && known.users > 0:
		if known != nil {
			known.unwatched = true // its users may be changing meshes too
		}
		next := s.Mesh(source)
		if m.Release(); next.whole && next.users > 1 {
			return next
		}
		m = next
	default:
		if known != nil {
			known.free()
		}
		m.unlist()
		m.source, s.meshes[source] = source, m
	}
	m.outdate()
	return m
}

func (m *Mesh) rewrite() (err error) {
	if m.set.frame < m.retryAt {
		return nil
	}
	// A mesh that is swapped once, as for a level of detail, needs no ring.
	if m.writes < 2 {
		m.empty()
	}
	m.writes, m.glance = m.writes+1, m.look()
	streams := m.streams()
	for i := 0; i < len(streams) && err == nil; i++ {
		if s := &streams[i]; len(s.data) > 0 {
			if m.writes > 1 {
				s.kind |= gpu.PerFrame
			}
			err = m.buffers[i].Write(m.set, s.kind, s.data)
			s.buffer = m.buffers[i].Buffer
		}
	}
	if m.stale, m.bytes = err != nil, m.size(); m.stale {
		m.empty()
	}
	return m.finish(streams[:], err)
}
