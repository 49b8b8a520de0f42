package gltf

import "fmt"

// The limits. docs/gltf.md states them.
const (
	maxJSONBytes = 1 << 30
	maxJSONDepth = 1000
	maxNodeDepth = 10_000
	// maxElements bounds one accessor.
	maxElements = 1 << 30
	// maxItems bounds primitives times the nodes and instances that draw them.
	maxItems       = 4_000_000
	maxImageSide   = 1 << 16
	maxImagePixels = 1 << 28
	maxWarnings    = 100

	// A model may take baseAllowance bytes, and so many more for each byte of its files.
	baseAllowance       = 512 << 20
	plainExpansion      = 16
	compressedExpansion = 128
	// nodeBytes is about what a node takes, in the document and in the model.
	nodeBytes = 400
	// An accessor with no buffer view may have this many elements, or one for
	// each byte of the files.
	freeZeroElements = 1 << 20
)

// maxEntries bounds the objects in all JSON arrays of a name, in lower case.
// An empty object takes three bytes of text and a hundred or so of memory.
var maxEntries = map[string]int{
	"accessors": 4_000_000, "bufferviews": 4_000_000,
	"nodes": 1_000_000, "meshes": 1_000_000, "primitives": 1_000_000, "targets": 1_000_000,
	"channels": 1_000_000, "samplers": 1_000_000, "mappings": 1_000_000, "variants": 1_000_000,
	"materials": 100_000, "textures": 100_000, "images": 100_000, "buffers": 100_000, "scenes": 100_000,
	"skins": 100_000, "animations": 100_000, "cameras": 100_000, "lights": 100_000,
}

// budget ties the memory that a model takes to the size of its files. It is
// spent while planning, so a file that asks too much is refused before the work starts.
type budget struct {
	fileBytes, expansion, spent int
}

func (b *budget) spend(bytes int) error {
	b.spent += bytes
	if allowed := baseAllowance + b.expansion*b.fileBytes; b.spent > allowed {
		return fmt.Errorf("%w: %d bytes of files would take more than %d MiB of memory", ErrLimit, b.fileBytes, allowed>>20)
	}
	return nil
}
