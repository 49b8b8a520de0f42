package renderqueue

import (
	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/residency"
)

// itemData is what Hlms types supply for each item. Vertex layouts are few and have no room
// for it, so such an item's instance moves into a table, with the data after it, and
// leaves its place there behind. Common/Mesh_piece_vs.glsl agrees.
type itemData struct {
	// wanted says that some draw of this frame has any.
	wanted    bool
	instances []gpu.Instance
	values    []mgl32.Vec4
	table     residency.Table
}

// fillItems returns the instances to draw with. It stands outside passes.
func (q *Queue) fillItems() ([]gpu.Instance, error) {
	items := &q.itemData
	items.instances, items.values = append(items.instances[:0], q.instances...), items.values[:0]
	for _, d := range q.draws {
		kind := d.shown.Look.Filler()
		if kind == nil {
			continue
		}
		item := hlms.Item{Tag: d.shown.Tag(), Datablock: d.shown.Look.Datablock()}
		for i := d.first; i < d.first+d.count; i++ {
			place := len(items.values)
			items.values = append(items.values, items.instances[i][:]...)
			data := len(items.values)
			items.values = extend(items.values, data+kind.ItemData)
			item.Index, items.instances[i] = int(q.sorter.items[i]), gpu.Instance{{1: float32(place)}}
			kind.FillItem(item, items.values[data:len(items.values):len(items.values)])
		}
	}
	return items.instances, items.table.Fill(q.pass.resources.tiers.Residency, "item data", gpu.Bytes(items.values))
}
