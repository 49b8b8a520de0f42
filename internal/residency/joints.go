package residency

import (
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/scene"
)

// jointMapWidth is in texels. The templates know it too.
const jointMapWidth = 1024

// Joints is the texture of a scene's joint matrices. Its zero value is empty.
type Joints struct {
	gpu.Texture
	rows    int
	version uint64
	lastRow []byte
}

// Sync catches up with the scene, after its Update. It stands outside passes.
func (j *Joints) Sync(set *Set, s *scene.Scene) error {
	data := gpu.Bytes(s.Joints())
	if s.JointsVersion() == j.version || len(data) == 0 {
		return nil
	}
	const rowBytes = jointMapWidth * 16
	whole := len(data) / rowBytes
	if whole >= j.rows {
		j.Release()
		rows := 1 << bits.Len(uint(whole))
		texture, err := set.NewTexture("joints", gpu.TextureDesc{Format: gpu.RGBA32F, Width: jointMapWidth, Height: rows})
		if err != nil {
			return err
		}
		j.Texture, j.rows, j.lastRow = texture, rows, make([]byte, rowBytes)
	}
	if whole > 0 {
		j.Write(0, 0, data[:whole*rowBytes])
	}
	copy(j.lastRow, data[whole*rowBytes:])
	j.Write(0, whole, j.lastRow)
	j.version = s.JointsVersion()
	return nil
}

// Release empties the texture.
func (j *Joints) Release() {
	if j.Texture != nil {
		j.Texture.Release()
	}
	*j = Joints{}
}
