package ibl

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/pso"
)

// recordVersion seeds the keys. Raise it whenever prefilter's output changes.
const recordVersion = 1

// cachedPrefilter is prefilter through a store. The sharp maps are left out of
// the record: they are most of the bytes, and the file is as quick to decode.
func cachedPrefilter(ctx context.Context, mirror *picture, file []byte, store pso.Store) ([][]byte, error) {
	if store == nil {
		return prefilter(ctx, mirror)
	}
	key := pso.Key(xxh3.Hash128Seed(file, xxh3.HashString("ibl")+recordVersion).Bytes())
	if record, ok := store.Get(pso.AssetLayer, key); ok {
		if levels, ok := splitLevels(record, mirror.width); ok {
			return levels, nil
		}
		store.Drop(pso.AssetLayer, key)
	}
	levels, err := prefilter(ctx, mirror)
	if err == nil {
		store.Put(pso.AssetLayer, key, slices.Concat(levels...))
	}
	return levels, err
}

// splitLevels reads the record of a map whose level 0 has this width.
func splitLevels(record []byte, width int) (levels [][]byte, ok bool) {
	for width > roughestWidth {
		width /= 2
		size := 8 * width * width / 2
		if len(record) < size {
			return nil, false
		}
		levels, record = append(levels, slices.Clone(record[:size])), record[size:]
	}
	return levels, len(record) == 0
}
