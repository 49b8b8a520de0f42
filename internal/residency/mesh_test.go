package residency

import (
	"bytes"
	"testing"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

func largeMesh(bytes int) *scene.Mesh {
	m := quad(1)
	for i := range uint32(bytes / 12 * 3) {
		m.Indices = append(m.Indices, i/7%4)
	}
	return m
}

func TestSmallMeshIsNeverLeftOut(t *testing.T) {
	r := newRig(t, Options{})
	for i := range 500 {
		m := r.Mesh(quad(1))
		if i%2 == 0 {
			m.Want()
		}
		if r.must(m.Need(Footprint{})); !m.Whole() || m.GPU().IndexCount != 6 {
			t.Fatalf("mesh %d is not whole", i)
		}
	}
	if loads := r.scheduler.Loads(); loads != 0 {
		t.Errorf("%d loads are left", loads)
	}
}

func TestLargeMeshGoesUpInPartsAndOnce(t *testing.T) {
	r := newRig(t, Options{})
	source := largeMesh(2 * mib)
	m := r.Mesh(source)
	if r.must(m.Need(Footprint{})); m.Whole() {
		t.Error("it went up at once")
	}
	r.finish()
	if !m.Whole() || r.meter.largestWrite > uploadChunk || !bytes.Equal(m.GPU().Indices.(*meteredBuffer).data, gpu.Bytes(source.Indices)) {
		t.Errorf("whole: %v, in writes of up to %d", m.Whole(), r.meter.largestWrite)
	}
	m.Release()
	r.finish()
	if m = r.Mesh(source); !m.Whole() {
		t.Error("it did not outlive one frame with no user")
	}
	m.Release()
	if source.Indices[1001] ^= 1; r.Mesh(source).Whole() {
		t.Error("it is stale after an edit")
	}
}

func TestMeshThatCannotFitFailsOneFrame(t *testing.T) {
	r := newRig(t, Options{})
	r.meter.limit = mib
	m, failures := r.Mesh(largeMesh(2*mib)), 0
	for frame := range 3 * retryFrames {
		if frame == 3*retryFrames/2 {
			r.meter.limit = 0
		}
		r.must(m.Need(Footprint{}))
		if r.scheduler.AwaitLoads(t.Context(), m.Whole) != nil {
			failures++
		}
		r.FinishFrame()
	}
	if failures != 1 || !m.Whole() {
		t.Errorf("%d frames failed; whole once there is room: %v", failures, m.Whole())
	}
}

func TestLargeMorphKeepsItsPoseUntilItsTurn(t *testing.T) {
	r := newRig(t, Options{})
	surface := &scene.Surface{Mesh: quad(1), Morphed: make([]gpu.Vertex, 20_000)}
	g := r.Geometry(surface)
	defer g.Release()
	pose := func(x float32, patient bool) bool {
		if surface.Morphed[0].Position[0] != x {
			surface.Morphed[0].Position[0] = x
			surface.MorphVersion++
		}
		r.must(g.Need(Footprint{}))
		mesh, err := g.Buffers(patient)
		r.must(err)
		return bytes.Equal(mesh.Vertices.(*meteredBuffer).data, gpu.Bytes(surface.Morphed))
	}
	if !pose(1, false) || !pose(2, true) || pose(3, false) || !g.Behind() {
		t.Error("only a first pose, and one that is waited for, should go up at once")
	}
	if r.finish(); !pose(3, false) || g.Behind() {
		t.Error("the pose never came")
	}
}
