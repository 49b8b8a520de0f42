package overlay

import (
	"cmp"
	"image"
	"image/color"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

// Font is a typeface at a size. Text runs from left to right, and is not shaped.
type Font struct {
	// Size is in points. 0 means 13.
	Size float64
	// Typeface of nil means the Go font, which has Latin, Greek and Cyrillic letters,
	// and for which Bold chooses the heavier weight.
	Typeface *opentype.Font
	Bold     bool
}

const defaultSize = 13

var (
	regular = sync.OnceValue(func() *opentype.Font { return must(opentype.Parse(goregular.TTF)) })
	bold    = sync.OnceValue(func() *opentype.Font { return must(opentype.Parse(gomedium.TTF)) })
)

// must is for calls that cannot fail on what they are given here.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c *Canvas) face(f Font) face {
	switch {
	case f.Typeface != nil:
	case f.Bold:
		f.Typeface = bold()
	default:
		f.Typeface = regular()
	}
	// In quarters of a pixel, since each size has glyphs of its own.
	quarters := min(max(c.px(4*cmp.Or(f.Size, defaultSize)), 4), 4*maxShape)
	return face{f.Typeface, fixed.Int26_6(16 * quarters)}
}

func (c *Canvas) glyph(f face, char rune) glyph {
	g, found := c.atlas.glyphs[glyphKey{f, char}]
	if found {
		return g
	}
	if g, found = c.atlas.add(f, char); !found && c.Fallback != nil {
		if other := c.Fallback(char); other != nil {
			g, found = c.atlas.add(face{other, f.size}, char)
		}
	}
	if builtIn := (face{regular(), f.size}); !found && (f != builtIn || char != unicode.ReplacementChar) {
		g = c.glyph(builtIn, unicode.ReplacementChar)
		c.atlas.lacking = append(c.atlas.lacking, glyphKey{f, char})
	}
	c.atlas.glyphs[glyphKey{f, char}] = g
	return g
}

// plain composes accents, as in macOS's file names, and turns controls into spaces.
func plain(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsControl(char) {
			return ' '
		}
		return char
	}, norm.NFC.String(text))
}

// Text draws one line from a point on its baseline, and returns where it ends.
func (c *Canvas) Text(x, baseline float64, f Font, tint color.NRGBA, text string) (end float64) {
	pen, face := image.Pt(c.px(x), c.px(baseline)), c.face(f)
	for _, char := range plain(text) {
		g := c.glyph(face, char)
		if !g.bounds.Empty() {
			c.quads = append(c.quads, quad{g.bounds.Add(pen), g.source, tint})
		}
		pen.X += g.advance
	}
	return float64(pen.X) / c.Scale()
}

// Measure returns the width of one line.
func (c *Canvas) Measure(f Font, text string) float64 {
	width, face := 0, c.face(f)
	for _, char := range plain(text) {
		width += c.glyph(face, char).advance
	}
	return float64(width) / c.Scale()
}

// cut splits plain text after the most characters that fit, and at least one.
func (c *Canvas) cut(f Font, text string, width float64) (head, rest string) {
	left, face := c.px(width), c.face(f)
	for i, char := range text {
		if left -= c.glyph(face, char).advance; left < 0 && i > 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// Fit shortens a line to a width, with an ellipsis.
func (c *Canvas) Fit(f Font, text string, width float64) string {
	text = plain(text)
	if _, rest := c.cut(f, text, width); rest == "" {
		return text
	}
	head, _ := c.cut(f, text, width-c.Measure(f, "…"))
	return head + "…"
}

// Wrap breaks text into lines of a width, between words where it can. Unless limit
// is 0, it stops after so many, with an ellipsis.
func (c *Canvas) Wrap(f Font, text string, width float64, limit int) (lines []string) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		for rest := strings.TrimRight(plain(paragraph), " "); rest != ""; {
			if limit != 0 && len(lines) >= max(limit, 1) {
				last := &lines[len(lines)-1]
				*last = c.Fit(f, *last+" …", width)
				return lines
			}
			head, tail := c.cut(f, rest, width)
			if space := strings.LastIndexByte(head, ' '); tail != "" && tail[0] != ' ' && space > len(head)/2 {
				head = head[:space]
			}
			lines, rest = append(lines, head), strings.TrimLeft(rest[len(head):], " ")
		}
	}
	return lines
}
