package gltf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
	if len(text) > 0 && text[0] != '{' { // spares most files a copy
		if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
			return nil, err
		}
	}
	text = bytes.TrimRight(text, "\x00") // some writers pad a GLB's JSON so
	if err := checkEntries(text); err != nil {
		return nil, err
	}

	doc := new(document)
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
		end := min(int(wrong.Offset), len(text))
		if wrong.Value == "array" || wrong.Value == "object" {
			end = max(end-1, 0) // the offset is just inside it
		}
		return nil, errorAt(pathAtEnd(text[:end]), "expected %s, found %s", describeType(wrong.Type), wrong.Value)
	}
	if err != nil {
		return nil, err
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

// cursor is the arrays and objects that are open at a place in JSON text, outermost first.
type cursor []level

type level struct {
	array bool
	index int
	key   []byte // of the member being read; for an array, of the member that holds it
}

// scan follows the structure of text, which need not be valid. It calls step
// after each bracket that opens and each comma, until step returns false.
func scan(text []byte, step func(cursor) bool) cursor {
	var open cursor
	var lastString []byte
	for i := 0; i < len(text); i++ {
		top := len(open) - 1
		switch c := text[i]; {
		case c == '"':
			end := stringEnd(text, i+1)
			lastString, i = text[i+1:end], end
		case c == '{' || c == '[':
			inner := level{array: c == '['}
			if inner.array && top >= 0 && !open[top].array {
				inner.key = open[top].key
			}
			if open = append(open, inner); !step(open) {
				return open
			}
		case top < 0:
		case c == '}' || c == ']':
			open = open[:top]
		case c == ':':
			open[top].key = lastString
		case c == ',':
			if open[top].index++; !step(open) {
				return open
			}
		}
	}
	return open
}

// stringEnd returns the place of the quote that closes the string whose content begins at start.
func stringEnd(text []byte, start int) int {
	for i := start; ; i++ {
		n := bytes.IndexByte(text[i:], '"')
		if n < 0 {
			return len(text)
		}
		i += n
		if backslashes := i - start - len(bytes.TrimRight(text[start:i], `\`)); backslashes%2 == 0 {
			return i
		}
	}
}

func (c cursor) String() string {
	var path string
	for _, l := range c[:min(len(c), 12)] {
		if l.array {
			path = item(path, l.index)
		} else if l.key != nil {
			path = member(path, string(l.key))
		}
	}
	return strings.TrimPrefix(path, ".")
}

var plainKey = regexp.MustCompile(`^\w{1,64}$`)

// member returns the path of an object's member, whose key is the user's text.
func member(object, key string) string {
	if plainKey.MatchString(key) {
		return object + "." + key
	}
	return fmt.Sprintf("%s[%.64q]", object, key)
}

func pathAtEnd(text []byte) string { return scan(text, func(cursor) bool { return true }).String() }

// checkEntries applies maxEntries and maxJSONDepth, before decoding allocates anything.
func checkEntries(text []byte) (err error) {
	counts := map[string]int{}
	var name []byte
	scan(text, func(c cursor) bool {
		if len(c) > maxJSONDepth {
			err = errorAt(c.String(), "%w: JSON may nest %d deep", ErrLimit, maxJSONDepth)
		} else if top := c[len(c)-1]; top.array && len(top.key) < 16 {
			name = name[:0]
			for _, letter := range top.key {
				name = append(name, letter|0x20) // encoding/json ignores case
			}
			limit, limited := maxEntries[string(name)]
			if !limited || len(c) == 4 && string(name) == "nodes" { // a scene's nodes are only numbers
				return true
			}
			if counts[string(name)]++; counts[string(name)] > limit {
				err = errorAt(c.String(), "%w: a file may have %d %s", ErrLimit, limit, top.key)
			}
		}
		return err == nil
	})
	return err
}
