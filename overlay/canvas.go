// Package overlay draws text and panels over a renderer's picture, in one draw.
//
// Each frame, clear a [Canvas], draw on it and show it:
//
//	canvas.Clear(1)
//	canvas.Panel(10, 10, 120, 32, 8, black)
//	canvas.Text(20, 31, overlay.Font{Size: 16}, white, "Score 12")
//	err := canvas.Show(r)
//
// Places and sizes are in points from the top left, and colours are sRGB. What is
// drawn later lies on top. The package knows no window and no input.
package overlay

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font/opentype"
)

const maxScale = 8

// Canvas is a list of shapes. The zero value is empty, with one pixel to a point.
// It belongs to the render thread.
type Canvas struct {
	// Fallback, unless nil, is asked for a typeface that has a character which a
	// font lacks. Without one, the character is drawn as U+FFFD, and Fallback is asked
	// again after the next Clear, so it can search in the background.
	Fallback func(char rune) *opentype.Font

	scale float64
	atlas atlas
	quads []quad
	layer layer
}

// quad is a rectangle of the picture, in a colour, through a part of the atlas
// that is as large as it is, or else through its solid texel.
type quad struct {
	area   image.Rectangle
	source image.Point
	color  color.NRGBA
}

func (q *quad) solid() bool { return q.source == solidTexel }

// Clear starts a new picture, with scale pixels to a point: from 1 to 8.
func (c *Canvas) Clear(scale float64) {
	c.scale, c.quads = scale, c.quads[:0]
	if c.atlas.full {
		c.atlas.clear()
	}
	if c.Fallback != nil {
		for _, key := range c.atlas.lacking {
			delete(c.atlas.glyphs, key)
		}
		c.atlas.lacking = c.atlas.lacking[:0]
	}
}

// Scale returns the pixels in a point.
func (c *Canvas) Scale() float64 {
	if c.scale > 1 {
		return min(c.scale, maxScale)
	}
	return 1
}

// px rounds to whole pixels, so that edges and text are sharp.
func (c *Canvas) px(points float64) int {
	const far = 1 << 24
	if pixels := math.Round(points * c.Scale()); pixels > -far { // NaN is not
		return int(min(pixels, far))
	}
	return -far
}

// Panel fills a rectangle, whose corners are rounded by a radius.
func (c *Canvas) Panel(x, y, width, height, radius float64, tint color.NRGBA) {
	area := image.Rectangle{image.Pt(c.px(x), c.px(y)), image.Pt(c.px(x+width), c.px(y+height))}
	r := min(c.px(radius), area.Dx()/2, area.Dy()/2, maxShape/2)
	disc, round := c.atlas.disc(r)
	if !round {
		c.fill(area, tint)
		return
	}
	// In parts that do not overlap, since the colour may be translucent.
	inner := area.Inset(r)
	for i, y := range [...]int{area.Min.Y, inner.Max.Y} {
		for j, x := range [...]int{area.Min.X, inner.Max.X} {
			c.quads = append(c.quads, quad{image.Rect(x, y, x+r, y+r), disc.Add(image.Pt(j*r, i*r)), tint})
		}
		c.fill(image.Rect(inner.Min.X, y, inner.Max.X, y+r), tint)
	}
	c.fill(image.Rect(area.Min.X, inner.Min.Y, area.Max.X, inner.Max.Y), tint)
}

func (c *Canvas) fill(area image.Rectangle, tint color.NRGBA) {
	if !area.Empty() {
		c.quads = append(c.quads, quad{area, solidTexel, tint})
	}
}

// Paint draws the canvas over an image, on the CPU. It needs no renderer.
func (c *Canvas) Paint(dst draw.Image) {
	for _, q := range c.quads {
		var mask image.Image
		if !q.solid() {
			mask = c.atlas.pixels
		}
		draw.DrawMask(dst, q.area.Add(dst.Bounds().Min), image.NewUniform(q.color), image.Point{}, mask, q.source, draw.Over)
	}
}
