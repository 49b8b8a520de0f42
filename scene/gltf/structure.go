package gltf

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// cursor is the arrays and objects that are open at a place in JSON text, outermost first.
type cursor []level

type level struct {
	array bool
	index int
	key   []byte // of the member being read; for an array, of the member that holds it
}

// scan follows the structure of text, which need not be valid. It calls step
// with each bracket that opens, each comma and the n of each null, until step returns false.
func scan(text []byte, step func(at cursor, mark byte) bool) cursor {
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
			if open = append(open, inner); !step(open, c) {
				return open
			}
		case top < 0:
		case c == '}' || c == ']':
			open = open[:top]
		case c == 'n':
			if !step(open, c) {
				return open
			}
		case c == ':':
			open[top].key = lastString
		case c == ',':
			if open[top].index++; !step(open, c) {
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

func pathAtEnd(text []byte) string {
	return scan(text, func(cursor, byte) bool { return true }).String()
}

// checkStructure does what encoding/json cannot. It applies maxEntries and
// maxJSONDepth before anything is allocated, and finds nulls that would be read as 0.
func checkStructure(text []byte) (err error) {
	counts := map[string]int{}
	var name []byte
	scan(text, func(c cursor, mark byte) bool {
		switch top := c[len(c)-1]; {
		case len(c) > maxJSONDepth:
			err = errorAt(c.String(), "%w: JSON may nest %d deep", ErrLimit, maxJSONDepth)
		case mark == 'n':
			if c.needsNumber() {
				err = errorAt(c.String(), "expected a number, found null")
			}
		case top.array && len(top.key) < 16:
			name = name[:0]
			for _, letter := range top.key {
				name = append(name, letter|0x20) // encoding/json ignores case
			}
			limit, limited := maxEntries[string(name)]
			if !limited || len(c) == 4 && string(name) == "nodes" { // a scene's nodes are only numbers
				break
			}
			if counts[string(name)]++; counts[string(name)] > limit {
				err = errorAt(c.String(), "%w: a file may have %d %s", ErrLimit, limit, top.key)
			}
		}
		return err == nil
	})
	return err
}

var numberArray = regexp.MustCompile(`^(children|joints|nodes|variants|matrix|translation|rotation|scale|offset|weights|color|\w+(Factor|Color))$`)

// needsNumber reports whether the loader reads a number here, and has no way to
// take it as absent. JavaScript exporters write null for NaN.
func (c cursor) needsNumber() bool {
	if len(c) < 4 || len(c) > 10 {
		return false
	}
	for i, l := range c[1:] {
		outer := string(c[i].key)
		if outer == "extras" || outer == "extensions" && !slices.Contains(supportedExtensions, string(l.key)) {
			return false
		}
	}
	if top := c[len(c)-1]; top.array {
		return numberArray.Match(top.key)
	}
	holder := string(c[len(c)-2].key)
	return holder == "attributes" || holder == "targets"
}
