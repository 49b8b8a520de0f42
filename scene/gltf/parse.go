package gltf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/kiln-render/kiln/internal/bom"
)

// parseDocument decodes glTF 2.0 JSON.
func parseDocument(source blob) (*document, error) {
	if source.size > maxJSONBytes {
		return nil, fmt.Errorf("%w: the JSON has %d bytes, and may have %d", ErrLimit, source.size, maxJSONBytes)
	}
	text, err := source.read()
	if err != nil {
		return nil, err
	}
	text = bytes.TrimRight(bom.Decode(text), "\x00") // some writers pad a GLB's JSON so
	found, err := checkStructure(text)
	if err != nil {
		return nil, err
	}

	// Growing these would take a fifth of the time.
	doc := &document{
		Nodes: make([]nodeJSON, 0, found.lengths["nodes"]), Meshes: make([]meshJSON, 0, found.lengths["meshes"]),
		Accessors: make([]accessorJSON, 0, found.lengths["accessors"]), BufferViews: make([]viewJSON, 0, found.lengths["bufferviews"]),
	}
	err = json.Unmarshal(text, doc)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:syntax.Offset]
		line, column := 1+bytes.Count(before, []byte("\n")), len(before)-1-bytes.LastIndexByte(before, '\n')
		return nil, errorAt(pathAtEnd(before), "bad JSON at line %d, column %d: %w", line, column, err)
	}
	// The version comes before other faults: all of glTF 1.0 is of the wrong type.
	if doc.Asset.Version.major() == "1" {
		return nil, locate("asset.version", errVersion1)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The offset is at the value's end, or just inside an array or object.
		return nil, errorAt(pathOfLast(text, wrong.Offset), "expected %s, found %s", describeType(wrong.Type), wrong.Value)
	}
	if err != nil {
		return nil, err
	}
	for _, null := range found.nulls {
		// A repeated key may have replaced what held it.
		if null.node < len(doc.Nodes) {
			if v := *doc.Nodes[null.node].transformPart(null.key); null.component < len(v) {
				v[null.component] = number(math.NaN())
			}
		}
	}
	return doc, checkVersion(doc.Asset)
}

func checkVersion(asset assetJSON) error {
	switch {
	case asset.Version == "":
		return errorAt("asset.version", "missing, so this JSON is not glTF 2.0")
	case asset.Version.major() != "2":
		return errorAt("asset.version", "glTF %.20q is not supported", asset.Version)
	case asset.MinVersion != "" && asset.MinVersion != "2.0":
		return errorAt("asset.minVersion", "glTF %.20q is not supported", asset.MinVersion)
	}
	return nil
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Float64:
		return "a number"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}
