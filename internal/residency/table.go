package residency

import (
	"math/bits"

	"github.com/kiln-render/kiln/gpu"
)

// tableWidth is in texels. The templates know it too.
const tableWidth = 1024

// Table is a texture of vec4 values that shaders fetch by number. Its zero value is empty.
type Table struct {
	gpu.Texture
	rows    int
	lastRow []byte
}

// Fill replaces the first values. It stands outside passes.
func (t *Table) Fill(set *Set, name string, data []byte) error {
	const rowBytes = tableWidth * 16
	whole := len(data) / rowBytes
	if whole >= t.rows {
		t.Release()
		rows := 1 << bits.Len(uint(whole))
		texture, err := set.NewTexture(name, gpu.TextureDesc{Format: gpu.RGBA32F, Width: tableWidth, Height: rows})
		if err != nil {
			return err
		}
		t.Texture, t.rows, t.lastRow = texture, rows, make([]byte, rowBytes)
	}
	if whole > 0 {
		t.Write(0, 0, data[:whole*rowBytes])
	}
	copy(t.lastRow, data[whole*rowBytes:])
	t.Write(0, whole, t.lastRow)
	return nil
}

// Release empties the table.
func (t *Table) Release() {
	if t.Texture != nil {
		t.Texture.Release()
	}
	*t = Table{}
}
