package panels

import (
	"image/color"

	"github.com/kiln-render/kiln/overlay"
)

var (
	small       = overlay.Font{Size: 11}
	smallStrong = overlay.Font{Size: 11, Bold: true}
	compact     = overlay.Font{Size: 12}
	body        = overlay.Font{Size: 13}
	strong      = overlay.Font{Size: 13, Bold: true}
	large       = overlay.Font{Size: 19, Bold: true}
)

// The radii of corners.
const tightCorner, wideCorner = 3, 8

// box is a rectangle in points.
type box struct{ x, y, w, h float64 }

func (b box) right() float64  { return b.x + b.w }
func (b box) bottom() float64 { return b.y + b.h }

func (b box) holds(x, y float64) bool { return x >= b.x && x < b.right() && y >= b.y && y < b.bottom() }

// canvas is what a view is laid out on.
type canvas struct {
	overlay.Canvas
	// width and height are in points.
	width, height float64
	buttons       []button
	// scrolled has the first row in view of each list.
	scrolled map[string]float64
}

func (c *canvas) reset(v *View) {
	c.Clear(v.Scale)
	c.width, c.height, c.buttons = float64(v.Width)/c.Scale(), float64(v.Height)/c.Scale(), c.buttons[:0]
}

func (c *canvas) fill(b box, tint color.NRGBA) { c.round(b, 0, tint) }

func (c *canvas) round(b box, radius float64, tint color.NRGBA) {
	c.Panel(b.x, b.y, b.w, b.h, radius, tint)
}

func (c *canvas) textRight(right, baseline float64, f overlay.Font, tint color.NRGBA, text string) {
	c.Text(right-c.Measure(f, text), baseline, f, tint, text)
}

func (c *canvas) textCentre(centre, baseline float64, f overlay.Font, tint color.NRGBA, text string) {
	c.Text(centre-c.Measure(f, text)/2, baseline, f, tint, text)
}
