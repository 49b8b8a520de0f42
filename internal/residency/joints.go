package residency

import (
	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// Joints is the table of a scene's joint matrices. Its zero value is empty.
type Joints struct {
	Table
	version uint64
}

// Sync catches up with the scene, after its Update. It stands outside passes.
func (j *Joints) Sync(set *Set, s *scene.Scene) error {
	data := gpu.Bytes(s.Joints())
	if j.Texture != nil && s.JointsVersion() == j.version || len(data) == 0 {
		return nil
	}
	j.version = s.JointsVersion()
	return j.Fill(set, "joints", data)
}
