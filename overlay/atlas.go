package overlay

import (
	"image"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

const (
	// The atlas's sides are powers of two, so that all its sizes share a PSO.
	firstSide, lastSide = 256, 2048
	// maxShape bounds a font's size and a disc's width, in pixels.
	maxShape = 512
)

// solidTexel is opaque.
var solidTexel image.Point

// face is a typeface at a size in pixels.
type face struct {
	typeface *opentype.Font
	size     fixed.Int26_6
}

// glyph is a character's picture. Its bounds are relative to the pen, on the baseline.
// Its advance is whole pixels, or the gaps within a word would differ.
type glyph struct {
	bounds  image.Rectangle
	source  image.Point
	advance int
}

type glyphKey struct {
	face
	char rune
}

// atlas holds the coverage of every shape, at the display's own resolution.
type atlas struct {
	pixels *image.Alpha
	// version rises whenever the pixels change.
	version int
	// full says that a shape has been left out.
	full bool

	faces  map[face]font.Face
	glyphs map[glyphKey]glyph
	discs  map[int]image.Point
	// lacking are the glyphs that are only a replacement mark.
	lacking []glyphKey
	// next is the free corner of the shelf being filled, which ends at floor.
	next  image.Point
	floor int
}

func (a *atlas) clear() {
	*a = atlas{
		pixels: image.NewAlpha(image.Rect(0, 0, firstSide, firstSide)), version: a.version,
		faces: map[face]font.Face{}, glyphs: map[glyphKey]glyph{}, discs: map[int]image.Point{},
	}
	a.reserve(image.Pt(1, 1))
	a.pixels.Pix[0] = math.MaxUint8
}

func (a *atlas) start() {
	if a.pixels == nil {
		a.clear()
	}
}

func (a *atlas) reserve(size image.Point) (place image.Rectangle, ok bool) {
	for {
		if a.next.X+size.X > a.pixels.Rect.Dx() {
			a.next = image.Pt(0, a.floor)
		}
		if place = (image.Rectangle{a.next, a.next.Add(size)}); place.In(a.pixels.Rect) {
			a.next.X, a.floor = place.Max.X+1, max(a.floor, place.Max.Y+1)
			a.version++
			return place, true
		}
		side := 2 * a.pixels.Rect.Dx()
		if side > lastSide {
			a.full = true
			return image.Rectangle{}, false
		}
		larger := image.NewAlpha(image.Rect(0, 0, side, side))
		for y := range a.pixels.Rect.Dy() {
			copy(larger.Pix[y*side:], a.pixels.Pix[y*side/2:][:side/2])
		}
		a.pixels = larger
		a.version++
	}
}

// disc returns the top left of one.
func (a *atlas) disc(radius int) (corner image.Point, ok bool) {
	if corner, ok = a.discs[radius]; ok || radius < 1 {
		return corner, ok
	}
	a.start()
	place, ok := a.reserve(image.Pt(2*radius, 2*radius))
	if !ok {
		return corner, false
	}
	for y := range 2 * radius {
		for x := range 2 * radius {
			inside := float64(radius) + 0.5 - math.Hypot(float64(x-radius)+0.5, float64(y-radius)+0.5)
			a.pixels.Pix[a.pixels.PixOffset(place.Min.X+x, place.Min.Y+y)] = uint8(255 * min(max(inside, 0), 1))
		}
	}
	a.discs[radius] = place.Min
	return place.Min, true
}

// add reports whether the face has the character. One that finds no room is blank.
func (a *atlas) add(f face, char rune) (g glyph, found bool) {
	if a.start(); a.faces[f] == nil {
		a.faces[f] = must(opentype.NewFace(f.typeface, &opentype.FaceOptions{Size: float64(f.size) / 64, DPI: 72}))
	}
	bounds, mask, origin, advance, found := a.faces[f].Glyph(fixed.Point26_6{}, char)
	if g.advance = advance.Round(); !found || bounds.Empty() {
		return g, found
	}
	if place, ok := a.reserve(bounds.Size()); ok {
		draw.Draw(a.pixels, place, mask, origin, draw.Src)
		g.bounds, g.source = bounds, place.Min
	}
	return g, true
}
