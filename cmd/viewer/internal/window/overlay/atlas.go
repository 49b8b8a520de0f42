package overlay

import (
	"image"
	"image/draw"
	"math"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// style is a font at a size.
type style uint8

const (
	small style = iota
	body
	strong
	large
	styles
)

// points are the styles' sizes, before the display's scale.
var points = [styles]float64{small: 11, body: 13, strong: 13, large: 19}

// The radii of corners, before the display's scale.
const (
	tightCorner = 3
	wideCorner  = 8
)

// replacement stands for a character that the fonts lack, or that finds the atlas full.
const replacement = '\ufffd'

var fonts = sync.OnceValue(func() [styles]*opentype.Font {
	regular, medium := must(opentype.Parse(goregular.TTF)), must(opentype.Parse(gomedium.TTF))
	return [...]*opentype.Font{small: regular, body: regular, strong: medium, large: medium}
})

// must is for the embedded fonts, which are known to be sound.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// glyph is a character's picture. Its bounds are relative to the pen, on the baseline.
type glyph struct {
	bounds  image.Rectangle
	source  image.Point
	advance fixed.Int26_6
}

type glyphKey struct {
	style style
	char  rune
}

// atlas holds the coverage of every shape, at the display's own resolution.
type atlas struct {
	scale  float64
	faces  [styles]font.Face
	pixels *image.Alpha
	// version rises whenever the pixels change.
	version int

	glyphs map[glyphKey]glyph
	discs  map[int]image.Rectangle
	solid  image.Point
	// next is the free corner of the shelf being filled, which ends at floor.
	next  image.Point
	floor int
}

func newAtlas(scale float64) *atlas {
	// Always a power of two, which a driver may compile into the shader.
	side := 512
	for float64(side) < 512*scale {
		side *= 2
	}
	a := &atlas{
		scale: scale, pixels: image.NewAlpha(image.Rect(0, 0, side, side)),
		glyphs: map[glyphKey]glyph{}, discs: map[int]image.Rectangle{},
	}
	solid, _ := a.reserve(image.Pt(1, 1))
	draw.Draw(a.pixels, solid, image.Opaque, image.Point{}, draw.Src)
	a.solid = solid.Min
	a.addDisc(tightCorner)
	a.addDisc(wideCorner)

	// What the viewer itself says is there from the start, since a later
	// upload would queue behind a model's textures.
	for s := range styles {
		a.faces[s] = must(opentype.NewFace(fonts()[s], &opentype.FaceOptions{Size: points[s] * scale, DPI: 72}))
		for _, char := range string(replacement) + "·…×←→" {
			a.glyph(s, char)
		}
		for char := ' '; char <= '~'; char++ {
			a.glyph(s, char)
		}
	}
	return a
}

func (a *atlas) px(points float64) int { return int(math.Round(points * a.scale)) }

func (a *atlas) reserve(size image.Point) (place image.Rectangle, ok bool) {
	if a.next.X+size.X > a.pixels.Rect.Dx() {
		a.next = image.Pt(0, a.floor)
	}
	place = image.Rectangle{a.next, a.next.Add(size)}
	if !place.In(a.pixels.Rect) {
		return place, false
	}
	a.next.X, a.floor = place.Max.X+1, max(a.floor, place.Max.Y+1)
	a.version++
	return place, true
}

func (a *atlas) addDisc(corner int) {
	radius := a.px(float64(corner))
	place, _ := a.reserve(image.Pt(2*radius, 2*radius))
	for y := range 2 * radius {
		for x := range 2 * radius {
			inside := float64(radius) + 0.5 - math.Hypot(float64(x-radius)+0.5, float64(y-radius)+0.5)
			a.pixels.Pix[a.pixels.PixOffset(place.Min.X+x, place.Min.Y+y)] = uint8(255 * min(max(inside, 0), 1))
		}
	}
	a.discs[corner] = place
}

func (a *atlas) glyph(s style, char rune) glyph {
	g, known := a.glyphs[glyphKey{s, char}]
	if known {
		return g
	}
	bounds, mask, origin, advance, ok := a.faces[s].Glyph(fixed.Point26_6{}, char)
	var place image.Rectangle
	if ok {
		place, ok = a.reserve(bounds.Size())
	}
	if ok {
		draw.Draw(a.pixels, place, mask, origin, draw.Src)
		g = glyph{bounds, place.Min, advance}
	} else {
		g = a.glyphs[glyphKey{s, replacement}]
	}
	a.glyphs[glyphKey{s, char}] = g
	return g
}

// texture returns the coverage as the alpha of a white image. The target blends in
// linear light, which fattens light text on a dark ground; the curve undoes that.
func (a *atlas) texture() *image.NRGBA {
	var curve [256]uint8
	for i := range curve {
		curve[i] = uint8(255*math.Pow(float64(i)/255, 1.5) + 0.5)
	}
	img := image.NewNRGBA(a.pixels.Rect)
	for i, coverage := range a.pixels.Pix {
		copy(img.Pix[4*i:], []uint8{255, 255, 255, curve[coverage]})
	}
	return img
}
