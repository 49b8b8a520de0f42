package residency

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/internal/glance"
	"github.com/kiln-render/kiln/pso"
)

// recordVersion must rise whenever the same image would give other small levels.
const recordVersion = 2

// archive keeps small levels in the disk cache. A record is their texels, one
// level after another. Any goroutine may use it.
type archive struct {
	store pso.Store
	// turns leaves a core for frames while files are being hashed.
	turns chan struct{}
}

// record is what is known of a texture's place in the archive.
type record struct {
	sought      bool
	fingerprint string
	key         pso.Key
}

func newArchive(store pso.Store) *archive {
	return &archive{store, make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1))}
}

// mayHold leaves out textures that are as quick to decode as to look up.
func (a *archive) mayHold(t *texture) bool {
	return a.store != nil && t.source.Fingerprint != nil && t.firstSmall > 0 && !t.record.sought
}

// fingerprint returns "" for a failure, which the decode will report.
func fingerprint(source *hlms.Texture) (text string) {
	defer func() { _ = recover() }()
	if text, err := source.Fingerprint(); err == nil && text != "" {
		return text + " by " + glance.AtDecoder(source.Decode)
	}
	return ""
}

func (a *archive) get(source *hlms.Texture, c *chain) (r record, small [][]byte) {
	a.turns <- struct{}{}
	defer func() { <-a.turns }()
	if r = (record{sought: true, fingerprint: fingerprint(source)}); r.fingerprint == "" {
		return r, nil
	}
	whole, desc := c.descs[0], c.descs[c.firstSmall]
	r.key = xxh3.Hash128(fmt.Appendf(nil, "%d %d %dx%dx%d %d %v %s",
		recordVersion, whole.Format, whole.Width, whole.Height, whole.Levels, c.firstSmall, c.alpha, r.fingerprint)).Bytes()
	data, _ := a.store.Get(pso.TextureLayer, r.key)
	if int64(len(data)) != c.bytes(c.firstSmall) {
		return r, nil
	}
	for level := range desc.Levels {
		size := levelBytes(desc, level)
		small, data = append(small, data[:size]), data[size:]
	}
	return r, small
}

// put saves what a decode gave, unless the image changed since it was sought.
func (a *archive) put(source *hlms.Texture, r record, small [][]byte) {
	if r.fingerprint == "" {
		return
	}
	data := slices.Concat(small...)
	stored, found := a.store.Get(pso.TextureLayer, r.key)
	if bytes.Equal(stored, data) || fingerprint(source) != r.fingerprint {
		return
	}
	if found {
		a.store.Drop(pso.TextureLayer, r.key)
	}
	a.store.Put(pso.TextureLayer, r.key, data)
}
