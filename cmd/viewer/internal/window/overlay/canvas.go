package overlay

import (
	"image"
	"image/color"
	"strings"
	"unicode"

	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

// quad is a rectangle of the picture, in a colour, through a part of the atlas
// that is as large as it is, or else through one solid texel.
type quad struct {
	area   image.Rectangle
	source image.Point
	solid  bool
	color  color.NRGBA
}

// box is a rectangle in points.
type box struct{ x, y, w, h float64 }

func (b box) right() float64  { return b.x + b.w }
func (b box) bottom() float64 { return b.y + b.h }

// canvas turns shapes and text, in points, into quads on whole pixels.
type canvas struct {
	*atlas
	// width and height are in points.
	width, height float64
	quads         []quad
	buttons       []button
}

func (c *canvas) reset(width, height int, scale float64) {
	if scale = min(max(scale, 1), 4); c.atlas == nil || c.scale != scale {
		c.atlas = newAtlas(scale)
	}
	c.width, c.height = float64(width)/scale, float64(height)/scale
	c.quads, c.buttons = c.quads[:0], c.buttons[:0]
}

func (c *canvas) area(b box) image.Rectangle {
	return image.Rectangle{image.Pt(c.px(b.x), c.px(b.y)), image.Pt(c.px(b.right()), c.px(b.bottom()))}
}

func (c *canvas) fillPixels(area image.Rectangle, tint color.NRGBA) {
	if !area.Empty() {
		c.quads = append(c.quads, quad{area: area, source: c.solid, solid: true, color: tint})
	}
}

func (c *canvas) fill(b box, tint color.NRGBA) { c.fillPixels(c.area(b), tint) }

// round fills a box with round corners, in parts that do not overlap.
func (c *canvas) round(b box, corner int, tint color.NRGBA) {
	area, disc := c.area(b), c.discs[corner]
	r := disc.Dx() / 2
	if area.Dx() < 2*r || area.Dy() < 2*r {
		c.fillPixels(area, tint)
		return
	}
	inner := area.Inset(r)
	for i, y := range [...]int{area.Min.Y, inner.Max.Y} {
		for j, x := range [...]int{area.Min.X, inner.Max.X} {
			c.quads = append(c.quads, quad{area: image.Rect(x, y, x+r, y+r), source: disc.Min.Add(image.Pt(j*r, i*r)), color: tint})
		}
		c.fillPixels(image.Rect(inner.Min.X, y, inner.Max.X, y+r), tint)
	}
	c.fillPixels(image.Rect(area.Min.X, inner.Min.Y, area.Max.X, inner.Max.Y), tint)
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

// text draws one line from a point on its baseline, and returns where it ends.
func (c *canvas) text(x, baseline float64, s style, tint color.NRGBA, text string) float64 {
	pen, y := fixed.I(c.px(x)), c.px(baseline)
	for _, char := range plain(text) {
		g := c.glyph(s, char)
		if !g.bounds.Empty() {
			c.quads = append(c.quads, quad{area: g.bounds.Add(image.Pt(pen.Round(), y)), source: g.source, color: tint})
		}
		pen += g.step()
	}
	return float64(pen.Round()) / c.scale
}

// step is whole pixels, or the gaps within a word would differ.
func (g glyph) step() fixed.Int26_6 { return fixed.I(g.advance.Round()) }

func (c *canvas) textRight(right, baseline float64, s style, tint color.NRGBA, text string) {
	c.text(right-c.measure(s, text), baseline, s, tint, text)
}

func (c *canvas) textCentre(centre, baseline float64, s style, tint color.NRGBA, text string) {
	c.text(centre-c.measure(s, text)/2, baseline, s, tint, text)
}

func (c *canvas) measure(s style, text string) float64 {
	var width fixed.Int26_6
	for _, char := range plain(text) {
		width += c.glyph(s, char).step()
	}
	return float64(width.Round()) / c.scale
}

// cut splits plain text after the most characters that fit, and at least one.
func (c *canvas) cut(s style, text string, width float64) (head, rest string) {
	var used fixed.Int26_6
	for i, char := range text {
		if used += c.glyph(s, char).step(); float64(used.Round()) > width*c.scale+0.5 && i > 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// fit shortens text to a width, with an ellipsis.
func (c *canvas) fit(s style, text string, width float64) string {
	text = plain(text)
	if _, rest := c.cut(s, text, width); rest == "" {
		return text
	}
	head, _ := c.cut(s, text, width-c.measure(s, "…"))
	return head + "…"
}

// wrap breaks text into at most limit lines, between words where it can.
func (c *canvas) wrap(s style, text string, width float64, limit int) (lines []string) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		for rest := plain(paragraph); rest != ""; {
			if len(lines) >= max(limit, 1) {
				last := &lines[len(lines)-1]
				*last = c.fit(s, *last+" …", width)
				return lines
			}
			head, tail := c.cut(s, rest, width)
			if space := strings.LastIndexByte(head, ' '); tail != "" && tail[0] != ' ' && space > len(head)/2 {
				head = head[:space]
			}
			lines, rest = append(lines, head), strings.TrimLeft(rest[len(head):], " ")
		}
	}
	return lines
}
