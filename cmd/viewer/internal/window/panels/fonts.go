package panels

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flopp/go-findfont"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// Fonts finds the system's typefaces for characters that the built-in one lacks. It reads
// them on another goroutine, so that no frame waits. The zero value is ready to use.
type Fonts struct {
	mu sync.Mutex
	// found has nil for a character that is being looked for, or that no typeface has.
	found     map[rune]*opentype.Font
	wanted    []rune
	searching bool
	version   int

	// These belong to the search.
	files  []string
	loaded []*opentype.Font
}

// Version rises when text would look different.
func (f *Fonts) Version() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.version
}

func (f *Fonts) find(char rune) *opentype.Font {
	f.mu.Lock()
	defer f.mu.Unlock()
	typeface, known := f.found[char]
	if known {
		return typeface
	}
	if f.found == nil {
		f.found = map[rune]*opentype.Font{}
	}
	if f.found[char], f.wanted = nil, append(f.wanted, char); !f.searching {
		f.searching = true
		go f.search()
	}
	return nil
}

// next returns the characters that have been asked for. If there are none, the search is over.
func (f *Fonts) next() (wanted []rune) {
	f.mu.Lock()
	defer f.mu.Unlock()
	wanted, f.wanted, f.searching = f.wanted, nil, len(f.wanted) > 0
	return wanted
}

func (f *Fonts) search() {
	if f.files == nil {
		f.files = findfont.List()
		slices.SortStableFunc(f.files, func(a, b string) int { return cmp.Compare(oddness(a), oddness(b)) })
	}
	for wanted := f.next(); len(wanted) > 0; wanted = f.next() {
		for _, typeface := range f.loaded {
			wanted = f.take(typeface, wanted)
		}
		for _, file := range f.files {
			if len(wanted) == 0 {
				break
			}
			if typeface := loadIfUseful(file, wanted); typeface != nil {
				f.loaded, wanted = append(f.loaded, typeface), f.take(typeface, wanted)
			}
		}
	}
}

// oddness puts upright sans serifs first.
func oddness(file string) (n int) {
	name := strings.ToLower(filepath.Base(file))
	for _, style := range [...]string{"bold", "italic", "oblique", "light", "thin", "black", "condensed", "mono", "serif", "math"} {
		n += strings.Count(name, style)
	}
	return n
}

// take gives a typeface the characters that it has, and returns the rest.
func (f *Fonts) take(typeface *opentype.Font, wanted []rune) []rune {
	return slices.DeleteFunc(wanted, func(char rune) bool {
		if !draws(typeface, char) {
			return false
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.found[char] = typeface
		f.version++
		return true
	})
}

// draws is false for a glyph that is only a coloured bitmap.
func draws(typeface *opentype.Font, char rune) bool {
	var buffer sfnt.Buffer
	glyph, err := typeface.GlyphIndex(&buffer, char)
	if err == nil && glyph != 0 {
		_, err = typeface.LoadGlyph(&buffer, glyph, fixed.I(12), nil)
	}
	return err == nil && glyph != 0
}

// loadIfUseful reads no more than the tables of a file that has none of the characters.
func loadIfUseful(name string, wanted []rune) *opentype.Font {
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	probe := firstOf(opentype.ParseCollectionReaderAt(file))
	if probe == nil || !slices.ContainsFunc(wanted, func(char rune) bool { return draws(probe, char) }) {
		return nil
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil
	}
	return firstOf(opentype.ParseCollection(data))
}

// firstOf returns nil for a file that cannot be used.
func firstOf(collection *opentype.Collection, err error) *opentype.Font {
	if err != nil {
		return nil
	}
	typeface, _ := collection.Font(0)
	return typeface
}
