package gltf

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// cursor is a place in JSON text: the arrays and objects around it, outermost first.
type cursor []level

type level struct {
	array bool
	index int
	key   string // of the member being read; for an array, of the member that holds it
}

// values yields the place and the kind of each value in text, as it begins. If
// the text is bad or cut short, the last is the place of the fault, of kind 0.
func values(text []byte) iter.Seq2[cursor, jsontext.Kind] {
	return func(yield func(cursor, jsontext.Kind) bool) {
		// As lenient as encoding/json, or a file could slip past the limits.
		d := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		var at cursor
		for {
			top, isName := &level{}, false
			if depth := len(at); depth > 0 {
				_, read := d.StackIndex(depth)
				top = &at[depth-1]
				top.index, isName = int(read), !top.array && read%2 == 0
			}
			token, err := d.ReadToken()
			switch kind := token.Kind(); {
			case err != nil:
				yield(at, 0)
				return
			case kind == '}' || kind == ']':
				at = at[:len(at)-1]
			case isName:
				top.key = token.String()
			case !yield(at, kind):
				return
			case kind == '[' && !top.array:
				at = append(at, level{array: true, key: top.key})
			case kind == '[' || kind == '{':
				at = append(at, level{array: kind == '['})
			}
		}
	}
}

// deepestRead is deeper than anything that the loader reads.
const deepestRead = 12

func (c cursor) String() string {
	var path string
	for _, l := range c[:min(len(c), deepestRead)] {
		if l.array {
			path = item(path, l.index)
		} else if l.key != "" {
			path = member(path, l.key)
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

// pathAtEnd returns the place of the value that would follow text.
func pathAtEnd(text []byte) string {
	for at, kind := range values(text) {
		if kind == 0 {
			return at.String()
		}
	}
	return ""
}

// pathOfLast returns the place of the last value that begins before end.
func pathOfLast(text []byte, end int64) string {
	var last cursor
	for at, kind := range values(text[:min(int(end), len(text))]) {
		if kind != 0 {
			last = append(last[:0], at[:min(len(at), deepestRead)]...)
		}
	}
	return last.String()
}

// outline is what checkStructure finds.
type outline struct {
	// lengths are those of the top-level lists, by their names in maxEntries.
	lengths map[string]int
	// nulls are the places of those in nodes' transforms.
	nulls []nullPlace
}

type nullPlace struct {
	node, component int
	key             string
}

// checkStructure does what encoding/json cannot. It applies maxEntries and
// maxJSONDepth before anything is allocated, and finds nulls that would be read as 0.
func checkStructure(text []byte) (outline, error) {
	found, counts := outline{lengths: map[string]int{}}, map[string]int{}
	// lists has, for each depth, the name of the open array if it has a limit.
	var lists [maxJSONDepth + 2]string
	for at, kind := range values(text) {
		depth := len(at)
		switch {
		case depth > maxJSONDepth:
			return outline{}, errorAt(at.String(), "%w: JSON may nest %d deep", ErrLimit, maxJSONDepth)
		case kind == 'n' && at.inTransform():
			found.nulls = append(found.nulls, nullPlace{at[1].index, at[3].index, at[3].key})
		case kind == 'n' && at.needsNumber():
			return outline{}, errorAt(at.String(), "expected a number, found null")
		}
		if name := lists[depth]; name != "" && kind != 0 {
			if counts[name]++; counts[name] > maxEntries[name] {
				return outline{}, errorAt(at.String(), "%w: a file may have %d %s", ErrLimit, maxEntries[name], at[depth-1].key)
			}
			if depth == 2 {
				found.lengths[name]++
			}
		}
		if lists[depth+1] = ""; kind == '[' && depth > 0 && !at[depth-1].array {
			name := strings.ToLower(at[depth-1].key)                     // encoding/json ignores case
			if maxEntries[name] > 0 && (depth != 3 || name != "nodes") { // a scene's nodes are only numbers
				lists[depth+1] = name
			}
		}
	}
	return found, nil
}

func (c cursor) inTransform() bool {
	return len(c) == 4 && c[0].key == "nodes" && c[1].array && c[3].array && new(nodeJSON).transformPart(c[3].key) != nil
}

var numberArray = regexp.MustCompile(`^(children|joints|nodes|variants|scale|offset|weights|color|\w{1,32}(Factor|Color))$`)

// needsNumber reports whether the loader reads a number here, and has no way to
// take it as absent. JavaScript exporters write null for NaN.
func (c cursor) needsNumber() bool {
	if len(c) < 4 || len(c) > 10 {
		return false
	}
	for i, l := range c[1:] {
		outer := c[i].key
		if outer == "extras" || outer == "extensions" && !slices.Contains(supportedExtensions, l.key) {
			return false
		}
	}
	if top := c[len(c)-1]; top.array {
		return numberArray.MatchString(top.key)
	}
	holder := c[len(c)-2].key
	return holder == "attributes" || holder == "targets"
}
