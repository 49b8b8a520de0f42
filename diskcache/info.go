package diskcache

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kiln-render/kiln/pso"
)

// Info describes a cache.
type Info struct {
	Dir           string `json:"dir"`
	FormatVersion int    `json:"format_version"`
	MaxBytes      int64  `json:"max_bytes"`
	Writable      bool   `json:"writable"`
	// Contents are those of the folder, without the shipped caches.
	Contents
	Shipped []Contents `json:"shipped"`
}

// Contents describes one cache file.
type Contents struct {
	File    string      `json:"file"` // "" if there is none
	Records int         `json:"records"`
	Bytes   int64       `json:"bytes"` // the file's size, which the cap applies to
	Layers  []LayerInfo `json:"layers"`
}

// LayerInfo counts the records of one layer.
type LayerInfo struct {
	Layer   pso.Layer `json:"layer"`
	Name    string    `json:"name"`
	Records int       `json:"records"`
	Bytes   int64     `json:"bytes"` // on disk
}

var layerNames = map[pso.Layer]string{
	pso.RequestLayer: "request",
	pso.SourceLayer:  "source",
	pso.StageLayer:   "stage",
	pso.ProgramLayer: "program",
	pso.DriverLayer:  "driver",
	pso.AssetLayer:   "asset",
	pso.TextureLayer: "texture",
}

// Info waits for pending writes and counts the records, without reading them.
// It lists every layer that this release knows, and any other that has records.
func (c *Cache) Info() Info {
	_ = c.Flush()
	_ = c.own.refresh() // what cannot be read is not counted
	info := Info{
		Dir: c.dir, FormatVersion: FormatVersion, MaxBytes: c.maxBytes, Writable: c.Writable() == nil,
		Contents: c.own.contents(), Shipped: []Contents{},
	}
	for _, l := range c.logs[1:] {
		info.Shipped = append(info.Shipped, l.contents())
	}
	return info
}

func (l *logFile) contents() Contents {
	l.mu.RLock()
	defer l.mu.RUnlock()
	contents := Contents{Bytes: l.size}
	if l.file != nil {
		contents.File = l.name
	}
	layers := map[pso.Layer]*LayerInfo{}
	for layer, name := range layerNames {
		layers[layer] = &LayerInfo{Layer: layer, Name: name}
	}
	for name, e := range l.entries {
		if e.kind != kindData {
			continue
		}
		if layers[name.layer] == nil {
			layers[name.layer] = &LayerInfo{Layer: name.layer, Name: fmt.Sprintf("layer %d", uint8(name.layer))}
		}
		layers[name.layer].Records++
		layers[name.layer].Bytes += e.size()
		contents.Records++
	}
	for _, layer := range slices.Sorted(maps.Keys(layers)) {
		contents.Layers = append(contents.Layers, *layers[layer])
	}
	return contents
}
