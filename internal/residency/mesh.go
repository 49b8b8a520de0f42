package residency

import (
	"fmt"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/internal/glance"
	"github.com/kiln-render/kiln/internal/schedule"
	"github.com/kiln-render/kiln/scene"
)

// secondsPerByte is about what filling new device memory takes.
const secondsPerByte = 0.5e-9

// Mesh is a scene.Mesh on the device, or on its way there.
type Mesh struct {
	lease
	set    *Set
	source *scene.Mesh
	bytes  int
	// glance tells whether the source was edited with no user to say so. That may be
	// once it is unwatched: a user has left, or is about to.
	glance    uint64
	unwatched bool
	gpu       gpu.Mesh
	whole     bool
	edits

	transfer *transfer
	// retryAt is the frame from which to try again, if the device had no room.
	retryAt int

	neededAt  int
	pixels    float32
	densities [uvSets]density
	measured  [uvSets]bool
}

// Mesh acquires a mesh.
func (s *Set) Mesh(source *scene.Mesh) *Mesh {
	m := s.meshes[source]
	if m != nil && m.unwatched && !m.stale && m.glance != m.look() {
		if m.abandon(); m.users == 0 {
			m.free()
		}
		m = nil
	}
	if m == nil {
		m = &Mesh{set: s, source: source}
		m.bytes, m.glance, s.meshes[source] = m.size(), m.look(), m
	}
	m.unwatched = false
	s.idleMeshes.acquire(&m.lease)
	return m
}

func (m *Mesh) streams() [4]stream {
	return [...]stream{
		{kind: gpu.VertexBuffer, data: gpu.Bytes(m.source.Vertices)},
		{kind: gpu.VertexBuffer, data: gpu.Bytes(m.source.Extras)},
		{kind: gpu.VertexBuffer, data: gpu.Bytes(m.source.Skin)},
		{kind: gpu.IndexBuffer, data: gpu.Bytes(m.source.Indices)},
	}
}

func (m *Mesh) size() (bytes int) {
	for _, stream := range m.streams() {
		bytes += len(stream.data)
	}
	return bytes
}

func (m *Mesh) look() uint64 {
	s := m.streams()
	return glance.At(s[0].data, s[1].data, s[2].data, s[3].data)
}

// Release starts the grace period, unless the mesh has another user or has been edited.
func (m *Mesh) Release() {
	m.unwatched = true
	if m.set.idleMeshes.release(&m.lease, m, m.set.frame, int64(m.bytes)) && (!m.whole || m.edited) {
		m.free()
	}
}

func (m *Mesh) free() {
	m.set.idleMeshes.remove(&m.lease)
	m.unlist()
	m.cancel()
	m.empty()
}

// unlist leaves the mesh to its present users.
func (m *Mesh) unlist() {
	if m.set.meshes[m.source] == m {
		delete(m.set.meshes, m.source)
	}
}

func (m *Mesh) cancel() {
	if m.transfer != nil {
		m.transfer.cancel()
	}
	m.transfer = nil
}

func (m *Mesh) empty() {
	if m.writes == 0 {
		releaseBuffers(m.gpu.Vertices, m.gpu.Extras, m.gpu.Skin, m.gpu.Indices)
	}
	for i := range m.buffers {
		m.buffers[i].Release()
	}
	m.gpu, m.whole = gpu.Mesh{}, false
}

// Want has the mesh uploaded ahead of need.
func (m *Mesh) Want() {
	switch {
	case m.whole:
	case m.stale:
		_ = m.rewrite() // Need tries again
	case m.transfer == nil && m.start():
		m.set.scheduler.Load(&m.transfer.load, schedule.Rank{Class: schedule.Predicted})
	}
}

// Need says that this frame shows the mesh. A small one, or one that has been
// edited, is uploaded at once, whatever the frame's budget.
func (m *Mesh) Need(f Footprint) error {
	if m.stale {
		return m.rewrite()
	}
	if m.whole || m.transfer == nil && !m.start() {
		return nil
	}
	if m.bytes <= uploadChunk {
		return m.transfer.rush()
	}
	if m.set.startFrame(); m.neededAt != m.set.frame {
		m.neededAt, m.pixels = m.set.frame, 1
	}
	m.pixels += f.Pixels
	m.set.scheduler.Load(&m.transfer.load, schedule.Rank{Class: schedule.Appears, Worth: m.pixels / (float32(m.bytes) * secondsPerByte)})
	return nil
}

func (m *Mesh) start() bool {
	if m.set.frame < m.retryAt {
		return false
	}
	streams := m.streams()
	m.transfer = m.set.newTransfer(streams[:], m.bytes > uploadChunk, m.finish)
	return true
}

// finish takes over the streams' buffers. It reports only the first failure in a row, so
// that later frames go on without the mesh.
func (m *Mesh) finish(streams []stream, err error) error {
	m.transfer = nil
	if err == nil {
		m.whole, m.retryAt, m.gpu = true, 0, gpu.Mesh{
			Vertices: streams[0].buffer, Extras: streams[1].buffer, Skin: streams[2].buffer,
			Indices: streams[3].buffer, IndexCount: len(m.source.Indices),
		}
		if namer, ok := m.set.device.(gpu.Namer); ok && m.writes <= 2 && m.gpu.Vertices != nil && m.source.Name != "" {
			namer.NameBuffer(m.gpu.Vertices, m.source.Name)
		}
		return nil
	}
	first := m.retryAt == 0
	if m.retryAt = m.set.frame + retryFrames; first {
		return fmt.Errorf("mesh %q: %w", m.source.Name, err)
	}
	return nil
}

// Whole reports whether the mesh can be drawn.
func (m *Mesh) Whole() bool { return m.whole }

// Suits reports that the mesh can be drawn with a layout. One that has been edited
// for other items may no longer suit a surface that has left its scene.
func (m *Mesh) Suits(layout gpu.Layout) bool {
	return m.whole && m.gpu.Indices != nil && (layout&gpu.WithSkin == 0 || m.gpu.Skin != nil)
}

// GPU returns the buffers of a whole mesh.
func (m *Mesh) GPU() *gpu.Mesh { return &m.gpu }
