package ibl

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/pso"
)

// recordVersion seeds the keys. Raise it whenever prefilter's output changes.
const recordVersion = 1

// cachedPrefilter is prefilter through a store. The sharp maps are left out of
// the record: they are most of the bytes, and the file is as quick to decode.
func cachedPrefilter(ctx context.Context, mirror *picture, file []byte, store pso.Store) (prefiltered, error) {
	if store == nil {
		return prefilter(ctx, mirror)
	}
	key := pso.Key(xxh3.Hash128Seed(file, xxh3.HashString("ibl")+recordVersion).Bytes())
	if record, ok := store.Get(pso.AssetLayer, key); ok {
		if p, ok := parseRecord(record, mirror.width); ok {
			return p, nil
		}
		store.Drop(pso.AssetLayer, key)
	}
	p, err := prefilter(ctx, mirror)
	if err != nil {
		return p, err
	}
	record, err := binary.Append(slices.Concat(p.levels...), binary.LittleEndian, p.irradiance)
	if err != nil {
		return p, err
	}
	store.Put(pso.AssetLayer, key, record)
	return p, nil
}

// parseRecord reads the levels, then the irradiance, of a map of this width.
func parseRecord(record []byte, width int) (p prefiltered, ok bool) {
	for width > roughestWidth {
		width /= 2
		size := 8 * width * width / 2
		if len(record) < size {
			return p, false
		}
		p.levels, record = append(p.levels, slices.Clone(record[:size])), record[size:]
	}
	n, err := binary.Decode(record, binary.LittleEndian, &p.irradiance)
	return p, err == nil && n == len(record)
}
